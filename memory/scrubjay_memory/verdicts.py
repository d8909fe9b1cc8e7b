"""The trust filter's recent decisions, refusals included. They hold no text of any note."""

from scrubjay_memory.database import Database, text
from scrubjay_memory.trust import Request, Verdict

_KEPT = 10_000


class Verdicts:
    def __init__(self, database: Database) -> None:
        self._redis, self._key = database.redis, database.key("verdicts")

    async def record(self, change: str, request: Request, verdict: Verdict) -> None:
        line = "\t".join((change, request.via, verdict.outcome, verdict.reason))
        await self._redis.xadd(self._key, {"line": line}, maxlen=_KEPT)

    async def recent(self) -> list[dict[str, str]]:
        """Oldest first. `change` is the id of the change or proposal, if one came of it."""
        entries = await self._redis.xrange(self._key) or []
        lines = dict.fromkeys(text(fields[b"line"]) for _, fields in entries if fields)
        names = ("change", "via", "outcome", "reason")
        return [dict(zip(names, line.split("\t"), strict=True)) for line in lines]
