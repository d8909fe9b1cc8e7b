"""Notes and messages as a prompt shows them: a line each, dated, with a source."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakKeyDictionary

from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.notes import Loaded
from scrubjay_memory.scopes import Kind, kind_of, owner_of

_HEADINGS = {
    Kind.TEAM: "Team notes, approved by a manager",
    Kind.CHANNEL: "This channel's notes, approved by a manager",
    Kind.USER: "This person's notes",
    Kind.BOT: "This person's notes for you alone",
    Kind.PROJECT: "This person's notes on this repository",
}
_LONGEST_RECALLED = 600
_Lines = list[tuple[str, str, int]]  # a note's id, its line, and the bytes that it takes
# Weak, so that a version's lines go when the next version replaces it.
_described = WeakKeyDictionary[Loaded, tuple[datetime, _Lines]]()


@dataclass(frozen=True)
class Snapshot:
    text: str
    notes: tuple[Note, ...]


def inert(text: str) -> str:
    """Text that cannot close the tag that marks it as data."""
    return text.replace("</", "<\\/")


def describe(item: Note | Message, passage: str = "") -> str:
    """`passage` is the part of a long text that a search matched."""
    passage = " ".join(passage.split())
    if isinstance(item, Message):
        words = passage or " ".join(item.text.split())
        cut = words if len(words) <= _LONGEST_RECALLED else f"{words[:_LONGEST_RECALLED]} […]"
        return inert(f"- On {item.at.date()}, {item.speaker} said: {cut}")
    details = [f"{item.origin.at.date()}", f"from {item.origin.name or item.origin.how}"]
    if item.origin.client:
        details.append(f"written in {item.origin.client}")
    elif item.origin.bot and owner_of(item.scope):
        details.append(f"told to {item.origin.bot}")
    if item.on:
        details.append(f"every year on {item.on:%m-%d}" if item.yearly else f"event on {item.on}")
    if item.ends and not item.yearly:
        details.append(f"until {item.ends}")
    if item.is_topic:
        details.append("a topic: memory_read has the rest")
    line = f"{item.line}: … {passage} …" if item.is_topic and passage else item.line
    return inert(f"- {line} ({', '.join(details)}; {kind_of(item.scope)} note {item.id})")


def snapshot(scopes: Sequence[Loaded], now: datetime, room: int) -> Snapshot:
    """What loads into every turn, within `room` bytes. It changes only with a write or the day."""
    sections: dict[str, str] = {}
    shown: list[Note] = []
    # Small scopes go first, so that what they leave of their share is there for large ones.
    by_size = sorted((one for one in scopes if one.notes), key=lambda loaded: len(loaded.notes))
    for position, loaded in enumerate(by_size):
        current = _current(loaded, now)
        share, lines = room // (len(by_size) - position), {}
        for id, line, size in current:
            if size <= share:
                lines[id], share, room = line, share - size, room - size
        fitting = [note for note in loaded.notes if note.id in lines]
        shown += fitting
        rest = len(current) - len(fitting)
        index = [f"({rest} older notes do not fit here; memory_search finds them.)"] if rest else []
        if current:
            heading = f"## {_HEADINGS[kind_of(loaded.scope)]}"
            sections[loaded.scope] = "\n".join([heading, *(lines[n.id] for n in fitting), *index])
    text = "\n\n".join(sections[loaded.scope] for loaded in scopes if loaded.scope in sections)
    return Snapshot(text, tuple(shown))


def _current(loaded: Loaded, now: datetime) -> _Lines:
    """The notes that have not expired, the ones to keep first."""
    # In every zone, the day turns on a quarter of an hour.
    quarter = now.replace(minute=now.minute // 15 * 15, second=0, microsecond=0)
    when, lines = _described.get(loaded, (None, []))
    if when != quarter:
        notes = sorted(loaded.notes, key=lambda n: (n.stays_put, n.origin.at), reverse=True)
        described = ((note.id, describe(note)) for note in notes if not note.expired(quarter))
        lines = [(id, line, len(line.encode()) + 1) for id, line in described]
        _described[loaded] = quarter, lines
    return lines
