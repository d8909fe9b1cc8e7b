"""How much of a scope loads into every turn."""

from collections.abc import Collection
from datetime import datetime

from scrubjay_memory.note import Note

LINES = 200
BYTES = 24 * 1024


def size(note: Note) -> int:
    return len(note.line.encode()) + 1


def overflow(notes: Collection[Note], now: datetime) -> list[Note]:
    """The notes that must move to the archive: expired ones first, then the oldest."""
    lines, used = len(notes), sum(map(size, notes))
    movable = (note for note in notes if not note.stays_put)
    moving = []
    for note in sorted(movable, key=lambda note: (not note.expired(now), note.origin.at)):
        if lines <= LINES and used <= BYTES:
            break
        moving.append(note)
        lines, used = lines - 1, used - size(note)
    return moving


def gauge(notes: Collection[Note]) -> str:
    used = sum(map(size, notes))
    share = max(len(notes) / LINES, used / BYTES)
    return f"{share:.0%} full: {len(notes)} of {LINES} lines, {used / 1024:.1f} of 24 KB"
