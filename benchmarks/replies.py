"""Whole replies through the real adapters, with default settings and an instant model.

python -m benchmarks.replies [--nanobot-python PYTHON] [speed] [context]
"""

import argparse
import asyncio
import itertools
import json
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvloop

from benchmarks.figures import cpu_seconds, percentile, row
from tests.processes import Deployment
from tests.servers import free_port
from tests.standins import Discord, Model, Slack

ANSWER = "Here is the answer"
THINGS = [
    "invoice",
    "release",
    "kayak",
    "budget",
    "server",
    "holiday",
    "contract",
    "garden",
    "laptop",
    "meeting",
    "recipe",
    "train",
]


class Talk:
    def __init__(self, chat, model, scrubjay):
        self.chat, self.model, self.scrubjay = chat, model, scrubjay
        self.random, self.answers = random.Random(1), defaultdict(asyncio.Queue)
        chat.echo, model.script = False, lambda _: ANSWER
        # Only real answers count: an error notice is a post too.
        chat.on_post = lambda post: (
            ANSWER in post.text and self.answers[post.channel].put_nowait(post.at)
        )

    def sentence(self):
        one, other = self.random.sample(THINGS, 2)
        return f"What about the {one} number {self.random.randrange(999)} and our {other}?"

    async def reply(self, user):
        sent = time.perf_counter()
        await self.chat.dm(user, self.sentence())
        return await asyncio.wait_for(self.answers[self.chat.dm_channel(user)].get(), 60) - sent

    async def median(self, user):
        waits = []
        for _ in range(35):
            waits.append(await self.reply(user))
            await asyncio.sleep(0.1)
        return percentile(waits[5:], 0.5) * 1000

    async def rate(self):
        people = [self.chat.add_user(f"Person {number}") for number in range(200)]
        waiting, answered, began = iter(people * 3), [], time.perf_counter()

        async def one_at_a_time():
            for user in waiting:
                with suppress(TimeoutError):
                    await self.reply(user)
                    answered.append(time.perf_counter())

        await asyncio.gather(*(one_at_a_time() for _ in range(32)))
        return len(answered) / (answered[-1] - began)


@asynccontextmanager
async def talk(platform=Slack):
    with tempfile.TemporaryDirectory() as folder:
        async with (
            platform(validate=False) as chat,
            Model(validate=False) as model,
            Deployment(Path(folder), chat.env, model.env) as scrubjay,
        ):
            yield Talk(chat, model, scrubjay)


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
            return await run.median(run.chat.add_user("Ann")), await run.rate()
        finally:
            run.chat.violations.clear()  # its use of Slack is not ours to judge
            process.kill()
            await process.wait()


async def speed(options):
    peer = await nanobot(options.nanobot_python) if options.nanobot_python else None
    if peer:
        row("nanobot in Slack: warm direct message to reply, median", f"{peer[0]:.1f} ms")
        row("nanobot in Slack: replies a second, 200 people, 32 at a time", f"{peer[1]:.0f}")
    for platform in (Slack, Discord):
        async with talk(platform) as run:
            ann, bob, name = run.chat.add_user("Ann"), run.chat.add_user("Bob"), platform.__name__
            notes = "\n".join(
                f"- {run.sentence()[11:-1]} are {number} days late" for number in range(1000)
            )
            await run.scrubjay.ok(
                "memory", "import", "--scope", run.chat.user_scope(bob), "-", input=notes
            )
            await run.scrubjay.start("run")
            await run.chat.connected()
            compared = peer and platform is Slack
            for user, memory in ((ann, "empty memory"), (bob, "1,000 notes")):
                median = await run.median(user)
                ratio = f" ({peer[0] / median:.1f}x)" if compared else ""
                row(
                    f"{name}: warm direct message to reply, median, {memory}",
                    f"{median:.1f} ms{ratio}",
                )
            rate = await run.rate()
            ratio = f" ({rate / peer[1]:.1f}x)" if compared else ""
            row(f"{name}: replies a second, 200 people, 32 at a time", f"{rate:.0f}{ratio}")


def shared_start(one, other):
    return sum(
        1
        for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    )


def prompt_bytes(request):
    return json.dumps([request.raw["tools"], request.raw["messages"]]).encode()


async def context(_):
    async with talk() as run:
        ann = run.chat.add_user("Ann")
        await run.scrubjay.start("gateway", SCRUBJAY_PERSON_RATE="1000000")
        worker = await run.scrubjay.start("worker", SCRUBJAY_PERSON_DAILY_TOKENS=str(10**9))

        async def cost(turns):
            before = cpu_seconds(worker.pid)
            for _ in range(turns):
                await run.reply(ann)
            return (cpu_seconds(worker.pid) - before) / turns * 1000

        await cost(50)
        prompts = [prompt_bytes(request) for request in run.model.requests if request.stream]
        same = sum(shared_start(*pair) for pair in itertools.pairwise(prompts))
        row(
            "Prompt bytes that repeat the previous prompt, 50 turns",
            f"{same / sum(map(len, prompts)):.0%}",
        )
        row("Worker CPU a turn, turns 50 to 250", f"{await cost(200):.1f} ms")
        await cost(4550)
        row("Worker CPU a turn, turns 4,800 to 5,000", f"{await cost(200):.1f} ms")


def main():
    parts = {"speed": speed, "context": context}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--nanobot-python", help="a Python with nanobot-ai")
    options = parser.parse_args()
    print("| | Measured |\n| --- | --- |")
    for name in options.parts:
        uvloop.run(parts[name](options))


if __name__ == "__main__":
    main()
