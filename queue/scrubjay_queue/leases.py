"""Renews a worker's leases and sweeps everyone's deadlines.

This runs on a thread of its own, so a busy event loop does not cost a worker its turns.
"""

import asyncio
import logging
import sys
import threading
import time
from collections.abc import Callable

from redis import Redis, RedisError

from scrubjay_queue.scripts import Scripts, source
from scrubjay_queue.turn import Turn

log = logging.getLogger(__name__)
_BATCH = 200
# A loop that is silent for this long is stuck, and other workers should have its turns.
_STUCK = 60.0


class LeaseKeeper:
    def __init__(self, scripts: Scripts, redis: Redis, turns: dict[str, Turn]) -> None:
        self._limits, self._first = scripts.limits, scripts.first_arguments
        self._renew = redis.register_script(source("renew"))
        self._sweep = redis.register_script(source("sweep"))
        self._turns = turns
        self._loop = asyncio.get_running_loop()
        self._loop_seen = time.monotonic()

    def run(self, stopped: threading.Event, on_tick: Callable[[], None]) -> None:
        last = sweep_from = time.monotonic()
        while not stopped.wait(self._limits.tick):
            self._loop.call_soon_threadsafe(self._see_loop)
            try:
                if time.monotonic() - self._loop_seen < _STUCK:
                    self._renew_all()
                # Whatever held us up (Redis away, the machine stalled) may have held up the
                # other workers too. They get time to renew before we call them dead.
                before, last = last, time.monotonic()
                if last - before > self._limits.lease / 2:
                    sweep_from = last + self._limits.lease / 2
                if last >= sweep_from:
                    while self._sweep(args=(*self._first, _BATCH)) == _BATCH:
                        pass
                on_tick()
            except RedisError as error:
                log.debug("Leases were not renewed: %s", error)

    def _see_loop(self) -> None:
        self._loop_seen = time.monotonic()

    def _renew_all(self) -> None:
        asked = time.monotonic()
        # A saved step renews the lease too, so quick turns never need this.
        renew_before = asked + self._limits.lease - self._limits.tick
        turns = [turn for turn in list(self._turns.values()) if 0 < turn.held_until < renew_before]
        if not turns:
            return
        pairs = [field for turn in turns for field in (turn.conversation, turn.token)]
        for turn, signals in zip(turns, self._renew(args=(*self._first, *pairs)), strict=True):
            if signals >= 0:
                turn.held_until = asked + self._limits.lease
            # A published signal can be missed. A lost lease cancels the model call as well.
            if signals:
                self._loop.call_soon_threadsafe(
                    turn.signal, signals if signals > 0 else sys.maxsize
                )
