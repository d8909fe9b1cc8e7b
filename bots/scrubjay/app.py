"""What a worker has: the store, its platforms and its models."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from scrubjay.chat.events import LOCAL, Place, route
from scrubjay.chat.platform import Platform
from scrubjay.model_choice import choose_model
from scrubjay.settings import DEFAULT_BOT, Settings
from scrubjay.store.connection import Store
from scrubjay.terminal.platform import TerminalPlatform

if TYPE_CHECKING:
    from scrubjay.agent.model import Model


class App:
    def __init__(self, store: Store, platforms: Mapping[str, Platform]) -> None:
        self.store, self.settings, self.memory = store, store.settings, store.memory
        self.platforms = platforms
        # For what tools keep open between turns, such as connections to MCP servers.
        self.kept: dict[str, Any] = {}
        self.closing = AsyncExitStack()
        self._models: dict[tuple[str, str | None], asyncio.Task[Model | None]] = {}

    def platform(self, place: Place) -> Platform:
        return self.platforms[route(place.platform, place.bot)]

    def reaches(self, place: Place) -> bool:
        return route(place.platform, place.bot) in self.platforms

    def channel_place(self, scope: str, bot: str) -> Place | None:
        """A channel that the settings name, through this bot or else any that is there."""
        _, platform, workspace, channel = [*scope.split(":"), ""][:4]
        for name in (bot, *self.settings.bots):
            found = self.platforms.get(route(platform, name))
            if found and found.serves(workspace):
                return Place(platform=platform, bot=name, workspace=workspace, channel=channel)
        return None

    def has_model(self, bot: str) -> bool:
        return choose_model(self.settings, bot) is not None

    async def model(self, bot: str = DEFAULT_BOT, instead: str | None = None) -> "Model | None":
        """Loaded on a thread, and only if there is one: the SDKs take over a second to import."""
        if (bot, instead) not in self._models:
            self._models[bot, instead] = asyncio.create_task(
                asyncio.to_thread(self._load_model, bot, instead)
            )
        loading = self._models[bot, instead]
        return loading.result() if loading.done() else await asyncio.shield(loading)

    async def close(self) -> None:
        await self.closing.aclose()
        for model in await asyncio.gather(*self._models.values(), return_exceptions=True):
            if model and not isinstance(model, BaseException):
                await model.close()

    def _load_model(self, bot: str, instead: str | None) -> "Model | None":
        choice = choose_model(self.settings, bot, instead)
        if choice is None:
            return None
        import scrubjay.agent.loop  # noqa: F401  (so that no turn has to)
        from scrubjay.agent.model import Model

        return Model(choice, self.settings.model_timeout)


def accounts(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each platform and bot that has credentials."""
    for name, bot in settings.bots.items():
        if bot.slack_bot_token or bot.slack_app_token:
            yield "slack", name
        if bot.discord_token:
            yield "discord", name


@asynccontextmanager
async def open_app(
    store: Store, bot: str = DEFAULT_BOT, *, platforms: bool = False
) -> AsyncIterator[App]:
    """It reaches the terminal as `bot`, and with `platforms` all that have credentials."""
    async with AsyncExitStack() as stack:
        reached: dict[str, Platform] = {LOCAL: TerminalPlatform(store, bot)}
        for platform, name in accounts(store.settings) if platforms else ():
            adapter = import_module(f"scrubjay.{platform}.platform")  # an SDK only if it is needed
            opening = adapter.open_platform(store.settings, name)
            reached[route(platform, name)] = await stack.enter_async_context(opening)
        app = App(store, reached)
        stack.push_async_callback(app.close)
        yield app
