from datetime import UTC, date, datetime, timedelta

import pytest

from scrubjay_memory.search.dates import named_date
from tests.memory.making import BOB, OWN, TEAM, forget, now
from tests.memory.search.asking import found, keep, say

LAST_YEAR = now() - timedelta(days=365)


async def test_a_note_ranks_above_old_history_that_says_the_same(either):
    await say(either, "Where is the wifi password?", "The wifi password is on the fridge")
    await keep(either, "The wifi password is in the vault", at=LAST_YEAR)
    assert (await found(either, "wifi password"))[0] == "The wifi password is in the vault"


async def test_an_expired_note_ranks_below_a_current_one(either):
    await keep(either, "Parking is in the north garage", at=LAST_YEAR)
    await keep(either, "Parking is in the street", ends=date(2020, 1, 1))
    assert await found(either, "where is parking?") == [
        "Parking is in the north garage",
        "Parking is in the street",
    ]


@pytest.mark.parametrize("step", [1, -1])
async def test_the_newer_value_ranks_first(either, step):
    values = ["The billing database is Postgres", "The billing database is a MySQL cluster"][::step]
    for n, text in enumerate(values):
        await keep(either, text, at=LAST_YEAR + timedelta(microseconds=n))
    assert await found(either, "which database does billing use?") == values[::-1]


async def test_a_newer_note_on_something_else_does_not_jump_ahead(either):
    await keep(either, "The billing database is Postgres", at=LAST_YEAR)
    await keep(either, "The search database is Postgres")
    assert (await found(either, "billing database"))[0] == "The billing database is Postgres"


async def test_near_duplicates_leave_room_for_other_hits(either):
    await keep(either, *(f"The nightly backup job failed on server {n}" for n in range(60)))
    await keep(either, other := "Priya owns every backup and restores tapes on request")
    assert other in await found(either, "backup job", limit=5)
    alike = await found(either, "The nightly backup job failed on server 99", neighbours=True)
    assert len(alike) == 10
    assert other not in alike


async def test_a_message_said_over_and_over_is_one_hit(either):
    await say(either, *["The build is broken"] * 50)
    assert await found(either, "broken build") == ["The build is broken"]


async def test_pages_join_up_without_gaps_or_repeats(either):
    await keep(either, *(f"The printer on floor {n} needs toner" for n in range(170)))
    await keep(either, *(f"Printer {n} jams" for n in range(20)), scope=TEAM)
    whole = await found(either, "printer", [OWN, TEAM], limit=500)
    pages = [
        await found(either, "printer", [OWN, TEAM], limit=7, offset=n) for n in range(0, 196, 7)
    ]
    assert [text for page in pages for text in page] == whole
    assert len(set(whole)) == 190


async def test_a_note_scores_the_same_in_a_small_scope_and_a_large_one(either):
    await keep(either, *(f"Invoice {n} was paid" for n in range(300)), scope=TEAM)
    for scope in (OWN, TEAM):
        await keep(either, "The boiler is serviced in autumn", scope=scope)
    first, second = await either.search.find("boiler service", [OWN, TEAM], patience=None)
    assert first.score == pytest.approx(second.score, abs=0.01)


async def test_an_answer_is_found_through_the_question_in_its_own_thread(either):
    await say(either, question := "Which hotel did we book for the offsite?", thread="a")
    await say(either, "Restart it twice", thread="b")
    await say(either, answer := "The Marlowe", thread="a", author=BOB)
    assert set(await found(either, "offsite hotel")) == {question, answer}


async def test_what_a_named_speaker_said_ranks_first(either):
    await say(either, "I adopted a greyhound", author=BOB, thread="a")
    await say(either, "I adopted a kitten", thread="b")
    assert (await found(either, "what did bob adopt?"))[0] == "I adopted a greyhound"


async def test_a_named_day_finds_what_was_said_then(either):
    await say(either, "We picked the green logo", at=datetime(2024, 3, 5, tzinfo=UTC))
    await say(either, "We picked the red logo", at=datetime(2024, 6, 5, tzinfo=UTC))
    assert await found(either, "what did we discuss on 5 March 2024?") == [
        "We picked the green logo"
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on March 5th, 2024", (2024, 3, 5)),
        ("2024-03-05", (2024, 3, 5)),
        ("in may", (None, 5, None)),
        ("May 2023", (2023, 5, None)),
        ("yesterday", (2024, 12, 31)),
        ("may I ask April?", None),
    ],
)
def test_a_date_is_read_only_where_one_is_meant(query, expected):
    named = named_date(query, datetime(2025, 1, 1, tzinfo=UTC))
    assert (named and (named.year, named.month, named.day)) == expected


async def test_many_hidden_and_skipped_messages_do_not_starve_the_results(either):
    await say(either, wanted := "We rent a kayak from the marina shop", thread="old")
    hidden = await say(either, *(f"kayak {n}" for n in range(300)))
    skipped = await say(either, *(f"kayak kayak {n}" for n in range(100)))
    (note,) = await keep(either, "Ann paddles", messages=tuple(f"{OWN}/{m.id}" for m in hidden))
    await either.notes.apply(forget(note))
    assert await found(either, "kayak", limit=1, skip=[m.id for m in skipped]) == [wanted]


async def test_a_forgotten_or_skipped_message_does_not_bring_up_its_neighbours(either):
    said, _ = await say(either, "My locker code is 4417", "Understood")
    assert await found(either, "locker code", skip=[said.id]) == []
    (note,) = await keep(either, said.text, messages=(f"{OWN}/{said.id}",))
    await either.notes.apply(forget(note))
    assert await found(either, "locker code") == []
