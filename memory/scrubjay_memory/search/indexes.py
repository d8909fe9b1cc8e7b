"""The indexes that a process keeps, and how long a search waits for them to catch up."""

import asyncio
import logging
import os
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection, Sequence
from time import monotonic
from typing import Any, NamedTuple

from redis import RedisError

from scrubjay_memory.database import Database, text
from scrubjay_memory.search.embedder import Embedder
from scrubjay_memory.search.follower import FEED_BATCH, Follower
from scrubjay_memory.search.index import Index

log = logging.getLogger(__name__)
MOST_SCOPES = 2000
MOST_ROWS = 250_000  # about 2 KB each with the default model
_CORES = min(os.cpu_count() or 1, 8)


class _Job(NamedTuple):
    task: asyncio.Task[None]
    began: float


class _Jobs:
    """One kind of background work, with at most one task for each follower."""

    def __init__(self, work: Callable[[Follower], Awaitable[None]]) -> None:
        self._work = work
        self.running: dict[Follower, _Job] = {}

    async def run(self, followers: Collection[Follower], patience: float | None) -> None:
        """Patience counts from a job's start: only the first searches wait for a long one."""
        for follower in followers:
            if follower not in self.running:
                self.running[follower] = _Job(asyncio.create_task(self._do(follower)), monotonic())
        jobs = [self.running[follower] for follower in followers]
        if patience is not None:
            jobs = [job for job in jobs if job.began + patience > monotonic()]
        if jobs:
            began = max(job.began for job in jobs)
            timeout = None if patience is None else began + patience - monotonic()
            await asyncio.wait([job.task for job in jobs], timeout=timeout)

    async def _do(self, follower: Follower) -> None:
        try:
            await self._work(follower)
        except RedisError as error:
            log.warning("The search index could not catch up: %s", error)
        finally:
            self.running.pop(follower, None)


class Indexes:
    def __init__(self, database: Database, embedder: Embedder, most_rows: int = MOST_ROWS) -> None:
        self._db, self._embedder, self._most_rows = database, embedder, most_rows
        self._followers: OrderedDict[str, Follower] = OrderedDict()
        # As of each scope's last search.
        self._sizes: dict[str, int] = {}
        self.rows = 0
        self._reading, self._embedding = _Jobs(Follower.read), _Jobs(self._embed)
        # Backlogs take turns on one thread, so that a query's embedding never queues behind them.
        self._model = asyncio.Lock()

    def rows_of(self, scopes: Sequence[str]) -> int:
        return sum(self._sizes.get(scope, 0) for scope in scopes)

    async def caught_up(
        self, scopes: Sequence[str], skip: frozenset[str], patience: float | None
    ) -> dict[str, Index]:
        if patience is None:
            await self._embedder.wait()
        followers = {scope: self._follower(scope) for scope in scopes}
        by_feed = {follower.feed: follower for follower in followers.values()}
        positions: dict[Any, Any] = {feed: follower.position for feed, follower in by_feed.items()}
        news: Any = await self._db.redis.xread(positions, count=FEED_BATCH)
        for feed, entries in news.items() if isinstance(news, dict) else news:
            by_feed[text(feed)].accept(entries)
        share = None if patience is None else patience / 2
        await self._reading.run([f for f in by_feed.values() if f.behind(skip)], share)
        for follower in by_feed.values():
            if follower.behind(skip):
                await follower.read_newest()
            follower.threads = _CORES if patience is None else 1
            busy = follower in self._embedding.running
            follower.spared = follower.spared & skip if busy else skip
        if self._embedder.ready:
            # A rebuild goes first: it has used up the wait, and may bring stored vectors.
            lacking = [f for f in by_feed.values() if not f.behind(skip) and f.lacking_vectors()]
            await self._embedding.run(lacking, share)
        for scope, follower in followers.items():
            if scope in self._followers:
                self._count(scope, len(follower.index.items) - 1)
        self._evict(keep=followers)
        return {scope: follower.index for scope, follower in followers.items()}

    async def close(self) -> None:
        tasks = [j.task for jobs in (self._reading, self._embedding) for j in jobs.running.values()]
        self._followers.clear()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _embed(self, follower: Follower) -> None:
        while follower.lacking_vectors():
            async with self._model:
                await follower.embed(follower.lacking_vectors())

    def _follower(self, scope: str) -> Follower:
        known = self._followers.get(scope)
        if not known or (known.index.mostly_removed and not self._is_busy(known)):
            self._followers[scope] = Follower(self._db, self._embedder, scope)
        self._followers.move_to_end(scope)
        return self._followers[scope]

    def _evict(self, keep: Collection[str]) -> None:
        """Drop the indexes that were searched longest ago. Redis has all that rebuilds them."""
        while self.rows > self._most_rows or len(self._followers) > MOST_SCOPES:
            idle = (s for s, f in self._followers.items() if s not in keep and not self._is_busy(f))
            if (scope := next(idle, None)) is None:
                return
            self.rows -= self._sizes.pop(scope, 0)
            del self._followers[scope]

    def _count(self, scope: str, rows: int) -> None:
        self.rows += rows - self._sizes.get(scope, 0)
        self._sizes[scope] = rows

    def _is_busy(self, follower: Follower) -> bool:
        return follower in self._reading.running or follower in self._embedding.running
