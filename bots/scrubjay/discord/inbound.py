"""Discord's messages and interactions as events."""

import re
from collections.abc import Iterable
from typing import Any

import discord

from scrubjay.chat.events import Event, File, Kind, Place

_LINKS = "https://discord.com/channels"
_SPOKEN = (
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
)


def place_of(bot: str, guild: int | None, channel: Any) -> Place:
    place = Place(platform="discord", bot=bot, workspace=str(guild or ""), channel=str(channel.id))
    if isinstance(channel, discord.Thread):
        return place.but(
            channel=str(channel.parent_id),
            thread=str(channel.id),
            private_thread=channel.is_private(),
        )
    return place.but(direct=guild is None and not isinstance(channel, discord.GroupChannel))


def from_message(place: Place, me: int, message: discord.Message) -> Event | None:
    if message.author.id == me or message.type not in _SPOKEN:
        return None
    # Discord offers the bot's own role under the same name, and people often pick that.
    role = message.guild and message.guild.self_role
    text = message.content.replace("<@!", "<@").replace(f"<@&{role and role.id}>", f"<@{me}>")
    answered = message.reference and message.reference.resolved
    to_me = isinstance(answered, discord.Message) and answered.author.id == me
    called = place.direct or to_me or f"<@{me}>" in text
    text = re.sub(rf"^\s*<@{me}>[ ,:]*|<@{me}>\s*$", "", text).strip()
    forwarded = [_with_embeds(part.content, part.embeds) for part in message.message_snapshots]
    files = tuple(map(as_file, message.attachments))
    return Event(
        kind=Kind.MESSAGE if called else Kind.OVERHEARD,
        id=place.message_id(str(message.id)),
        place=place,
        user=str(message.author.id),
        text=_with_embeds(text, message.embeds)
        or ("(See what is attached.)" if files or forwarded else "Hello"),
        at=message.created_at,
        link=f"{_LINKS}/{place.workspace or '@me'}/{message.channel.id}/{message.id}",
        from_bot=message.author.bot,
        files=files,
        forwarded="\n".join(forwarded),
    )


def from_edit(place: Place, me: int, message: discord.Message) -> Event | None:
    """Discord also reports a link's preview as an update, without an edit time."""
    said = from_message(place, me, message)
    if said is None or message.edited_at is None:
        return None
    id = f"{said.id}:edited:{message.edited_at.timestamp()}"
    return Event(
        kind=Kind.EDITED, id=id, place=place, user=said.user, text=said.text, about=said.id
    )


def from_deletion(place: Place, id: int) -> Event:
    about = place.message_id(str(id))
    return Event(kind=Kind.DELETED, id=f"{about}:deleted", place=place, about=about)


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


def from_menu(bot: str, interaction: discord.Interaction, message: discord.Message) -> Event:
    event = from_interaction(
        bot, interaction, f"teach {_with_embeds(message.content, message.embeds)}"
    )
    return event.but(about=event.place.message_id(str(message.id)), link=message.jump_url)


def as_file(file: discord.Attachment) -> File:
    kind = (file.content_type or "").partition(";")[0]
    return File(id=str(file.id), name=file.filename, type=kind, size=file.size, url=file.url)


def typed_in_form(data: Any) -> str:
    (label,) = data["components"]
    field = label.get("component") or label["components"][0]
    return str(field["value"])


def _with_embeds(text: str, embeds: Iterable[discord.Embed]) -> str:
    """Bots put their words in rich embeds. The other kinds are previews of links."""
    parts: list[str | None] = [text]
    for embed in embeds:
        if embed.type == "rich" and not (embed.url and embed.url in text):
            parts += [
                embed.title,
                embed.description,
                *(f"{f.name}: {f.value}" for f in embed.fields),
            ]
    return "\n".join(filter(None, parts))
