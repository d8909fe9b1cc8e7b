"""Restoring over a deployment that has gone on since its backup."""

from datetime import timedelta

import pytest

from scrubjay.backup.working_copy import Copy
from scrubjay.changes.erasure import erase_person
from scrubjay.chat.events import now
from scrubjay.routines import roster
from scrubjay.routines.schedule import Schedule
from scrubjay.visits import passes
from scrubjay_memory import erasing
from scrubjay_memory.people import Identity
from tests.backup.conftest import FORMAT_1, restore
from tests.conftest import only
from tests.memory.making import ANN, BOB, CHANNEL, OWN, TEAM, forget, texts
from tests.memory.search.asking import found, keep, say


@only("slack")
async def test_a_running_team_sees_the_backup_and_nothing_is_answered_twice(team, saved):
    await team.dm(team.ann, "!remember I like tea")
    hold, _ = await team.held(team.chat.dm(team.bob, "Think hard"), "Thought")
    path = await saved(team.store)
    hold.release()
    await team.idle()
    await team.dm(team.ann, "!remember My bicycle is green")
    assert "is green" in await team.prompt(team.ann, "What colour is my bicycle?")

    hold, _ = await team.held(team.chat.dm(team.mia, "Think harder"), "Thought again")
    await restore(team.store, path)
    hold.release()
    await team.idle()
    prompt = await team.prompt(team.ann, "What colour is my bicycle?")
    assert ("I like tea" in prompt, "is green" in prompt) == (True, False)
    posted = [post.text for post in team.chat.posts]
    assert posted.count("Thought") == posted.count("Thought again") == 1


async def test_indexes_and_every_machines_folder_follow(new_store, saved):
    store = await new_store()
    other = await new_store(redis_prefix=store.settings.redis_prefix)
    (tea,) = await keep(store.memory, "I drink tea")
    path = await saved(store)
    await store.memory.notes.apply(forget(tea))
    await keep(store.memory, "I drink coffee")
    await keep(store.memory, "We drink water", scope=TEAM)
    await other.mirror.sync_all()
    assert len(await found(other.memory, "drink", [OWN, TEAM])) == 2
    file = other.settings.home / "memory/user/local/ann/MEMORY.md"
    open_in_an_editor = file.read_text()

    await restore(store, path)
    assert await found(other.memory, "drink", [OWN, TEAM]) == ["I drink tea"]
    await other.mirror.sync_all()
    file.write_text(open_in_an_editor)
    await other.mirror.sync_all()
    assert (await texts(store.memory), await texts(store.memory, TEAM)) == (["I drink tea"], [])
    shown = "".join(f.read_text() for f in (other.settings.home / "memory").rglob("*.md"))
    assert ("tea" in shown, "coffee" in shown, "water" in shown) == (True, False, False)
    file.write_text(file.read_text().replace("tea\n", "green tea\n"))
    await other.mirror.sync_all()
    assert await texts(store.memory) == ["I drink green tea"]


async def test_a_folder_from_another_store_brings_none_of_its_notes(new_store):
    old = await new_store()
    await keep(old.memory, "I play chess", scope="user:local:eve")
    await keep(old.memory, "I like coffee")
    await old.mirror.sync_all()
    new = await new_store(home=old.settings.home)
    await restore(new, FORMAT_1)
    assert await texts(new.memory) == ["I like tea"]
    assert await texts(new.memory, "user:local:eve") == []


async def test_a_revoked_token_stays_revoked_and_a_newer_one_works(store, saved):
    token = passes.Pass(use=passes.Use.TOKEN, visitor=None)
    old = await passes.issue(store, token)
    path = await saved(store)
    await passes.revoke(store, passes.digest(old))
    new = await passes.issue(store, token)
    await restore(store, path)
    assert [await passes.check(store, one, token.use) for one in (old, new)] == [None, token]


