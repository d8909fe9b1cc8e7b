"""What people have told Scrubjay about their accounts: which are one person's, and their zone."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import AwareDatetime

from scrubjay_memory.database import Database, text
from scrubjay_memory.value import Value


class Identity(Value, frozen=True):
    # The first one's scopes take the new notes; all are read.
    accounts: tuple[str, ...]
    zone: str | None = None
    # Nothing that they said before this may be stored or learned again.
    erased_at: AwareDatetime | None = None


class People:
    def __init__(self, database: Database) -> None:
        self._redis, self._key = database.redis, database.key("people")
        self._erased = database.key("erased")

    async def identity(self, account: str) -> Identity:
        stored = await self._redis.hget(self._key, account)
        return Identity.model_validate_json(stored) if stored else Identity(accounts=(account,))

    async def stored(self) -> dict[str, str]:
        """Each account's identity, as its JSON."""
        return {text(k): text(v) for k, v in (await self._redis.hgetall(self._key)).items()}

    async def erasures(self) -> dict[str, datetime]:
        """Unlike `erased_at`, which a link passes on, these name just who was erased."""
        stored = await self._redis.hgetall(self._erased)
        return {text(account): datetime.fromisoformat(text(at)) for account, at in stored.items()}

    async def mark_erased(self, accounts: Sequence[str], at: datetime) -> None:
        await self._redis.hset(self._erased, mapping=dict.fromkeys(accounts, at.isoformat()))
        await self.save(*(Identity(accounts=(account,), erased_at=at) for account in accounts))

    async def save_one(self, account: str, identity: Identity) -> None:
        await self._redis.hset(self._key, account, identity.model_dump_json())

    async def save(self, *identities: Identity) -> None:
        pipeline = self._redis.pipeline()
        for identity in identities:
            for account in identity.accounts:
                pipeline.hset(self._key, account, identity.model_dump_json())
        await pipeline.execute()
