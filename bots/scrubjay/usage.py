"""Counts tokens and cost by day, bot and person, and holds them to the daily caps."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from datetime import date
from importlib.resources import files

from redis import RedisError

from scrubjay.chat.events import now
from scrubjay.store.connection import Store
from scrubjay_memory.database import text

_KEPT = 400 * 24 * 3600
_ALL = "all"
_ADD = (files(__package__) / "usage.lua").read_text()


class OverCap(Exception):
    """The message is for the person who asked."""


class Meter:
    """Counts are stored before the next call or when the work ends, so that no reply waits."""

    def __init__(self, store: Store, bot: str, person: str) -> None:
        self._store, self._bot, self._person = store, bot, person
        self._unstored: Counter[str] = Counter()

    async def check(self) -> None:
        await self.store_counts()
        settings, key = self._store.settings, _key(self._store, now().date())
        own, everyone = await self._store.redis.hmget(key, [self._person, _ALL])
        if int(own or 0) >= settings.person_daily_tokens:
            raise OverCap(f"You have used today's {settings.person_daily_tokens:,} tokens.")
        if int(everyone or 0) >= settings.daily_tokens:
            raise OverCap(f"Everyone together has used today's {settings.daily_tokens:,} tokens.")

    def count(self, read: int, cached: int, written: int, dollars: float) -> None:
        figures = {
            "calls": 1,
            "input": read,
            "cached": cached,
            "output": written,
            "microdollars": round(dollars * 1e6),
        }
        self._unstored.update({f"{self._bot} {self._person} {k}": v for k, v in figures.items()})
        self._unstored.update(dict.fromkeys((self._person, _ALL), read + written))

    async def store_counts(self) -> None:
        pairs = [str(part) for pair in self._unstored.items() if pair[1] for part in pair]
        self._unstored.clear()
        if pairs:
            with suppress(RedisError):  # a lost count is no reason to fail a turn
                key = _key(self._store, now().date())
                await self._store.redis.eval(_ADD, 1, key, _KEPT, *pairs)


# Whose account a model call goes on. Judging, noticing and helpers all inherit it from their turn.
meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


@asynccontextmanager
async def charged_to(store: Store, bot: str, person: str) -> AsyncIterator[None]:
    token = meter.set(account := Meter(store, bot, person))
    try:
        yield
    finally:
        meter.reset(token)
        await account.store_counts()


async def used(store: Store, day: date) -> dict[tuple[str, str], dict[str, int]]:
    """The day's figures for each bot and person."""
    rows: dict[tuple[str, str], dict[str, int]] = {}
    for field, value in (await store.redis.hgetall(_key(store, day))).items():
        if len(parts := text(field).split()) == 3:
            rows.setdefault((parts[0], parts[1]), {})[parts[2]] = int(value)
    return dict(sorted(rows.items()))


def _key(store: Store, day: date) -> str:
    return store.key("usage", day.isoformat())
