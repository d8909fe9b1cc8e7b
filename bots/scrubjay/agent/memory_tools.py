"""The five memory tools. No argument can widen the turn's audience."""

from datetime import date
from typing import Literal

from pydantic import Field, TypeAdapter

from scrubjay.agent.tools import Context, Result, Tool
from scrubjay.changes import writes
from scrubjay_memory import wording
from scrubjay_memory.errors import Refused
from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.scopes import kind_of
from scrubjay_memory.search import Hit
from scrubjay_memory.snapshot import describe, inert
from scrubjay_memory.trust import Request, Via

ScopeKind = Literal["user", "bot", "channel", "team"]
_SEARCH_PAGE, _LIST_PAGE, _READ_PAGE = 10, 30, 15_000
_NOTE = TypeAdapter(Note)


class Search(Tool):
    """Search notes, their archive and earlier messages."""

    name = "memory_search"
    query: str
    page: int = Field(1, ge=1, le=100)

    async def run(self, context: Context) -> Result:
        hits = await context.call.memory.search.find(
            self.query,
            context.prompt.audience.scopes,
            limit=_SEARCH_PAGE + 1,
            offset=(self.page - 1) * _SEARCH_PAGE,
            skip=context.new,
            patience=5,
        )
        return _page(hits, _SEARCH_PAGE, self.page)


class List(Tool):
    """List all notes, newest first, archived ones included."""

    name = "memory_list"
    scope: ScopeKind | None = None
    page: int = Field(1, ge=1)

    async def run(self, context: Context) -> Result:
        audience, store = context.prompt.audience, context.call.memory.notes
        scopes = [s for s in _within_reach(context) if self.scope in (None, kind_of(s))]
        notes = [
            n for scope in scopes for n in await store.everything(scope) if audience.may_read(n)
        ]
        notes.sort(key=lambda note: note.origin.at, reverse=True)
        start = (self.page - 1) * _LIST_PAGE
        hits = [Hit(note.scope, note, 0) for note in notes[start : start + _LIST_PAGE + 1]]
        return _page(hits, _LIST_PAGE, self.page)


class Read(Tool):
    """Read a note in full, such as a topic."""

    name = "memory_read"
    id: str
    page: int = Field(1, ge=1)

    async def run(self, context: Context) -> Result:
        note = await _readable(context, self.id)
        rest = note.text[(self.page - 1) * _READ_PAGE :]
        more = f"\nThere is more on page {self.page + 1}." * (len(rest) > _READ_PAGE)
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
        note = await context.call.settle(_NOTE, lambda: _readable(context, self.id))
        quote = self.quote or context.call.event.text
        request = _request(context, note.scope, note.text, quote, forgets=True)
        done = await writes.forget(context.call, request, note)
        return Result(text=done.summary, posts=done.posts, notes=[note])


READING: list[type[Tool]] = [Search, List, Read]
WRITING: list[type[Tool]] = [Write, Forget]


def _within_reach(context: Context) -> list[str]:
    audience = context.prompt.audience
    return list(dict.fromkeys(audience.scopes + audience.personal))


async def _readable(context: Context, id: str) -> Note:
    note = await context.call.memory.notes.find(_within_reach(context), id.strip())
    if note is None or not context.prompt.audience.may_read(note):
        raise Refused("There is no such note.")
    return note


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
    more = f"\nThere is more on page {page + 1}." * (len(hits) > size)
    return Result(
        text=f"<recalled>\n{lines}\n</recalled>{more}" if shown else "Nothing was found.",
        notes=[item for item in shown if isinstance(item, Note)],
        speakers=[item.speaker for item in shown if isinstance(item, Message)],
        outside=any(isinstance(item, Message) and item.outside for item in shown),
    )
