"""Notes, changes and messages for tests."""

from datetime import UTC, datetime

from scrubjay_memory.change import Action, Change
from scrubjay_memory.history import Message
from scrubjay_memory.note import How, Note, Origin, new_id

ANN, BOB = "local:ann", "local:bob"
OWN, TEAM, CHANNEL = "user:local:ann", "team:local", "channel:local:general"


def now():
    return datetime.now(UTC)


def note(text, scope=OWN, *, how=How.TOLD, at=None, messages=(), seen_in="", **fields):
    origin = Origin(
        how=how, at=at or now(), author=ANN, name="Ann", messages=messages, seen_in=seen_in
    )
    return Note(id=new_id(), scope=scope, text=text, origin=origin, **fields)


def write(*notes, dropped=()):
    scope = notes[0].scope
    return Change(
        id=new_id(),
        scope=scope,
        action=Action.WRITE,
        at=now(),
        actor=ANN,
        added=notes,
        dropped=dropped,
    )


def forget(*notes):
    return Change(
        id=new_id(), scope=notes[0].scope, action=Action.FORGET, at=now(), actor=ANN, dropped=notes
    )


def message(text, author=ANN, **fields):
    defaults = {
        "id": new_id(),
        "speaker": author.rpartition(":")[2].title(),
        "at": now(),
        "thread": "t",
    }
    return Message(text=text, author=author, **defaults | fields)


async def texts(memory, scope=OWN):
    return [note.text for note in await memory.notes.everything(scope)]
