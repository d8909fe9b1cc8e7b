"""The way out: record, send under a stable id, mark sent."""

import asyncio
import hashlib
import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

from scrubjay_queue.errors import GiveUp, Postpone
from scrubjay_queue.tracing import timed
from scrubjay_queue.turn import TEXT, Turn

log = logging.getLogger(__name__)
M = TypeVar("M")
M_contra = TypeVar("M_contra", contravariant=True)

_ATTEMPTS = 4
_LONGEST_PAUSE_IN_A_SLOT = 5.0
_sending: ContextVar[Turn | None] = ContextVar("sending", default=None)


class PlatformError(Exception):
    pass


class RateLimited(PlatformError):
    """The platform took nothing, and wants a pause."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"rate limited for {seconds:g} s")
        self.seconds = seconds


class Unreachable(PlatformError):
    """The platform may or may not have acted. Trying later may work."""


class Undeliverable(PlatformError):
    """The platform will never take this message."""


class Sender(Protocol[M_contra]):
    def bucket(self, message: M_contra) -> str:
        """Messages in one bucket share a rate limit."""

    async def send(self, message: M_contra, delivery: str) -> str:
        """Post the message, marked with the delivery id, and return the platform's id for it."""

    async def find(self, message: M_contra, delivery: str, since: float) -> str | None:
        """The platform's id for the message, if an earlier attempt got through."""


def check_lease() -> None:
    """Senders call this just before their bytes leave.

    A platform cannot check a fencing token, so a worker that froze must catch itself.
    """
    turn = _sending.get()
    if turn and turn.held_until - time.monotonic() < turn.scripts.limits.lease / 3:
        raise Unreachable("the lease may have run out")


async def deliver(turn: Turn, name: str, sender: Sender[M], message: M) -> str:
    """Send the message once. Returns its id on the platform, or "" if it was refused for good."""

    async def work() -> str:
        try:
            with _on_behalf_of(turn), timed("sent"):
                return await _send(turn, name, sender, message)
        except Undeliverable as error:
            log.warning("A message to %s was refused: %s", turn.conversation, error)
            return ""

    return await turn.step(name, TEXT, work)


async def try_once(turn: Turn, name: str, sender: Sender[M], message: M) -> str:
    """Post a draft, or once it is posted an edit of it, unless that would mean waiting.

    Returns the draft's id if it has one. `deliver` settles an attempt whose outcome is unknown.
    """
    id, bucket = turn.saved(name, TEXT) or "", sender.bucket(message)
    if not id and (turn.done(name) or turn.begun_at(name) is not None):
        return ""
    try:
        if not await turn.begin(name, bucket):
            with _on_behalf_of(turn):
                sent = await sender.send(message, _delivery(turn, name))
            return await turn.step(name, TEXT, lambda: asyncio.sleep(0, sent))
    except RateLimited as limit:
        await _pause(turn, bucket, limit)
    except (Unreachable, Undeliverable) as error:
        log.debug("A draft was not shown: %s", error)
    return id


@contextmanager
def _on_behalf_of(turn: Turn) -> Iterator[None]:
    token = _sending.set(turn)
    try:
        yield
    finally:
        _sending.reset(token)


def _delivery(turn: Turn, name: str) -> str:
    # Discord's nonce holds 25 characters.
    return hashlib.sha256(f"{turn.id}/{name}".encode()).hexdigest()[:24]


async def _pause(turn: Turn, bucket: str, limit: RateLimited) -> None:
    await turn.scripts.run("pause", bucket, max(1, math.ceil(limit.seconds * 1000)))


async def _send(turn: Turn, name: str, sender: Sender[M], message: M) -> str:
    limits, bucket, delivery = turn.scripts.limits, sender.bucket(message), _delivery(turn, name)
    in_doubt, failures = turn.begun_at(name) is not None, 0
    while True:
        if pause := await turn.begin(name, bucket):
            if pause > _LONGEST_PAUSE_IN_A_SLOT:
                raise Postpone(pause)
            await asyncio.sleep(pause)
            continue
        since = turn.begun_at(name) or 0.0
        try:
            if in_doubt and (found := await sender.find(message, delivery, since)):
                return found
            in_doubt = False
            return await sender.send(message, delivery)
        except RateLimited as limit:
            await _pause(turn, bucket, limit)
        except Unreachable as error:
            in_doubt, failures = True, failures + 1
            if time.time() - since > limits.keep_sending and not turn.round:
                raise GiveUp(str(error)) from error
            if failures == _ATTEMPTS:
                log.warning("Cannot send to %s yet: %s", turn.conversation, error)
                raise Postpone(limits.backoff * 2**_ATTEMPTS) from error
            await asyncio.sleep(limits.backoff * 2 ** (failures - 2))
