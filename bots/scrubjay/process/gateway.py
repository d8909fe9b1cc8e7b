"""The gateway: each platform's adapter, listening."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from importlib import import_module

from scrubjay.app import accounts
from scrubjay.chat.apologies import Apologies
from scrubjay.chat.intake import Intake
from scrubjay.process.background import in_background
from scrubjay.store.connection import Store


async def gateway(store: Store, ready: Callable[[str], None]) -> None:
    async with AsyncExitStack() as stack:
        intake = Intake(store, Apologies(store.settings).offer)
        store.settings.require_platforms()
        listening = list(accounts(store.settings))
        for platform, bot in listening:
            adapter = import_module(f"scrubjay.{platform}.gateway")
            await stack.enter_async_context(adapter.listen(store.settings, bot, intake))
        ready(f"Listening on {', '.join(f'{p.capitalize()} as {bot}' for p, bot in listening)}.")
        await asyncio.Future()


async def gateway_with_files(store: Store, ready: Callable[[str], None]) -> None:
    async with in_background(store.mirror.run()):
        await gateway(store, ready)
