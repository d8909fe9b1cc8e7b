"""Wait on a condition, never on a sleep."""

import asyncio
import inspect
import time


async def until(condition, timeout=20):
    """Poll a sync or async callable and return its first truthy value."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not hold within {timeout} s")
        await asyncio.sleep(0.01)
