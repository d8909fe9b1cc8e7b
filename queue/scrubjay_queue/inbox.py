"""The way in: accepting entries now, or at a later time."""

from collections.abc import Mapping
from enum import StrEnum

from scrubjay_queue.entry import Entry
from scrubjay_queue.scripts import Scripts
from scrubjay_queue.turn import TEXT


class Receipt(StrEnum):
    ACCEPTED = "accepted"
    DUPLICATE = "duplicate"
    REFUSED = "refused"


class Inbox:
    """A conversation is named `ROUTE:...`; only workers that serve the route run its turns."""

    def __init__(self, scripts: Scripts) -> None:
        self._scripts = scripts

    async def accept(
        self, conversation: str, entry: Entry, rates: Mapping[str, int] | None = None
    ) -> Receipt:
        """Store the entry and wake its conversation. Ack the platform only after this returns.

        `rates` gives each source of the entry, narrowest first, its entries a minute.
        """
        limits = self._scripts.limits
        receipt = await self._scripts.run(
            "accept",
            conversation,
            entry.id,
            entry.model_dump_json(),
            limits.remember_ids,
            limits.backlog,
            limits.spread,
            *(str(field) for pair in (rates or {}).items() for field in pair),
        )
        return Receipt(receipt.decode())

    async def answer(self, turn: str, step: str, text: str) -> str | None:
        """Answer a step that a turn waits for. Returns its first answer; None if it is over."""
        saved = await self._scripts.run("answer", turn, step, f"r{TEXT.dump_json(text).decode()}")
        return TEXT.validate_json(saved[1:]) if saved else None

    async def cancel(self, timer: str) -> None:
        pipeline = self._scripts.redis.pipeline()
        pipeline.hdel(f"{self._scripts.prefix}timers", timer)
        pipeline.zrem(f"{self._scripts.prefix}due", f"t:{timer}")
        await pipeline.execute()

    async def is_idle(self, conversation: str) -> bool:
        """Whether all of its entries have had their turn."""
        return not await self._scripts.redis.exists(f"{self._scripts.prefix}state:{conversation}")

    async def schedule(
        self, timer: str, seconds: float, conversation: str, entry: Entry, *, keep: bool = False
    ) -> None:
        """Add the entry after a delay, once. It replaces a timer of that name, unless `keep`."""
        await self._scripts.run(
            "schedule",
            timer,
            round(seconds * 1000),
            conversation,
            entry.model_dump_json(),
            self._scripts.limits.remember_ids,
            int(keep),
        )
