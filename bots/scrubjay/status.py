"""How the whole deployment is doing."""

import asyncio

from pydantic import BaseModel

from scrubjay.store.connection import Store
from scrubjay_queue.aside import SetAside, list_set_aside
from scrubjay_queue.census import Waiting, Worker, list_workers, take_census
from scrubjay_queue.entry import Lane


class Status(BaseModel, frozen=True):
    workers: list[Worker]
    waiting: dict[Lane, Waiting]
    running: int
    reviews: int
    set_aside: list[SetAside]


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
    )
