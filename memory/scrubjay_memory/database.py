"""Memory's keys in Redis, its scripts, and the version of their format.

After the prefix, each followed by a scope unless marked:
  loaded, archive   notes by id          texts     note ids by fingerprint
  changes, log      changes, in order    feed      what the search index must look at again
  dated             archived ids by time lineage   for each note, the changes that shaped it
  messages          history by id        thread    one conversation's message ids
  vectors           embeddings           unjudged  notes not yet compared with their neighbours
  unread            messages not yet read for things to keep
  mirror, shown, layout   what each Markdown folder shows, and people's headings and order
  versions          (one key) each scope's last change
  reviewing         (one key) the teams that have had a proposal
  restored          (one key) names the last restore, so that Markdown folders start over
  unfinished        (one key) the accounts whose erasure has begun and not ended
  gone, hid         (one key each) what forgetting hides, and on whose account
"""

from importlib.resources import files
from typing import Any

from redis.asyncio import Redis
from redis.commands.core import AsyncScript

from scrubjay_memory.errors import Refused

FORMAT = 1


class Database:
    def __init__(self, redis: Redis, prefix: str) -> None:
        self.redis = redis
        self._prefix = f"{prefix}:m:"
        self._format_key = f"{prefix}:format"
        self._scripts: dict[str, AsyncScript] = {}

    def key(self, *parts: str) -> str:
        return self._prefix + ":".join(parts)

    async def run(self, script: str, *arguments: str | bytes | float) -> Any:
        if script not in self._scripts:
            folder = files(__package__) / "lua"
            source = (folder / "prelude.lua").read_text() + (folder / f"{script}.lua").read_text()
            self._scripts[script] = self.redis.register_script(source)
        return await self._scripts[script](args=(self._prefix, *arguments))

    async def members(self, *key: str) -> list[str]:
        return sorted(text(member) for member in await self.redis.smembers(self.key(*key)))

    async def check_format(self) -> None:
        """Stamp a new store, and refuse one that this version cannot read."""
        if not await self.redis.exists(self._format_key):
            await self.redis.set(self._format_key, FORMAT, nx=True)
        found = text(await self.redis.get(self._format_key))
        if found != str(FORMAT):
            raise Refused(
                f"The store has format {found}, and this Scrubjay reads format {FORMAT}. "
                "Upgrade Scrubjay; nothing was changed."
            )


def text(reply: bytes | str | None) -> str:
    return reply.decode() if isinstance(reply, bytes) else reply or ""
