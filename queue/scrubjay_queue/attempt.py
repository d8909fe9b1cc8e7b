"""One attempt at a turn, and what follows from how it ends."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime
from typing import Protocol

from scrubjay_queue.aside import SetAside
from scrubjay_queue.errors import GiveUp, LeaseLost, Parked, Postpone
from scrubjay_queue.outages import is_outage
from scrubjay_queue.tracing import current_turn, timed
from scrubjay_queue.turn import TEXT, Turn

log = logging.getLogger(__name__)


class Handler(Protocol):
    async def run(self, turn: Turn) -> None: ...

    async def gave_up(self, turn: Turn, reason: str | None) -> None:
        """Tell the people who are waiting. Step names must include `turn.round`.

        The reason is that of a GiveUp; a turn that crashed again and again has none.
        """


async def attempt(turn: Turn, handler: Handler, worker: str) -> None:
    try:
        if await turn.claim(worker):
            current_turn.set(turn)
            log.info("turn started", extra={"fields": {"try": turn.tries}})
            await _run_or_release(turn, handler)
    except (LeaseLost, Parked) as end:
        log.info("turn parked" if isinstance(end, Parked) else "lease lost")
    except Exception as error:
        # With Redis away or full there is nothing to record: the turn's deadline resumes it.
        if not is_outage(error):
            raise


async def _run_or_release(turn: Turn, handler: Handler) -> None:
    try:
        with timed("turn finished"):
            await _run_or_set_aside(turn, handler)
    except Postpone as postponed:
        log.info("turn postponed")
        await turn.release(postponed.seconds, forgiven=True)
    except asyncio.CancelledError:
        await turn.release(0, forgiven=True)
        raise
    except (LeaseLost, Parked):
        raise
    except Exception as error:
        if is_outage(error):
            log.warning("The turn waits for Redis: %s", error)
            await turn.release(turn.scripts.limits.tick, forgiven=True)
        else:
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
    # Not the reason, which can quote a provider that quotes the prompt.
    log.warning("The turn is set aside. `scrubjay turns list` says why.")
    record = SetAside(
        id=turn.id, conversation=turn.conversation, reason=reason, at=datetime.now(UTC)
    )
    await turn.finish(record.model_dump_json())
