"""One profile's running browser: Playwright's MCP server behind the proxy."""

import asyncio
import json
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from yarl import URL

from scrubjay.settings import McpSettings
from scrubjay.tools.addresses import absolute_link
from scrubjay.tools.browser_profile import playwright_config, profile_folder
from scrubjay.tools.browser_proxy import open_proxy
from scrubjay.tools.mcp_connection import Connection
from scrubjay.tools.mcp_listing import Answer
from scrubjay.turn.call import Call
from scrubjay_memory.errors import Refused

AT_ONCE, IDLE_SECONDS = 8, 1800.0


class Browser:
    def __init__(self, folder: Path) -> None:
        self._folder, self._config = folder, folder / "playwright.json"
        self._connection: Connection | None = None
        self._running, self._lock = AsyncExitStack(), asyncio.Lock()
        self._idle: asyncio.Task[None] | None = None
        # For each open draft, the page and element that it showed.
        self.drafted: dict[str, str] = {}

    @property
    def is_running(self) -> bool:
        return self._connection is not None

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator["Browser"]:
        async with self._lock:
            if self._idle:
                self._idle.cancel()
            try:
                if self.is_running and not self._config.exists():
                    await self._stop()
                self._connection = self._connection or await self._start()
                await self._connection.ready()
                yield self
            finally:
                self._idle = asyncio.create_task(self._stop_when_idle())

    async def do(self, tool: str, **arguments: Any) -> Answer:
        assert self._connection is not None
        answer = await self._connection.call(f"browser_{tool}", arguments)
        if "[File chooser]" in answer.text:  # it blocks the page until it is dismissed
            await self._connection.call("browser_file_upload", {})
        # It names its log files, which the model cannot read.
        text = re.sub(r"(?m)^(### Events\n)?- New console entries: .*$", "", answer.text)
        return replace(answer, text=text.rstrip())

    async def go(self, url: URL) -> Answer:
        answer = await self.do("navigate", url=str(url))
        # The error page of the try before can arrive late, and cut this one short.
        if answer.failed and 'navigation to "chrome-error:' in answer.text:
            await self.do("wait_for", time=0.5)
            answer = await self.do("navigate", url=str(url))
        return answer

    async def page(self) -> str:
        """As an outline with whole links, and a ref for each element."""
        text = (await self.do("snapshot")).text
        url = URL(page_url(text))

        def whole(link: re.Match[str]) -> str:
            return link[1] + (absolute_link(url, link[2]) or link[2])

        return re.sub(r'(?m)^( *- /url: )"?(.*?)"?$', whole, text)

    async def close(self) -> None:
        async with self._lock:
            if self._idle:
                self._idle.cancel()
            await self._stop()

    async def _start(self) -> Connection:
        port = await self._running.enter_async_context(open_proxy())
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._config.write_text(json.dumps(playwright_config(self._folder, port)))
        server = McpSettings(command=["playwright-mcp", "--config", str(self._config)])
        connection = Connection("browser", server)
        self._running.push_async_callback(connection.close)
        return connection

    async def _stop(self) -> None:
        if self.is_running:
            self._connection, self.drafted = None, {}
            await self._running.aclose()
            # If the profile was erased while it ran, Chromium has written some of it back.
            leftovers = self._folder / "output" if self._config.exists() else self._folder
            await asyncio.to_thread(shutil.rmtree, leftovers, True)

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        async with self._lock:
            await self._stop()


def browser_for(call: Call) -> Browser:
    """The person's in a direct chat, and the channel's in a group."""
    app, scope = call.scene.app, call.audience.history
    browsers: dict[str, Browser] = app.kept.setdefault("browsers", {})
    if sum(b.is_running for other, b in browsers.items() if other != scope) >= AT_ONCE:
        raise Refused(f"{AT_ONCE} browsers are open already. Try later.")
    if scope not in browsers:
        browsers[scope] = Browser(profile_folder(app.settings, scope).absolute())
        app.closing.push_async_callback(browsers[scope].close)
    return browsers[scope]


def page_url(outline: str) -> str:
    found = re.search(r"(?m)^- Page URL: (\S+)", outline)
    return found[1] if found else ""
