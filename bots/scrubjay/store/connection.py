"""Opens the store, and refuses a server that would lose Scrubjay's data."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote

import redis
from redis import Redis as BlockingRedis
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import ExponentialBackoff, NoBackoff

from scrubjay.errors import Problem
from scrubjay.settings import Settings
from scrubjay.store.batching import BatchingRedis
from scrubjay.store.embedded import embedded_server
from scrubjay_memory.files.mirror import Mirror
from scrubjay_memory.memory import Memory
from scrubjay_queue.inbox import Inbox
from scrubjay_queue.limits import Limits
from scrubjay_queue.scripts import Scripts

_OLDEST = (6, 2)
_CONNECTIONS = 32
_TIMEOUT = 5


@dataclass(frozen=True)
class Store:
    settings: Settings
    url: str
    redis: Redis
    queue: Scripts
    inbox: Inbox
    memory: Memory

    @property
    def mirror(self) -> Mirror:
        return Mirror(self.memory, self.settings.home / "memory")

    def key(self, *parts: str) -> str:
        """A key of the application's own."""
        return ":".join((self.settings.redis_prefix, "a", *parts))

    def blocking_client(self) -> BlockingRedis:
        """For rq's threads, which do their own retrying."""
        return BlockingRedis.from_url(
            self.url, socket_timeout=_TIMEOUT, retry=redis.retry.Retry(NoBackoff(), 1)
        )

    async def first_time(self, what: str, event: str, seconds: int) -> bool:
        """True for just one event in that time, however often that event asks."""
        pipeline = self.redis.pipeline()
        pipeline.set(self.key("once", what), event, nx=True, ex=seconds)
        pipeline.get(self.key("once", what))
        return bool((await pipeline.execute())[1] == event.encode())


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    async with AsyncExitStack() as stack:
        url = settings.redis_url
        if url is None:
            url = f"unix://{quote(str(stack.enter_context(embedded_server(settings.home))))}"
        await _check(url, outside=settings.redis_url is not None)
        # About ten seconds of retries, which rides out a restart.
        retry = Retry(ExponentialBackoff(cap=0.5, base=0.01), 24)
        pool = BlockingConnectionPool.from_url(
            url, max_connections=_CONNECTIONS, timeout=None, socket_timeout=_TIMEOUT, retry=retry
        )
        client = await stack.enter_async_context(BatchingRedis(pool))
        queue = Scripts(client, settings.redis_prefix, Limits(slots=settings.slots))
        memory = Memory(client, settings.redis_prefix, settings.embedding_model)
        await memory.database.check_format()
        stack.push_async_callback(memory.close)
        yield Store(settings, url, client, queue, Inbox(queue), memory)


async def _check(url: str, outside: bool) -> None:
    where = f"Redis at {re.sub(r'(?<=//).*@|[?].*', '', url)}"  # without its password
    step = "Check SCRUBJAY_REDIS_URL." if outside else "See server.log beside that socket."
    try:
        async with Redis.from_url(
            url, socket_timeout=_TIMEOUT, retry=Retry(NoBackoff(), 0)
        ) as probe:
            while True:
                with suppress(redis.BusyLoadingError):
                    await probe.ping()
                    break
                await asyncio.sleep(0.02)
            if outside and (fault := await _fault(probe)):
                raise Problem(f"{where} {fault}")
    except redis.AuthenticationError:
        raise Problem(f"{where} refused the user or password. {step}") from None
    except (redis.RedisError, ValueError, TypeError) as error:
        raise Problem(f"Cannot use {where}: {str(error).rstrip('.')}. {step}") from None


async def _fault(server: Redis) -> str | None:
    info = await server.info()
    version = str(info["redis_version"])
    if tuple(map(int, version.split(".")[:2])) < _OLDEST:
        return f"is version {version}. Scrubjay needs 6.2 or later."
    if info.get("cluster_enabled"):
        return "is a cluster. Scrubjay needs a single server (cluster-enabled no)."
    if info.get("role") != "master":
        return "is a replica. Give the URL of its primary."
    if info.get("maxmemory") and (policy := info.get("maxmemory_policy")) != "noeviction":
        return f"would evict Scrubjay's keys ({policy}). Set maxmemory-policy noeviction."
    if not info.get("aof_enabled"):
        # Hosted servers hide CONFIG, and do their own saving.
        with suppress(redis.ResponseError):
            if not (await server.config_get("save")).get("save"):
                return "keeps nothing on disk. Set appendonly yes and appendfsync always."
    return None
