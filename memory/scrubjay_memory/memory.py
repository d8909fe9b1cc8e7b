"""The parts of memory, on one Redis."""

from collections.abc import Collection

from redis.asyncio import Redis

from scrubjay_memory import trust
from scrubjay_memory.change import Change
from scrubjay_memory.database import Database
from scrubjay_memory.history import History
from scrubjay_memory.notes import Notes
from scrubjay_memory.people import People
from scrubjay_memory.review import Review
from scrubjay_memory.scopes import owner_of
from scrubjay_memory.search import Embedder, Search
from scrubjay_memory.switches import Switches
from scrubjay_memory.verdicts import Verdicts


class Memory:
    def __init__(self, redis: Redis, prefix: str, embedder: Embedder) -> None:
        self.database = Database(redis, prefix)
        self.embedder = embedder
        self.notes = Notes(self.database)
        self.history = History(self.database)
        self.review = Review(self.database, self.notes)
        self.search = Search(self.database, embedder)
        self.switches = Switches(self.database)
        self.people = People(self.database)
        self.verdicts = Verdicts(self.database)

    async def scopes_of(self, accounts: Collection[str]) -> tuple[str, ...]:
        """The personal scopes in which they have anything."""
        return tuple(s for s in await self.database.members("scopes") if owner_of(s) in accounts)

    async def as_operator(self, change: Change, *, exact: bool = False) -> Change:
        """Apply a change that was made in the shell or in the Markdown folder."""
        verdict = trust.decide(trust.Request(trust.Via.OPERATOR, change.scope))
        return await self.notes.apply(change.but(reason=verdict.reason), exact=exact)
