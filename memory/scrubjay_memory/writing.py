"""Turns a text into a change: a new note, a repeat, or the replacement of what it contradicts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from scrubjay_memory.change import Action, Change
from scrubjay_memory.note import Note
from scrubjay_memory.notes import Notes
from scrubjay_memory.scopes import owner_of

if TYPE_CHECKING:
    from scrubjay_memory.search import Search

CANDIDATES = 10
# Seconds to wait for an index that is being rebuilt.
_PATIENCE = 10.0


class Judge(Protocol):
    async def outdated(self, new: Note, candidates: Sequence[Note]) -> list[Note] | None:
        """The candidates that the new note replaces, or None when there is no usable answer."""


async def plan_write(
    notes: Notes, search: "Search", judge: Judge | None, id: str, note: Note
) -> Change:
    change = Change(
        id=id, scope=note.scope, action=Action.WRITE, at=note.origin.at, actor=note.origin.author
    )
    if same := await notes.saying(note.scope, note.text):
        if not owner_of(note.scope) and (same.ends, same.on) == (note.ends, note.on):
            return change
        # Said again, it is the newest word on the matter, and has one more source.
        messages = tuple(dict.fromkeys(same.origin.messages + note.origin.messages))
        note = note.but(
            id=same.id,
            origin=note.origin.but(messages=messages),
            pinned=same.stays_put or note.pinned,
            about_me=same.about_me or note.about_me,
        )
    (loaded,) = await notes.loaded(note.scope)
    outdated = await outdated_by(search, judge, note)
    dropped = (*([same] if same else []), *(outdated or ()))
    return change.but(
        added=(note,), dropped=dropped, unjudged=outdated is None, judged_at=loaded.version
    )


async def outdated_by(search: "Search", judge: Judge | None, note: Note) -> list[Note] | None:
    """The older notes in its scope that this one replaces; None if that is still to be judged."""
    if judge is None:
        return None
    hits = await search.find(
        note.text, [note.scope], limit=CANDIDATES + 1, neighbours=True, patience=_PATIENCE
    )
    candidates = [
        hit.item
        for hit in hits
        if isinstance(hit.item, Note)
        and hit.item.id != note.id
        and hit.item.origin.at <= note.origin.at
        and (note.is_topic or not hit.item.is_topic)  # one line never wipes out a whole topic
    ][:CANDIDATES]
    return await judge.outdated(note, candidates) if candidates else []
