"""Mixed traffic for a long time, to show anything that only ever grows.

History is meant to grow, so all but its last two minutes is deleted, as `history_days` would.
"""

import asyncio
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path

from redis.asyncio import Redis

from benchmarks.figures import family, megabytes, row, table
from benchmarks.talk import ANSWER, TIRELESS, facts, talk
from scrubjay.chat.events import now
from scrubjay_memory.erasing import delete_history
from scrubjay_memory.memory import Memory
from tests.standins import Call, Fail, Slow

PEOPLE, SAMPLES = 50, 10
# These expire: a message's dedupe mark after a day, a decided proposal's cards after a month.
EXPIRING = ("q:seen", "m:cards")


async def behave(run, user, manager, channel, thread):
    chat, chance, notes = run.chat, run.random, facts(20, user)

    async def interrupt():
        await chat.dm(user, "Tell me slowly")
        await asyncio.sleep(0.1)
        await chat.dm(user, run.question())

    async def teach():
        await chat.dm(user, f"!teach {chance.choice(notes)}")
        await chat.dm(manager, "!review")
        card = next((p for p in reversed(chat.posts[-200:]) if "Approve" in p.buttons), None)
        if card:
            await chat.click(manager, card, "Approve")

    async def delete():
        await chat.delete(await chat.dm(user, run.question()))

    actions = {
        lambda: chat.dm(user, run.question()): 30,
        lambda: chat.mention(user, channel, run.question(), thread): 15,
        lambda: chat.say(user, channel, chance.choice(notes)): 15,
        lambda: chat.dm(user, f"!remember {chance.choice(notes)}"): 8,
        lambda: chat.dm(user, f"!forget {chance.choice(notes)}"): 4,
        lambda: chat.slash(user, channel, f"memory {run.question()}"): 5,
        lambda: chat.open_home(user): 5,
        interrupt: 6,
        teach: 2,
        delete: 2,
    }
    while True:
        await asyncio.sleep(chance.expovariate(1 / 5))
        await chance.choices(list(actions), actions.values())[0]()


def answer(run, request):
    run.model.requests.clear()
    if not request.tools:
        return run.answer(request)
    if request.last.endswith("slowly"):
        return Slow(f"{ANSWER} " * 40, chunks=40)
    ways = [ANSWER, Call("memory_search", query=run.question()), Fail(500)]
    return run.random.choices(ways, [85, 13, 2])[0]


async def sample(redis, worker):
    keys = Counter([b":".join(key.split(b":")[1:3]).decode() async for key in redis.scan_iter()])
    expiring = sum(keys[kind] for kind in EXPIRING)
    messages = [await redis.hlen(key) async for key in redis.scan_iter("*:m:messages:*")]
    return (
        f"{megabytes(worker):.0f}",
        len(list(Path(f"/proc/{worker}/fd").iterdir())),
        (await redis.info("clients"))["connected_clients"],
        f"{keys.total() - expiring:,}",
        f"{expiring:,}",
        f"{sum(messages):,}",
    )


async def soak(options):
    async with talk() as run:
        chat, manager = run.chat, run.chat.add_user("Mia", admin=True)
        people, channel = run.people(PEOPLE), chat.add_channel("general")
        process = await run.start(SCRUBJAY_QUIET_SECONDS="10", **TIRELESS)
        (worker,) = (
            p for p in family(process.pid) if "worker" in Path(f"/proc/{p}/cmdline").read_text()
        )
        run.model.script, chat.on_post = lambda request: answer(run, request), None
        await chat.mention(manager, channel, "!learning on")
        threads = [(await chat.say(user, channel, "A topic")).id for user in people]
        talking = [
            asyncio.create_task(behave(run, user, manager, channel, thread))
            for user, thread in zip(people, threads, strict=True)
        ]
        table(
            "Worker MB", "Its open files", "Redis connections", "Keys", "Expiring keys", "History"
        )
        began = time.monotonic()
        async with Redis(unix_socket_path=str(run.scrubjay.home / "redis/redis.sock")) as redis:
            memory = Memory(redis, "scrubjay", "none")
            for number in range(1, SAMPLES + 1):
                minute = options.minutes * number / SAMPLES
                while (left := began + minute * 60 - time.monotonic()) > 0:
                    await asyncio.sleep(min(left, 30))
                    await delete_history(memory, now() - timedelta(minutes=2))
                row(f"Minute {minute:g}", *await sample(redis, worker))
        for task in talking:
            assert task.cancel(), task.exception()
        aside = await run.scrubjay.json("turns", "list")
        crashes = process.log.read_text().count("traceback")
        print(f"\n{len(chat.posts):,} posts, {len(aside)} turns set aside, {crashes} tracebacks.")
