"""The operator's view of the queue."""

import asyncio
import os

from scrubjay.status import status
from scrubjay_queue.census import take_census
from scrubjay_queue.entry import Entry, Lane
from scrubjay_queue.errors import Postpone
from tests.conftest import only
from tests.queue.conftest import rig  # noqa: F401
from tests.standins import until


async def test_the_census_counts_what_waits_by_lane_and_no_timers(rig):  # noqa: F811
    for number in range(250):
        await rig.send(f"group{number}", "Hello")
    for id, lane in (("old", Lane.DIRECT), ("new", Lane.DIRECT), ("chore", Lane.BACKGROUND)):
        await rig.send("ann", "Hello", lane, id)
    await rig.redis.expire(f"{rig.scripts.prefix}seen:old", rig.scripts.limits.remember_ids - 900)
    await rig.inbox.schedule("soon", 60, "test:bob", Entry(id="t", payload="", lane=Lane.GROUP))
    waiting = (await take_census(rig.scripts)).waiting
    counts = {lane: (one.conversations, one.entries) for lane, one in waiting.items()}
    assert counts == {"direct": (1, 2), "group": (250, 250), "background": (1, 1)}
    assert waiting[Lane.DIRECT].oldest_seconds >= 900 > waiting[Lane.GROUP].oldest_seconds


async def test_the_census_tells_running_turns_from_postponed_ones(rig):  # noqa: F811
    async def run(turn):
        if turn.conversation == "test:limited":
            raise Postpone(600)
        await asyncio.Future()

    async def settled():
        counted = await take_census(rig.scripts)
        direct, group = (counted.waiting[lane].entries for lane in (Lane.DIRECT, Lane.GROUP))
        return (counted.running.total(), direct, group) == (1, 1, 0) and len(started) == 2

    started = []
    rig.work(lambda turn: started.append(turn) or run(turn))
    await rig.send("limited", "Hello", Lane.DIRECT)
    await rig.send("busy", "Hello")
    await until(settled)


@only("slack")
async def test_the_operator_sees_workers_and_settles_set_aside_turns(console, team, caplog):
    async def set_aside():
        await team.idle()
        return (await status(team.store)).set_aside

    broken = Entry(id="broken", payload="no event", lane=Lane.GROUP)
    await team.store.inbox.accept(f"{next(reversed(console.app.platforms))}:broken", broken)
    (first,) = await set_aside()
    operator, ann = await console.signed_in(), await console.signed_in(team.ann)
    page = await operator.get("/queue")
    assert f"process {os.getpid()}" in page.text
    token = (await ann.get("/")).form("Sign out")["fields"]
    assert (await ann.post(page.form("Discard for good")["action"], token)).status == 404
    assert "Queued again" in (await operator.press(page, "Retry")).text
    (second,) = await set_aside()
    assert second.at > first.at
    assert "No turn is set aside" in (await operator.press(page, "Discard for good")).text
    assert {r.name for r in caplog.records if r.exc_info} == {"scrubjay_queue.attempt"}
    caplog.clear()
