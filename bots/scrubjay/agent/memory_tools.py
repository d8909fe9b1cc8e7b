"""The five memory tools. No argument can widen the turn's audience."""

from abc import abstractmethod
from collections.abc import Collection
from datetime import date
from typing import Literal

from pydantic import Field, TypeAdapter

from scrubjay.agent.tools import Context, Result, Tool
from scrubjay.changes import writes
from scrubjay_memory import wording
from scrubjay_memory.audience import Audience
from scrubjay_memory.errors import Refused
from scrubjay_memory.history import Message
from scrubjay_memory.memory import Memory
from scrubjay_memory.note import Note
from scrubjay_memory.scopes import kind_of
from scrubjay_memory.search import Hit
from scrubjay_memory.snapshot import describe, inert
from scrubjay_memory.trust import Request, Via

ScopeKind = Literal["user", "bot", "channel", "team"]
_SEARCH_PAGE, _LIST_PAGE, _READ_PAGE = 10, 30, 15_000
_NOTE = TypeAdapter(Note)


class Lookup(Tool):
    """Needs no turn, so coding agents have these too."""

    async def run(self, context: Context) -> Result:
        return await self.look(context.call.memory, context.prompt.audience, context.new)

    @abstractmethod
    async def look(self, memory: Memory, audience: Audience, skip: Collection[str]) -> Result: ...


class Search(Lookup):
    """Search notes, their archive and earlier messages."""

    name = "memory_search"
    query: str
    page: int = Field(1, ge=1, le=100)

    async def look(self, memory: Memory, audience: Audience, skip: Collection[str]) -> Result:
        hits = await memory.search.find(
            self.query,
            audience.scopes,
            limit=_SEARCH_PAGE + 1,
            offset=(self.page - 1) * _SEARCH_PAGE,
            skip=skip,
            patience=5,
        )
        return _page(hits, _SEARCH_PAGE, self.page)


class List(Lookup):
    """List all notes, newest first, archived ones included."""

    name = "memory_list"
    scope: Literal[ScopeKind, "project"] | None = None
    page: int = Field(1, ge=1)

    async def look(self, memory: Memory, audience: Audience, skip: Collection[str]) -> Result:
        scopes = [s for s in _within_reach(audience) if self.scope in (None, kind_of(s))]
        start = (self.page - 1) * _LIST_PAGE
        whole = [scope for scope in scopes if scope in audience.scopes]
        notes, _ = await memory.notes.newest(whole, 0, start + _LIST_PAGE + 1)
        partly = [await memory.notes.everything(scope) for scope in scopes if scope not in whole]
        notes[:0] = [note for some in partly for note in some[::-1] if audience.may_read(note)]
        hits = [Hit(note.scope, note, 0) for note in notes[start : start + _LIST_PAGE + 1]]
        return _page(hits, _LIST_PAGE, self.page)


class Read(Lookup):
    """Read a note in full, such as a topic."""

    name = "memory_read"
    id: str
    page: int = Field(1, ge=1)

    async def look(self, memory: Memory, audience: Audience, skip: Collection[str]) -> Result:
        note = await readable(memory, audience, self.id)
        rest = note.text[(self.page - 1) * _READ_PAGE :]
        more = f"\nThere is more on page {self.page + 1}." if len(rest) > _READ_PAGE else ""
        return Result(text=f"<memory>\n{inert(rest[:_READ_PAGE])}\n</memory>{more}", notes=[note])


class Write(Tool):
    """Save one lasting fact, preference or dated event. It replaces a note that it contradicts."""

    name = "memory_write"
    text: str
    """The note, complete in itself and close to the person's words."""
    scope: ScopeKind
    """user: about the speaker. bot: only for you. channel, team: for all, after review."""
    quote: str
    """The person's own words that say it, copied exactly."""
    on: date | None = None
    """The day of an event."""
    yearly: bool = False
    """The event comes every year."""
    ends: date | None = None
    """The last day on which the note holds."""

    async def run(self, context: Context) -> Result:
        personal = self.scope in ("user", "bot")
        if personal and any(wording.passage(text, self.quote) for text in context.remembered):
            return Result(text="That is already saved, and the person has been shown it.")
        request = _request(context, self.scope, self.text, self.quote)
        done = await writes.write(
            context.call, request, on=self.on, yearly=self.yearly, ends=self.ends
        )
        return Result(text=done.summary, posts=done.posts, notes=list(done.change.added))


class Forget(Tool):
    """Forget a note, when a person asks you to."""

    name = "memory_forget"
    id: str
    quote: str = ""
    """The person's own words that ask for it, copied exactly."""

    async def run(self, context: Context) -> Result:
        memory, audience = context.call.memory, context.prompt.audience
        note = await context.call.settle(_NOTE, lambda: readable(memory, audience, self.id))
        quote = self.quote or context.call.event.text
        request = _request(context, note.scope, note.text, quote, forgets=True)
        done = await writes.forget(context.call, request, note)
        return Result(text=done.summary, posts=done.posts, notes=[note])


READING: list[type[Tool]] = [Search, List, Read]
WRITING: list[type[Tool]] = [Write, Forget]


async def readable(memory: Memory, audience: Audience, id: str) -> Note:
    note = await memory.notes.find(_within_reach(audience), id.strip())
    if note is None or not audience.may_read(note):
        raise Refused("There is no such note.")
    return note


def _within_reach(audience: Audience) -> list[str]:
    return list(dict.fromkeys(audience.scopes + audience.personal))


def _request(
    context: Context, target: str, text: str, quote: str, forgets: bool = False
) -> Request:
    audience = context.prompt.audience
    return Request(
        Via.MODEL,
        target,
        text,
        forgets,
        audience,
        quote=quote,
        said=context.prompt.said,
        new=context.new,
        names=context.names,
        outside_data=context.outside_data,
    )


def _page(hits: list[Hit], size: int, page: int) -> Result:
    shown = [hit.item for hit in hits[:size]]
    lines = "\n".join(describe(hit.item, hit.passage) for hit in hits[:size])
    more = f"\nThere is more on page {page + 1}." if len(hits) > size else ""
    return Result(
        text=f"<recalled>\n{lines}\n</recalled>{more}" if shown else "Nothing was found.",
        notes=[item for item in shown if isinstance(item, Note)],
        speakers=[item.speaker for item in shown if isinstance(item, Message)],
        outside=any(isinstance(item, Message) and item.outside for item in shown),
    )
