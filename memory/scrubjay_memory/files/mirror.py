"""The Markdown folder: a two-way mirror of every scope's notes."""

import asyncio
import fcntl
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from redis import OutOfMemoryError, RedisError

from scrubjay_memory import scopes
from scrubjay_memory.database import text
from scrubjay_memory.errors import Refused
from scrubjay_memory.files.folder import LOADED, Moved
from scrubjay_memory.files.starting_over import start_over
from scrubjay_memory.files.sync import Sync
from scrubjay_memory.memory import Memory
from scrubjay_memory.note import new_id

log = logging.getLogger(__name__)
_POLL = 0.25
_NO_ROOM = re.compile("No space left|quota exceeded|maxmemory")


class Mirror:
    def __init__(self, memory: Memory, root: Path) -> None:
        self._memory, self._db, self._root = memory, memory.database, root
        self._complaints: dict[str, str] = {}

    async def sync(self, *wanted: str) -> None:
        """A file that cannot be read is left alone, with its scope, until someone mends it."""
        for scope in wanted:
            try:
                await self._sync(scope)
                self._complaints.pop(scope, None)
            except (Refused, OSError, OutOfMemoryError) as error:
                if self._complaints.get(scope) != str(error):
                    log.warning("The files of %s are not in step: %s", scope, error)
                self._complaints[scope] = str(error)

    async def sync_all(self) -> None:
        known, _ = await self._changed_since(0)
        await self.sync(*{*known, *await self._scopes_at(self._root.rglob(LOADED))})

    async def run(self) -> None:
        """Follow changes on both sides, until cancelled."""
        from watchfiles import Change, awatch

        def matters(_: Change, path: str) -> bool:
            return not {"log", ".saving", ".lock", ".restored"} & set(Path(path).parts[-2:])

        while True:
            with suppress(RedisError, FileNotFoundError):
                identity, seen = self._identity(), None
                watching = awatch(
                    self._root,
                    watch_filter=matters,
                    debounce=200,
                    rust_timeout=round(_POLL * 1000),
                    yield_on_timeout=True,
                )
                async for events in watching:
                    if self._identity() != identity:  # the folder was deleted or swapped
                        break
                    paths = (
                        self._root.rglob(LOADED) if seen is None else (Path(p) for _, p in events)
                    )
                    changed, seen = await self._changed_since(seen or 0)
                    again = [s for s, why in self._complaints.items() if _NO_ROOM.search(why)]
                    await self.sync(*{*changed, *again, *await self._scopes_at(paths)})
            await asyncio.sleep(_POLL)

    async def _changed_since(self, serial: int) -> tuple[list[str], int]:
        key = self._db.key("changed")
        found: Any = await self._db.redis.zrangebyscore(key, f"({serial}", "inf", withscores=True)
        return [text(scope) for scope, _ in found], int(found[-1][1]) if found else serial

    async def _scopes_at(self, paths: Iterable[Path]) -> set[str]:
        found = set()
        for path in paths:
            parts = path.relative_to(self._root).parts
            if path.suffix == ".md":
                with suppress(Refused):
                    folders = (
                        parts[:-2]
                        if path.parent.name == "memory" and path.name != LOADED
                        else parts[:-1]
                    )
                    found.add(scopes.parse(":".join(folders)))
            elif not path.is_file():  # a whole folder came or went
                known, _ = await self._changed_since(0)
                found |= {scope for scope in known if f"{scope}:".startswith(":".join(parts) + ":")}
                found |= await self._scopes_at(path.rglob(LOADED))
        return found

    async def _sync(self, scope: str) -> None:
        identity = self._identity()
        # Every command in this home may sync, but only one at a time.
        with (self._root / ".lock").open("a") as lock:
            await _take(lock)
            await self._follow_restore(identity)
            while True:
                with suppress(Moved):
                    return await Sync(self._memory, self._root, identity, scope).run()

    async def _follow_restore(self, identity: str) -> None:
        """Files from before a restore would be read as edits, and bring their notes back."""
        restore = text(await self._db.redis.get(self._db.key("restored")))
        mark = self._root / ".restored"
        if restore and not (mark.exists() and mark.read_text() == restore):
            known, _ = await self._changed_since(0)
            for scope in {*known, *await self._scopes_at(self._root.rglob(LOADED))}:
                await start_over(self._db, self._root, identity, scope)
            mark.write_text(restore)

    def _identity(self) -> str:
        """Each machine's folder has its own, as each is at a revision of its own."""
        file = self._root / ".id"
        if not file.exists():
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError), file.open("x") as new:
                new.write(new_id())
        return file.read_text()


async def _take(lock: IO[str]) -> None:
    """Waiting on threads could leave the holder none to work with."""
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        await asyncio.sleep(0.01)
