"""Counts tokens and cost by day, bot and person, and holds them to the daily caps."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date

from scrubjay.chat.events import now
from scrubjay.store.connection import Store
from scrubjay_memory.database import text

_KEPT = 400 * 24 * 3600
_ALL = "all"


class OverCap(Exception):
    """The message is for the person who asked."""


@dataclass(frozen=True)
class Meter:
    store: Store
    bot: str
    person: str

    async def check(self) -> None:
        settings = self.store.settings
        own, everyone = await self.store.redis.hmget(
            _key(self.store, now().date()), [self.person, _ALL]
        )
        if int(own or 0) >= settings.person_daily_tokens:
            raise OverCap(f"You have used today's {settings.person_daily_tokens:,} tokens.")
        if int(everyone or 0) >= settings.daily_tokens:
            raise OverCap(f"Everyone together has used today's {settings.daily_tokens:,} tokens.")

    async def count(self, read: int, cached: int, written: int, dollars: float) -> None:
        key, pipeline = _key(self.store, now().date()), self.store.redis.pipeline()
        figures = {
            "calls": 1,
            "input": read,
            "cached": cached,
            "output": written,
            "microdollars": round(dollars * 1e6),
        }
        fields = {f"{self.bot} {self.person} {name}": value for name, value in figures.items()}
        for field, value in (fields | dict.fromkeys((self.person, _ALL), read + written)).items():
            if value:
                pipeline.hincrby(key, field, value)
        pipeline.expire(key, _KEPT)
        await pipeline.execute()


# Whose account a model call goes on. Judging, noticing and helpers all inherit it from their turn.
meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


@contextmanager
def charged_to(store: Store, bot: str, person: str) -> Iterator[None]:
    token = meter.set(Meter(store, bot, person))
    try:
        yield
    finally:
        meter.reset(token)


async def used(store: Store, day: date) -> dict[tuple[str, str], dict[str, int]]:
    """The day's figures for each bot and person."""
    rows: dict[tuple[str, str], dict[str, int]] = {}
    for field, value in (await store.redis.hgetall(_key(store, day))).items():
        if len(parts := text(field).split()) == 3:
            rows.setdefault((parts[0], parts[1]), {})[parts[2]] = int(value)
    return dict(sorted(rows.items()))


def _key(store: Store, day: date) -> str:
    return store.key("usage", day.isoformat())
