"""People who talk to a deployment through a stand-in platform, and what they say."""

import asyncio
import random
import re
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics
from statistics import median

from benchmarks.figures import percentile
from tests.processes import Deployment
from tests.standins import Model, Slack

ANSWER = "Here is the answer"
ROUNDS = 5
# Limits that would otherwise stop one tireless person.
TIRELESS = {"SCRUBJAY_PERSON_RATE": "1000000", "SCRUBJAY_PERSON_DAILY_TOKENS": str(10**10)}
TIRELESS |= {"SCRUBJAY_CHANNEL_RATE": "1000000", "SCRUBJAY_DAILY_TOKENS": str(10**11)}


@cache
def _clauses():
    prose = " ".join(" ".join(topics.values()).replace('"', "").split())
    return sorted(set(re.findall(r"(?<=[.,] )[A-Za-z][a-z ]{25,70}(?=[.,])", prose)))


def facts(count, seed=0):
    """Distinct sentences from Python's own manual, on which nothing here was tuned."""
    chance, made = random.Random(seed), {}
    while len(made) < count:
        one, other = chance.sample(_clauses(), 2)
        made[f"{one.capitalize()}, and {other.lower()}"] = None
    return list(made)


class Talk:
    def __init__(self, chat, model, scrubjay):
        self.chat, self.model, self.scrubjay = chat, model, scrubjay
        self.random, self.answers = random.Random(1), defaultdict(asyncio.Queue)
        chat.echo, model.script = False, self.answer
        # Only real answers count: an error notice is a post too.
        chat.on_post = lambda post: (
            ANSWER in post.text and self.answers[post.channel].put_nowait(post.at)
        )

    def answer(self, request):
        return ANSWER if request.tools else '{"outdated": [], "notes": []}'

    def question(self):
        return f"Is it so that {self.random.choice(_clauses()).lower()}?"

    def people(self, count):
        return [self.chat.add_user(f"Person {number}") for number in range(count)]

    async def teach(self, scope, count):
        notes = "\n".join(f"- {fact}" for fact in facts(count, scope))
        await self.scrubjay.ok("memory", "import", "--scope", scope, "-", input=notes)

    async def start(self, **env):
        process = await self.scrubjay.start("run", **env)
        await self.chat.connected()
        return process

    async def reply(self, user, patience=60):
        sent = time.perf_counter()
        await self.chat.dm(user, self.question())
        answers = self.answers[self.chat.dm_channel(user)]
        return await asyncio.wait_for(answers.get(), patience) - sent

    async def median(self, user):
        """In milliseconds, with a pause after each."""
        waits = []
        for _ in range(45):
            waits.append(await self.reply(user))
            await asyncio.sleep(0.1)
        return percentile(waits[5:], 0.5) * 1000

    async def rate(self, at_once=32):
        waiting, answered, began = iter(self.people(200) * 3), [], time.perf_counter()

        async def one_at_a_time():
            for user in waiting:
                with suppress(TimeoutError):
                    await self.reply(user)
                    answered.append(time.perf_counter())

        await asyncio.gather(*(one_at_a_time() for _ in range(at_once)))
        return len(answered) / (answered[-1] - began)


async def taking_turns(runs, measure):
    """Each one's median. A shared machine's speed drifts, so none may have a stretch to itself."""
    rounds = []
    for _ in range(ROUNDS):
        rounds.append([await measure(run) for run in runs])
        for run in runs:
            run.model.requests.clear()
    return [median(figures) for figures in zip(*rounds, strict=True)]


@asynccontextmanager
async def talk(platform=Slack):
    with tempfile.TemporaryDirectory() as folder:
        async with (
            platform(validate=False) as chat,
            Model(validate=False) as model,
            Deployment(Path(folder), chat.env, model.env) as scrubjay,
        ):
            yield Talk(chat, model, scrubjay)
