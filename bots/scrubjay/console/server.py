"""The console's addresses, and the server that answers at them."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from yarl import URL

from scrubjay.app import App, open_app
from scrubjay.console import actions, gate, pages, rendering, signing_in, submissions
from scrubjay.console.viewer import APP
from scrubjay.errors import Problem
from scrubjay.process.background import in_background
from scrubjay.process.listening import listen
from scrubjay.store.connection import Store
from scrubjay.visits.passes import sign_in_link

_NOTES, _NOTE = "/notes/{scope}", r"/notes/{scope}/{id:[^/\s]+}"
_ROUTES = (
    web.get("/console.css", rendering.stylesheet),
    web.get("/sign-in/{secret}", signing_in.offer),
    web.post("/sign-in/{secret}", signing_in.sign_in),
    web.post("/sign-out", signing_in.sign_out),
    web.get("/", pages.scopes),
    web.get("/search", pages.search),
    web.get(_NOTES, pages.notes),
    web.post(_NOTES, actions.add),
    web.get(_NOTE, pages.note),
    web.post(_NOTE + "/{verb:edit|pin|unpin|forget}", actions.amend),
    web.get("/changes/{scope}", pages.changes),
    web.post("/changes/{scope}/{id}/undo", actions.undo),
    web.get("/review", pages.review),
    web.post(r"/review/{reference:\w+(?:\.\d+)?}/{verb:approve|edit|reject}", actions.decide),
    web.get("/queue", pages.queue),
    web.post("/queue/{id}/{verb:retry|discard}", actions.settle_turn),
)


async def serve(store: Store) -> None:
    async with open_app(store, platforms=True) as app, listening(app):
        store.memory.embedder.start()
        gc.freeze()  # the imported SDKs would make every full collection a long pause
        link = await sign_in_link(store, None)
        print(f"This signs you in as the operator, once, within ten minutes:\n{link}", flush=True)
        async with in_background(store.mirror.run()):
            await asyncio.Future()


@asynccontextmanager
async def listening(app: App) -> AsyncIterator[None]:
    site = app.settings.console
    if URL(site.address).path != "/":
        raise Problem("The console needs a host name of its own. Take the path off console.url.")
    server = web.Application(middlewares=[gate.guard], client_max_size=gate.LARGEST_FORM)
    server[APP], server[submissions.RECENT] = app, {}
    server.add_routes(_ROUTES)
    # aiohttp's logs quote requests, which hold sign-in links and searches.
    silent = logging.Logger("console", logging.CRITICAL)
    runner = web.AppRunner(server, access_log=None, logger=silent, shutdown_timeout=5)
    await runner.setup()
    try:
        await web.SockSite(runner, listen(site.host, site.port, "CONSOLE")).start()
        yield
    finally:
        await runner.cleanup()
