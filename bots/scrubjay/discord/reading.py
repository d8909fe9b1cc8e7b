"""Reads back from Discord: what came before a message, what was missed, and files."""

import time
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

import aiohttp
import discord
from yarl import URL

from scrubjay.chat.events import Event, File, Place, native_id
from scrubjay.chat.http import read_body
from scrubjay.discord import inbound
from scrubjay.discord.client import discord_errors
from scrubjay.settings import Settings
from scrubjay_queue.outbox import Undeliverable


def channel_of(client: discord.Client, place: Place) -> discord.PartialMessageable:
    return client.get_partial_messageable(int(place.thread or place.channel))


async def earlier(client: discord.Client, event: Event, limit: int) -> list[Event]:
    assert client.user
    place, before = event.place, discord.Object(native_id(event.id))
    with discord_errors():
        found = [m async for m in channel_of(client, place).history(before=before, limit=limit)]
    # A thread that was started from a message opens with a pointer to it.
    if found and found[-1].type == discord.MessageType.thread_starter_message:
        with suppress(Undeliverable), discord_errors():
            found.append(
                await channel_of(client, place.but(thread="")).fetch_message(int(place.thread))
            )
    return [said for m in found[::-1] if (said := inbound.from_message(place, client.user.id, m))]


async def said_since(
    client: discord.Client, settings: Settings, bot: str, directs: Iterable[str], since: datetime
) -> AsyncIterator[Event]:
    """Discord cannot list a bot's direct chats, so only the known ones are read."""
    assert client.user
    places = [Place(platform="discord", bot=bot, channel=id, direct=True) for id in directs]
    for guild in client.guilds:
        channels: list[Any] = [*guild.text_channels, *guild.threads]
        for channel in channels if str(guild.id) in settings.discord.guilds else ():
            newest = discord.utils.snowflake_time(channel.last_message_id or 0)
            # Refusals count towards a ban, so none is risked.
            if newest > since and (
                guild.me is None or channel.permissions_for(guild.me).read_message_history
            ):
                places.append(inbound.place_of(bot, guild.id, channel))
    for place in places:
        with suppress(Undeliverable), discord_errors():
            async for message in channel_of(client, place).history(after=since, limit=None):
                if event := inbound.from_message(place, client.user.id, message):
                    yield event


async def locate(client: discord.Client, event: Event, file: File) -> File:
    """An attachment's URL runs out, and its message then has a new one."""
    if int(URL(file.url).query.get("ex", "f" * 12), 16) > time.time() + 60:
        return file
    with discord_errors():
        message = await channel_of(client, event.place).fetch_message(int(native_id(event.id)))
    return next((inbound.as_file(f) for f in message.attachments if str(f.id) == file.id), file)


async def download(file: File, most: int) -> bytes:
    with discord_errors():
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30)) as session:
            return await read_body(session, file, most, {})
