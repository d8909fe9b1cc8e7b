"""A worker, which runs turns."""

import logging
from collections.abc import Callable

from scrubjay.app import App, accounts, open_app
from scrubjay.changes.erasure import apply_retention
from scrubjay.chat.events import VISITS, route
from scrubjay.model_choice import how_to_connect
from scrubjay.process.background import in_background
from scrubjay.store.connection import Store
from scrubjay.store.room import until_there_is_room
from scrubjay.turn.handler import Turns
from scrubjay.workspace.availability import available
from scrubjay_queue.worker import TurnWorker

log = logging.getLogger(__name__)


async def worker(store: Store, ready: Callable[[str], None]) -> None:
    async with open_app(store, platforms=True) as app:
        store.memory.embedder.start()
        if any("shell" in bot.tools for bot in store.settings.bots.values()):
            await available(store.settings)  # tried once now, and not by every first turn
        models = {model.name for bot in store.settings.bots if (model := await app.model(bot))}
        if not store.settings.has_platforms:
            log.warning("No platform is set up, so this only learns from coding conversations.")
        if not models:
            log.warning(how_to_connect())
        ready(f"Working with {', '.join(sorted(models)) or 'no model'}.")
        await work(app, *(route(*account) for account in accounts(store.settings)))


async def work(app: App, *routes: str) -> None:
    store = app.store
    await until_there_is_room(store)  # a worker has to register
    with store.blocking_client() as connection:
        worker = TurnWorker(store.queue, connection, [*routes, VISITS], Turns(app))
        async with in_background(apply_retention(store)):
            await worker.serve()
