"""Runs a command on the store, with signals handled and problems put in one line."""

import errno
import os
import sys
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    contextmanager,
    nullcontext,
    suppress,
)
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from scrubjay.settings import Settings
    from scrubjay.store.connection import Store

# However a part is stuck, a signal ends it. Nothing is lost: its turns resume elsewhere.
_STOP_WITHIN = 15


@contextmanager
def reporting(to: TextIO | None = None, settings: "Settings | None" = None) -> Iterator[None]:
    from redis import RedisError

    from scrubjay.errors import Problem
    from scrubjay_memory.errors import Refused

    try:
        yield
    except* (Problem, Refused, RedisError, OSError) as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if not isinstance(error, BrokenPipeError):
            print(_one_line(error, settings), file=to or sys.stderr)
        raise SystemExit(1) from None


def _one_line(error: BaseException, settings: "Settings | None") -> str:
    from redis import RedisError

    from scrubjay.store.room import explain

    if isinstance(error, RedisError):
        return explain(error, settings) if settings else f"Redis failed: {error}"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, and try again."
    return str(error)


def with_store(
    work: Callable[["Store"], Awaitable[None]],
    *,
    service: bool = False,
    supervised: bool = False,
    **flags: Any,
) -> None:
    import asyncio
    import signal

    import uvloop

    from scrubjay.configuration import load_settings
    from scrubjay.process.logs import start_logging
    from scrubjay.process.stdin import stdin_lines
    from scrubjay.store.connection import open_store

    async def until_stopped() -> None:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task

        def stop() -> None:
            if not task.cancelling():  # a second signal must not cut the drain short
                task.cancel()
                loop.call_later(_STOP_WITHIN, os._exit, 1)

        async def stop_with_the_supervisor() -> None:
            async for _ in stdin_lines():
                pass
            stop()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, stop)
        watching = asyncio.create_task(stop_with_the_supervisor()) if supervised else None
        async with open_store(settings) as store:
            await work(store)
        if watching:
            watching.cancel()

    start_logging(service)
    to = sys.stdout if supervised else None
    with reporting(to):
        settings = load_settings(**flags)
    with reporting(to, settings), suppress(asyncio.CancelledError):
        uvloop.run(until_stopped())
        return
    if not service:
        raise SystemExit(130)


def monitored(store: "Store", down: Collection[str]) -> AbstractAsyncContextManager[None]:
    if store.settings.metrics.port is None:
        return nullcontext()
    from scrubjay.process.health import serve_health  # its imports cost memory

    return serve_health(store, down)


def as_part(
    name: str,
    service: Callable[["Store", Callable[[str], None]], Awaitable[None]],
    supervised: bool,
) -> None:
    import gc
    import logging

    from scrubjay.process.supervisor import READY

    down = [name]

    def ready(summary: str) -> None:
        down.clear()
        gc.freeze()  # the imported SDKs would make every full collection a long pause
        logging.getLogger("scrubjay").info(summary)
        if supervised:
            print(READY, flush=True)

    async def work(store: "Store") -> None:
        # The supervisor has the port, and answers for all its parts.
        async with nullcontext() if supervised else monitored(store, down):
            await service(store, ready)

    with_store(work, service=True, supervised=supervised)
