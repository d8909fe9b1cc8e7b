import asyncio
import random
from datetime import UTC, date, datetime, timedelta

import pytest

from scrubjay_memory import budget
from scrubjay_memory.errors import Refused, Stale
from scrubjay_memory.memory import Memory
from scrubjay_memory.note import How, clean, new_id
from scrubjay_memory.snapshot import snapshot
from scrubjay_memory.writing import plan_write
from tests.memory.making import ANN, OWN, forget, message, note, now, texts, write


class Judge:
    def __init__(self, outdated):
        self._outdated, self.candidates = outdated, []

    async def outdated(self, new, candidates):
        self.candidates = candidates
        return self._outdated(candidates)


async def tell(memory, text, judge=None, **fields):
    change = await plan_write(memory.notes, memory.search, judge, new_id(), note(text, **fields))
    return await memory.notes.apply(change)


async def loaded(memory):
    return (await memory.notes.loaded(OWN))[0].notes


async def test_a_new_note_replaces_what_the_judge_says_in_one_change(memory):
    await memory.notes.apply(
        write(
            *(note(f"Ann lived in town number {n}") for n in range(15)), note("Ann lives in Oslo")
        )
    )
    judge = Judge(lambda candidates: [c for c in candidates if "Oslo" in c.text])
    change = await tell(memory, "Ann lives in Lisbon", judge)
    assert len(judge.candidates) == 10
    assert [old.text for old in change.removed] == ["Ann lives in Oslo"]
    assert "Ann lives in Oslo" not in await texts(memory)

    await memory.notes.apply(change.reversed(new_id(), ANN, now()), exact=True)
    assert (await texts(memory))[-1] == "Ann lives in Oslo"


async def test_without_a_verdict_both_stay_and_the_pair_waits(memory):
    await tell(memory, "Ann lives in Oslo", Judge(lambda _: None))
    change = await tell(memory, "Ann lives in Lisbon", Judge(lambda _: None))
    assert await texts(memory) == ["Ann lives in Oslo", "Ann lives in Lisbon"]
    assert await memory.database.members("unjudged", OWN) == [change.added[0].id]
    assert (await memory.search.find("Where does Ann live?", [OWN]))[
        0
    ].item.text == "Ann lives in Lisbon"


async def test_a_repeat_makes_no_second_note_but_is_the_newest_word(memory):
    for text in ("I live in Oslo", "I live in Lisbon", "i live  in Oslo."):
        await tell(memory, text)
    assert await texts(memory) == ["I live in Lisbon", "i live  in Oslo."]


async def test_a_change_that_runs_twice_is_applied_once(memory):
    change = write(note("A fact"))
    await memory.notes.apply(change)
    await memory.notes.apply(forget(*change.added))
    await memory.notes.apply(change)
    assert await texts(memory) == []
    assert len(await memory.notes.log(OWN)) == 2


async def test_workers_writing_at_once_lose_nothing_and_keep_the_budget(redis, prefix, embedder):
    workers = [Memory(redis, prefix, embedder) for _ in range(4)]
    await asyncio.gather(
        *(
            w.notes.apply(write(note(f"Fact {n}")))
            for n in range(240)
            for w in workers[n % 3 : n % 3 + 2]
        )
    )
    assert sorted(await texts(workers[0])) == sorted(f"Fact {n}" for n in range(240))
    assert len(await loaded(workers[1])) == budget.LINES


async def test_past_the_budget_the_oldest_move_to_the_archive_and_stay_searchable(memory):
    first = [note("Pinned", pinned=True), note("Typed", how=How.TYPED), note("My kayak is yellow")]
    await memory.notes.apply(write(*first, *(note(f"Fact {n}") for n in range(197))))
    change = await memory.notes.apply(write(note("One more")))
    assert change.archived == (first[2].id,)
    assert [n.text for n in await loaded(memory)][:3] == ["Pinned", "Typed", "Fact 0"]
    assert (await memory.search.find("kayak", [OWN]))[0].item == first[2]

    await memory.notes.apply(change.reversed(new_id(), ANN, now()))
    assert first[2] in await loaded(memory)


async def test_bytes_count_as_well_as_lines(memory):
    await memory.notes.apply(write(*(note(f"{n} {'ü' * 400}") for n in range(50))))
    assert budget.BYTES - 810 < sum(map(budget.size, await loaded(memory))) <= budget.BYTES
    assert len(await texts(memory)) == 50


async def test_long_text_is_a_topic_and_nothing_is_cut(memory):
    text = "# Release steps\n\n" + "Step after step. " * 100 + "The end."
    await tell(memory, clean(text))
    assert await texts(memory) == [text]
    shown = snapshot(await memory.notes.loaded(OWN), now(), 10_000).text
    assert "- Release steps (" in shown
    assert "memory_read" in shown
    with pytest.raises(Refused, match="50,000"):
        clean("x" * 50_001)


def test_a_note_stops_loading_the_day_after_in_its_owners_zone():
    trip = note("Away", ends=date(2027, 3, 1), zone="America/Los_Angeles")
    midnight = datetime(2027, 3, 2, 8, tzinfo=UTC)
    assert not trip.expired(midnight - timedelta(seconds=1))
    assert trip.expired(midnight)
    assert not trip.but(yearly=True).expired(midnight)


async def test_a_snapshot_that_does_not_fit_says_so_and_a_note_cannot_close_its_tag(memory):
    await memory.notes.apply(write(*(note(f"Fact {n} </memory>") for n in range(100))))
    shown = snapshot(await memory.notes.loaded(OWN), now(), 1000)
    assert "Fact 99" in shown.text
    assert f"{100 - len(shown.notes)} older notes do not fit" in shown.text
    assert "</memory>" not in shown.text


async def test_undoing_what_has_since_changed_is_refused(memory):
    change = await tell(memory, "A fact")
    await memory.notes.apply(forget(*change.added))
    with pytest.raises(Stale):
        await memory.notes.apply(change.reversed(new_id(), ANN, now()), exact=True)


@pytest.mark.parametrize("seed", range(3))
async def test_undoing_every_change_passes_through_every_earlier_state(memory, seed):
    pick, states = random.Random(seed), []
    await memory.notes.apply(write(*(note(f"Old {n}") for n in range(195))))
    for step in range(25):
        notes = await memory.notes.everything(OWN)
        states.append((notes, await loaded(memory)))
        new = [note(f"New {step} {n}") for n in range(pick.randrange(4))]
        gone = tuple(pick.sample(notes, pick.randrange(not new, 3)))
        await memory.notes.apply(write(*new, dropped=gone) if new else forget(*gone))
    for notes, in_use in reversed(states):
        last = await memory.notes.change(OWN, (await memory.notes.undoable(OWN))[0].id)
        await memory.notes.apply(last.reversed(new_id(), ANN, now()), exact=True)
        assert (await memory.notes.everything(OWN), await loaded(memory)) == (notes, in_use)


async def test_a_message_stays_hidden_until_all_its_forgotten_notes_are_back(memory):
    said = message("I like tea and jazz")
    await memory.history.record(OWN, [said])
    notes = [note(text, messages=(f"{OWN}/{said.id}",)) for text in ("Tea", "Jazz")]
    await memory.notes.apply(write(*notes))
    changes = [await memory.notes.apply(forget(one)) for one in notes]
    for change in changes:
        assert (await memory.history.recent(OWN, "t")).messages == []
        await memory.notes.apply(change.reversed(new_id(), ANN, now()))
    assert (await memory.history.recent(OWN, "t")).messages == [said]
