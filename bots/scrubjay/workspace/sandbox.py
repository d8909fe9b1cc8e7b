"""Runs one program inside the walls, and leaves no process behind."""

import asyncio
import json
import os
import shutil
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from subprocess import DEVNULL, PIPE, STDOUT

from scrubjay.workspace import folder, watch
from scrubjay.workspace.folder import MB
from scrubjay.workspace.walls import PATH, Walls
from scrubjay_memory.errors import Refused

MOST_OUTPUT = 10 * MB
_BETWEEN_LOOKS = 0.1


@dataclass
class Outcome:
    status: int | None = None
    # Both streams, as they came.
    output: bytearray = field(default_factory=bytearray)
    # The limit that ended it, if one did.
    stopped: str = ""
    # The folder was over its limit from the start.
    full: bool = False


async def run(walls: Walls, program: Sequence[str]) -> Outcome:
    try:
        await asyncio.to_thread(folder.create, walls.folder)
    except OSError as error:
        raise Refused(f"The workspace cannot be made ({error.strerror}).") from None
    before = await asyncio.to_thread(folder.size, walls.folder)
    outcome = Outcome(full=before > walls.disk)
    try:
        async with (
            asyncio.timeout(walls.seconds),
            _started(walls, program, outcome.full) as (process, namespace),
        ):
            reading = asyncio.create_task(_collect(process, outcome))
            try:
                while not (reading.done() or outcome.stopped):
                    await asyncio.wait([reading], timeout=_BETWEEN_LOOKS)
                    excess = await asyncio.to_thread(watch.excess, walls, namespace, before)
                    outcome.stopped = outcome.stopped or excess
            finally:
                reading.cancel()
                await asyncio.wait([reading])
    except TimeoutError:
        outcome.stopped = f"it ran for over {walls.seconds:g} seconds"
    return outcome


async def _collect(process: asyncio.subprocess.Process, outcome: Outcome) -> None:
    assert process.stdout
    while chunk := await process.stdout.read(1 << 16):
        outcome.output += chunk
        if len(outcome.output) > MOST_OUTPUT:
            outcome.stopped = f"it printed over {MOST_OUTPUT // MB} MB"
            return
    outcome.status = await process.wait()


@asynccontextmanager
async def _started(
    walls: Walls, program: Sequence[str], full: bool
) -> AsyncIterator[tuple[asyncio.subprocess.Process, int]]:
    """Yields bubblewrap and the sandbox's process namespace."""
    readable, writable = os.pipe()
    with os.fdopen(readable, "rb") as report:
        try:
            process = await asyncio.create_subprocess_exec(
                *walls.command(shutil.which("bwrap") or "bwrap", program, writable, full=full),
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=STDOUT,
                pass_fds=[writable],
                start_new_session=True,
                env={"PATH": PATH},  # bubblewrap's own environment can be read from inside
            )
        except OSError as error:
            raise Refused(f"The sandbox did not start: {error}") from None
        finally:
            os.close(writable)
        first = None
        try:
            if not (told := await asyncio.to_thread(report.read)):
                said = (await process.communicate())[0].decode(errors="replace").strip()
                raise Refused(f"The sandbox did not start: {said[:300]}")
            sandbox = json.loads(told)
            with suppress(ProcessLookupError):
                first = os.pidfd_open(sandbox["child-pid"])
            yield process, sandbox["pid-namespace"]
        finally:
            await _end(process, first)


async def _end(process: asyncio.subprocess.Process, first: int | None) -> None:
    """A namespace's first process takes all the others with it, and is the last to go."""
    with suppress(ProcessLookupError):
        # The group, since a child that is still being set up would wait for its parent for ever.
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
    if first is not None:
        try:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(first, signal.SIGKILL)
            await _until_readable(first)
        finally:
            os.close(first)
    await process.communicate()


async def _until_readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)
