"""Keeps one scope's index in step with its feed in Redis."""

import asyncio
import json
import zlib

import numpy as np

from scrubjay_memory.database import Database, text
from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.search.embedder import Embedder
from scrubjay_memory.search.index import Index

_FEED_BATCH, _ITEM_BATCH, _EMBED_BATCH = 200, 500, 32


def parse(item: str, stored: bytes | str) -> Note | Message:
    return (Note if item[0] == "n" else Message).model_validate_json(stored)


class Follower:
    def __init__(self, database: Database, embedder: Embedder, scope: str) -> None:
        self._db, self._embedder, self._scope = database, embedder, scope
        self.index = Index()
        self.position = "0-0"
        self._unembedded: dict[str, int] = {}
        self._reading, self._embedding = asyncio.Lock(), asyncio.Lock()

    @property
    def lacks_vectors(self) -> bool:
        return bool(self._unembedded)

    async def read(self) -> None:
        async with self._reading:
            key = self._db.key("feed", self._scope)
            while entries := await self._db.redis.xrange(
                key, f"({self.position}", count=_FEED_BATCH
            ):
                items: list[str] = []
                for _, fields in entries:
                    if fields and b"items" in fields:
                        items += json.loads(fields[b"items"])
                    else:  # the scope was erased
                        self.index, self._unembedded, items = Index(), {}, []
                for start in range(0, len(items), _ITEM_BATCH):
                    batch = items[start : start + _ITEM_BATCH]
                    for item, content in zip(batch, await self._contents(batch), strict=True):
                        self.index.remove(item)
                        self._unembedded.pop(item, None)
                        if content and not (isinstance(content, Message) and content.unlisted):
                            self.index.add(item, content)
                            self._unembedded[item] = self._stamp(content.text)
                self.position = text(entries[-1][0])
                if len(entries) < _FEED_BATCH:
                    return

    async def embed(self) -> None:
        """Fill in vectors: from Redis where any machine has computed them, else from the model."""
        async with self._embedding:
            wanted = list(self._unembedded)
            for start in range(0, len(wanted), _ITEM_BATCH):
                batch = wanted[start : start + _ITEM_BATCH]
                stored = await self._db.redis.hmget(self._db.key("vectors", self._scope), batch)
                self._take(
                    {i: v for i, v in zip(batch, stored, strict=True) if isinstance(v, bytes)}
                )
            wanted = sorted(self._unembedded, reverse=True)  # notes first
            for start in range(0, len(wanted), _EMBED_BATCH):
                batch = wanted[start : start + _EMBED_BATCH]
                contents = zip(batch, await self._contents(batch), strict=True)
                texts = {item: content.text for item, content in contents if content}
                if texts:
                    packed = await asyncio.to_thread(self._compute, texts)
                    self._take(packed)
                    pairs: list[str | bytes] = [p for i, v in packed.items() for p in (i, v)]
                    await self._db.run("vectors", self._scope, *pairs)

    async def _contents(self, items: list[str]) -> list[Note | Message | None]:
        """Hidden messages too: they come back if a forgetting is undone."""
        pipeline = self._db.redis.pipeline()
        for table in ("messages", "loaded", "archive"):
            pipeline.hmget(self._db.key(table, self._scope), [item[1:] for item in items])
        rows = zip(items, *await pipeline.execute(), strict=True)
        stored = ((item, message if item[0] == "m" else a or b) for item, message, a, b in rows)
        return [parse(item, content) if content else None for item, content in stored]

    def _stamp(self, words: str) -> int:
        """Ties a stored vector to its model and text, so that a change of either renews it."""
        return zlib.crc32(f"{self._embedder.model}\0{words}".encode())

    def _compute(self, texts: dict[str, str]) -> dict[str, bytes]:
        vectors = self._embedder.embed(list(texts.values()))
        scaled = np.rint(vectors * 127 / (np.abs(vectors).max(axis=1, keepdims=True) + 1e-9))
        return {
            item: self._stamp(words).to_bytes(4) + row.astype(np.int8).tobytes()
            for (item, words), row in zip(texts.items(), scaled, strict=True)
        }

    def _take(self, packed: dict[str, bytes]) -> None:
        fresh = {
            i: v[4:] for i, v in packed.items() if self._unembedded.get(i) == int.from_bytes(v[:4])
        }
        if not fresh:
            return
        vectors = np.frombuffer(b"".join(fresh.values()), dtype=np.int8).astype(np.float32)
        vectors = vectors.reshape(len(fresh), -1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
        self.index.set_vectors([self.index.rows[item] for item in fresh], vectors)
        for item in fresh:
            del self._unembedded[item]
