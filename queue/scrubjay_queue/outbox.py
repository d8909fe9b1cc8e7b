"""The way out: record, send under a stable id, mark sent."""

import asyncio
import hashlib
import logging
import math
import time
from contextvars import ContextVar
from typing import Protocol, TypeVar

from scrubjay_queue.errors import GiveUp, Postpone
from scrubjay_queue.turn import TEXT, Turn

log = logging.getLogger(__name__)
M = TypeVar("M")
M_contra = TypeVar("M_contra", contravariant=True)

_ATTEMPTS = 4
_LONGEST_PAUSE_IN_A_SLOT = 5.0
_sending: ContextVar[Turn | None] = ContextVar("sending", default=None)


class RateLimited(Exception):
    """The platform took nothing, and wants a pause."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"rate limited for {seconds:g} s")
        self.seconds = seconds


class Unreachable(Exception):
    """The platform may or may not have acted. Trying later may work."""


class Undeliverable(Exception):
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
        token = _sending.set(turn)
        try:
            return await _send(turn, name, sender, message)
        except Undeliverable as error:
            log.warning("A message to %s was refused: %s", turn.conversation, error)
            return ""
        finally:
            _sending.reset(token)

    return await turn.step(name, TEXT, work)


async def _send(turn: Turn, name: str, sender: Sender[M], message: M) -> str:
    limits, bucket = turn.scripts.limits, sender.bucket(message)
    # Discord's nonce holds 25 characters.
    delivery = hashlib.sha256(f"{turn.id}/{name}".encode()).hexdigest()[:24]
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
            await turn.scripts.run("pause", bucket, max(1, math.ceil(limit.seconds * 1000)))
        except Unreachable as error:
            in_doubt, failures = True, failures + 1
            if time.time() - since > limits.keep_sending and not turn.round:
                raise GiveUp(str(error)) from error
            if failures == _ATTEMPTS:
                log.warning("Cannot send to %s yet: %s", turn.conversation, error)
                raise Postpone(limits.backoff * 2**_ATTEMPTS) from error
            await asyncio.sleep(limits.backoff * 2 ** (failures - 2))
