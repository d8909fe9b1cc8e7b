"""Serves /health and /metrics. Both describe the whole deployment, as Redis shows it just then."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from aiohttp import hdrs, web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from redis import RedisError

from scrubjay.process.listening import listen
from scrubjay.process.metrics import Metrics
from scrubjay.status import Status, status
from scrubjay.store.connection import Store

# The Redis client would retry for longer than a probe waits.
_ANSWER_WITHIN = 3


@asynccontextmanager
async def serve_health(store: Store, down: Collection[str]) -> AsyncIterator[None]:
    """`down` names the parts on this machine that are not up, and changes as they do."""

    async def look() -> tuple[Status | None, list[str]]:
        faults = [f"The {part} is not up." for part in sorted(set(down))]
        try:
            async with asyncio.timeout(_ANSWER_WITHIN):
                found = await status(store)
        except (RedisError, TimeoutError):
            return None, ["Redis does not answer.", *faults]
        return found, [*found.faults, *faults]

    async def health(_: web.Request) -> web.Response:
        faults = (await look())[1]
        return web.Response(text="\n".join(faults or ["ok"]) + "\n", status=503 if faults else 200)

    async def metrics(_: web.Request) -> web.Response:
        found, faults = await look()
        body = generate_latest(Metrics(found, healthy=not faults))
        return web.Response(body=body, headers={hdrs.CONTENT_TYPE: CONTENT_TYPE_LATEST})

    app, site = web.Application(), store.settings.metrics
    app.add_routes([web.get("/health", health), web.get("/metrics", metrics)])
    assert site.port
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listen(site.host, site.port, "METRICS")).start()
        yield
    finally:
        await runner.cleanup()
