"""A short chaos run. benchmarks/chaos.py is the long one."""

import pytest

from benchmarks.chaos import Chaos

SHORT = {"messages": 600, "conversations": 40, "rate": 30, "gap": 1.0}


@pytest.mark.timeout(300)
async def test_nothing_is_lost_repeated_reordered_or_redone():
    chaos = Chaos(**SHORT, tcp=True)
    faults, _ = await chaos.run()
    assert faults == dict.fromkeys(faults, 0)
    assert {"kill worker", "freeze worker", "kill gateway", "kill redis"} < chaos.done.keys()


@pytest.mark.timeout(300)
async def test_the_checker_fails_without_dedupe():
    chaos = Chaos(**SHORT | {"messages": 60}, without="dedupe")
    chaos.faults = []
    assert (await chaos.run())[0]["repeated"] > 0


@pytest.mark.timeout(300)
async def test_the_checker_fails_without_fencing():
    chaos = Chaos(**SHORT | {"rate": 40}, without="fencing")
    chaos.faults = [chaos.freeze_worker]
    assert (await chaos.run())[0]["repeated"] > 0
