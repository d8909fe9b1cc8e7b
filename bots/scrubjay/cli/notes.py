"""What the `scrubjay memory` commands do and print."""

import json
import sys
from datetime import date
from typing import Any

from scrubjay.app import open_app
from scrubjay.chat.events import now
from scrubjay.errors import Problem
from scrubjay.process.stdin import stdin_lines
from scrubjay.store.connection import Store
from scrubjay_memory import budget
from scrubjay_memory.change import OPERATOR, Action, Change
from scrubjay_memory.history import Message
from scrubjay_memory.note import How, Note, Origin, clean, new_id, printable
from scrubjay_memory.search import Hit
from scrubjay_memory.writing import plan_write


async def add(
    store: Store, scope: str, text: str, ends: date | None, pin: bool, as_json: bool
) -> None:
    memory = store.memory
    text = "".join([line async for line in stdin_lines()]) if text == "-" else text
    origin = Origin(how=How.TOLD, at=now(), author=OPERATOR, name="the operator")
    note = Note(id=new_id(), scope=scope, text=clean(text), origin=origin, ends=ends, pinned=pin)
    async with open_app(store) as app:
        # The models take a second or two to load, and a scope's first note needs neither.
        judge = await app.model() if await memory.notes.count(scope) else None
        if judge:
            await memory.search.prepare(scope)
        change = await plan_write(memory.notes, memory.search, judge, new_id(), note)
    change = await memory.as_operator(change)
    stored = await memory.notes.saying(scope, note.text) or note
    if as_json:
        print(json.dumps(_note(stored) | {"replaced": [_note(old) for old in change.removed]}))
    else:
        print(f"{'Added' if stored.id == note.id else 'Already there:'} {_line(stored)}")
        print(*(f"It replaces {_line(old)}\n" for old in change.removed), sep="", end="")


async def show(store: Store, scope: str, as_json: bool) -> None:
    notes = await store.memory.notes.everything(scope)
    (loaded,) = await store.memory.notes.loaded(scope)
    in_use = {note.id for note in loaded.notes}
    if as_json:
        print(json.dumps([_note(note) | {"archived": note.id not in in_use} for note in notes]))
    elif notes:
        print("\n".join(_line(note) + " (archived)" * (note.id not in in_use) for note in notes))
        print(budget.gauge(loaded.notes), file=sys.stderr)
    else:
        known = ", ".join((await store.memory.database.members("scopes"))[:20])
        print(f"{scope} has no notes." + (f" Scopes in use: {known}." if known else ""))


async def search(
    store: Store, scope: str, query: str, limit: int, page: int, as_json: bool
) -> None:
    async def find(words: str) -> list[Hit]:
        offset = (page - 1) * limit
        return await store.memory.search.find(
            words, [scope], limit=limit, offset=offset, patience=None
        )

    if query == "-":
        async for line in stdin_lines():
            print(json.dumps([_hit(hit) for hit in await find(line.strip())]), flush=True)
    elif as_json:
        print(json.dumps([_hit(hit) for hit in await find(printable(query))]))
    else:
        print(
            "\n".join(_line(hit.item) for hit in await find(printable(query))) or "Nothing matches."
        )


async def forget(store: Store, scope: str, words: str, as_json: bool) -> None:
    notes, words = store.memory.notes, printable(words)
    ids = words.split()
    by_id = await notes.get(scope, ids)
    note = None if len(by_id) == len(ids) else await notes.saying(scope, words)
    if not ids or (len(by_id) < len(ids) and note is None):
        raise Problem(f"{scope} has no note with that id or text. See `scrubjay memory list`.")
    await _drop(store, scope, [note] if note else list(by_id.values()), as_json)


async def clear(store: Store, scope: str, as_json: bool) -> None:
    await _drop(store, scope, await store.memory.notes.everything(scope), as_json)


async def undo(store: Store, scope: str, id: str, as_json: bool) -> None:
    notes = store.memory.notes
    last = [] if id else await notes.undoable(scope)
    change = await notes.change(scope, last[0].id if last else id)
    if change is None:
        raise Problem(f"{scope} has no {'such change' if id else 'change to undo'}.")
    report(
        await store.memory.as_operator(change.reversed(new_id(), OPERATOR, now()), exact=True),
        as_json,
    )


async def log(store: Store, scope: str, as_json: bool) -> None:
    changes = await store.memory.notes.log(scope)
    if as_json:
        print(json.dumps([change.model_dump(mode="json") for change in changes]))
    for change in [] if as_json else changes:
        approved = f", approved by {change.approved_by}" if change.approved_by else ""
        who = f"by {change.actor}{approved} ({change.reason})"
        print(f"{change.id}  {change.at:%Y-%m-%d %H:%M}  {change.action} {who}")
        print(*(f"  {line}\n" for line in _lines(change)), sep="", end="")


def report(change: Change, as_json: bool) -> None:
    if as_json:
        added, removed = [*map(_note, change.added)], [*map(_note, change.removed)]
        print(json.dumps({"change": change.id, "added": added, "removed": removed}))
    else:
        print("\n".join(_lines(change)) or "Nothing changed.")


async def _drop(store: Store, scope: str, notes: list[Note], as_json: bool) -> None:
    change = Change(
        id=new_id(),
        scope=scope,
        action=Action.FORGET,
        at=now(),
        actor=OPERATOR,
        dropped=tuple(notes),
    )
    report(await store.memory.as_operator(change), as_json)


def _lines(change: Change) -> list[str]:
    lines = [f"+ {_line(n)}" for n in change.added] + [f"- {_line(n)}" for n in change.removed]
    return lines if len(lines) <= 20 else [*lines[:20], f"… and {len(lines) - 20:,} more"]


def _line(item: Note | Message) -> str:
    if isinstance(item, Message):
        return printable(
            f"{item.id}  {item.at.date()}  {item.speaker}: {' '.join(item.text.split())}"
        )
    return f"{item.id}  {item.origin.at.date()}  {item.line}{' (topic)' * item.is_topic}"


def _note(note: Note) -> dict[str, Any]:
    return note.model_dump(mode="json") | {"at": note.origin.at.isoformat()}


def _hit(hit: Hit) -> dict[str, Any]:
    item = hit.item
    if isinstance(item, Note):
        return _note(item) | {"kind": "note", "score": round(hit.score, 4)}
    fields = item.model_dump(mode="json", include={"id", "speaker", "text", "at", "thread"})
    return fields | {"kind": "message", "score": round(hit.score, 4)}
