"""Brings one scope's folder and its notes into step: read the edits, apply them, write back."""

import asyncio
import json
import shutil
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from scrubjay_memory.change import OPERATOR, Action, Change
from scrubjay_memory.database import text
from scrubjay_memory.errors import Refused
from scrubjay_memory.files import edits, listing
from scrubjay_memory.files.edits import Shown
from scrubjay_memory.files.folder import ARCHIVE, LOADED, Folder
from scrubjay_memory.memory import Memory
from scrubjay_memory.note import How, Note, Origin, clean, new_id, short_id

# An editor may still be writing a file that is younger than this.
_SETTLES = 0.3
_TITLES = {LOADED: "Memory", ARCHIVE: "Archive"}


class State(BaseModel):
    """What one folder showed of one scope when they were last in step."""

    revision: int = 0
    # How much of the change log it has taken in.
    position: int = 0
    stamps: dict[str, str] = {}
    # For each topic file, its note and the key of its text.
    topics: dict[str, tuple[str, str]] = {}
    # An editor may still have these open: topics that are gone, and revisions before an erasure.
    retired: list[str] = []
    floor: int = 0
    erased: bool = False


class Sync:
    def __init__(self, memory: Memory, root: Path, folder_id: str, scope: str) -> None:
        self._memory, self._db, self._scope = memory, memory.database, scope
        self._folder, self._id = Folder(root, scope), folder_id
        self._lines: dict[str, list[listing.Line]] = {}
        self._shown: dict[str, dict[str, Shown]] = {}
        self._typed: dict[str, int] = {}
        self._added: list[Note] = []
        self._dropped: dict[str, Note] = {}
        self._places: dict[str, str] = {}

    async def run(self) -> None:
        folder, redis = self._folder, self._db.redis
        stored = await redis.hget(self._db.key("mirror", self._scope), self._id)
        state = State.model_validate_json(stored) if stored else State()
        if state.erased:
            shutil.rmtree(folder.path, ignore_errors=True)
            state = State(revision=state.revision, floor=state.revision, retired=state.retired)
            await self._save(state)
        while (age := folder.scan()) < _SETTLES and folder.stamps != state.stamps:
            await asyncio.sleep(_SETTLES - age)
        touched = {
            n
            for n in {*folder.stamps, *state.stamps}
            if folder.stamps.get(n) != state.stamps.get(n)
        }
        if not touched and state.position == await redis.llen(self._db.key("log", self._scope)):
            return
        for name in touched & _TITLES.keys():
            await self._read_list(name, state)
        for name in sorted((touched - _TITLES.keys()) & folder.stamps.keys()):
            await self._read_topic(name, state)
        await self._apply()
        await self._write(state, everything=bool(touched - {LOADED}) or not stored)

    async def _read_list(self, name: str, state: State) -> None:
        content = self._folder.read(name)
        body, revision = listing.split_footer(content)
        shown = await self._load_shown(name)
        if revision is not None and revision <= state.floor:
            self._lines[name] = []
            return
        if revision is None and (await self._last_written(name)).startswith(content.rstrip("\n")):
            return  # missing, empty or cut short: it is written again as it was
        lines = self._lines[name] = await asyncio.to_thread(listing.parse, body)
        if revision and revision > state.revision:  # ours, written just before a crash
            state.revision, revision = revision, None
        found = await asyncio.to_thread(edits.find_edits, lines, revision, shown)
        deleted = await self._memory.notes.get(self._scope, found.deleted)
        edits.pair_up(found, {id: note.text for id, note in deleted.items()})
        self._dropped |= deleted
        self._typed |= {key: revision or 0 for key, line in shown.items() if line.note in deleted}
        (loaded,) = await self._memory.notes.loaded(self._scope)
        here = loaded.notes if name == LOADED else await self._memory.notes.archived(self._scope)
        for note in here:
            if note.id not in deleted:
                found.typed.pop(listing.words_for(note), None)
        for words, old in found.typed.items():
            note = await self._typed_note(name, listing.unescape(words), deleted.get(old))
            self._places[words] = note.id
            self._typed[edits.key(listing.words_for(note))] = revision or 0

    async def _read_topic(self, name: str, state: State) -> None:
        body, revision = listing.split_footer(self._folder.read(name))
        words = listing.unescape(body).strip()
        id, text_key = state.topics.get(name, ("", ""))
        old = await self._memory.notes.find([self._scope], id) if id else None
        cut_short = (
            revision is None and old and f"{old.text}\n\n{listing.footer(0)}".startswith(words)
        )
        if not old and revision is not None and short_id(words) in state.retired:
            self._folder.remove(name)
        elif words and not cut_short and short_id(words) != text_key:
            await self._typed_note(name, words, old, topic=Path(name).stem)

    async def _typed_note(self, name: str, words: str, old: Note | None, topic: str = "") -> Note:
        try:
            words = clean(words, keep_lines=bool(topic))
        except Refused as refusal:
            raise Refused(f"{self._folder.path / name}: {refusal}") from None
        old = old or await self._memory.notes.saying(self._scope, words)
        origin = Origin(how=How.TYPED, at=datetime.now(UTC), author=OPERATOR)
        note = Note(id=new_id(), scope=self._scope, text=words, origin=origin, topic=topic)
        if old:
            self._dropped[old.id] = old
            origin = origin.but(messages=old.origin.messages)
            note = old.but(text=words, origin=origin, topic=topic, covers=())
        self._added.append(note)
        return note

    async def _apply(self) -> None:
        if self._added or self._dropped:
            forgets = self._dropped.keys() - {note.id for note in self._added}
            change = Change(
                id=new_id(),
                scope=self._scope,
                action=Action.FORGET if forgets else Action.WRITE,
                at=datetime.now(UTC),
                actor=OPERATOR,
                added=tuple(self._added),
                dropped=tuple(self._dropped.values()),
            )
            await self._memory.as_operator(change)

    async def _write(self, state: State, everything: bool) -> None:
        notes, folder = self._memory.notes, self._folder
        changes = await notes.log(self._scope, state.position)
        (loaded,) = await notes.loaded(self._scope)
        state.revision += 1
        on_page = {
            line.note for line in (await self._load_shown(LOADED)).values() if not line.until
        }
        successors = {
            old.id: c.added[0].id for c in changes if len(c.added) == 1 for old in c.removed
        }
        await self._write_list(LOADED, loaded.notes, successors, state.revision)

        # The archive can be huge, and mostly just grows.
        everything |= any(c.restored or {n.id for n in c.dropped} - on_page for c in changes)
        moved = [id for change in changes for id in change.archived]
        if everything or (moved and ARCHIVE not in folder.stamps):
            archived = await notes.archived(self._scope)
            if archived or ARCHIVE in folder.stamps:
                await self._write_list(ARCHIVE, archived, {}, state.revision)
            self._write_topics(
                state, [*loaded.notes, *archived], {i for i, _ in state.topics.values()}
            )
        else:
            archived = [*(await notes.get(self._scope, moved)).values()]
            await self._extend_archive(
                [n for n in archived if n not in loaded.notes], state.revision
            )
            self._write_topics(state, [*loaded.notes, *archived], on_page)

        for change in changes:
            folder.append(
                f"log/{change.at.date()}.md", f"# {change.at.date()}", listing.log_line(change)
            )
        state.position, state.stamps = state.position + len(changes), folder.stamps
        await self._save(state)

    async def _save(self, state: State) -> None:
        await self._db.redis.hset(
            self._db.key("mirror", self._scope), self._id, state.model_dump_json()
        )

    async def _write_list(
        self,
        name: str,
        notes: list[Note] | tuple[Note, ...],
        successors: Mapping[str, str],
        revision: int,
    ) -> None:
        shown = await self._load_shown(name)
        if name not in self._lines:
            body, whole = listing.split_footer(self._folder.read(name))
            if whole is None:
                body = listing.split_footer(await self._last_written(name))[0]
            self._lines[name] = await asyncio.to_thread(listing.parse, body)

        def compose() -> tuple[str, dict[str, Shown]]:
            by_id = {note.id: note for note in notes}
            places = {listing.words_for(note): note.id for note in notes}
            keys = {edits.key(words): id for words, id in places.items()}
            for line in self._lines[name]:
                known = shown.get(edits.key(line.words))
                id = self._places.get(line.words) or (known.note if known else "")
                places.setdefault(line.words, id if id in by_id else successors.get(id, ""))
            content = listing.render(self._lines[name], by_id, places, revision)
            return content, edits.updated(shown, keys, self._typed, revision)

        content, updates = await asyncio.to_thread(compose)
        self._folder.write(name, content)
        await self._save_shown(name, updates)
        if name == LOADED:
            await self._db.redis.set(self._db.key("layout", self._scope), content)

    async def _extend_archive(self, notes: list[Note], revision: int) -> None:
        if notes:
            body = self._folder.read(ARCHIVE).rpartition("\n<!-- Scrubjay ")[0]
            lines = {listing.words_for(note): note.id for note in notes}
            added = "".join(f"- {words}\n" for words in lines)
            self._folder.write(ARCHIVE, f"{body}{added}\n{listing.footer(revision)}")
            await self._save_shown(
                ARCHIVE, {edits.key(w): Shown(id, revision) for w, id in lines.items()}
            )

    def _write_topics(self, state: State, notes: list[Note], accounted_for: set[str]) -> None:
        """`notes` holds every note of `accounted_for` that still exists."""
        wanted = {listing.topic_file(note): note for note in notes if note.is_topic}
        for name, (id, text_key) in list(state.topics.items()):
            if name not in wanted and id in accounted_for:
                self._folder.remove(name)
                del state.topics[name]
                state.retired = [*state.retired[-200:], text_key]
        for name, note in wanted.items():
            current = (note.id, short_id(note.text))
            as_written = self._folder.stamps.get(name) == state.stamps.get(name, "none")
            if state.topics.get(name) != current or not as_written:
                self._folder.write(name, f"{listing.escape(note.text)}\n\n{listing.footer(0)}")
                state.topics[name] = current

    async def _last_written(self, name: str) -> str:
        """With people's headings and order, for MEMORY.md."""
        title = f"# {_TITLES[name]} of {self._scope}\n"
        if name == LOADED:
            return text(await self._db.redis.get(self._db.key("layout", self._scope))) or title
        archived = await self._memory.notes.archived(self._scope)
        return listing.render(listing.parse(title), {note.id: note for note in archived}, {}, 0)

    async def _load_shown(self, name: str) -> dict[str, Shown]:
        if name not in self._shown:
            scan = self._db.redis.hscan_iter(self._shown_key(name), count=5000)
            self._shown[name] = {text(key): Shown(*json.loads(line)) async for key, line in scan}
        return self._shown[name]

    async def _save_shown(self, name: str, updates: Mapping[str, Shown]) -> None:
        if updates:
            fields = {key: json.dumps(line) for key, line in updates.items()}
            await self._db.redis.hset(self._shown_key(name), mapping=fields)  # type: ignore[arg-type]

    def _shown_key(self, name: str) -> str:
        return self._db.key("shown", f"{self._scope}/{self._id}/{name}")
