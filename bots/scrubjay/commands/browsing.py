"""Commands that show notes. Their answers are private."""

import re
from collections.abc import Sequence

from scrubjay.chat.events import LOCAL, now
from scrubjay.chat.posts import Button, Post
from scrubjay.turn.call import Call
from scrubjay_memory import budget
from scrubjay_memory.errors import Refused
from scrubjay_memory.history import Message
from scrubjay_memory.note import How, Note
from scrubjay_memory.scopes import Kind, bot_scope, kind_of
from scrubjay_memory.switches import Switch

PAGE = 15
TITLES = {
    Kind.USER: "Your notes",
    Kind.BOT: "Your notes for this bot",
    Kind.PROJECT: "Your notes on this repository",
    Kind.CHANNEL: "This channel's notes",
    Kind.TEAM: "Team notes",
}


def listing(items: Sequence[Note | Message]) -> str:
    return "\n".join(map(_line, items))


def paged(words: str) -> tuple[str, int]:
    """Splits off a closing "page N"."""
    found = re.fullmatch(r"(.*?)\s*\bpage ([1-9]\d{0,5})", words, re.DOTALL | re.IGNORECASE)
    return (found[1], int(found[2])) if found else (words, 1)


async def memory(call: Call, words: str) -> list[Post]:
    if words.lower() in ("on", "off"):
        return [await _switch(call, words.lower() == "on")]
    query, page = paged(words)
    text, more = await (_search(call, query, page) if query else _list(call, page))
    notices = [call.memory.embedder.problem] if query and call.memory.embedder.problem else []
    if call.person.key in call.audience.memory_off:
        notices.append("Memory is off, so my replies use none of this.")
    command = f"memory {query} page {page + 1}".replace("  ", " ")
    buttons = [Button(label="More", command=command)] if more and len(command) < 80 else []
    if more and not buttons:
        notices.append(f"For more, add: page {page + 1}")
    return [call.privately("\n".join([text, *notices]), *buttons)]


async def _switch(call: Call, on: bool) -> Post:
    if on and not call.scene.settings.memory:
        raise Refused("The operator has turned memory off for everyone.")
    for account in call.person.accounts:
        await call.memory.switches.turn(
            Switch.MEMORY_OFF, bot_scope(call.event.place.bot, account), not on
        )
    off = "Memory is off: I will not load, search or learn notes for you. Your notes are kept."
    return call.privately("Memory is on." if on else off)


async def _search(call: Call, query: str, page: int) -> tuple[str, bool]:
    hits = await call.memory.search.find(
        query, call.private_scopes, limit=PAGE + 1, offset=(page - 1) * PAGE, patience=5
    )
    return listing([hit.item for hit in hits[:PAGE]]) or "Nothing matches that.", len(hits) > PAGE


async def _list(call: Call, page: int) -> tuple[str, bool]:
    """A page of each scope, newest first."""
    sections, more = [], False
    start = (page - 1) * PAGE
    for loaded in await call.memory.notes.loaded(*call.private_scopes):
        shown, total = await call.memory.notes.newest([loaded.scope], start, PAGE)
        more |= total > start + PAGE
        if shown:
            archive = f"; {n} in the archive" if (n := total - len(loaded.notes)) else ""
            title = f"{TITLES[kind_of(loaded.scope)]} ({budget.gauge(loaded.notes)}{archive})"
            sections.append(f"{title}\n{listing(shown)}")
    empty = f"No notes yet. Try {call.command('remember TEXT')} or {call.command('teach TEXT')}."
    return "\n\n".join(sections) or (empty if page == 1 else "There are no more notes."), more


def provenance(call: Call, note: Note) -> str:
    origin = note.origin
    if note.made_by:
        return f"A summary of {len(note.covers)} archived notes, by {note.made_by}."
    where = "in a channel" if origin.seen_in else "in private"
    where = "in this channel" if origin.seen_in == call.audience.channel else where
    who = f" {'from' if origin.how == How.NOTICED else 'by'} {origin.name}" if origin.name else ""
    platform = origin.author.partition(":")[0].capitalize()
    where = "in the terminal" if platform.lower() == LOCAL else f"{where} on {platform}"
    through = f" {where}, through {origin.bot}," if origin.bot else ""
    through = f" in {origin.client}" if origin.client else through
    return f"{origin.how.capitalize()}{who}{through} at {origin.at:%Y-%m-%d %H:%M} UTC."


def _line(item: Note | Message) -> str:
    if isinstance(item, Message):
        words = " ".join(item.text.split())
        return f"• {item.speaker} said on {item.at.date()}: {words[:300]}{'…' * (len(words) > 300)}"
    marks = [f"{kind_of(item.scope)} note {item.id}", str(item.origin.at.date())]
    marks += ["topic"] * item.is_topic + ["pinned"] * item.pinned + ["About me"] * item.about_me
    if item.ends and not item.yearly:
        marks.append(f"{'ended' if item.expired(now()) else 'until'} {item.ends}")
    return f"• {item.line} ({', '.join(marks)})"
