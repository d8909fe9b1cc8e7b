"""Listens to Discord."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import discord
from discord import app_commands

from scrubjay.chat.intake import Intake
from scrubjay.discord import components, inbound
from scrubjay.discord.client import discord_errors, logged_in
from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay_queue.outbox import RateLimited, Undeliverable, Unreachable

log = logging.getLogger(__name__)
INTENTS = discord.Intents(guilds=True, messages=True, message_content=True)
_CONNECT_WITHIN = 30


class Listener:
    def __init__(
        self, client: discord.Client, settings: Settings, bot: str, intake: Intake
    ) -> None:
        self._client, self._settings, self._bot, self._intake = client, settings, bot, intake
        client.event(self.on_message)
        client.event(self.on_interaction)
        self.tree = app_commands.CommandTree(client)

        @self.tree.command(description="Ask Scrubjay to remember, teach, forget, review and more")
        @app_commands.describe(text="A command, such as: remember I like tea")
        async def jay(interaction: discord.Interaction, text: str = "help") -> None:
            await interaction.response.defer(ephemeral=True, thinking=True)
            await intake.accept(inbound.from_interaction(bot, interaction, text))

    async def on_message(self, message: discord.Message) -> None:
        assert self._client.user
        if message.guild and str(message.guild.id) not in self._settings.discord.guilds:
            return
        if event := inbound.from_message(self._bot, self._client.user.id, message):
            await self._intake.accept(event)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        data: Any = interaction.data or {}
        label, is_ours, command = data.get("custom_id", "").partition("|")
        if not is_ours:
            return
        if label:
            initial = await self._intake.prefill(command)
            await interaction.response.send_modal(components.form(label, initial, command))
            return
        if interaction.type == discord.InteractionType.modal_submit:
            command = f"{command} {inbound.typed_in_form(data)}"
        # First, because a worker's private answer is refused until the interaction is deferred.
        await interaction.response.defer()
        await self._intake.accept(inbound.from_interaction(self._bot, interaction, command))


@asynccontextmanager
async def listen(settings: Settings, bot: str, intake: Intake) -> AsyncIterator[None]:
    async with logged_in(settings, bot, INTENTS) as client, asyncio.TaskGroup() as tasks:
        listener = Listener(client, settings, bot, intake)
        # Until the first connection, a failure is reported once, by us.
        logging.getLogger("discord.client").setLevel(logging.CRITICAL)
        connection = tasks.create_task(_stay_connected(client))
        try:
            await asyncio.wait_for(client.wait_until_ready(), _CONNECT_WITHIN)
        except TimeoutError:
            raise Problem(
                f"Discord's gateway at {settings.discord.gateway_url} did not answer."
            ) from None
        logging.getLogger("discord.client").setLevel(logging.NOTSET)
        _check_servers(client, settings)
        try:
            with discord_errors():
                await listener.tree.sync()
        except (RateLimited, Undeliverable, Unreachable) as error:
            log.warning("/jay could not be registered: %s", error)
        try:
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
