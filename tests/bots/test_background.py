import asyncio
from contextlib import suppress

from scrubjay.process.background import in_background


async def test_work_that_swallows_a_cancellation_still_ends_with_its_block():
    started, ended = asyncio.Event(), asyncio.Event()

    async def stubborn():
        started.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        try:
            await asyncio.Future()
        finally:
            ended.set()

    async with asyncio.timeout(20), in_background(stubborn()):
        await started.wait()
    assert ended.is_set()
