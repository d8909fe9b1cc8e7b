import asyncio
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from scrubjay_queue.entry import Lane
from scrubjay_queue.slots import open_lanes
from scrubjay_queue.turn import TEXT
from tests.queue.conftest import value
from tests.standins import until


async def test_a_direct_message_starts_while_other_work_fills_its_slots(rig):
    rig.limit(slots=8)
    running, go_on = Counter(), asyncio.Event()

    async def run(turn):
        running[turn.entries[0].lane] += 1
        await go_on.wait()

    for number in range(20):
        await rig.send(f"group{number}", "x", Lane.GROUP)
        await rig.send(f"job{number}", "x", Lane.BACKGROUND)
    rig.work(run)
    await until(lambda: running.total() == 6)
    await rig.send("direct", "x", Lane.DIRECT)
    await until(lambda: running[Lane.DIRECT])
    assert running.total() == 7
    go_on.set()
    await rig.idle()
    assert running.total() == 41


@given(st.integers(1, 64), st.integers(0, 1000))
def test_every_lane_has_its_go_when_all_are_busy(slots, start):
    firsts = {open_lanes(slots, Counter(), taken)[0] for taken in range(start, start + 9)}
    assert firsts == set(Lane)


async def test_a_stopped_worker_hands_back_its_turn_with_the_saved_steps(rig):
    rig.limit(lease=60.0)  # so that only handing back can explain it
    waiting, resumed = asyncio.Event(), []

    async def slow(turn):
        await turn.step("first", TEXT, lambda: value("saved"))
        waiting.set()
        await asyncio.Future()

    async def quick(turn):
        resumed.append((turn.saved("first", TEXT), turn.tries))

    rig.work(slow)
    await rig.send("a", "hello")
    await waiting.wait()
    await rig.stop()
    rig.work(quick)
    await rig.idle()
    assert resumed == [("saved", 1)]
