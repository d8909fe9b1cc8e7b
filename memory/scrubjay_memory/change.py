"""A change to one scope's notes: the unit of the log, of review and of undo."""

from enum import StrEnum

from pydantic import AwareDatetime

from scrubjay_memory.note import Note
from scrubjay_memory.value import Value

OPERATOR = "operator"


class Action(StrEnum):
    WRITE = "write"
    FORGET = "forget"
    UNDO = "undo"
    TIDY = "tidy"


class Headline(Value, frozen=True):
    """A change without its notes, of which an import may have thousands."""

    id: str
    scope: str
    action: Action
    at: AwareDatetime
    actor: str
    undoes: str = ""


class Change(Headline, frozen=True):
    reason: str = ""
    # A note that is in both is being edited.
    added: tuple[Note, ...] = ()
    dropped: tuple[Note, ...] = ()
    # Ids of the notes that the budget moved out, and that an undo brings back.
    archived: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()
    # The message that asked to forget repeats the note, so it goes too.
    asked_in: tuple[str, ...] = ()
    approved_by: str = ""
    # No model has yet said whether the added notes replace others.
    unjudged: bool = False
    # The scope's version when that was judged. A note written since then was not a candidate.
    judged_at: str | None = None

    @property
    def removed(self) -> tuple[Note, ...]:
        """The dropped notes that are not merely edited."""
        kept = {note.id for note in self.added}
        return tuple(note for note in self.dropped if note.id not in kept)

    @property
    def superseded(self) -> tuple[Note, ...]:
        """The dropped notes whose words do not live on."""
        kept = {(note.id, note.text) for note in self.added}
        return tuple(note for note in self.dropped if (note.id, note.text) not in kept)

    @property
    def forgotten(self) -> tuple[Note, ...]:
        """Unlike a replaced note, a forgotten one takes its messages out of history."""
        return () if self.action in (Action.WRITE, Action.TIDY) else self.removed

    def hiding(self, notes: tuple[Note, ...]) -> dict[str, list[str]]:
        return {note.ref: [note.ref, *note.origin.messages, *self.asked_in] for note in notes}

    def reversed(self, id: str, actor: str, at: AwareDatetime) -> "Change":
        return Change(
            id=id,
            scope=self.scope,
            action=Action.UNDO,
            at=at,
            actor=actor,
            added=self.dropped,
            dropped=self.added,
            restored=self.archived,
            undoes=self.id,
        )
