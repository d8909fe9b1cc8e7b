"""Standard input, a line at a time, without holding up the event loop or the exit."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress


async def stdin_lines() -> AsyncIterator[str]:
    """Works for files as well as pipes, which the event loop's own reader does not."""
    loop, lines, wanted = asyncio.get_running_loop(), asyncio.Queue[str](), threading.Semaphore(0)

    def read() -> None:
        # Not sys.stdin itself, whose lock Python needs when it exits.
        stream = open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False)  # noqa: SIM115
        with stream, suppress(RuntimeError):  # the loop has closed
            while wanted.acquire():
                loop.call_soon_threadsafe(lines.put_nowait, stream.readline())

    threading.Thread(target=read, daemon=True).start()
    while True:
        wanted.release()
        if not (line := await lines.get()):
            return
        yield line
