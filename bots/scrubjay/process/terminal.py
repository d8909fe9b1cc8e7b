"""The terminal chat, with a worker of its own."""

import asyncio
import sys

from scrubjay.app import open_app
from scrubjay.chat.events import LOCAL
from scrubjay.errors import Problem
from scrubjay.model_choice import choose_model, how_to_connect
from scrubjay.process.background import in_background
from scrubjay.process.worker import work
from scrubjay.store.connection import Store
from scrubjay.store.room import why_full
from scrubjay.terminal.chat import Chat
from scrubjay.terminal.platform import TerminalPlatform, place_of
from scrubjay_memory.scopes import bot_scope, user_scope


async def chat(store: Store, user: str, bot: str) -> None:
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
