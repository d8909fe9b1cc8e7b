"""Ties log lines to the turn that they come from."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from scrubjay_queue.turn import Turn

log = logging.getLogger(__name__)
current_turn: ContextVar[Turn | None] = ContextVar("current_turn", default=None)


@contextmanager
def timed(event: str, **fields: str) -> Iterator[None]:
    """Logs the event with its duration, if the block succeeds."""
    began = time.monotonic()
    yield
    milliseconds = round((time.monotonic() - began) * 1000, 1)
    log.info(event, extra={"fields": {**fields, "ms": milliseconds}})