async def test_runs_that_fell_due_since_the_backup_are_not_repeated(new_store, saved):
    source, target = await new_store(), await new_store()
    await restore(source, FORMAT_1)
    (daily,) = await roster.owned_by(source, ANN)
    past, soon = now() - timedelta(hours=1), now() + timedelta(hours=1)
    await roster.change(source, ANN, daily.id, lambda routine: routine.but(due=past))
    for id, at in {"past": past, "soon": soon}.items():
        once = daily.but(
            id=id, schedule=Schedule(zone="UTC", at=at), due=at, awaited=f"routine:{id}"
        )
        await roster.add(source, once)

    assert (await restore(target, await saved(source))).paused == 1
    routines = {routine.id: routine for routine in await roster.owned_by(target, ANN)}
    assert (routines["past"].paused, routines["soon"].due) == (True, soon)
    assert routines[daily.id].due > now()
    due = dict(await target.redis.zrange(f"{target.queue.prefix}due", 0, -1, withscores=True))
    assert {name.decode() for name in due if name.startswith(b"t:routine:")} == {
        "t:routine:soon",
        f"t:{routines[daily.id].awaited}",
    }
    assert due[b"t:routine:soon"] / 1000 == pytest.approx(soon.timestamp(), abs=5)


async def traces_of(store, *words):
    """In the store's values and the home's files."""
    everything = b"".join(f.read_bytes() for f in store.settings.home.rglob("*") if f.is_file())
    async for part in (copy := Copy(store, "backup")).read():
        everything += part.line()
    await copy.discard()
    return [word for word in words if word.encode() in everything]


async def test_erased_people_do_not_come_back(store, saved):
    words = ("I like tea", "the fern", "oboe", "Lunch is at one", "Over here", "On Discord")
    await restore(store, FORMAT_1)
    await store.memory.people.save(Identity(accounts=(ANN, "discord:42")))
    await keep(store.memory, "On Discord", scope="bot:scout:discord:42")
    await say(store.memory, "Over here", scope=CHANNEL)
    assert await traces_of(store, *words) == list(words)
    path = await saved(store)
    for person in (ANN, BOB):
        await erase_person(store, person)
    mark = await store.memory.people.identity(ANN)

    assert (await restore(store, path)).erased == {ANN, BOB, "discord:42"}
    assert await traces_of(store, *words) == []
    assert await store.memory.people.identity(ANN) == mark
    assert await texts(store.memory, TEAM) == ["We deploy on Tuesdays"]


async def test_an_erasure_during_the_restore_holds_too(store, monkeypatch):
    run, first = Copy.run, [ANN]

    async def erase_first(copy, script, *arguments):
        if script == "swap" and first:
            await erase_person(store, first.pop())
        return await run(copy, script, *arguments)

    monkeypatch.setattr(Copy, "run", erase_first)
    await restore(store, FORMAT_1)
    assert await traces_of(store, "I like tea", "the fern", "oboe") == ["oboe"]


async def test_a_backup_from_the_middle_of_an_erasure_brings_nothing_back(
    store, saved, monkeypatch
):
    await keep(store.memory, "I like tea")
    erase, paths = erasing.erase, []

    async def back_up_first(memory, person):
        paths.append(await saved(store))
        return await erase(memory, person)

    with monkeypatch.context() as patch:
        patch.setattr(erasing, "erase", back_up_first)
        await erase_person(store, ANN)
    await restore(store, *paths)
    assert await traces_of(store, "I like tea") == []


async def test_what_a_person_said_after_their_erasure_is_kept(store, saved):
    await keep(store.memory, "I like tea")
    await erase_person(store, ANN)
    await keep(store.memory, "I am back")
    await keep(store.memory, "On Discord", scope="user:discord:42")
    path = await saved(store)
    erased = await store.memory.people.identity(ANN)
    await store.memory.people.save(erased.but(accounts=(ANN, "discord:42")))
    await restore(store, path)
    assert await texts(store.memory) == ["I am back"]
    assert await texts(store.memory, "user:discord:42") == ["On Discord"]
