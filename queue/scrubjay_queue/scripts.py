"""Loads the Lua scripts. Each is safe to run twice, because the Redis client retries."""

from functools import cache
from importlib.resources import files
from typing import Any

from redis.asyncio import Redis
from redis.commands.core import AsyncScript

from scrubjay_queue.limits import Limits


@cache
def source(name: str) -> str:
    folder = files(__package__) / "lua"
    return (folder / "prelude.lua").read_text() + (folder / f"{name}.lua").read_text()


class Scripts:
    """One queue: a Redis client, a key prefix and the limits that its scripts apply."""

    def __init__(self, redis: Redis, prefix: str, limits: Limits) -> None:
        self.redis = redis
        self.prefix = f"{prefix}:q:"
        self.limits = limits
        self.first_arguments = (self.prefix, round(limits.lease * 1000))
        self._registered: dict[str, AsyncScript] = {}

    async def run(self, name: str, *arguments: str | float) -> Any:
        if name not in self._registered:
            self._registered[name] = self.redis.register_script(source(name))
        return await self._registered[name](args=(*self.first_arguments, *arguments))
