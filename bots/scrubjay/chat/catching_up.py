"""Takes in what was said while the gateway was away, but nothing from before its first run."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from redis import RedisError

from scrubjay.chat.events import Event, now
from scrubjay.chat.intake import Intake
from scrubjay_memory.database import text
from scrubjay_queue.outbox import RateLimited, Unreachable

log = logging.getLogger(__name__)
_TOO_LATE = timedelta(hours=1)
# A dead connection takes a while to show. Going back further is safe, as the inbox dedupes.
_OVERLAP = timedelta(minutes=2)
_BEAT = 20.0


class CatchUp:
    def __init__(
        self,
        intake: Intake,
        route: str,
        said_since: Callable[[datetime], AsyncIterator[Event]],
        is_connected: Callable[[], bool],
    ) -> None:
        self._intake, self._said_since, self._is_connected = intake, said_since, is_connected
        self._redis, self._key = intake.store.redis, intake.store.key("listening", route)
        self._reconnected = asyncio.Event()

    def reconnected(self) -> None:
        self._reconnected.set()

    async def run(self) -> None:
        started = now()
        self.reconnected()
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_BEAT):
                    await self._reconnected.wait()
            try:
                checked = now()
                if self._reconnected.is_set():
                    self._reconnected.clear()
                    await self._redis.hsetnx(self._key, "installed", started.timestamp())
                    await self._catch_up()
                if self._is_connected() and not self._reconnected.is_set():
                    await self._redis.hset(self._key, "heard_until", checked.timestamp())
            except (RedisError, Unreachable, RateLimited) as error:
                log.warning("Catching up will be tried again: %s", error)
                await asyncio.sleep(_BEAT)
                self.reconnected()

    async def _catch_up(self) -> None:
        stamps = await self._redis.hmget(self._key, ["installed", "heard_until"])
        if stamps[1] is None:
            return
        installed, heard_until = (datetime.fromtimestamp(float(text(s)), UTC) for s in stamps)
        # After a long absence the inbox has forgotten which messages it had.
        remembered = (
            now() - heard_until
        ).total_seconds() < self._intake.store.queue.limits.remember_ids / 2
        async for event in self._said_since(max(installed, heard_until - _OVERLAP * remembered)):
            await self._intake.accept(event.but(late=now() - event.at > _TOO_LATE))
