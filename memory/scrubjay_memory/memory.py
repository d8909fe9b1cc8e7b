"""The parts of memory, on one Redis."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from redis.asyncio import Redis

from scrubjay_memory import trust
from scrubjay_memory.change import Change
from scrubjay_memory.database import Database
from scrubjay_memory.history import History
from scrubjay_memory.notes import Notes
from scrubjay_memory.people import People
from scrubjay_memory.review import Review
from scrubjay_memory.scopes import owner_of
from scrubjay_memory.switches import Switches
from scrubjay_memory.verdicts import Verdicts

if TYPE_CHECKING:
    from scrubjay_memory.search import Embedder, Search


class Memory:
    def __init__(self, redis: Redis, prefix: str, embedder: "Embedder | str") -> None:
        """`embedder` may be a model's name."""
        self.database = Database(redis, prefix)
        self._embedder = embedder
        self.notes = Notes(self.database)
        self.history = History(self.database)
        self.review = Review(self.database, self.notes)
        self.switches = Switches(self.database)
        self.people = People(self.database)
        self.verdicts = Verdicts(self.database)

    # Both are made when first used: a process that never searches is spared numpy.
    @cached_property
    def embedder(self) -> "Embedder":
        from scrubjay_memory.search import Embedder

        return Embedder(self._embedder) if isinstance(self._embedder, str) else self._embedder

    @cached_property
    def search(self) -> "Search":
        from scrubjay_memory.search import Search

        return Search(self.database, self.embedder)

    async def close(self) -> None:
        if "search" in vars(self):
            await self.search.close()

    async def scopes_of(self, accounts: Collection[str]) -> tuple[str, ...]:
        """The personal scopes in which they have anything."""
        return tuple(s for s in await self.database.members("scopes") if owner_of(s) in accounts)

    async def as_operator(self, change: Change, *, exact: bool = False) -> Change:
        """Apply a change that was made in the shell or in the Markdown folder."""
        verdict = trust.decide(trust.Request(trust.Via.OPERATOR, change.scope))
        return await self.notes.apply(change.but(reason=verdict.reason), exact=exact)
