"""Discord's messages and interactions as events."""

import re
from typing import Any

import discord

from scrubjay.chat.events import Event, Kind, Place

_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)


def place_of(bot: str, guild: int | None, channel: Any) -> Place:
    place = Place(platform="discord", bot=bot, workspace=str(guild or ""), channel=str(channel.id))
    if isinstance(channel, discord.Thread):
        return place.but(
            channel=str(channel.parent_id),
            thread=str(channel.id),
            private_thread=channel.is_private(),
        )
    return place.but(direct=guild is None and not isinstance(channel, discord.GroupChannel))


def from_message(bot: str, me: int, message: discord.Message) -> Event | None:
    if message.author.id == me or message.type not in _SPOKEN:
        return None
    place = place_of(bot, message.guild.id if message.guild else None, message.channel)
    # Discord offers the bot's own role under the same name, and people often pick that.
    role = message.guild and message.guild.self_role
    text = message.content.replace("<@!", "<@").replace(f"<@&{role and role.id}>", f"<@{me}>")
    answered = message.reference and message.reference.resolved
    to_me = isinstance(answered, discord.Message) and answered.author.id == me
    return Event(
        kind=Kind.MESSAGE if place.direct or to_me or f"<@{me}>" in text else Kind.OVERHEARD,
        id=f"discord:{message.id}",
        place=place,
        user=str(message.author.id),
        text=re.sub(rf"^\s*<@{me}>[ ,:]*|<@{me}>\s*$", "", text).strip() or "Hello",
        at=message.created_at,
        link=message.jump_url,
        from_bot=message.author.bot,
    )


def from_interaction(bot: str, interaction: discord.Interaction, command: str) -> Event:
    return Event(
        kind=Kind.COMMAND,
        id=f"discord:{interaction.id}",
        place=place_of(bot, interaction.guild_id, interaction.channel),
        user=str(interaction.user.id),
        text=command,
        reply_to=interaction.token,
        clicked=str(interaction.message.id) if interaction.message else "",
    )


def typed_in_form(data: Any) -> str:
    (label,) = data["components"]
    field = label.get("component") or label["components"][0]
    return str(field["value"])
