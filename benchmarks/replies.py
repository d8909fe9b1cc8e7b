"""Whole replies through the real adapters, with default settings and an instant model."""

import asyncio
import itertools
import json
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from benchmarks.figures import cpu_seconds, row, table, verdict
from benchmarks.talk import TIRELESS, Talk, facts, taking_turns, talk
from tests.servers import free_port
from tests.standins import Discord, Slack


@asynccontextmanager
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
            yield run
        finally:
            run.chat.violations.clear()  # its use of Slack is not ours to judge
            process.kill()
            await process.wait()


async def teach_nanobot(run, scope):
    notes = facts(1000, scope)
    file = run.scrubjay.folder / ".nanobot/workspace/memory/MEMORY.md"
    file.write_text("".join(f"- {note}\n" for note in notes))
    await run.reply(run.chat.add_user("Cy"))
    assert notes[-1] in json.dumps(run.model.requests[-1].raw), "it has not read the notes"


def compared(what, target, slack, discord, peer=None, *, unit=""):
    def shown(figure):
        return f"{figure:.1f} {unit}" if unit else f"{figure:.0f}"

    if peer is None:
        return row(what, shown(slack), "not run", "", "", shown(discord))
    ratio = peer / slack if unit else slack / peer
    goal = verdict(f"{target}×", ratio >= target)
    return row(what, shown(slack), shown(peer), f"{ratio:.2f}×", goal, shown(discord))


async def replies(options):
    def wait(run):
        return run.median(run.chat.add_user("Ann"))

    async with talk(Slack) as slack, talk(Discord) as discord, AsyncExitStack() as stack:
        ours = [slack, discord]
        for run in ours:
            await run.start()
        peers = (
            [await stack.enter_async_context(nanobot(options.nanobot))] if options.nanobot else []
        )
        runs = ours + peers
        table("Slack", "nanobot", "Ratio", "Target", "Discord")
        what = "Warm direct message to reply, median, empty memory"
        compared(what, 2, *await taking_turns(runs, wait), unit="ms")
        compared(
            "Replies a second, 200 people, 32 at a time", 5, *await taking_turns(runs, Talk.rate)
        )
        for run in ours:
            await run.teach(run.chat.team_scope, 1000)
        what = "Warm direct message, 1,000 notes in Scrubjay alone"
        compared(what, 2, *await taking_turns(runs, wait), unit="ms")
        for run in peers:
            await teach_nanobot(run, slack.chat.team_scope)
        compared(
            "The same, with those notes in both", 2, *await taking_turns(runs, wait), unit="ms"
        )
        compared(
            "Replies a second, with those notes in both", 5, *await taking_turns(runs, Talk.rate)
        )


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
