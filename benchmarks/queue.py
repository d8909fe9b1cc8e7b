"""The queue's figures, with every write synced to disk."""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path
from uuid import uuid4

from benchmarks.figures import cpu_seconds, megabytes, milliseconds, percentile, row, table
from scrubjay.settings import Settings
from scrubjay.store.connection import open_store
from scrubjay_queue.entry import Entry, Lane
from tests.processes import Deployment
from tests.servers import RedisServer, free_port
from tests.standins import Hold, Model, Slack, Slow, until

CONVERSATIONS, SECONDS = 50, 10


class Bench:
    def __init__(self, store):
        self.store, self.workers, self.readers = store, [], []
        self.reports = defaultdict(asyncio.Queue)

    async def add_worker(self):
        command = (sys.executable, "-m", "benchmarks.steps_worker", self.store.url)
        worker = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)

        async def read():
            async for line in worker.stdout:
                conversation, began = line.decode().split()
                self.reports[conversation].put_nowait(float(began))

        self.workers.append(worker)
        self.readers.append(asyncio.create_task(read()))
        await self.reports["ready"].get()
        return worker

    async def turn(self, name, payload=""):
        """Seconds from before the message is stored to its turn's first step."""
        sent, conversation = time.perf_counter(), f"bench:{name}"
        await self.store.inbox.accept(
            conversation, Entry(id=uuid4().hex, payload=payload, lane=Lane.DIRECT)
        )
        return await self.reports[conversation].get() - sent


@asynccontextmanager
async def bench():
    with RedisServer() as server:
        async with open_store(Settings(redis_url=server.url)) as store:
            rig = Bench(store)
            await rig.add_worker()
            try:
                yield rig
            finally:
                for worker in rig.workers:
                    if worker.returncode is None:
                        worker.kill()
                    await worker.wait()


def temporal(options, activities, *pragmas):
    port = str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--headless", "--ip", "127.0.0.1", "--port", port, "--db-filename", f"{folder}/db"]
        flags += [word for pragma in pragmas for word in ("--sqlite-pragma", pragma)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([options.temporal, "server", "start-dev", *flags], **quiet) as server:
            try:
                address = f"127.0.0.1:{port}"
                health = [options.temporal, "operator", "namespace", "describe", "-n", "default"]
                while subprocess.run([*health, "--address", address], **quiet).returncode:
                    time.sleep(0.5)
                script = Path(__file__).parent / "peers" / "temporal_turns.py"
                arguments = (address, activities, str(CONVERSATIONS), str(SECONDS))
                return float(subprocess.check_output([options.temporal_python, script, *arguments]))
            finally:
                server.kill()


async def throughput(options):
    async with bench() as rig:
        began = time.monotonic()

        async def talk(name):
            turns = 0
            while time.monotonic() < began + SECONDS:
                await rig.turn(name)
                turns += 1
            return turns

        ours = sum(await asyncio.gather(*map(talk, range(CONVERSATIONS)))) / (
            time.monotonic() - began
        )
    row("Three-step turns a second, one worker", f"{ours:.0f}")
    if options.temporal:
        local = temporal(options, "local", "journal_mode=WAL", "synchronous=NORMAL")
        row(
            "Temporal, local activities, WAL and relaxed sync", f"{local:.0f} ({ours / local:.1f}x)"
        )
        default = temporal(options, "default")
        row("Temporal, defaults", f"{default:.0f} ({ours / default:.1f}x)")


async def latency(_):
    async with bench() as rig:
        waits = []
        for number in range(500):
            waits.append(await rig.turn(number))
            await asyncio.sleep(0.01)
    row("Accepted to first step", milliseconds(waits))


async def interruption(_):
    with tempfile.TemporaryDirectory() as folder:
        async with (
            Slack(validate=False) as slack,
            Model(validate=False) as model,
            Deployment(Path(folder), slack.env, model.env) as scrubjay,
        ):
            await scrubjay.start("run")
            slack.echo, holds = False, asyncio.Queue()

            def script(request):
                if request.last.endswith("stream"):
                    return Slow("word " * 4000, chunks=4000, pause=0.05)
                if request.last.endswith("wait"):
                    holds.put_nowait(request)
                    return Hold("")
                return "OK"

            async def cancellations(count):
                waits = []
                for number in range(count):
                    await slack.dm(user := slack.add_user(f"Person {number}"), "wait")
                    request = await holds.get()
                    await asyncio.sleep(0.05)
                    sent = time.perf_counter()
                    await slack.dm(user, "never mind")
                    waits.append(await until(lambda request=request: request.cancelled_at) - sent)
                    if count == 200:  # idle means that nothing else is running
                        await slack.posted("OK", channel=slack.dm_channel(user))
                return milliseconds(waits)

            model.script = script
            row("Direct message in Slack to cancelled model call, idle", await cancellations(200))
            for number in range(200):
                await slack.dm(slack.add_user(f"Streamer {number}"), "stream")
            await until(lambda: sum(r.last.endswith("stream") for r in model.requests) == 200)
            await asyncio.sleep(2)
            row("The same with 200 streams of 20 chunks a second", await cancellations(150))


async def resuming(_):
    async with bench() as rig:
        await asyncio.gather(*(rig.turn(number, "hang") for number in range(100)))
        await rig.add_worker()
        spin = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(16)]
        await asyncio.sleep(20)
        for process in spin:
            process.kill()
            process.wait()
        false = sum(reports.qsize() for reports in rig.reports.values())
        row("False takeovers of 100 turns, with 16 busy processes for 20 s", false)
        killed = time.perf_counter()
        rig.workers[0].kill()
        waits = [await rig.reports[f"bench:{number}"].get() - killed for number in range(100)]
    row("100 turns resumed after SIGKILL", f"{min(waits):.1f} to {max(waits):.1f} s")


async def idleness(_):
    async with bench() as rig:
        pid = rig.workers[0].pid

        async def measure(start, end):
            for first in range(start, end, 100):
                await asyncio.gather(*map(rig.turn, range(first, first + 100)))
                rig.reports.clear()
            cpu, sweeps = cpu_seconds(pid), []
            await asyncio.sleep(10)
            cpu = (cpu_seconds(pid) - cpu) / 10
            for _ in range(500):
                began = time.perf_counter()
                await rig.store.queue.run("sweep", 200)
                sweeps.append(time.perf_counter() - began)
            sweep = percentile(sweeps, 0.5) * 1000
            figures = f"{cpu:.1%} CPU, {megabytes(pid):.0f} MB, sweep {sweep:.2f} ms"
            row(f"Worker with {end:,} idle conversations", figures)

        await measure(0, 1000)
        await measure(1000, 100_000)


async def queue(options):
    table("Measured")
    for part in (throughput, latency, interruption, resuming, idleness):
        await part(options)
