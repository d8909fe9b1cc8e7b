"""Whether the store takes new data, and what to tell the operator when it does not."""

import asyncio
import logging

from redis import RedisError

from scrubjay.settings import Settings
from scrubjay.store.connection import Store
from scrubjay_queue.outages import REDIS_DOWN, is_full

log = logging.getLogger(__name__)
TRY_AGAIN = 0.5


def explain(error: BaseException, settings: Settings) -> str:
    """Never the error's own words, which can quote what was being written."""
    if isinstance(error, REDIS_DOWN):
        return "Redis does not answer. Try again shortly."
    if not is_full(error):
        return f"Redis failed ({type(error).__name__}). See its log."
    if settings.redis_url is None:
        return f"The disk is full, so nothing new is stored. Free some space for {settings.home}."
    if "MISCONF" in str(error):
        return "Redis cannot write to its disk, so nothing new is stored. Free some space there."
    return "Redis is full, so nothing new is stored. Raise its maxmemory, or delete old data."


async def why_full(store: Store) -> str | None:
    try:
        # Writes nothing, as the key never exists, but is refused as any write would be.
        await store.redis.set(store.key("room"), 1, xx=True)
    except RedisError as error:
        if not is_full(error):
            raise
        return explain(error, store.settings)
    return None


async def until_there_is_room(store: Store) -> None:
    if cause := await why_full(store):
        log.warning(cause)
        while await why_full(store):
            await asyncio.sleep(TRY_AGAIN)
