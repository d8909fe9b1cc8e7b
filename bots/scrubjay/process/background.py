"""Runs a coroutine for as long as a block does."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any


@asynccontextmanager
async def in_background(work: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """If it fails, so does the block."""
    async with asyncio.TaskGroup() as tasks:
        task = tasks.create_task(work)
        try:
            yield
        finally:
            # Python 3.11's wait_for, which the Redis client uses, can swallow a cancellation.
            while task.cancel():
                await asyncio.wait([task], timeout=0.5)
