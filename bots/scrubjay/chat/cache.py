"""Remembers a platform's answers for a short while."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

V = TypeVar("V")
# How long someone who has left, or a guest who has joined, can go unnoticed.
SHORT = 15.0


class Cache(Generic[V]):
    """Callers that ask at the same time share one request."""

    def __init__(self, fetch: Callable[[str], Awaitable[V]], seconds: float = SHORT) -> None:
        self._fetch, self._seconds = fetch, seconds
        self._entries: dict[str, tuple[float, asyncio.Future[V]]] = {}

    async def get(self, key: str, *, fresh: bool = False) -> V:
        if fresh or not self.has(key):
            self._store(key, asyncio.ensure_future(self._fetch(key)))
        answer = self._entries[key][1]
        try:
            return await asyncio.shield(answer)
        except Exception:
            self._entries.pop(key, None)
            raise

    def has(self, key: str) -> bool:
        return key in self._entries and self._entries[key][0] > time.monotonic()

    def put(self, key: str, value: V) -> None:
        answer: asyncio.Future[V] = asyncio.Future()
        answer.set_result(value)
        self._store(key, answer)

    def _store(self, key: str, answer: asyncio.Future[V]) -> None:
        self._entries.pop(key, None)
        while self._entries and not self.has(oldest := next(iter(self._entries))):
            del self._entries[oldest]
        self._entries[key] = (time.monotonic() + self._seconds, answer)
