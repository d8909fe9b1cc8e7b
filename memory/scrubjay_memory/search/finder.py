"""Searches several scopes as one. Hits are read from Redis, so a stale index cannot leak."""

from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice

from scrubjay_memory.database import Database
from scrubjay_memory.note import printable
from scrubjay_memory.search.embedder import Embedder, Vectors
from scrubjay_memory.search.follower import parse
from scrubjay_memory.search.hits import Hit, is_near_duplicate, newer_first
from scrubjay_memory.search.indexes import Indexes
from scrubjay_memory.search.passages import passages
from scrubjay_memory.search.query import LONGEST_QUERY, Query, is_small_talk, shares, understand
from scrubjay_memory.search.ranking import Ranked, rank, rank_alike
from scrubjay_memory.terms import term_set

# The ranking is read in batches that no limit or offset changes, which keeps pages stable.
_FIRST_BATCH, _LARGEST_BATCH = 24, 96
# How far to look past near-duplicates for something else.
_LOOKAHEAD = 150
# With more rows than a prompt shows, a search will almost surely need its vector.
_MANY_ROWS = 100


class Search:
    def __init__(
        self,
        database: Database,
        embedder: Embedder,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._db, self._embedder, self._clock = database, embedder, clock
        self._indexes = Indexes(database, embedder)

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
        patience: float | None = 0.08,
    ) -> list[Hit]:
        """The relevant notes and messages, best first, leaving out the ids in `skip`.

        `neighbours` asks for the notes on the same subject as a new one, near-duplicates included.
        Past `patience` seconds the index catches up in the background; None waits for all of it.
        """
        words = printable(query[:LONGEST_QUERY])
        if not scopes or limit <= 0 or is_small_talk(words):
            return []
        skipped = frozenset(kind + id for id in skip for kind in "nm")
        everything = await self._indexes.caught_up(scopes, skipped, patience)
        indexes = {s: index for s, index in everything.items() if not index.rows.keys() <= skipped}
        if not indexes:
            return []
        now = self._clock()
        if neighbours:
            asked = Query(words, shares(sorted(term_set(words)), indexes.values()))
            ranking = rank_alike(indexes, asked, await self._vector(words, {}), skipped)
            hits = await self._first(offset + limit, ranking)
        else:
            asked = understand(words, indexes.values(), now)
            if is_small_talk(words, asked.names):
                return []
            vector = await self._vector(words, asked.word_weights())
            ranking = rank(indexes, asked, vector, skipped, notes_only, now)
            hits = await self._first_varied(offset + limit, ranking, words, now)
        return hits[offset : offset + limit]

    def anticipate(self, query: str, scopes: Sequence[str]) -> None:
        """Start on a query's vector, while the caller does what comes before its search."""
        words = printable(query[:LONGEST_QUERY])
        if (
            self._embedder.ready
            and self._indexes.rows_of(scopes) > _MANY_ROWS
            and not is_small_talk(words)
        ):
            self._embedder.anticipate(words)

    async def prepare(self, scope: str) -> None:
        """Index and embed all of a scope now, so that no later search has to."""
        await self._indexes.caught_up([scope], frozenset(), None)

    async def close(self) -> None:
        await self._indexes.close()

    async def _vector(self, words: str, weights: dict[str, float]) -> Vectors | None:
        return await self._embedder.embed_query(words, weights) if self._embedder.ready else None

    async def _first(self, wanted: int, ranking: Iterator[Ranked]) -> list[Hit]:
        hits: list[Hit] = []
        batches = self._batches(ranking, lambda ranked: (ranked.scope, ranked.item))
        while len(hits) < wanted and (batch := await anext(batches, None)) is not None:
            hits += batch
        return hits

    async def _first_varied(
        self, wanted: int, ranking: Iterator[Ranked], words: str, now: datetime
    ) -> list[Hit]:
        hits: list[Hit] = []
        held_back: list[Hit] = []
        batches = self._batches(ranking, lambda ranked: ranked.wording)
        while len(hits) < wanted and (batch := await anext(batches, None)) is not None:
            for hit in newer_first(batch, words, now):
                if len(hits) >= wanted:
                    break
                looking = len(hits) + len(held_back) < _LOOKAHEAD
                (held_back if looking and is_near_duplicate(hit, hits) else hits).append(hit)
                if len(hits) + len(held_back) == _LOOKAHEAD:
                    hits, held_back = hits + _below(hits, held_back), []
        return hits + _below(hits, held_back)

    async def _batches(
        self, ranking: Iterator[Ranked], identity: Callable[[Ranked], object]
    ) -> AsyncIterator[list[Hit]]:
        """What is still visible of the ranking, with one hit for each identity."""
        seen, size = set[object](), _FIRST_BATCH
        unseen = (ranked for ranked in ranking if identity(ranked) not in seen)
        while batch := list(islice(unseen, size)):
            # A message that was found through its neighbour goes when that one is forgotten.
            keys = list({(r.scope, item) for r in batch for item in (r.item, r.anchor)})
            replies = await self._db.run("fetch", *(part for key in keys for part in key))
            stored, hits = dict(zip(keys, replies, strict=True)), []
            for ranked in batch:
                content, anchor = (stored[ranked.scope, i] for i in (ranked.item, ranked.anchor))
                if content and anchor and identity(ranked) not in seen:
                    seen.add(identity(ranked))
                    hits.append(_hit(ranked, content))
            yield hits
            size = min(2 * size, _LARGEST_BATCH)


def _hit(ranked: Ranked, stored: bytes) -> Hit:
    item = parse(ranked.item, stored)
    parts = passages(item.text)
    return Hit(ranked.scope, item, ranked.score, parts[min(ranked.passage, len(parts) - 1)])


def _below(hits: Sequence[Hit], held_back: Sequence[Hit]) -> list[Hit]:
    return [replace(hit, score=min(hit.score, hits[-1].score)) for hit in held_back]
