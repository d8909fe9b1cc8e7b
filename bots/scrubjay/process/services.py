"""The long-running parts: the gateway, a worker, and the terminal chat."""

import asyncio
import logging
import sys
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from importlib import import_module

from scrubjay.app import App, accounts, open_app
from scrubjay.changes.erasure import apply_retention
from scrubjay.chat.apologies import Apologies
from scrubjay.chat.events import LOCAL, VISITS, route
from scrubjay.chat.intake import Intake
from scrubjay.errors import Problem
from scrubjay.model_choice import choose_model, how_to_connect
from scrubjay.process.background import in_background
from scrubjay.settings import Settings
from scrubjay.store.connection import Store
from scrubjay.store.room import until_there_is_room, why_full
from scrubjay.turn.handler import Turns
from scrubjay.workspace.availability import available
from scrubjay_memory.scopes import bot_scope, user_scope
from scrubjay_queue.worker import TurnWorker

log = logging.getLogger(__name__)


def require_platforms(settings: Settings) -> None:
    if not settings.has_platforms:
        raise Problem(
            "No platform is set up. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN; "
            "or try `scrubjay chat`."
        )


def monitored(store: Store, down: Collection[str]) -> AbstractAsyncContextManager[None]:
    if store.settings.metrics.port is None:
        return nullcontext()
    from scrubjay.process.health import serve_health  # its imports cost memory

    return serve_health(store, down)


async def gateway(store: Store, ready: Callable[[str], None]) -> None:
    async with AsyncExitStack() as stack:
        intake = Intake(store, Apologies(store.settings).offer)
        require_platforms(store.settings)
        listening = list(accounts(store.settings))
        for platform, bot in listening:
            adapter = import_module(f"scrubjay.{platform}.gateway")
            await stack.enter_async_context(adapter.listen(store.settings, bot, intake))
        ready(f"Listening on {', '.join(f'{p.capitalize()} as {bot}' for p, bot in listening)}.")
        await asyncio.Future()


async def gateway_with_files(store: Store, ready: Callable[[str], None]) -> None:
    async with in_background(store.mirror.run()):
        await gateway(store, ready)


async def worker(store: Store, ready: Callable[[str], None]) -> None:
    async with open_app(store, platforms=True) as app:
        store.memory.embedder.start()
        if any("shell" in bot.tools for bot in store.settings.bots.values()):
            await available(store.settings)  # tried once now, and not by every first turn
        models = {model.name for bot in store.settings.bots if (model := await app.model(bot))}
        if not store.settings.has_platforms:
            log.warning("No platform is set up, so this only learns from coding conversations.")
        ready(f"Working with {', '.join(sorted(models)) or f'no model. {how_to_connect()[:-1]}'}.")
        await work(app, *(route(*account) for account in accounts(store.settings)))


async def chat(store: Store, user: str, bot: str) -> None:
    from scrubjay.terminal.chat import Chat
    from scrubjay.terminal.platform import TerminalPlatform, place_of

    endpoints = choose_model(store.settings, bot)
    platform = TerminalPlatform(store, bot)
    store.memory.embedder.start()
    person = place_of(user, bot).account(user)
    in_use = ("team:local", user_scope(person), bot_scope(bot, person))
    await store.mirror.sync(*in_use)
    if cause := await why_full(store):
        raise Problem(cause)
    async with open_app(store, bot) as app, in_background(store.mirror.run()):
        terminal = Chat(store, platform, place_of(user, bot))
        if sys.stdin.isatty():
            model = f"The model is {endpoints[0].name}." if endpoints else how_to_connect()
            # People can type while the model loads.
            async with in_background(app.model(bot)), in_background(work(app, LOCAL)):
                await terminal.interactive(
                    f"Hello, {user}. /help lists commands; Ctrl-D leaves.\n{model}"
                )
        else:
            await asyncio.gather(app.model(bot), store.memory.embedder.wait())
            async with in_background(work(app, LOCAL)):
                await terminal.piped()
    await store.mirror.sync(*in_use)


async def work(app: App, *routes: str) -> None:
    store = app.store
    await until_there_is_room(store)  # a worker has to register
    with store.blocking_client() as connection:
        worker = TurnWorker(store.queue, connection, [*routes, VISITS], Turns(app))
        async with in_background(apply_retention(store)):
            await worker.serve()
