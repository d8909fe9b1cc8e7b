"""What people have told Scrubjay about their accounts: which are one person's, and their zone."""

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

    async def identity(self, account: str) -> Identity:
        stored = await self._redis.hget(self._key, account)
        return Identity.model_validate_json(stored) if stored else Identity(accounts=(account,))

    async def stored(self) -> dict[str, str]:
        """Each account's identity, as its JSON."""
        return {text(k): text(v) for k, v in (await self._redis.hgetall(self._key)).items()}

    async def save_one(self, account: str, identity: Identity) -> None:
        await self._redis.hset(self._key, account, identity.model_dump_json())

    async def save(self, *identities: Identity) -> None:
        pipeline = self._redis.pipeline()
        for identity in identities:
            for account in identity.accounts:
                pipeline.hset(self._key, account, identity.model_dump_json())
        await pipeline.execute()
