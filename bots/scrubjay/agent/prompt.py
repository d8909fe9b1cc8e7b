"""Builds a turn's prompt: the stable parts first, the time and recalled notes last."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from string import Template
from zoneinfo import ZoneInfo

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    UserPromptPart,
)

from scrubjay.agent.model import prompt_text
from scrubjay.chat.events import now
from scrubjay.exchange import Exchange
from scrubjay_memory.audience import Audience
from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.snapshot import describe, inert, snapshot

_RECALLED = 8


@dataclass(frozen=True)
class Prompt:
    audience: Audience
    # The instructions, the snapshot and the history.
    opening: list[ModelMessage]
    # The time, and what was recalled for the newest messages.
    context: str
    said: list[Message]
    notes: list[Note]
    # Every message that it shows, recalled and nearby ones included.
    messages: list[Message]


async def build(exchange: Exchange) -> Prompt:
    scene, audience = exchange.scene, await exchange.audience()
    memory, room = scene.memory, scene.settings.context_bytes * 2 // 5
    asked = [call.as_message() for call in exchange.asked]
    new = {message.id for message in asked}
    recent = await memory.history.recent(audience.history, scene.place.conversation)
    earlier = _fitting([message for message in recent if message.id not in new], room)
    loaded = snapshot(await memory.notes.loaded(*audience.scopes), now(), room)

    question = "\n".join(message.text for message in asked)
    shown = {*new, *(item.id for item in earlier), *(n.id for n in loaded.notes if not n.is_topic)}
    hits = await memory.search.find(question, audience.scopes, limit=_RECALLED, skip=shown)
    own = await exchange.guest_notes(audience)
    recalled = [*own, *(hit.item for hit in hits)]

    system = _instructions(exchange, audience)
    if loaded.text:
        system += f"\n\n<memory>\n{loaded.text}\n</memory>"
    person = exchange.asked[-1].person
    local = now().astimezone(ZoneInfo(person.zone or "UTC"))
    context = f"(It is {local:%A %Y-%m-%d %H:%M}, {local.tzinfo}.)"
    known = {message.id for message in (*recent, *asked)}
    if nearby := [message for message in exchange.nearby if message.id not in known]:
        context += f"\n<nearby>\n{spoken(_fitting(nearby, room // 4), audience)}\n</nearby>"
    if exchange.remembered:
        context += "\n(What they asked you to remember has been dealt with. Do not save it again.)"
    if recalled:
        lines = [*map(describe, own), *(describe(hit.item, hit.passage) for hit in hits)]
        context += "\n<recalled>\n" + "\n".join(lines) + "\n</recalled>"
    return Prompt(
        audience,
        [ModelRequest([SystemPromptPart(system)]), *_dialogue(earlier, audience)],
        context,
        said=[*earlier, *asked],
        messages=[m for m in (*recalled, *nearby, *earlier, *asked) if isinstance(m, Message)],
        notes=[*loaded.notes, *(item for item in recalled if isinstance(item, Note))],
    )


def spoken(messages: Sequence[Message], audience: Audience) -> str:
    """People's messages as the model reads them. In a group, each carries its own author."""
    parts = []
    for message in messages:
        tag = "outside" if message.outside else "message" if audience.channel else ""
        wrapped = f'<{tag} from="{escape(message.speaker)}">{inert(message.text)}</{tag}>'
        parts.append(wrapped if tag else message.text)
    return "\n\n".join(parts)


def _instructions(exchange: Exchange, audience: Audience) -> str:
    scene = exchange.scene
    where = "a group conversation, where everyone present reads your reply"
    if audience.channel is None:
        where = f"a direct chat with {exchange.asked[0].person.name}"
    name = scene.place.bot.capitalize()
    parts = [
        Template(prompt_text("instructions")).substitute(name=name, where=where),
        prompt_text("memory") if audience.uses_memory else "",
        scene.settings.bot(scene.place.bot).instructions,
    ]
    return "\n\n".join(filter(None, parts))


def _fitting(messages: list[Message], room: int) -> list[Message]:
    """The newest that fit. Dropping several at a time keeps the prefix the same for a while."""
    sizes, start = [len(message.text.encode()) for message in messages], 0
    while sum(sizes[start:]) > room:
        start += max(1, min(10, (len(sizes) - start) // 2))
    while start < len(messages) and messages[start].from_bot:  # providers want a person first
        start += 1
    return messages[start:]


def _dialogue(messages: list[Message], audience: Audience) -> list[ModelMessage]:
    return [
        ModelResponse([TextPart("\n\n".join(message.text for message in run))])
        if from_bot
        else ModelRequest([UserPromptPart(spoken(list(run), audience))])
        for from_bot, run in groupby(messages, key=lambda message: message.from_bot)
    ]
