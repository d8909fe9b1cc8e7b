"""Crowds, streams, a second worker, starting up, and what a message costs Redis."""

import asyncio
import os
import pty
import time
from statistics import median

from redis.asyncio import Redis

from benchmarks.figures import family, megabytes, row, table, verdict
from benchmarks.talk import ANSWER, facts, taking_turns, talk
from tests.standins import Slow, until


async def crowd():
    async with talk() as run:
        await run.start()
        waits = await asyncio.gather(*map(run.reply, run.people(1000)), return_exceptions=True)
        answered = [wait for wait in waits if isinstance(wait, float)]
        figure = f"{len(answered):,} answered, the last after {max(answered):.1f} s"
        row("1,000 people at once", figure, verdict("all", len(answered) == 1000))


async def streams():
    async with talk() as run:
        process = await run.start()
        run.model.script = lambda _: Slow("word " * 400, chunks=400, pause=0.05)
        for user in run.people(200):
            await run.chat.dm(user, run.question())
        await until(lambda: len(run.model.requests) == 200)
        peaks = {"Rss": 0, "Pss": 0}
        for _ in range(20):
            await asyncio.sleep(1)
            for kind, peak in peaks.items():
                peaks[kind] = max(peak, sum(megabytes(pid, kind) for pid in family(process.pid)))
        figure = f"{peaks['Rss']:.0f} MB resident; {peaks['Pss']:.0f} MB with shared pages split"
        what = "200 streaming turns, all processes and Redis"
        row(what, figure, verdict("under 400 MB", peaks["Rss"] < 400))


async def second_worker():
    async with talk() as one, talk() as two:
        for workers, run in enumerate((one, two), 1):
            process = await run.start(SCRUBJAY_WORKERS=str(workers), SCRUBJAY_SLOTS="8")
            await until(lambda p=process, n=workers: p.log.read_text().count("Working") == n, 60)
            run.model.script = lambda _: Slow(ANSWER, chunks=1, pause=0.25)
        rates = await taking_turns([one, two], lambda run: run.rate(at_once=64))
    gain = rates[1] / rates[0]
    figure = f"{rates[0]:.0f} and {rates[1]:.0f} turns a second: {gain:.2f}×"
    row("One and two workers, 8 slots each, a 250 ms model", figure, verdict("1.8×", gain >= 1.8))


async def starting():
    async def help_shown():
        await run.scrubjay.ok("--help")

    async def piped_answer():
        assert ANSWER in await run.scrubjay.ok("chat", input="Hello?\n")

    async def at_a_keyboard(awaited):
        ours, theirs = pty.openpty()
        process = await run.scrubjay.spawn("chat", stdin=theirs, stdout=theirs, stderr=theirs)
        for sign, typed in ((b">", b"Hello?\r"), (awaited, b"")):
            while sign and sign not in await asyncio.to_thread(os.read, ours, 65536):
                pass
            os.write(ours, typed)
        reached = time.perf_counter()
        process.terminate()
        await process.wait()
        for end in (ours, theirs):
            os.close(end)
        return reached

    async with talk() as run:
        for what, work, most in (
            ("`scrubjay --help`", help_shown, 0.2),
            ("`scrubjay chat` to its prompt", lambda: at_a_keyboard(b""), 2),
            ("The same to the answer, if typed at once", lambda: at_a_keyboard(b"answer"), None),
            ("Piped: start, one answer, exit", piped_answer, None),
        ):
            seconds = []
            for _ in range(5):
                began = time.perf_counter()
                seconds.append((await work() or time.perf_counter()) - began)
            taken = median(seconds)
            row(what, f"{taken:.2f} s", verdict(f"under {most} s", taken < most) if most else "")


async def load(_):
    table("Measured", "Target")
    for part in (crowd, streams, second_worker, starting):
        await part()


async def cost(_):
    """Each of 100 people has 50 exchanges, and the replies are 500 characters long."""
    async with talk() as run:
        await run.start()
        replies = iter(facts(25_000))
        run.model.script = lambda request: (
            " ".join([ANSWER, *(next(replies) for _ in range(4))])
            if request.tools
            else run.answer(request)
        )
        async with Redis(unix_socket_path=str(run.scrubjay.home / "redis/redis.sock")) as redis:
            people, before = run.people(100), await redis.info("everything")
            for _ in range(50):
                await asyncio.gather(*map(run.reply, people))
            await asyncio.sleep(1)
            after = await redis.info("everything")
    table("An exchange: a message and its reply")
    for what, fields, scale, unit in (
        ("Redis memory", ["used_memory"], 1, "bytes"),
        ("Commands, those within scripts included", ["total_commands_processed"], 1, ""),
        ("Redis CPU", ["used_cpu_sys", "used_cpu_user"], 1e6, "µs"),
        ("Network", ["total_net_input_bytes", "total_net_output_bytes"], 1, "bytes"),
    ):
        grown = sum(after[field] - before[field] for field in fields)
        row(what, f"{grown * scale / 5000:,.0f} {unit}".strip())
