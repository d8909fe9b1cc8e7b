import asyncio
from dataclasses import replace
from uuid import uuid4

import pytest
from redis import Redis

from scrubjay_queue.entry import Entry, Lane
from scrubjay_queue.inbox import Inbox
from scrubjay_queue.limits import Limits
from scrubjay_queue.scripts import Scripts
from scrubjay_queue.worker import TurnWorker
from tests.standins import until

QUICK = Limits(lease=1.0, tick=0.05, quiet=0.02, longest_quiet=0.3, backoff=0.01, drain=0.2)


class Handler:
    def __init__(self, run):
        self.run, self.told = run, []

    async def gave_up(self, turn, reason):
        self.told.append(reason)


class Rig:
    def __init__(self, redis, url, prefix):
        self.redis, self.url, self.prefix, self.tasks = redis, url, prefix, []
        self.limit()

    def limit(self, **limits):
        self.scripts = Scripts(self.redis, self.prefix, replace(QUICK, **limits))
        self.inbox = Inbox(self.scripts)

    async def send(self, conversation, text, lane=Lane.GROUP, id=None, rates=None):
        entry = Entry(id=id or uuid4().hex, payload=text, lane=lane, interrupts=lane == Lane.DIRECT)
        return await self.inbox.accept(f"test:{conversation}", entry, rates)

    def work(self, run, routes=("test",)):
        handler = Handler(run)
        worker = TurnWorker(self.scripts, Redis.from_url(self.url), routes, handler)
        self.tasks.append(asyncio.create_task(worker.serve()))
        return handler

    async def idle(self):
        async def nothing_is_due():
            return not await self.redis.exists(f"{self.scripts.prefix}due")

        await until(nothing_is_due)

    async def stop(self):
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(*self.tasks, return_exceptions=True)


def texts(entries):
    return [entry.payload for entry in entries]


async def value(result):
    return result


@pytest.fixture
async def rig(redis, redis_server, prefix):
    rig = Rig(redis, redis_server.url, prefix)
    yield rig
    await rig.stop()
