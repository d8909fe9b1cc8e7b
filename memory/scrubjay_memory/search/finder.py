"""Searches several scopes as one. Hits are read from Redis, so a stale index cannot leak."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from redis import RedisError

from scrubjay_memory.database import Database
from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.search.embedder import Embedder
from scrubjay_memory.search.follower import Follower, parse
from scrubjay_memory.search.ranking import rank

log = logging.getLogger(__name__)
_MOST_SCOPES = 2000


@dataclass(frozen=True)
class Hit:
    scope: str
    item: Note | Message
    score: float


class Search:
    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._db, self._embedder = database, embedder
        self._followers: OrderedDict[str, Follower] = OrderedDict()
        self._updates: set[asyncio.Task[None]] = set()

    async def find(
        self,
        query: str,
        scopes: Sequence[str],
        *,
        limit: int = 10,
        offset: int = 0,
        skip: Collection[str] = (),
        notes_only: bool = False,
        neighbours: bool = False,
        patience: float | None = 2.0,
    ) -> list[Hit]:
        """The relevant notes and messages, best first, leaving out the ids in `skip`.

        `neighbours` asks for the notes most like a new one: near-duplicates, and weak matches too.
        Past `patience` seconds the index catches up in the background; None waits for all of it.
        """
        followers = await self._caught_up(scopes, patience)
        skipped = {kind + id for id in skip for kind in "nm"}
        indexes = {s: f.index for s, f in followers.items() if not f.index.rows.keys() <= skipped}
        if not indexes or not query.strip():
            return []
        vector = None
        if self._embedder.ready:
            vector = (await asyncio.to_thread(self._embedder.embed, [query]))[0]
        most = 2 * (offset + limit) + len(skip)
        ranked = [
            (score, scope, item)
            for scope, index in indexes.items()
            for score, item in rank(index, query, vector, most, notes_only or neighbours)
            if item not in skipped
        ]
        ranked = sorted(ranked, reverse=True)[:most]
        if not ranked:
            return []
        stored = await self._db.run("fetch", *(part for _, s, item in ranked for part in (s, item)))
        hits = [
            Hit(scope, parse(item, content), score)
            for (score, scope, item), content in zip(ranked, stored, strict=True)
            if content
        ]
        return hits[offset : offset + limit]

    async def prepare(self, scope: str) -> None:
        """Index and embed all of a scope now, so that no later search has to."""
        await self._caught_up([scope], None)

    async def close(self) -> None:
        for update in self._updates:
            update.cancel()
        await asyncio.gather(*self._updates, return_exceptions=True)

    async def _caught_up(
        self, scopes: Sequence[str], patience: float | None
    ) -> dict[str, Follower]:
        followers = {scope: self._follower(scope) for scope in scopes}
        if not followers:
            return {}
        if patience is None:
            await self._embedder.wait()
        updates = [asyncio.create_task(self._update(f)) for f in followers.values()]
        for update in updates:
            self._updates.add(update)
            update.add_done_callback(self._updates.discard)
        await asyncio.wait(updates, timeout=patience)
        return followers

    async def _update(self, follower: Follower) -> None:
        try:
            await follower.read()
            if follower.lacks_vectors and self._embedder.ready:
                await follower.embed()
        except RedisError as error:
            log.warning("The search index could not catch up: %s", error)

    def _follower(self, scope: str) -> Follower:
        follower = self._followers.pop(scope, None) or Follower(self._db, self._embedder, scope)
        self._followers[scope] = follower
        if len(self._followers) > _MOST_SCOPES:
            self._followers.popitem(last=False)
        return follower
