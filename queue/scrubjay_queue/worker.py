"""The rq worker: a thread takes jobs while slots are free, and one event loop runs the turns."""

import asyncio
import logging
import math
import random
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import DequeueTimeout
from rq.job import Job
from rq.serializers import JSONSerializer

from scrubjay_queue.attempt import Handler, attempt
from scrubjay_queue.entry import Lane
from scrubjay_queue.leases import LeaseKeeper
from scrubjay_queue.scripts import Scripts
from scrubjay_queue.slots import open_lanes
from scrubjay_queue.turn import Turn

log = logging.getLogger(__name__)
_POP_TIMEOUT = 2
_HEARTBEAT = 10


def conversation_of(job: Job) -> str:
    """It is in the id, since fetching each job on the taker's thread slows a worker by a fifth."""
    return unquote(job.id.split("-")[-2].replace("_", "%"))


class TurnWorker(SimpleWorker):
    """Create it inside the event loop, then await `serve`."""

    def __init__(
        self, scripts: Scripts, connection: Redis, routes: Sequence[str], handler: Handler
    ) -> None:
        names = {f"{scripts.prefix}{route}:{lane}": lane for route in routes for lane in Lane}
        super().__init__(
            list(names), connection=connection, serializer=JSONSerializer, worker_ttl=_HEARTBEAT * 3
        )
        self._scripts, self._handler, self._lanes = scripts, handler, names
        self._loop = asyncio.get_running_loop()
        self._turns: dict[str, Turn] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._running: Counter[Lane] = Counter()
        self._slots_changed = threading.Condition()
        self._listening: set[Lane] = set(Lane)
        self._nudges = f"{scripts.prefix}nudge:{self.name}"
        self._taking = True
        self._beat_at = -math.inf

    async def serve(self) -> None:
        """Run turns until cancelled; then let them finish, or hand them back."""
        stopped = threading.Event()
        keeper = LeaseKeeper(self._scripts, self.connection, self._turns)
        threading.Thread(target=keeper.run, args=(stopped, self._beat), daemon=True).start()
        listener = asyncio.create_task(self._hear_interruptions())
        self.register_birth()
        self.connection.sadd(Queue.redis_queues_keys, *self.queue_keys())
        taker = threading.Thread(target=self._take_jobs, daemon=True)
        taker.start()
        try:
            await asyncio.Future()
        finally:
            await self._drain(taker)
            listener.cancel()
            stopped.set()
            with suppress(RedisError):
                self.register_death()

    def execute_job(self, job: Job, queue: Queue) -> None:
        """Hand the turn to the loop. The job is only a wake-up; the claim deletes it."""
        lane = self._lanes[queue.name]
        with self._slots_changed:
            self._running[lane] += 1
        self._loop.call_soon_threadsafe(self._start, conversation_of(job), lane)

    def _take_jobs(self) -> None:
        queues = {queue.key.encode(): queue for queue in self.queues}
        taken, warned_at = 0, -math.inf
        while self._taking:
            with self._slots_changed:
                lanes = open_lanes(self._scripts.limits.slots, self._running, taken)
                self._listening = set(lanes)
                if not lanes:
                    self._slots_changed.wait(_POP_TIMEOUT)
                    continue
            order = random.sample(self.queues, len(self.queues))  # no route starves another
            keys = [q.key for lane in lanes for q in order if self._lanes[q.name] == lane]
            try:
                key, job_id = Queue.lpop([self._nudges, *keys], _POP_TIMEOUT, self.connection)
                if key in queues:
                    job = Job(job_id.decode(), self.connection, serializer=JSONSerializer)
                    self.execute_job(job, queues[key])
                    taken += 1
            except DequeueTimeout:
                continue
            except RedisError as error:
                if time.monotonic() - warned_at > _HEARTBEAT:
                    warned_at = time.monotonic()
                    log.warning("Waiting for Redis: %s", error)
                time.sleep(self._scripts.limits.tick)

    def _start(self, conversation: str, lane: Lane) -> None:
        task = asyncio.create_task(self._run(Turn(self._scripts, conversation), lane))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self, turn: Turn, lane: Lane) -> None:
        # Listed before the claim, because an interruption may overtake the claim's reply.
        self._turns[turn.token] = turn
        try:
            await attempt(turn, self._handler, self.name)
        finally:
            del self._turns[turn.token]
            with self._slots_changed:
                self._running[lane] -= 1
                lanes = set(open_lanes(self._scripts.limits.slots, self._running, 0))
                blocked_on_too_few = bool(self._listening) and lanes > self._listening
                self._listening |= lanes
                self._slots_changed.notify()
            if blocked_on_too_few:
                await self._nudge()

    async def _nudge(self) -> None:
        """End the taker's blocking pop, so that it looks at the slots again."""
        with suppress(RedisError):
            pipeline = self._scripts.redis.pipeline(transaction=False)
            pipeline.rpush(self._nudges, "")
            pipeline.expire(self._nudges, _HEARTBEAT)
            await pipeline.execute()

    async def _hear_interruptions(self) -> None:
        while True:
            with suppress(RedisError):
                async with self._scripts.redis.pubsub(ignore_subscribe_messages=True) as channel:
                    await channel.subscribe(f"{self._scripts.prefix}interrupt:{self.name}")
                    while True:
                        if message := await channel.get_message(timeout=_HEARTBEAT):
                            token, count = message["data"].decode().split()
                            if turn := self._turns.get(token):
                                turn.signal(int(count))
            await asyncio.sleep(self._scripts.limits.tick)

    def _beat(self) -> None:
        """Keep `rq info` true."""
        if time.monotonic() - self._beat_at > _HEARTBEAT:
            self._beat_at = time.monotonic()
            if self.birth_date and not self.connection.exists(self.key):
                self.register_birth()  # it expired while Redis was away or full
            self.set_state("busy" if self._turns else "idle")
            self.heartbeat()
            if self.should_run_maintenance_tasks:
                self.run_maintenance_tasks()

    async def _drain(self, taker: threading.Thread) -> None:
        self._taking = False
        with self._slots_changed:
            self._slots_changed.notify()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._scripts.limits.drain):
                await self._nudge()
                await asyncio.to_thread(taker.join, _POP_TIMEOUT)
                if self._tasks:
                    await asyncio.wait(self._tasks)
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=1)
