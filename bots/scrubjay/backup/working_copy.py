"""A passing copy of the store on the same server, so that the slow work holds up nobody."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib.resources import files
from itertools import chain
from typing import Any
from uuid import uuid4

from redis import OutOfMemoryError
from redis.backoff import NoBackoff
from redis.commands.core import AsyncScript
from redis.retry import Retry

from scrubjay.backup.archive import Part
from scrubjay.errors import Problem
from scrubjay.store.connection import Store
from scrubjay_memory.database import text
from scrubjay_memory.memory import Memory
from scrubjay_queue.inbox import Inbox
from scrubjay_queue.scripts import Scripts

# What a killed command leaves behind goes by itself.
_LASTS = 3600
EXPIRED = "Someone was erased meanwhile, or it took over an hour. Nothing was changed; try again."
_BATCH, _PAGES = 500, 32
_WRITES = {"string": "SET", "list": "RPUSH", "set": "SADD", "hash": "HSET", "zset": "ZADD"}


class Copy:
    def __init__(self, live: Store, use: str) -> None:
        self._live, self._redis = f"{live.settings.redis_prefix}:", live.redis
        prefix = f"{self._live}copy:{use}-{uuid4().hex}"
        self._prefix = f"{prefix}:"
        queue = Scripts(live.redis, prefix, live.queue.limits)
        self.store = replace(
            live,
            settings=live.settings.model_copy(update={"redis_prefix": prefix}),
            queue=queue,
            inbox=Inbox(queue),
            memory=Memory(live.redis, prefix, live.memory.embedder),
        )

    async def run(self, script: str, *arguments: str | int) -> str:
        return text(await self._script(script)(args=(self._live, self._prefix, *arguments)))

    async def read(self) -> AsyncIterator[Part]:
        """The live store, as it is at this instant."""
        await self.run("freeze", _LASTS)
        page = self._script("page")
        todo = [(name, "0") for name in await self.names("[amq]:*")]
        while todo:
            batch = todo[-_PAGES:][::-1]
            del todo[-_PAGES:]
            pipeline = self._redis.pipeline(transaction=False)
            for name, cursor in batch:
                await page(args=(self._live, self._prefix, name, cursor), client=pipeline)
            for (name, _), reply in zip(batch, await pipeline.execute(), strict=True):
                kind, after, expires, rows = reply
                if rows:
                    yield Part(key=name, type=text(kind), expires=expires, rows=rows)
                if text(after) != "0":
                    todo.append((name, text(after)))
        if not await self._redis.exists(f"{self._prefix}open"):
            raise Problem(EXPIRED)

    async def write(self, parts: Iterable[Part]) -> None:
        expiries, rows = f"{self._prefix}expiries", 0
        await self._redis.set(f"{self._prefix}open", 1, ex=_LASTS)
        # On a connection of its own that never retries: a list must not be pushed twice.
        with self.store.blocking_client() as client:
            client.set_retry(Retry(NoBackoff(), 0))
            pipeline: Any = client.pipeline(transaction=False)
            for part in parts:
                key = self._prefix + part.key
                if part.type == "stream":
                    for row in part.rows:
                        pipeline.execute_command("XADD", key, *row)
                else:
                    ordered = (row[::-1] for row in part.rows) if part.type == "zset" else part.rows
                    pipeline.execute_command(_WRITES[part.type], key, *chain(*ordered))
                pipeline.expire(key, _LASTS)
                if part.expires:
                    pipeline.hset(expiries, part.key, part.expires).expire(expiries, _LASTS)
                if (rows := rows + len(part.rows)) > _BATCH:
                    await asyncio.to_thread(pipeline.execute)
                    rows = 0
            await asyncio.to_thread(pipeline.execute)

    async def names(self, pattern: str) -> list[str]:
        keys = self._redis.scan_iter(self._prefix + pattern, 5000)
        return sorted({text(key).removeprefix(self._prefix) async for key in keys})

    async def discard(self) -> None:
        keys = [self._prefix + name for name in await self.names("*")]
        for start in range(0, len(keys), _BATCH):
            await self._redis.unlink(*keys[start : start + _BATCH])

    def _script(self, name: str) -> AsyncScript:
        folder = files(__package__) / "lua"
        source = (folder / "prelude.lua").read_text() + (folder / f"{name}.lua").read_text()
        return self._redis.register_script(source)


@asynccontextmanager
async def working_copy(store: Store, use: str = "backup") -> AsyncIterator[Copy]:
    copy = Copy(store, use)
    try:
        yield copy
    except OutOfMemoryError:
        raise Problem(
            "Redis has no room for a working copy of the store. Raise maxmemory; "
            "nothing was changed."
        ) from None
    finally:
        await copy.discard()
