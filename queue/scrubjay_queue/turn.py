"""A turn and its saved steps.

After a crash the handler runs again from its start, and each step that was saved returns its
saved outcome. So a handler must name its steps the same way each time, and do all that
matters inside them.
"""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import TypeAdapter

from scrubjay_queue.aside import SetAside
from scrubjay_queue.entry import ENTRIES, Entry
from scrubjay_queue.errors import LeaseLost, Parked, Postpone
from scrubjay_queue.scripts import Scripts

T = TypeVar("T")
TEXT = TypeAdapter(str)

# The first character of a saved step.
_RESULT, _BEGUN, _INTERRUPTED = "r", "b", "i"


@dataclass(frozen=True)
class Interruption:
    """Stands in for the result of a cancelled step. The entries belong to the turn now."""

    entries: list[Entry]


class Turn:
    def __init__(self, scripts: Scripts, conversation: str) -> None:
        self.scripts = scripts
        self.conversation = conversation
        self.token = uuid4().hex
        self.id = ""
        self.entries: list[Entry] = []
        self.tries = 0
        self.round = 0  # how often it has come back from being set aside or parked
        self.held_until = 0.0  # on the monotonic clock
        self._steps: dict[str, str] = {}
        self._signals = self._taken = 0
        self._signalled = asyncio.Event()

    async def claim(self, worker: str) -> bool:
        """Take the lease and load the turn. False if the conversation has nothing to run now."""
        backoff = self.scripts.limits.backoff * 1000 * random.random()
        try:
            turn_id, signals, self._taken, pairs = await self._fenced("claim", worker, backoff)
        except LeaseLost:
            return False
        texts = [item.decode() for item in pairs]
        fields = dict(zip(texts[::2], texts[1::2], strict=True))
        self.id = turn_id.decode()
        self.entries = ENTRIES.validate_json(fields["entries"])
        self.tries, self.round = int(fields["tries"]), int(fields.get("round", 0))
        self._steps = {key[5:]: text for key, text in fields.items() if key.startswith("step:")}
        self.signal(signals)
        return True

    @property
    def age(self) -> float:
        """Seconds since it was first claimed."""
        return time.time() - int(self.id.partition("-")[0]) / 1000

    @property
    def all_entries(self) -> list[Entry]:
        """The first entries, and those that interruptions have added."""
        added = (text[1:] for text in self._steps.values() if text[0] == _INTERRUPTED)
        return self.entries + [entry for text in added for entry in ENTRIES.validate_json(text)]

    def signal(self, count: int) -> None:
        """Learn how many interrupting entries have come. Old or repeated news is harmless."""
        if count > self._signals:
            self._signals = count
            self._signalled.set()

    def done(self, name: str) -> bool:
        return self._steps.get(name, _BEGUN)[0] == _RESULT

    def saved(self, name: str, kind: TypeAdapter[T]) -> T | None:
        return kind.validate_json(self._steps[name][1:]) if self.done(name) else None

    def begun_at(self, name: str) -> float | None:
        """When a step whose outcome is unknown first began to act."""
        saved = self._steps.get(name, _RESULT)
        return float(saved[1:]) if saved[0] == _BEGUN else None

    async def begin(self, name: str, pause: str = "") -> float:
        """Record that a step will act outside, or return the seconds that `pause` still lasts."""
        mark = f"{_BEGUN}{time.time()}"
        milliseconds: int = await self._fenced("begin", name, mark, pause)
        if not milliseconds:
            self._steps.setdefault(name, mark)
        return milliseconds / 1000

    async def step(
        self,
        name: str,
        kind: TypeAdapter[T],
        work: Callable[[], Awaitable[T]],
        *,
        if_unknown: T | None = None,
    ) -> T:
        """Run `work` unless its result is saved. An interruption waits for it.

        Work that is not safe to repeat gives `if_unknown`: its result after a crash midway.
        """
        if self.done(name):
            return kind.validate_json(self._steps[name][1:])
        if if_unknown is not None:
            if self.begun_at(name) is not None:
                return await self._save(name, kind, if_unknown)
            await self.begin(name)
        return await self._save(name, kind, await work())

    async def interruptible(
        self, name: str, kind: TypeAdapter[T], work: Callable[[], Awaitable[T]]
    ) -> T | Interruption:
        """A step that an interrupting entry cancels."""
        if self.done(name):
            return await self.step(name, kind, work)
        if name not in self._steps:
            finished = await self._unless_interrupted(work)
            if finished:
                return await self._save(name, kind, finished.result())
            await self._wait_for_quiet()
            saved, self._taken = await self._fenced("take", name)
            self._steps[name] = saved.decode()
        return Interruption(ENTRIES.validate_json(self._steps[name][1:]))

    async def wait_for(self, name: str) -> str:
        """The text that `Inbox.answer` gives this step. Until then the turn holds no worker."""
        if (answer := self.saved(name, TEXT)) is not None:
            return answer
        record = SetAside(
            id=self.id, conversation=self.conversation, reason=name, at=datetime.now(UTC)
        )
        if await self._fenced("park", name, record.model_dump_json()):
            raise Parked
        raise Postpone(0)  # it was answered a moment ago

    async def finish(self, *set_aside_record: str) -> None:
        await self._fenced("finish", *set_aside_record)

    async def release(self, seconds: float, *, forgiven: bool) -> None:
        await self._fenced("release", round(seconds * 1000), int(forgiven))

    async def _unless_interrupted(
        self, work: Callable[[], Awaitable[T]]
    ) -> asyncio.Future[T] | None:
        if self._signals > self._taken:
            return None
        task = asyncio.ensure_future(work())
        task.add_done_callback(lambda _: self._signalled.set())
        try:
            while not task.done() and self._signals <= self._taken:
                self._signalled.clear()
                await self._signalled.wait()
            return task if task.done() else None
        finally:
            task.cancel()
            # The work closes its connection before the turn moves on.
            await asyncio.gather(task, return_exceptions=True)

    async def _wait_for_quiet(self) -> None:
        limits = self.scripts.limits
        deadline = time.monotonic() + limits.longest_quiet
        heard = None
        while heard != self._signals and (left := deadline - time.monotonic()) > 0:
            heard = self._signals
            await asyncio.sleep(min(limits.quiet, left))

    async def _save(self, name: str, kind: TypeAdapter[T], result: T) -> T:
        saved = _RESULT + kind.dump_json(result).decode()
        await self._fenced("save", name, saved)
        self._steps[name], self.tries = saved, 1
        return result

    async def _fenced(self, script: str, *arguments: str | float) -> Any:
        asked = time.monotonic()
        reply = await self.scripts.run(script, self.conversation, self.token, *arguments)
        if reply is None:
            raise LeaseLost(self.conversation)
        self.held_until = asked + self.scripts.limits.lease
        return reply
