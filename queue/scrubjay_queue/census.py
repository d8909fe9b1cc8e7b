"""Counts what waits and what runs. Idle conversations and finished turns cost nothing here."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import rq
from pydantic import BaseModel
from redis import Redis
from rq.serializers import JSONSerializer

from scrubjay_queue.entry import Lane
from scrubjay_queue.scripts import Scripts

# Conversations to a script, so that a long queue does not hold up Redis.
_BATCH = 200
# Three heartbeats. rq itself lists a killed worker for a minute longer.
_SILENT = timedelta(seconds=30)


class Waiting(BaseModel):
    conversations: int = 0
    # A turn that waits to be tried again counts as one.
    entries: int = 0
    oldest_seconds: float = 0


class Worker(BaseModel, frozen=True):
    name: str
    host: str | None
    pid: int | None
    heard_at: datetime | None
    running: int


@dataclass(frozen=True)
class Census:
    waiting: dict[Lane, Waiting]
    # Turns, by their worker's name.
    running: Counter[str]


async def take_census(scripts: Scripts) -> Census:
    census = Census({lane: Waiting() for lane in Lane}, Counter())
    # What lies further off is timers, of which an idle conversation may have several.
    horizon = ((await scripts.redis.time())[0] + scripts.limits.keep_sending + 60) * 1000
    due: Any = await scripts.redis.zrangebyscore(f"{scripts.prefix}due", "-inf", horizon)
    active = [member[2:].decode() for member in due if member.startswith(b"c:")]
    for start in range(0, len(active), _BATCH):
        running, conversations = await scripts.run(
            "census", scripts.limits.remember_ids, *active[start : start + _BATCH]
        )
        census.running.update(worker.decode() for worker in running)
        for lists in conversations:
            for lane in {lane for lane, _, _ in lists}:
                census.waiting[lane.decode()].conversations += 1
            for lane, entries, milliseconds in lists:
                waiting = census.waiting[lane.decode()]
                waiting.entries += entries
                waiting.oldest_seconds = max(waiting.oldest_seconds, milliseconds / 1000)
    return census


def list_workers(scripts: Scripts, connection: Redis, census: Census) -> list[Worker]:
    """The live ones that rq knows for this queue. It blocks, as rq does."""
    return [
        Worker(
            name=worker.name,
            host=worker.hostname,
            pid=worker.pid,
            heard_at=worker.last_heartbeat,
            running=census.running[worker.name],
        )
        for worker in rq.Worker.all(connection, serializer=JSONSerializer)
        if any(name.startswith(scripts.prefix) for name in worker.queue_names())
        and worker.last_heartbeat
        and datetime.now(UTC) - worker.last_heartbeat < _SILENT
    ]
