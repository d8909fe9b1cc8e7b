"""Whole replies through the real adapters, with default settings and an instant model."""

import asyncio
import itertools
import json
import subprocess
from pathlib import Path

from benchmarks.figures import cpu_seconds, row, table
from benchmarks.talk import TIRELESS, talk
from tests.servers import free_port
from tests.standins import Discord, Slack

ROWS = (
    ("Warm direct message to reply, median, empty memory", "ms", 2),
    ("The same with 1,000 notes", "ms", 2),
    ("Replies a second, 200 people, 32 at a time", "", 5),
    ("The same with 1,000 team notes", "", None),
)


async def nanobot(python):
    async with talk() as run:
        script = Path(__file__).parent / "peers" / "nanobot_gateway.py"
        env = run.scrubjay.env | {"HOME": str(run.scrubjay.folder)}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = await asyncio.create_subprocess_exec(
            python, script, str(free_port()), env=env, **quiet
        )
        try:
            await run.chat.connected(timeout=60)
            median, rate = await run.median(run.chat.add_user("Ann")), await run.rate()
            return median, median, rate, rate
        finally:
            run.chat.violations.clear()  # its use of Slack is not ours to judge
            process.kill()
            await process.wait()


async def scrubjay(platform):
    async with talk(platform) as run:
        ann, bob = run.people(2)
        await run.teach(run.chat.user_scope(bob), 1000)
        await run.start()
        figures = [await run.median(ann), await run.median(bob), await run.rate()]
        await run.teach(run.chat.team_scope, 1000)
        await run.median(ann)
        return *figures, await run.rate()


async def replies(options):
    peer = await nanobot(options.nanobot) if options.nanobot else [None] * len(ROWS)
    ours = zip(ROWS, await scrubjay(Slack), peer, await scrubjay(Discord), strict=True)
    table("Slack", "nanobot, empty memory", "Ratio", "Target", "Discord")
    for (what, unit, target), slack, theirs, discord in ours:
        ratio = theirs and (theirs / slack if unit else slack / theirs)
        goal = f"{target}×{' (missed)' * bool(ratio and ratio < target)}" if target else ""
        slack, theirs, discord = (
            (f"{figure:.1f} ms" if unit else f"{figure:.0f}") if figure else "not run"
            for figure in (slack, theirs, discord)
        )
        row(what, slack, theirs, f"{ratio:.1f}×" if ratio else "", goal, discord)


def shared_start(one, other):
    pairs = zip(one, other, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def prompt_bytes(request):
    return json.dumps([request.raw["tools"], request.raw["messages"]]).encode()


async def context(_):
    async with talk() as run:
        ann = run.chat.add_user("Ann")
        await run.scrubjay.start("gateway", **TIRELESS)
        worker = await run.scrubjay.start("worker", **TIRELESS)

        async def cost(turns):
            before = cpu_seconds(worker.pid)
            for _ in range(turns):
                await run.reply(ann)
            return (cpu_seconds(worker.pid) - before) / turns * 1000

        await cost(50)
        prompts = [prompt_bytes(request) for request in run.model.requests if request.stream]
        same = sum(shared_start(*pair) for pair in itertools.pairwise(prompts))
        table("One long chat")
        share = f"{same / sum(map(len, prompts)):.0%}"
        row("Prompt bytes that repeat the previous prompt, 50 turns", share)
        row("Worker CPU a turn, turns 50 to 250", f"{await cost(200):.1f} ms")
        await cost(4550)
        row("Worker CPU a turn, turns 4,800 to 5,000", f"{await cost(200):.1f} ms")
