import asyncio
import time
from collections import Counter
from itertools import count

import pytest

from scrubjay_queue.aside import discard, list_set_aside, retry
from scrubjay_queue.entry import Lane
from scrubjay_queue.errors import GiveUp, LeaseLost
from scrubjay_queue.turn import TEXT, Interruption, Turn
from tests.queue.conftest import texts, value
from tests.standins import until


async def abandoned_turn(rig, conversation="a"):
    """A turn whose worker will never renew its lease."""
    await rig.send(conversation, "hello")
    turn = Turn(rig.scripts, f"test:{conversation}")
    assert await turn.claim("dead")
    return turn


async def test_a_hundred_interruptions_redo_no_finished_step(rig):
    runs, heard, waiting, crashed = Counter(), [], asyncio.Semaphore(0), []

    async def tool(name):
        runs[name] += 1
        return name

    async def model():
        if len(heard) > 100:
            if not crashed:  # replaying all of it must give the same course
                crashed.append(True)
                raise RuntimeError("crash")
            return "answer"
        waiting.release()
        return await asyncio.Future()

    async def run(turn):
        heard[:] = texts(turn.entries)
        for step in count():
            await turn.step(f"tool:{step}", TEXT, lambda step=step: tool(str(step)))
            outcome = await turn.interruptible(f"model:{step}", TEXT, model)
            if not isinstance(outcome, Interruption):
                return
            heard.extend(texts(outcome.entries))

    rig.limit(quiet=0.001)
    rig.work(run)
    await rig.send("a", "0", Lane.DIRECT)
    for number in range(1, 101):
        await waiting.acquire()
        await rig.send("a", str(number), Lane.DIRECT)
    await rig.idle()
    assert heard == [str(number) for number in range(101)]
    assert crashed
    assert list(runs.values()) == [1] * 101


async def test_an_interruption_waits_for_an_ordinary_step(rig):
    acting, go_on, seen = asyncio.Event(), asyncio.Event(), []

    async def act():
        acting.set()
        await go_on.wait()
        return "acted"

    async def run(turn):
        seen.append(await turn.step("tool", TEXT, act))
        seen.append(await turn.interruptible("model", TEXT, asyncio.Future))

    rig.work(run)
    await rig.send("a", "first", Lane.DIRECT)
    await acting.wait()
    await rig.send("a", "second", Lane.DIRECT)
    go_on.set()
    await rig.idle()
    assert seen[0] == "acted"
    assert texts(seen[1].entries) == ["second"]


async def test_a_burst_that_never_ends_is_still_taken(rig):
    rig.limit(quiet=5.0, longest_quiet=0.2, backlog=100_000)
    taken = []

    async def run(turn):
        taken.append(await turn.interruptible("model", TEXT, asyncio.Future))

    rig.work(run)

    async def keep_typing():
        await rig.send("a", "more", Lane.DIRECT)
        return taken

    await until(keep_typing, timeout=4)
    assert taken[0].entries


async def test_after_a_crash_only_steps_that_are_safe_to_repeat_run_again(rig):
    dead = await abandoned_turn(rig)
    await dead.step("saved", TEXT, lambda: value("from before"))
    await dead.begin("unsafe")
    seen = []

    async def run(turn):
        seen.append(await turn.step("saved", TEXT, lambda: value("again")))
        seen.append(await turn.step("unsafe", TEXT, lambda: value("again"), if_unknown="unknown"))
        seen.append(await turn.step("safe", TEXT, lambda: value("again")))

    rig.work(run)
    await rig.idle()
    assert seen == ["from before", "unknown", "again"]


async def test_a_worker_that_freezes_and_wakes_writes_nothing(rig):
    frozen = await abandoned_turn(rig)
    taken_over = asyncio.Event()

    async def run(turn):
        taken_over.set()
        await asyncio.Future()

    rig.work(run)
    await taken_over.wait()
    for write in (
        frozen.step("late", TEXT, lambda: value("x")),
        frozen.begin("send"),
        frozen.release(0, forgiven=True),
        frozen.finish(),
    ):
        with pytest.raises(LeaseLost):
            await write
    fields = await rig.redis.hkeys(f"{rig.scripts.prefix}turn:{frozen.id}")
    assert set(fields) == {b"entries", b"tries"}


async def test_a_blocked_event_loop_keeps_its_leases(rig):

    starts = []

    async def run(turn):
        starts.append(turn.token)
        time.sleep(2.5 * rig.scripts.limits.lease)  # the fault under test
        await turn.step("done", TEXT, lambda: value("x"))

    rig.work(run)
    rig.work(run)
    await rig.send("a", "hello")
    await rig.idle()
    assert len(starts) == 1


async def test_a_turn_that_keeps_failing_is_set_aside_and_can_be_retried(rig):
    runs, mended, finished = Counter(), [], []

    async def first():
        runs["first"] += 1
        return "saved"

    async def run(turn):
        if texts(turn.entries) == ["poison"]:
            await turn.step("first", TEXT, first)
            runs["tries"] += 1
            assert mended
        finished.extend(texts(turn.entries))

    handler = rig.work(run)
    await rig.send("a", "poison")
    await until(lambda: runs)
    await rig.send("a", "next")
    await rig.idle()
    assert (handler.told, finished, runs) == ([None], ["next"], {"first": 1, "tries": 5})

    (turn,) = await list_set_aside(rig.scripts)
    mended.append(True)
    assert await retry(rig.scripts, turn.id)
    await rig.idle()
    assert (finished, runs["first"], await list_set_aside(rig.scripts)) == (
        ["next", "poison"],
        1,
        [],
    )


async def test_a_turn_that_kills_its_workers_is_set_aside_without_running_again(rig):
    rig.limit(lease=0.15, tries=3)
    rig.work(None, routes=["sweeping-only"])
    await rig.send("a", "poison")
    for _ in range(3):
        await until(lambda: Turn(rig.scripts, "test:a").claim("dead"))
    handler = rig.work(lambda turn: pytest.fail("It ran again"))
    await rig.idle()
    assert handler.told == [None]
    (turn,) = await list_set_aside(rig.scripts)
    assert await discard(rig.scripts, turn.id)
    assert await rig.redis.keys(f"{rig.scripts.prefix}turn:*") == []


async def test_giving_up_names_its_reason(rig):
    async def run(turn):
        raise GiveUp("the model is away")

    handler = rig.work(run)
    await rig.send("a", "hello")
    await rig.idle()
    assert handler.told == [(await list_set_aside(rig.scripts))[0].reason] == ["the model is away"]
