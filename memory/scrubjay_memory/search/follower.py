"""Keeps one scope's index in step with its feed in Redis."""

import asyncio
import json
from collections import deque
from collections.abc import Container, Sequence
from itertools import islice
from typing import Any, NamedTuple

from scrubjay_memory.database import Database, text
from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.search.embedder import Embedder
from scrubjay_memory.search.index import Index
from scrubjay_memory.search.passages import passages
from scrubjay_memory.search.vectors import pack, stamp, unpack

Entry = Any  # a stream entry: its id and its fields
FEED_BATCH = 100
_ITEM_BATCH, _EMBED_BATCH, _NEWEST = 64, 16, 32
# Indexing this much text takes a millisecond or two; then replies get the event loop.
_CHARACTERS_AT_A_TIME = 4000


class Stored(NamedTuple):
    item: str
    # Empty where there is none.
    content: bytes
    vectors: bytes


def parse(item: str, stored: bytes | str) -> Note | Message:
    return (Note if item[0] == "n" else Message).model_validate_json(stored)


class Follower:
    def __init__(self, database: Database, embedder: Embedder, scope: str) -> None:
        self._db, self._embedder, self._scope = database, embedder, scope
        self.feed = database.key("feed", scope)
        self.position = "0-0"
        # Items that no search needs a vector for yet.
        self.spared: frozenset[str] = frozenset()
        # More than one only where no reply needs the cores.
        self.threads = 1
        self._feed_has_more = False
        self._indexing = asyncio.Lock()
        self._start_empty()

    def _start_empty(self) -> None:
        self.index = Index()
        self._unread: deque[str] = deque()
        self._versions: dict[str, int] = {}
        self._unembedded: dict[str, bytes] = {}

    def behind(self, skip: Container[str] = ()) -> bool:
        """What a search skips can wait, so a chat's newest messages are indexed in batches."""
        return self._feed_has_more or any(item not in skip for item in self._unread)

    def accept(self, entries: Sequence[Entry]) -> None:
        """Queue what these feed entries name. Searches that run at once bring the same ones."""
        for id, fields in entries:
            if _order(text(id)) > _order(self.position):
                self.position = text(id)
                if b"items" in fields:
                    self._unread += json.loads(fields[b"items"])
                else:  # the scope was erased
                    self._start_empty()
        self._feed_has_more |= len(entries) == FEED_BATCH

    async def read(self) -> None:
        while self.behind():
            if unread := self._unread:
                batch = list(islice(unread, _ITEM_BATCH))
                await self._index(batch, in_order=True)
                for _ in batch:
                    unread.popleft()
            else:
                start = self.position
                entries = await self._db.redis.xrange(self.feed, f"({start}", count=FEED_BATCH)
                # A search may have read further meanwhile, and seen that there is more.
                self._feed_has_more = self.position != start
                self.accept(entries or ())

    async def read_newest(self) -> None:
        """Index the latest writes ahead of their turn, for a search that cannot wait for it."""
        entries: Sequence[Entry] = await self._db.redis.xrevrange(self.feed, count=_NEWEST) or ()
        items = (i for _, fields in entries for i in json.loads(fields.get(b"items", "[]"))[::-1])
        await self._index(list(islice(items, _NEWEST)), in_order=False)

    def lacking_vectors(self) -> list[str]:
        """The next few items to embed, newest first."""
        wanted = (item for item in reversed(self._unembedded) if item not in self.spared)
        return list(islice(wanted, _EMBED_BATCH * self.threads))

    async def embed(self, items: Sequence[str]) -> None:
        """Fill in vectors: from Redis where any machine has computed them, else from the model."""
        stamps = {item: self._unembedded.get(item) for item in items}
        texts = {}
        for item, content, vectors in await self._load(items):
            if content and not self._take(item, vectors):
                texts[item] = parse(item, content).text
        shares = [list(texts.items())[start :: self.threads] for start in range(self.threads)]
        done = await asyncio.gather(*(asyncio.to_thread(self._compute, s) for s in shares if s))
        computed = {item: vectors for share in done for item, vectors in share.items()}
        for item, was in stamps.items():
            # An item that has changed or gone comes through the feed again.
            if not self._take(item, computed.get(item)) and self._unembedded.get(item) == was:
                self._unembedded.pop(item, None)
        if computed:
            await self._db.run("vectors", self._scope, *(x for kv in computed.items() for x in kv))

    async def _index(self, items: Sequence[str], *, in_order: bool) -> None:
        async with self._indexing:
            index, characters = self.index, 0
            for stored in await self._load(items):
                if self.index is not index:  # erased meanwhile
                    return
                self._update(stored, in_order)
                characters += len(stored.content)
                if characters > _CHARACTERS_AT_A_TIME:
                    characters = 0
                    await asyncio.sleep(0)

    def _update(self, stored: Stored, in_order: bool) -> None:
        item, version = stored.item, hash((stored.content, in_order))
        if self._versions.get(item) in (version, hash((stored.content, True))):
            return
        self.index.remove(item)
        self._versions.pop(item, None)
        self._unembedded.pop(item, None)
        content = parse(item, stored.content) if stored.content else None
        if content and not (isinstance(content, Message) and content.unlisted):
            self.index.add(item, content, in_order=in_order)
            self._versions[item] = version
            self._unembedded[item] = stamp(self._embedder.model, content.text)
            self._take(item, stored.vectors)

    async def _load(self, items: Sequence[str]) -> list[Stored]:
        """Hidden messages too: they come back if a forgetting is undone."""
        if not items:
            return []
        found = await self._db.run("indexed", self._scope, *items)
        return [Stored(item, *stored) for item, stored in zip(items, found, strict=True)]

    def _compute(self, texts: list[tuple[str, str]]) -> dict[str, bytes]:
        return {
            item: stamp(self._embedder.model, words) + pack(self._embedder.embed(passages(words)))
            for item, words in texts
        }

    def _take(self, item: str, stamped: bytes | None) -> bool:
        if not stamped or stamped[:4] != self._unembedded.get(item):
            return False
        self.index.set_vectors(item, unpack(stamped[4:]))
        del self._unembedded[item]
        return True


def _order(entry_id: str) -> tuple[int, ...]:
    return tuple(map(int, entry_id.split("-")))
