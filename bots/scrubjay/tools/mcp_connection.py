"""A connection to one MCP server, kept between turns and made again after a failure."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from scrubjay.settings import McpSettings
from scrubjay.tools.mcp_listing import Answer, Listed
from scrubjay_memory.errors import Refused

if TYPE_CHECKING:
    from scrubjay.tools.mcp_session import Session

log = logging.getLogger(__name__)
# Seconds: for a server to start, to list its tools, between listings, and between tries.
TO_START, TO_LIST, RELIST, RETRY = 45.0, 10.0, 300.0, 30.0


class Connection:
    def __init__(
        self,
        name: str,
        server: McpSettings,
        on_listing: Callable[[list[Listed]], Awaitable[None]] | None = None,
    ) -> None:
        self._name, self._server, self._on_listing = name, server, on_listing
        self._session: Session | None = None
        # The SDK's contexts must be left by the task that entered them, so one task holds them.
        self._holder: asyncio.Task[None] | None = None
        self._settled, self._dropped = asyncio.Event(), asyncio.Event()
        self._connecting = asyncio.Lock()
        self._retry_at, self._said_down = 0.0, False

    def keep_up(self) -> None:
        """Connects in the background, if that is due."""
        if time.monotonic() >= self._retry_at:
            self._start()

    async def settled(self) -> None:
        """Until the try that is under way has worked or failed."""
        await self._settled.wait()

    async def ready(self) -> list[Listed]:
        """Its tools as of now. Asking finds a dead connection while nothing is yet at stake."""
        if (session := self._session) is not None:
            with suppress(Exception):
                return await self._list(session)
        async with self._connecting:
            if self._session is session and session is not None:
                await self.close()
            self._start()
            await self.settled()
        if self._session is not None:
            with suppress(Exception):
                return await self._list(self._session)
        raise Refused(f"The {self._name} server is down, so nothing was done.")

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        """Sent once, whatever happens."""
        if self._session is None:
            raise Refused(f"The {self._name} server is down, so nothing was done.")
        try:
            return await self._session.call(tool, arguments)
        except Exception as error:  # the SDK lets its transports' errors through
            self._say_down(error)
            raise Refused(
                f"The {self._name} server broke off, so this may or may not have taken effect."
            ) from None

    async def close(self) -> None:
        if self._holder is not None:
            if self._session is None and not self._settled.is_set():
                self._holder.cancel()
            self._dropped.set()
            await asyncio.wait([self._holder])

    def _start(self) -> None:
        if self._holder is None or self._holder.done():
            self._settled.clear()
            self._dropped.clear()
            self._holder = asyncio.create_task(self._hold())

    async def _hold(self) -> None:
        try:
            sdk = await asyncio.to_thread(import_module, "scrubjay.tools.mcp_session")
            async with asyncio.timeout(TO_START) as limit, sdk.open_session(self._server) as opened:
                await self._list(opened)
                limit.reschedule(None)
                self._session, self._said_down = opened, False
                self._settled.set()
                while not await self._dropped_within(RELIST):
                    await self._list(opened)
        except Exception as error:
            self._say_down(error)
        finally:
            self._session, self._retry_at = None, time.monotonic() + RETRY
            self._settled.set()

    async def _dropped_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._dropped.wait()
        return self._dropped.is_set()

    async def _list(self, session: "Session") -> list[Listed]:
        async with asyncio.timeout(TO_LIST):
            tools = await session.tools()
        if self._on_listing:
            await self._on_listing(tools)
        return tools

    def _say_down(self, error: BaseException) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if not self._said_down:
            # Only the type: the error's words may hold a URL with a key in it.
            check = "its url and headers" if self._server.url else "that its command runs"
            log.warning(
                "The MCP server %s is down (%s). Check %s.", self._name, type(error).__name__, check
            )
        self._said_down = True
