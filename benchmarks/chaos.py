"""The chaos run: real processes on a real Redis, with faults at random.

python -m benchmarks.chaos [--messages 10000] [--seed 1] [--tcp] [--without dedupe|fencing]
"""

import argparse
import asyncio
import itertools
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from benchmarks.checker import MARK, Asked, check, marks_in
from tests.processes import Deployment
from tests.servers import Proxy, RedisServer
from tests.standins import Call, Cut, Fail, Model, Slack, Slow, until

CONTEXT = re.compile(r"<(recalled|nearby)>.*?</\1>", re.DOTALL)
WORKERS = 3
# Longer than the lease, so that another worker takes over before the first is back.
AWAY = 4.5
# How long a worker that is back may need to flush what it had begun.
COMING_ROUND = 1.0


class Chaos:
    def __init__(
        self, seed=1, messages=10_000, conversations=200, rate=50, gap=3.0, tcp=False, without=None
    ):
        self.random = random.Random(seed)
        self.messages, self.conversations, self.rate, self.gap = messages, conversations, rate, gap
        self.tcp, self.without = tcp, without
        self.faults = [self.freeze_worker, self.kill_worker, self.kill_gateway, self.kill_redis]
        self.faults += [self.cut_worker_off] * tcp
        self.sent, self.said, self.requests = [], [], []
        self.answering = defaultdict(asyncio.Event)
        self.done, self.away, self.calls = Counter(), defaultdict(list), itertools.count()

    async def run(self):
        async with AsyncExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.redis = stack.enter_context(RedisServer())
            self.slack = await stack.enter_async_context(Slack(validate=False))
            model = await stack.enter_async_context(Model(validate=False))
            self.proxies = [
                await stack.enter_async_context(Proxy(self.redis.port))
                for _ in range(WORKERS * self.tcp)
            ]
            redis = {"SCRUBJAY_REDIS_URL": self.redis.url}
            self.scrubjay = await stack.enter_async_context(
                Deployment(folder, self.slack.env, model.env, redis)
            )
            if self.without:
                self.scrubjay.program = [sys.executable, "-m", "benchmarks.mutant", self.without]
                self.scrubjay.env["PYTHONPATH"] = str(Path(__file__).parent.parent)
            self.gateway = await self.scrubjay.start("gateway")
            self.workers = list(await asyncio.gather(*map(self.start_worker, range(WORKERS))))
            model.script, self.slack.fault, self.slack.echo = (
                self.answer,
                self.platform_fault,
                False,
            )

            talking = asyncio.create_task(self.talk())
            await self.break_things(talking)
            with suppress(TimeoutError):
                await until(self.all_answered, 90)
            await self.scrubjay.stop()
            self.logs = self.scrubjay.logs()
            return check(self.sent, self.slack.posts, self.requests)

    async def start_worker(self, number):
        env = {"SCRUBJAY_MODEL": f"worker-{number}"}
        if self.tcp:
            env["SCRUBJAY_REDIS_URL"] = self.proxies[number].url
        return await self.scrubjay.start("worker", **env)

    async def talk(self):
        """Half in direct chats, half in threads."""
        slack, pick = self.slack, random.Random(self.random.random())
        people = [slack.add_user(f"Person {number}") for number in range(self.conversations)]
        channels = [slack.add_channel(f"channel-{number}") for number in range(10)]
        counts, threads, start = Counter(), {}, time.monotonic()
        for position in range(self.messages):
            await asyncio.sleep(start + position / self.rate - time.monotonic())
            number = pick.randrange(self.conversations)
            counts[number] += 1
            self.sent.append(mark := f"m{number}x{counts[number]}")
            if number % 2:
                said = await slack.dm(people[number], mark)
            else:
                channel = channels[number // 2 % 10]
                said = await slack.mention(pick.choice(people), channel, mark, threads.get(number))
                threads.setdefault(number, said.id)
            self.said.append(said)
            if pick.random() < 0.05:
                self.done["redeliveries"] += 1
                await slack.redeliver(pick.choice(self.said))

    def answer(self, request):
        if not request.stream:  # background work: noticing, or compacting a long conversation
            return '{"notes": []}'
        turn = list(
            itertools.takewhile(lambda m: not m[1].startswith("Answer"), request.messages[::-1])
        )
        words = " ".join(CONTEXT.sub("", text) for role, text in turn[::-1] if role == "user")
        calls = re.findall(
            r"call\d+z", " ".join(text for role, text in turn if role == "assistant")
        )
        stale = any(a <= request.at <= b for a, b in self.away[int(request.model[-1])])
        self.requests.append(Asked(request.at, marks_in(words), tuple(calls), stale))
        luck = self.random.random()
        if luck < 0.02:
            self.done["model errors"] += 1
            return self.random.choice([Fail(429), Fail(500), Cut("Ans")])
        if luck < 0.4 and len(calls) < 3:
            return Call("memory_search", query=f"call{next(self.calls)}z")
        self.answering[int(request.model[-1])].set()
        return Slow(
            f"Answer {' '.join(marks_in(words))}", chunks=2, pause=self.random.uniform(0, 0.2)
        )

    def platform_fault(self, _):
        if self.random.random() < 0.03:
            fault = self.random.choice(["429", "500", "drop_before", "drop_after"])
            self.done[f"Slack {fault}"] += 1
            return fault
        return None

    async def break_things(self, talking):
        # Every kind comes up in each round, so that a short run meets them all too.
        while self.faults and not talking.done():
            for fault in self.random.sample(self.faults, len(self.faults)):
                await asyncio.sleep(self.random.uniform(0, self.gap))
                self.done[fault.__name__.replace("_", " ")] += 1
                await fault(self.random.randrange(WORKERS))
        await talking

    async def kill_worker(self, number):
        self.workers[number].kill()
        self.workers[number] = await self.start_worker(number)

    async def freeze_worker(self, number):
        """While it waits for a final answer, so that it has a reply to send when it is back."""
        self.answering[number].clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.answering[number].wait(), 1)
        self.workers[number].send_signal(signal.SIGSTOP)
        await self.stay_away(number)
        self.workers[number].send_signal(signal.SIGCONT)

    async def cut_worker_off(self, number):
        self.proxies[number].cut()
        await self.stay_away(number)
        self.proxies[number].restore()

    async def stay_away(self, number):
        now = time.perf_counter()
        self.away[number].append((now + 2, now + AWAY + COMING_ROUND))
        await asyncio.sleep(AWAY)

    async def kill_gateway(self, _):
        self.gateway.kill()
        self.gateway = await self.scrubjay.start("gateway")

    async def kill_redis(self, _):
        self.redis.kill()
        await asyncio.sleep(self.random.uniform(0, 2))
        await asyncio.to_thread(self.redis.start)

    async def all_answered(self):
        await asyncio.sleep(0.5)
        answered = {found[0] for post in self.slack.posts for found in MARK.finditer(post.text)}
        return len(answered) == len(self.sent) and not self.slack.unacked


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tcp", action="store_true")
    parser.add_argument("--without", choices=["dedupe", "fencing"])
    chaos = Chaos(**vars(parser.parse_args()))
    faults, stale = asyncio.run(chaos.run())
    print(f"{len(chaos.sent)} messages, {len(chaos.slack.posts)} posts, {dict(chaos.done)}")
    print(f"{faults}; model calls that a worker without its lease made in vain: {stale}")
    for post in chaos.slack.posts:
        if not MARK.search(post.text):
            print(f"Another post: {post}")
    print(f"Tracebacks in the logs: {chaos.logs.count('traceback')}")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
