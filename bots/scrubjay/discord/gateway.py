"""Listens to Discord."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any

import discord
from discord import app_commands

from scrubjay.chat.catching_up import CatchUp
from scrubjay.chat.events import Event, Place, route
from scrubjay.chat.intake import Intake
from scrubjay.chat.syntax import COMMAND_WORDS
from scrubjay.discord import components, inbound, reading
from scrubjay.discord.client import discord_errors, logged_in
from scrubjay.errors import Problem
from scrubjay.process.background import in_background
from scrubjay.settings import Settings
from scrubjay_queue.outbox import PlatformError

log = logging.getLogger(__name__)
INTENTS = discord.Intents(guilds=True, messages=True, message_content=True)
_CONNECT_WITHIN = 30


class Listener:
    def __init__(
        self, client: discord.Client, settings: Settings, bot: str, intake: Intake
    ) -> None:
        self._client, self._settings, self._bot, self._intake = client, settings, bot, intake
        self.catch_up = CatchUp(intake, route("discord", bot), self._said_since, self._is_open)
        for name in dir(self):
            if name.startswith("on_"):
                client.event(getattr(self, name))
        self.tree = app_commands.CommandTree(client)

        @self.tree.command(description="Ask Scrubjay to remember, teach, forget, review and more")
        @app_commands.describe(text="A command, such as: remember I like tea")
        async def jay(interaction: discord.Interaction, text: str = "help") -> None:
            await interaction.response.defer(ephemeral=True, thinking=True)
            await intake.accept(inbound.from_interaction(bot, interaction, text))

        @jay.autocomplete("text")
        async def complete(_: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
            # Picking a choice replaces what was typed, so none is offered past the first word.
            words = [word for word in COMMAND_WORDS if word.startswith(typed.lower())]
            return [app_commands.Choice(name=word, value=word) for word in words[:25]]

        @self.tree.context_menu(name="Teach Scrubjay")
        async def teach(interaction: discord.Interaction, message: discord.Message) -> None:
            await interaction.response.defer(ephemeral=True, thinking=True)
            await intake.accept(inbound.from_menu(bot, interaction, message))

    async def on_ready(self) -> None:
        """A new session, to which Discord replays nothing."""
        self.catch_up.reconnected()

    async def on_message(self, message: discord.Message) -> None:
        await self._pass_on(inbound.from_message, message)

    async def on_raw_message_edit(self, change: discord.RawMessageUpdateEvent) -> None:
        await self._pass_on(inbound.from_edit, change.message)

    async def on_raw_message_delete(self, gone: discord.RawMessageDeleteEvent) -> None:
        if place := await self._place(gone.guild_id, gone.channel_id):
            await self._intake.accept(inbound.from_deletion(place, gone.message_id))

    async def on_raw_bulk_message_delete(self, gone: discord.RawBulkMessageDeleteEvent) -> None:
        if place := await self._place(gone.guild_id, gone.channel_id):
            for id in gone.message_ids:
                await self._intake.accept(inbound.from_deletion(place, id))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        data: Any = interaction.data or {}
        label, is_ours, command = data.get("custom_id", "").partition("|")
        if not is_ours:
            return
        if label:
            initial = await self._intake.prefill(
                inbound.from_interaction(self._bot, interaction, command)
            )
            await interaction.response.send_modal(components.form(label, initial, command))
            return
        if interaction.type == discord.InteractionType.modal_submit:
            command = f"{command} {inbound.typed_in_form(data)}"
        # First, because a worker's private answer is refused until the interaction is deferred.
        await interaction.response.defer()
        await self._intake.accept(inbound.from_interaction(self._bot, interaction, command))

    async def _pass_on(
        self,
        translate: Callable[[Place, int, discord.Message], Event | None],
        message: discord.Message,
    ) -> None:
        assert self._client.user
        guild = message.guild.id if message.guild else getattr(message.channel, "guild_id", None)
        place = await self._place(guild, message.channel.id)
        if place and (event := translate(place, self._client.user.id, message)):
            await self._intake.accept(event)

    async def _place(self, guild: int | None, channel_id: int) -> Place | None:
        if guild is None:
            return inbound.place_of(self._bot, None, discord.Object(channel_id))
        if str(guild) not in self._settings.discord.guilds:
            return None
        # An archived thread is not in the cache, and must not pass for a channel.
        channel = self._client.get_channel(channel_id) or await self._client.fetch_channel(
            channel_id
        )
        return inbound.place_of(self._bot, guild, channel)

    async def _said_since(self, since: datetime) -> AsyncIterator[Event]:
        directs = await self._intake.direct_chats(route("discord", self._bot))
        async for event in reading.said_since(
            self._client, self._settings, self._bot, directs, since
        ):
            yield event

    def _is_open(self) -> bool:
        return bool(self._client.ws and self._client.ws.open)


@asynccontextmanager
async def listen(settings: Settings, bot: str, intake: Intake) -> AsyncIterator[None]:
    async with logged_in(settings, bot, INTENTS) as client, asyncio.TaskGroup() as tasks:
        listener = Listener(client, settings, bot, intake)
        # Until the first connection, a failure is reported once, by us.
        logging.getLogger("discord.client").setLevel(logging.CRITICAL)
        connection = tasks.create_task(_stay_connected(client))
        try:
            async with asyncio.timeout(_CONNECT_WITHIN):
                await client.wait_until_ready()
        except TimeoutError:
            raise Problem(
                f"Discord's gateway at {settings.discord.gateway_url} did not answer."
            ) from None
        logging.getLogger("discord.client").setLevel(logging.NOTSET)
        _check_servers(client, settings)
        try:
            with discord_errors():
                await listener.tree.sync()
        except PlatformError as error:
            log.warning("/jay could not be registered: %s", error)
        try:
            async with in_background(listener.catch_up.run()):
                yield
        finally:
            connection.cancel()
            await client.close()  # discord.py can swallow a cancellation, and would reconnect


async def _stay_connected(client: discord.Client) -> None:
    try:
        await client.connect()
    except discord.PrivilegedIntentsRequired:
        raise Problem(
            "Discord refused the Message Content intent. "
            "Turn it on under Bot in the Developer Portal."
        ) from None
    except discord.ConnectionClosed as closed:
        raise Problem(f"Discord closed the gateway ({closed.code}). Check the token.") from None
    except AttributeError:  # discord.py's way of saying that its very first attempt failed
        raise Problem("Discord's gateway could not be reached. Check the network.") from None


def _check_servers(client: discord.Client, settings: Settings) -> None:
    joined = {str(guild.id): guild.name for guild in client.guilds}
    if not joined.keys().isdisjoint(settings.discord.guilds):
        return
    if not joined:
        raise Problem(
            "The Discord bot is in no server. Invite it to one, as docs/discord.md shows."
        )
    servers = ", ".join(f"{name} ({id})" for id, name in joined.items())
    raise Problem(
        f"The Discord bot is in {servers}, and the settings name none of them. "
        f"Add SCRUBJAY_DISCORD__GUILDS={','.join(joined)} for the servers that it should answer."
    )
