"""The tools of a bot's MCP servers."""

import asyncio
from contextlib import suppress
from importlib import import_module

from pydantic import TypeAdapter

from scrubjay.agent.tools import Offer, Tool
from scrubjay.app import App
from scrubjay.settings import McpSettings
from scrubjay.tools.mcp_connection import Connection
from scrubjay.tools.mcp_listing import Listed
from scrubjay.tools.mcp_tools import as_tool
from scrubjay.turn.call import Call
from scrubjay_memory.note import short_id

# Seconds that a turn waits for a server that has never been tried.
FIRST_WAIT = 3.0
_LISTING = TypeAdapter(list[Listed])
_NOTHING = Offer()


class _Server:
    """Its last listing is kept in Redis. So no turn waits for it, the prompt stays the same
    while it is down, and a draft that is approved after a restart finds its tool."""

    def __init__(self, app: App, bot: str, name: str, settings: McpSettings) -> None:
        self._name, self._settings, self._redis = name, settings, app.store.redis
        self._key = app.store.key("mcp", bot, name, short_id(settings.url or "", *settings.command))
        self._listing: list[Listed] | None = None
        self.tools: list[type[Tool]] = []
        self.connection = Connection(name, settings, self._save)
        self._loading = asyncio.Lock()
        app.closing.push_async_callback(self.connection.close)

    @property
    def is_known(self) -> bool:
        return self._listing is not None

    async def load(self) -> None:
        async with self._loading:
            stored = None if self.is_known else await self._redis.get(self._key)
            if stored is None and not self.is_known:
                await asyncio.to_thread(import_module, "scrubjay.tools.mcp_session")
                with suppress(TimeoutError):
                    async with asyncio.timeout(FIRST_WAIT):
                        await self.connection.settled()
                await self._redis.set(self._key, "[]", nx=True)
            if not self.is_known:
                self._take(_LISTING.validate_json(stored or "[]"))

    async def _save(self, listing: list[Listed]) -> None:
        if listing != self._listing:
            await self._redis.set(self._key, _LISTING.dump_json(listing))
            self._take(listing)

    def _take(self, listing: list[Listed]) -> None:
        self._listing = listing
        self.tools = [as_tool(self._name, self._settings, self.connection, t) for t in listing]


async def offer(call: Call) -> Offer:
    app, bot = call.scene.app, call.event.place.bot
    if bot not in app.settings.bots or not (configured := app.settings.bots[bot].mcp):
        return _NOTHING
    if (key := f"mcp:{bot}") not in app.kept:
        app.kept[key] = [_Server(app, bot, name, configured[name]) for name in sorted(configured)]
    servers: list[_Server] = app.kept[key]
    for server in servers:
        server.connection.keep_up()
    if unknown := [server.load() for server in servers if not server.is_known]:
        await asyncio.gather(*unknown)
    return Offer(deferrable=[tool for server in servers for tool in server.tools])
