"""Scrubjay as real processes, in a home of their own."""

import asyncio
import itertools
import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass

from tests.standins import until

OURS = ("SCRUBJAY_", "SLACK_", "DISCORD_", "ANTHROPIC_", "OPENAI_")


@dataclass
class Finished:
    status: int
    out: str
    err: str


class Deployment:
    def __init__(self, folder, *environments):
        self.folder, self.home = folder, folder / "home"
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(OURS)}
        self.env["SCRUBJAY_HOME"] = str(self.home)
        for environment in environments:
            self.env |= environment
        self.program = [sys.executable, "-m", "scrubjay"]
        self.processes, self._numbers = [], itertools.count()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def spawn(self, *arguments, env=None, **streams):
        return await asyncio.create_subprocess_exec(
            *self.program,
            *map(str, arguments),
            env=self.env | (env or {}),
            cwd=self.folder,
            **streams,
        )

    async def run(self, *arguments, input="", **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await self.spawn(*arguments, env=env, **pipes)
        out, err = await process.communicate(input.encode() if isinstance(input, str) else input)
        return Finished(process.returncode, out.decode(), err.decode())

    async def ok(self, *arguments, **options):
        finished = await self.run(*arguments, **options)
        assert finished.status == 0, finished.err
        return finished.out

    async def json(self, *arguments, **options):
        return json.loads(await self.ok(*arguments, "--json", **options))

    async def notes(self, scope):
        return [note["text"] for note in await self.json("memory", "list", "--scope", scope)]

    async def start(self, part, *, wait=True, **env):
        log = self.folder / f"{part}-{next(self._numbers)}.log"
        with log.open("w") as file:
            process = await self.spawn(
                part, env=env, stdin=asyncio.subprocess.DEVNULL, stdout=file, stderr=file
            )
        process.log = log
        self.processes.append(process)
        signs = {"gateway": ["Listening"], "worker": ["Working"], "run": ["Listening", "Working"]}

        def is_up():
            assert process.returncode is None, log.read_text()
            return all(sign in log.read_text() for sign in signs[part])

        if wait:
            await until(is_up, 60)
        return process

    async def stop(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                process.terminate()
        for process in self.processes:
            await process.wait()

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes)
