"""Builds a turn's prompt: the stable parts first, the time and recalled notes last."""

import asyncio
from collections.abc import Collection, Sequence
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
from scrubjay.chat.events import Kind, now
from scrubjay.settings import Settings
from scrubjay.turn.call import Call
from scrubjay.turn.exchange import Exchange
from scrubjay.turn.recall import own_notes_in_a_group
from scrubjay.turn.scene import Scene
from scrubjay_memory.audience import Audience
from scrubjay_memory.history import Message, Thread
from scrubjay_memory.note import Note
from scrubjay_memory.snapshot import describe, inert, snapshot

_RECALLED = 8


@dataclass(frozen=True)
class Opening:
    """The instructions, the snapshot and the history: what stays the same from turn to turn."""

    messages: list[ModelMessage]
    notes: tuple[Note, ...]
    thread: Thread
    # Those of the thread's messages that it shows.
    earlier: list[Message]


@dataclass(frozen=True)
class Prompt:
    audience: Audience
    opening: Opening
    # The time, and what was recalled for the newest messages.
    context: str
    said: list[Message]
    notes: list[Note]
    # Every message that it shows, recalled and nearby ones included.
    messages: list[Message]

    @property
    def outside_data(self) -> bool:
        summary = self.opening.thread.summary
        return any(message.outside for message in self.messages) or bool(
            summary and summary.outside
        )


def room(scene: Scene) -> int:
    """Bytes for the notes, and again for the history."""
    return scene.settings.context_bytes * 2 // 5


async def opening(
    call: Call, about_tools: str, history_room: int, without: Collection[str]
) -> Opening:
    scene, audience = call.scene, call.audience
    # A helper has a context of its own.
    conversation = "" if call.event.kind == Kind.TASK else scene.place.conversation
    thread, notes = await asyncio.gather(
        scene.memory.history.recent(audience.history, conversation),
        scene.memory.notes.loaded(*audience.scopes),
    )
    if thread.summary and not audience.covers(thread.summary.scopes):
        thread.summary = None
    earlier = fitting([m for m in thread.messages if m.id not in without], history_room)
    loaded = snapshot(notes, now(), room(scene))
    parts = [_instructions(call), about_tools]
    parts += [f"<memory>\n{loaded.text}\n</memory>"] if loaded.text else []
    if thread.summary:
        parts.append(
            f"Earlier in this conversation:\n<recalled>\n{inert(thread.summary.text)}\n</recalled>"
        )
    system = ModelRequest([SystemPromptPart("\n\n".join(filter(None, parts)))])
    return Opening([system, *_dialogue(earlier, audience)], loaded.notes, thread, earlier)


async def build(exchange: Exchange, call: Call, about_tools: str, history_room: int) -> Prompt:
    """`call` is the newest that is asked, with the audience of them all."""
    audience, asked = call.audience, [one.as_message() for one in exchange.asked]
    start = await opening(call, about_tools, history_room, {message.id for message in asked})
    shown = {message.id for message in (*asked, *start.earlier)}
    skip = shown | {note.id for note in start.notes if not note.is_topic}
    hits = await call.memory.search.find(
        exchange.question, audience.scopes, limit=_RECALLED, skip=skip
    )
    own = await own_notes_in_a_group(call)
    nearby = fitting([m for m in exchange.nearby if m.id not in shown], history_room // 4)

    local = now().astimezone(ZoneInfo(call.person.zone or "UTC"))
    context = [f"(It is {local:%A %Y-%m-%d %H:%M}, {local.tzinfo}.)", *exchange.remarks]
    context += ["<nearby>", spoken(nearby, audience), "</nearby>"] if nearby else []
    lines = [*map(describe, own), *(describe(hit.item, hit.passage) for hit in hits)]
    context += ["<recalled>", *lines, "</recalled>"] if lines else []
    recalled = [*own, *(hit.item for hit in hits)]
    return Prompt(
        audience,
        start,
        "\n".join(context),
        said=[*start.earlier, *asked],
        notes=[*start.notes, *(item for item in recalled if isinstance(item, Note))],
        messages=[
            m for m in (*recalled, *nearby, *start.earlier, *asked) if isinstance(m, Message)
        ],
    )


def spoken(messages: Sequence[Message], audience: Audience) -> str:
    """People's messages as the model reads them. In a group, each carries its own author."""
    parts = []
    for message in messages:
        tag = "outside" if message.outside else "message" if audience.channel else ""
        wrapped = f'<{tag} from="{escape(message.speaker)}">{inert(message.text)}</{tag}>'
        parts.append(wrapped if tag else message.text)
    return "\n\n".join(parts)


def size(messages: Sequence[Message]) -> int:
    return sum(len(message.text.encode()) for message in messages)


def fitting(messages: list[Message], room: int) -> list[Message]:
    """The newest that fit. Dropping several at a time keeps the prefix the same for a while."""
    start = 0
    while size(messages[start:]) > room:
        start += max(1, min(10, (len(messages) - start) // 2))
    while start < len(messages) and messages[start].from_bot:  # providers want a person first
        start += 1
    return messages[start:]


def instructions(settings: Settings, bot: str, partner: str | None, uses_memory: bool) -> str:
    """`partner` is the person in a direct chat."""
    where = "a group conversation, where everyone present reads your reply"
    where = f"a direct chat with {partner}" if partner else where
    parts = [
        Template(prompt_text("instructions")).substitute(name=bot.capitalize(), where=where),
        prompt_text("memory") if uses_memory else "",
        settings.bot(bot).instructions,
    ]
    return "\n\n".join(filter(None, parts))


def _instructions(call: Call) -> str:
    bot, audience = call.event.place.bot, call.audience
    if call.event.kind == Kind.TASK:
        return Template(prompt_text("helper")).substitute(name=bot.capitalize())
    partner = None if audience.channel else call.person.name
    return instructions(call.scene.settings, bot, partner, audience.uses_memory)


def _dialogue(messages: list[Message], audience: Audience) -> list[ModelMessage]:
    return [
        ModelResponse([TextPart("\n\n".join(message.text for message in run))])
        if from_bot
        else ModelRequest([UserPromptPart(spoken(list(run), audience))])
        for from_bot, run in groupby(messages, key=lambda message: message.from_bot)
    ]
