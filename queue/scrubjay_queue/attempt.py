"""One attempt at a turn, and what follows from how it ends."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime
from typing import Protocol

from redis import exceptions

from scrubjay_queue.aside import SetAside
from scrubjay_queue.errors import GiveUp, LeaseLost, Parked, Postpone
from scrubjay_queue.turn import TEXT, Turn

log = logging.getLogger(__name__)
REDIS_DOWN = (exceptions.ConnectionError, exceptions.TimeoutError)


class Handler(Protocol):
    async def run(self, turn: Turn) -> None: ...

    async def gave_up(self, turn: Turn, reason: str | None) -> None:
        """Tell the people who are waiting. Step names must include `turn.round`.

        The reason is that of a GiveUp; a turn that crashed again and again has none.
        """


async def attempt(turn: Turn, handler: Handler, worker: str) -> None:
    # Without Redis there is nothing to record: the lease runs out and the turn is resumed.
    with suppress(LeaseLost, Parked, *REDIS_DOWN):
        if not await turn.claim(worker):
            return
        try:
            await _run_or_set_aside(turn, handler)
        except Postpone as postponed:
            await turn.release(postponed.seconds, forgiven=True)
        except asyncio.CancelledError:
            await turn.release(0, forgiven=True)
            raise
        except (LeaseLost, Parked):
            raise
        except REDIS_DOWN:  # no fault of the turn's
            await turn.release(turn.scripts.limits.tick, forgiven=True)
        except Exception:
            log.exception("Try %d of turn %s failed", turn.tries, turn.id)
            delay = turn.scripts.limits.backoff * 2 ** min(turn.tries - 1, 4)
            await turn.release(delay, forgiven=False)


async def _run_or_set_aside(turn: Turn, handler: Handler) -> None:
    tries, failure = turn.scripts.limits.tries, f"failure:{turn.round}"
    reason = ""
    if turn.tries <= tries and not turn.done(failure):
        try:
            await handler.run(turn)
        except GiveUp as error:
            reason = str(error)
        else:
            await turn.finish()
            return

    # Saving the reason renews the tries, which now bound the attempts to tell people.
    reason = await turn.step(failure, TEXT, lambda: asyncio.sleep(0, reason))
    if turn.tries <= tries:
        with suppress(GiveUp):
            await handler.gave_up(turn, reason or None)
    reason = reason or f"it failed {tries} times in a row"
    log.warning("Turn %s is set aside: %s", turn.id, reason)
    record = SetAside(
        id=turn.id, conversation=turn.conversation, reason=reason, at=datetime.now(UTC)
    )
    await turn.finish(record.model_dump_json())
