"""`scrubjay run`: starts the parts as processes, and restarts any that dies.

A part reports on its standard output: READY once it is up, or the problem that stops it. It
exits when its standard input closes, so none outlives the supervisor.
"""

import asyncio
import logging
import os
import sys
import time
from asyncio.subprocess import PIPE, Process

from scrubjay.errors import Problem

log = logging.getLogger(__name__)
READY = "ready"
_STOP_WITHIN = 9.0
# Discord resets the token of a bot that connects 1,000 times in a day.
_LONGEST_PAUSE = 120.0
_STEADY_AFTER = 10.0
# No heap for each thread, and no column numbers, which the logs' tracebacks do not show.
_LEAN = {"MALLOC_ARENA_MAX": "2", "PYTHONNODEBUGRANGES": "1"}


async def supervise(parts: list[str], down: list[str]) -> None:
    """Keeps the parts that are not up listed in `down`."""
    down += parts
    async with asyncio.TaskGroup() as tasks:
        for part in parts:
            tasks.create_task(_keep_running(part, down))


async def _keep_running(part: str, down: list[str]) -> None:
    pause, has_been_up = 0.0, False
    while True:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "scrubjay", part, "--supervised"),
            env=_LEAN | os.environ,
            stdin=PIPE,
            stdout=PIPE,
            start_new_session=True,  # Ctrl-C reaches us alone, and we stop them in good order
        )
        started = time.monotonic()
        try:
            assert process.stdout
            report = (await process.stdout.readline()).decode()
            if is_up := report.startswith(READY):
                down.remove(part)
            report += (await process.stdout.read()).decode()
            if is_up:
                down.append(part)
            status = await process.wait()
        finally:
            await _stop(process)
        has_been_up |= is_up
        problem = report.removeprefix(READY).strip()
        if status > 0 and not has_been_up:
            raise Problem(problem or f"The {part} could not start; its log is above.")
        steady = time.monotonic() - started > _STEADY_AFTER
        pause = 0.0 if steady else min(pause * 2 or 0.25, _LONGEST_PAUSE)
        log.warning("The %s stopped (%s). Restarting it.", part, problem or f"status {status}")
        await asyncio.sleep(pause)


async def _stop(process: Process) -> None:
    if process.returncode is None:
        process.terminate()
        try:
            async with asyncio.timeout(_STOP_WITHIN):
                await process.wait()
        except TimeoutError:
            process.kill()
            await process.wait()
