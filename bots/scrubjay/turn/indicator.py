"""Shows that the bot is working, without ever holding up its answer."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from scrubjay.chat.events import Event
from scrubjay.turn.scene import Scene
from scrubjay_queue.outbox import PlatformError

# An answer that is quicker than this needs no sign, which spares the platform's rate limit.
_AFTER = 0.2
_signs: set[asyncio.Task[None]] = set()


@asynccontextmanager
async def working(scene: Scene, event: Event) -> AsyncIterator[None]:
    done = asyncio.Event()

    async def show() -> None:
        with suppress(PlatformError):
            if await scene.within_allowance("signs", scene.platform.pace.signs):
                await scene.platform.show_working(event, done)

    def start() -> None:
        _signs.add(task := asyncio.create_task(show()))
        task.add_done_callback(_signs.discard)

    timer = asyncio.get_running_loop().call_later(_AFTER, start)
    try:
        yield
    finally:
        timer.cancel()
        done.set()
