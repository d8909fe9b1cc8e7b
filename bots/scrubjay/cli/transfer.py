"""Import, export and copy."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scrubjay.chat.events import now
from scrubjay.errors import Problem
from scrubjay.store.connection import Store
from scrubjay_memory.change import OPERATOR, Action, Change
from scrubjay_memory.errors import Refused
from scrubjay_memory.files.importing import read_messages, read_notes
from scrubjay_memory.note import Note, new_id

_LARGEST_FILE = 256 * 1024 * 1024
# One import is one change, up to this many notes. Larger ones would hold up Redis.
_NOTES_A_CHANGE = 5000
_MESSAGES_A_WRITE = 1000


async def import_notes(store: Store, scope: str, file: Path, as_json: bool) -> None:
    with _naming(file):
        notes = read_notes(_read(file), scope, now())
    await _add(store, scope, notes, as_json)


async def copy(store: Store, scope: str, to: str, as_json: bool) -> None:
    notes = await store.memory.notes.everything(scope)
    await _add(store, to, [note.moved_to(to) for note in notes], as_json)


async def export(store: Store, scope: str, as_json: bool) -> None:
    notes = await store.memory.notes.everything(scope)
    lines = [note.model_dump_json(exclude_defaults=True) for note in notes]
    sys.stdout.write(f"[{','.join(lines)}]\n" if as_json else "".join(f"{n}\n" for n in lines))


async def import_history(store: Store, scope: str, file: Path, as_json: bool) -> None:
    with _naming(file):
        messages = read_messages(_read(file))
    added = 0
    for start in _progress(len(messages), _MESSAGES_A_WRITE):
        batch = messages[start : start + _MESSAGES_A_WRITE]
        added += await store.memory.history.record(scope, batch, context=False)
    await _finish(store, scope, "messages", added, len(messages), as_json)


async def _add(store: Store, scope: str, notes: Sequence[Note], as_json: bool) -> None:
    added = 0
    for start in _progress(len(notes), _NOTES_A_CHANGE):
        batch = tuple(notes[start : start + _NOTES_A_CHANGE])
        change = Change(
            id=new_id(), scope=scope, action=Action.WRITE, at=now(), actor=OPERATOR, added=batch
        )
        added += len((await store.memory.as_operator(change)).added)
    await _finish(store, scope, "notes", added, len(notes), as_json)


async def _finish(
    store: Store, scope: str, what: str, added: int, read: int, as_json: bool
) -> None:
    if added > 500:
        print(f"Indexing {added:,} {what}. It is safe to stop here.", file=sys.stderr)
    if added:
        await store.memory.search.prepare(scope)
    summary = f"Added {added:,} {what} to {scope}; {read - added:,} were already there."
    print(json.dumps({"added": added, "skipped": read - added}) if as_json else summary)


def _progress(total: int, step: int) -> Iterator[int]:
    for start in range(0, total, step):
        yield start
        if total > step:
            print(f"Stored {min(start + step, total):,} of {total:,}", file=sys.stderr)


def _read(file: Path) -> str:
    with sys.stdin.buffer if file == Path("-") else file.open("rb") as stream:
        data = stream.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise Refused("it is over the limit of 256 MB. Split it.")
    if not data.strip():
        raise Refused("it is empty.")
    return data.decode("utf-8-sig")


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise Problem(f"Nothing was imported: {file} is not UTF-8. Save it as UTF-8.") from None
    except (Refused, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise Problem(f"Nothing was imported from {file}: {cause}") from None
