"""Reads notes and applies changes. Deciding whether a change is allowed is not done here."""

import asyncio
import json
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from scrubjay_memory import budget
from scrubjay_memory.change import Change, Headline
from scrubjay_memory.database import Database, text
from scrubjay_memory.errors import Refused, Stale
from scrubjay_memory.note import Note, fingerprint

_CACHED_NOTES = 20_000
_UNDO_REACH = 50


@dataclass(frozen=True, eq=False)  # one object for each version, so it makes a cheap cache key
class Loaded:
    """The notes of a scope that are not in its archive, oldest first."""

    scope: str
    version: str
    notes: tuple[Note, ...] = ()


class AlreadyDecided(Refused):
    pass


class Notes:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._cache: OrderedDict[str, Loaded] = OrderedDict()
        self._cached_notes = 0
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def loaded(self, *scopes: str) -> list[Loaded]:
        if not scopes:
            return []
        versions = await self._db.redis.hmget(self._db.key("versions"), scopes)
        return [await self._load(s, text(v)) for s, v in zip(scopes, versions, strict=True)]

    async def archived(self, scope: str) -> list[Note]:
        scan = self._db.redis.hscan_iter(self._db.key("archive", scope), count=2000)
        stored = {id: note async for id, note in scan}
        return _oldest_first([Note.model_validate_json(note) for note in stored.values()])

    async def everything(self, scope: str) -> list[Note]:
        (loaded,) = await self.loaded(scope)
        by_id = {note.id: note for note in (*await self.archived(scope), *loaded.notes)}
        return _oldest_first(list(by_id.values()))

    async def newest(self, scopes: Sequence[str], start: int, size: int) -> tuple[list[Note], int]:
        """A page of notes, the loaded ones first, and how many there are in all."""
        notes = _oldest_first([n for one in await self.loaded(*scopes) for n in one.notes])[::-1]
        total = sum([await self.count(scope) for scope in scopes])
        page = notes[start : start + size]
        if len(notes) < min(start + size, total):
            page += await self._newest_archived(
                scopes, max(0, start - len(notes)), size - len(page)
            )
        return page, total

    async def count(self, scope: str) -> int:
        return await self._db.redis.hlen(self._db.key("texts", scope))

    async def get(self, scope: str, ids: Sequence[str]) -> dict[str, Note]:
        if not ids:
            return {}
        stored = await self._db.run("fetch", *(part for id in ids for part in (scope, f"n{id}")))
        return {note.id: note for note in map(Note.model_validate_json, filter(None, stored))}

    async def find(self, scopes: Sequence[str], id: str) -> Note | None:
        for scope in scopes:
            if note := (await self.get(scope, [id])).get(id):
                return note
        return None

    async def ids_of(self, scope: str, texts: Sequence[str]) -> list[str]:
        """For each text, the id of the note that already says it, or ""."""
        if not texts:
            return []
        ids = await self._db.redis.hmget(self._db.key("texts", scope), [*map(fingerprint, texts)])
        return [text(id) for id in ids]

    async def saying(self, scope: str, words: str) -> Note | None:
        (id,) = await self.ids_of(scope, [words])
        return await self.find([scope], id) if id else None

    async def is_current(self, summary: Note, coming: Sequence[Note] = ()) -> bool:
        """Whether every note that it covers is unchanged, or is `coming` back."""
        notes = await self.get(summary.scope, [id for id, _ in summary.covers])
        notes |= {note.id: note for note in coming}
        return all(id in notes and fingerprint(notes[id].text) == was for id, was in summary.covers)

    async def change(self, scope: str, id: str) -> Change | None:
        stored = await self._db.redis.hget(self._db.key("changes", scope), id)
        return Change.model_validate_json(stored) if stored else None

    async def log(self, scope: str, start: int = 0, end: int = -1) -> list[Change]:
        """Changes, oldest first. Positions count as they do in a Redis list."""
        return [*map(Change.model_validate_json, await self._logged(scope, start, end))]

    async def log_length(self, scope: str) -> int:
        return await self._db.redis.llen(self._db.key("log", scope))

    async def lineage(self, note: Note) -> list[Change]:
        """The last changes that approved or reworded it, or put it in others' place, newest first.

        Each is cut down to what concerns this note.
        """
        ids = await self._db.redis.hget(self._db.key("lineage", note.scope), note.id)
        changes = [await self.change(note.scope, id) for id in json.loads(ids or "[]")]
        return [
            change.but(
                added=tuple(n for n in change.added if n.id == note.id),
                dropped=tuple(
                    n for n in change.dropped if n.id == note.id or len(change.added) == 1
                ),
            )
            for change in filter(None, changes)
        ]

    async def unjudged(self, scope: str, most: int) -> list[Note]:
        """Notes that no model has yet compared with those before them, oldest first."""
        ids = await self._db.members("unjudged", scope)
        return _oldest_first(list((await self.get(scope, ids)).values()))[:most]

    async def mark_judged(self, note: Note) -> None:
        await self._db.redis.srem(self._db.key("unjudged", note.scope), note.id)

    async def changes_since_tidying(self, scope: str) -> int:
        tidied = await self._db.redis.get(self._db.key("dreamt", scope))
        return await self.log_length(scope) - int(tidied or 0)

    async def mark_tidied(self, scope: str) -> None:
        await self._db.redis.set(self._db.key("dreamt", scope), await self.log_length(scope))

    async def undoable(self, scope: str) -> list[Headline]:
        """The recent changes that still stand, newest first."""
        undone, standing = set(), []
        for change in map(
            Headline.model_validate_json, (await self._logged(scope, -_UNDO_REACH))[::-1]
        ):
            if change.id not in undone and change.undoes:
                undone.add(change.undoes)
            elif change.id not in undone:
                standing.append(change)
        return standing

    async def apply(
        self, change: Change, *, exact: bool = False, proposal: dict[str, Any] | None = None
    ) -> Change:
        """Commit the change, once per id, and return it as it was logged.

        Notes that it adds and the scope already has are left out. So are notes that it drops and
        someone has changed meanwhile, unless it must be `exact`.
        """
        # The lock only saves retries. Between processes, the version check keeps writes apart.
        async with self._locks.setdefault(change.scope, asyncio.Lock()):
            while True:
                if earlier := await self.change(change.scope, change.id):
                    return earlier
                (loaded,) = await self.loaded(change.scope)
                fitted = await self._fit(change, exact)
                if not (fitted.added or fitted.dropped or proposal):
                    return fitted
                if committed := await self._commit(fitted, loaded, proposal):
                    return committed

    async def _logged(self, scope: str, start: int, end: int = -1) -> list[Any]:
        ids = await self._db.redis.lrange(self._db.key("log", scope), start, end)
        stored = await self._db.redis.hmget(self._db.key("changes", scope), ids) if ids else []
        return [change for change in stored if change]

    async def _fit(self, change: Change, exact: bool) -> Change:
        current = await self.get(change.scope, [n.id for n in (*change.dropped, *change.added)])
        dropped = {
            note.id: current[note.id]
            for note in change.dropped
            if note.id in current and current[note.id].text == note.text
        }
        if exact and len(dropped) < len(change.dropped):
            raise Stale("A note that this touches has changed since, so nothing was done.")
        if not all(
            [await self.is_current(note, change.added) for note in change.added if note.covers]
        ):
            raise Stale("A note that the summary covers has changed since, so nothing was done.")
        holders = await self.ids_of(change.scope, [note.text for note in change.added])
        added = {
            fingerprint(note.text): note
            for note, holder in zip(change.added, holders, strict=True)
            if (not holder or holder in dropped) and (note.id not in current or note.id in dropped)
        }
        return change.but(added=tuple(added.values()), dropped=tuple(dropped.values()))

    async def _commit(
        self, change: Change, loaded: Loaded, proposal: dict[str, Any] | None
    ) -> Change | None:
        scope = change.scope
        notes = {note.id: note for note in loaded.notes}
        # A summary goes in the same change as any note that it covers.
        going = {(n.id, fingerprint(n.text)) for n in change.dropped}
        going -= {(n.id, fingerprint(n.text)) for n in change.added}
        stale = [
            n for n in loaded.notes if going.intersection(n.covers) and n not in change.dropped
        ]
        change = change.but(dropped=(*change.dropped, *stale))
        away = set(change.restored) - notes.keys() - {n.id for n in change.added + change.dropped}
        restored = await self.get(scope, list(away))
        for note in change.dropped:
            notes.pop(note.id, None)
        notes |= restored | {note.id: note for note in change.added}
        archived = [notes.pop(note.id) for note in budget.overflow(notes.values(), change.at)]
        change = change.but(archived=tuple(note.id for note in archived), restored=tuple(restored))
        reworded = {note.id for note in change.superseded}
        traced = change.approved_by or (reworded and len(change.added) == 1)
        version = uuid4().hex[:16]
        plan = {
            "version": version,
            "drop": {note.id: fingerprint(note.text) for note in change.dropped},
            "add": [
                {"id": n.id, "fingerprint": fingerprint(n.text), "json": _json(n)}
                for n in change.added
            ],
            "restore": change.restored,
            "archive": {note.id: str(note.origin.at.timestamp()) for note in archived},
            "trace": [note.id for note in change.added if traced or note.id in reworded],
            "hide": change.hiding(change.forgotten),
            "unjudged": change.unjudged or change.judged_at not in (None, loaded.version),
            "proposal": proposal or False,
        }
        outcome = await self._db.run(
            "commit", scope, change.id, loaded.version, _json(change), json.dumps(plan)
        )
        if outcome == b"decided":
            raise AlreadyDecided("Someone else has just decided this.")
        if outcome == b"moved":
            return None
        self._keep(Loaded(scope, version, tuple(_oldest_first(list(notes.values())))))
        return change

    async def _newest_archived(self, scopes: Sequence[str], start: int, size: int) -> list[Note]:
        skipped = start if len(scopes) == 1 else 0  # several have to be merged from the top
        dated = []
        for scope in scopes:
            key = self._db.key("dated", scope)
            ids: Any = await self._db.redis.zrevrange(key, skipped, start + size - 1, True)
            dated += [(at, text(id), scope) for id, at in ids]
        page = sorted(dated, reverse=True)[start - skipped :][:size]
        stored = await self._db.run("fetch", *(p for _, id, s in page for p in (s, f"n{id}")))
        return [Note.model_validate_json(note) for note in stored if note]

    async def _load(self, scope: str, version: str) -> Loaded:
        cached = self._cache.get(scope)
        if cached and cached.version == version:
            self._cache.move_to_end(scope)
            return cached
        if not version:
            self._keep(Loaded(scope, ""))
            return Loaded(scope, "")
        latest, stored = await self._db.run("loaded", scope)
        notes = _oldest_first([Note.model_validate_json(note) for note in stored])
        self._keep(loaded := Loaded(scope, text(latest), tuple(notes)))
        return loaded

    def _keep(self, loaded: Loaded) -> None:
        if old := self._cache.pop(loaded.scope, None):
            self._cached_notes -= len(old.notes)
        if loaded.notes:
            self._cache[loaded.scope] = loaded
            self._cached_notes += len(loaded.notes)
        while self._cached_notes > _CACHED_NOTES:
            self._cached_notes -= len(self._cache.popitem(last=False)[1].notes)


def _oldest_first(notes: list[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (note.origin.at, note.id))


def _json(value: Note | Change) -> str:
    return value.model_dump_json(exclude_defaults=True)
