"""How long the console's pages take as memory grows.

A real `scrubjay console` serves the operator. One scope has N notes, each from a change of its
own, another has N from one import, and N / 10 further scopes have 20 notes each.
"""

import asyncio
import random
from statistics import median
from time import perf_counter

from redis.asyncio import Redis

from benchmarks.figures import cpu_seconds, row, table
from scrubjay_memory.memory import Memory
from scrubjay_memory.search import DEFAULT_MODEL, Embedder
from tests.console.browsing import Client, free_port
from tests.memory.making import OWN, TEAM, note, write
from tests.processes import Deployment
from tests.servers import RedisServer

TRIES, SECONDS = 20, 2
PEOPLE = ("Ann", "Bob", "Mia", "The on-call engineer", "The design team", "Support")
DEEDS = ("deploys", "reviews", "backs up", "owns", "monitors", "documents", "pays for")
THINGS = ("billing service", "staging database", "mobile app", "search cluster", "status page")


def fact(number: int) -> str:
    words = map(random.Random(number).choice, (PEOPLE, DEEDS, THINGS))
    return "{} {} the {} for customer {}".format(*words, number)


async def fill(url: str, size: int) -> str:
    """Returns the id of an archived note that replaced another."""
    async with Redis.from_url(url) as redis:
        memory = Memory(redis, "scrubjay", Embedder(DEFAULT_MODEL))
        old, new = note("We ship on Tuesdays", TEAM), note("We ship on Thursdays", TEAM)
        changes = [write(old), write(new, dropped=(old,))]
        changes += [write(note(fact(n), TEAM)) for n in range(size - 1)]
        changes.append(write(*(note(fact(n), OWN) for n in range(size))))
        for person in range(size // 10):
            changes.append(write(*(note(fact(n), f"user:local:p{person}") for n in range(20))))
        for change in changes:
            await memory.notes.apply(change)
        await memory.search.prepare(TEAM)  # the vectors, which a worker would have stored
        await memory.search.close()
    return new.id


async def measure(client: Client, size: int, id: str) -> None:
    last, search = size // 25, f"/search?scope={TEAM}&q=who+backs+up+the+staging+database"
    pages = {
        "Scopes": "/",
        "Scopes, last page": f"/?page={last // 10}",
        "Notes": f"/notes/{TEAM}",
        "Notes, last page": f"/notes/{TEAM}?page={last}",
        "A note": f"/notes/{TEAM}/{id}",
        "Changes": f"/changes/{TEAM}",
        "Changes, last page": f"/changes/{TEAM}?page={last}",
        "Changes, with the import": f"/changes/{OWN}",
        "Search": search,
        "Search, last page": f"{search}&page=8",
        "Queue": "/queue",
        "Adding a note": "",
    }
    for name, path in pages.items():
        seconds, page = [], await client.get(f"/notes/{TEAM}")
        while len(seconds) < TRIES or sum(seconds) < SECONDS:
            began = perf_counter()
            adding = {"text": fact(size + len(seconds))}
            page = await (client.get(path) if path else client.press(page, "Add", **adding))
            seconds.append(perf_counter() - began)
            assert page.status == 200
        row(
            f"{name}, {size:,}", f"{median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f}"
        )


async def settled(pid: int) -> None:
    """Until it has written the Markdown folder, which is new here."""
    before = -1.0
    while (used := cpu_seconds(pid)) - before > 0.1:
        before = used
        await asyncio.sleep(1)


async def run(size: int) -> None:
    with RedisServer() as server:
        id, port = await fill(server.url, size), free_port()
        env = {"SCRUBJAY_REDIS_URL": server.url, "SCRUBJAY_PERSON_RATE": "10000"}
        async with Deployment(server.folder, env) as deployment:
            process = await deployment.spawn(
                "console", "--port", port, stdout=asyncio.subprocess.PIPE
            )
            deployment.processes.append(process)
            _, link = [(await process.stdout.readline()).decode().strip() for _ in range(2)]
            await settled(process.pid)
            client = Client(f"http://127.0.0.1:{port}")
            async with client.http:
                await client.sign_in(link)
                await measure(client, size, id)


async def console(_: object) -> None:
    table("Measured")
    for size in (1_000, 10_000):
        await run(size)
