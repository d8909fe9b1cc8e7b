"""How the whole deployment is doing."""

import asyncio
from collections import Counter

from pydantic import BaseModel

from scrubjay.chat.events import now
from scrubjay.store.connection import Store
from scrubjay.store.room import why_full
from scrubjay.usage import used
from scrubjay_queue.aside import SetAside, list_set_aside
from scrubjay_queue.census import Waiting, Worker, list_workers, take_census
from scrubjay_queue.entry import Lane


class ModelUse(BaseModel, frozen=True):
    calls: int
    input_tokens: int
    # The part of the input that the provider read from its cache.
    cached_tokens: int
    cached_share: float
    output_tokens: int
    dollars: float


class Status(BaseModel, frozen=True):
    workers: list[Worker]
    waiting: dict[Lane, Waiting]
    running: int
    reviews: int
    set_aside: list[SetAside]
    today: ModelUse
    # Why the store takes nothing new, if so.
    full: str | None

    @property
    def faults(self) -> list[str]:
        if self.full:  # which also keeps workers from reporting
            return [self.full]
        return [] if self.workers else ["No worker is running. Start `scrubjay run`."]


async def status(store: Store) -> Status:
    counted = await take_census(store.queue)
    with store.blocking_client() as connection:
        workers = await asyncio.to_thread(list_workers, store.queue, connection, counted)
    return Status(
        workers=workers,
        waiting=counted.waiting,
        running=counted.running.total(),
        reviews=await store.memory.review.count_waiting(),
        set_aside=await list_set_aside(store.queue),
        today=await _model_use(store),
        full=await why_full(store),
    )


async def _model_use(store: Store) -> ModelUse:
    total = Counter[str]()
    for figures in (await used(store, now().date())).values():
        total.update(figures)
    return ModelUse(
        calls=total["calls"],
        input_tokens=total["input"],
        cached_tokens=total["cached"],
        cached_share=total["cached"] / (total["input"] or 1),
        output_tokens=total["output"],
        dollars=total["microdollars"] / 1e6,
    )
