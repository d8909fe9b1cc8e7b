import time

import pytest

from scrubjay_queue.aside import list_set_aside
from scrubjay_queue.outbox import RateLimited, Undeliverable, Unreachable, check_lease, deliver


class Platform:
    """Each fault is used once: an error to raise, and whether the message is stored first."""

    def __init__(self, *faults):
        self.faults, self.stored, self.attempts = list(faults), [], []

    def bucket(self, message):
        return "all"

    async def send(self, message, delivery):
        check_lease()
        self.attempts.append(time.monotonic())
        error, stores = self.faults.pop(0) if self.faults else (None, True)
        if stores:
            self.stored.append((delivery, message))
        if error:
            raise error
        return f"id-{message}"

    async def find(self, message, delivery, since):
        return f"id-{message}" if (delivery, message) in self.stored else None

    @property
    def messages(self):
        return [message for _, message in self.stored]


def sends(platform, *messages):
    async def run(turn):
        for message in messages:
            await deliver(turn, message, platform, message)

    return run


@pytest.mark.parametrize(
    "faults",
    [
        [(Unreachable(), True)],
        [(Unreachable(), False)],
        [(RuntimeError("the worker dies before it records"), True)],
        [(RateLimited(0.01), False), (Unreachable(), True)],
        [(Unreachable(), False)] * 30,
    ],
)
async def test_parts_are_sent_once_and_in_order(rig, faults):
    platform = Platform(*faults)
    rig.work(sends(platform, "one", "two"))
    await rig.send("a", "hello")
    await rig.idle()
    assert platform.messages == ["one", "two"]


async def test_a_rate_limit_pauses_every_worker(rig):
    platform = Platform((RateLimited(0.5), False))
    rig.work(sends(platform, "one"))
    rig.work(sends(platform, "one"))
    await rig.send("a", "hello")
    while not await rig.redis.exists(f"{rig.scripts.prefix}pause:all"):
        pass
    for conversation in "bcdef":
        await rig.send(conversation, "hello")
    await rig.idle()
    assert len(platform.messages) == 6
    assert min(platform.attempts[1:]) >= platform.attempts[0] + 0.49


async def test_a_message_that_is_refused_for_good_does_not_block_the_rest(rig):
    platform = Platform((Undeliverable(), False))
    rig.work(sends(platform, "one", "two"))
    await rig.send("a", "hello")
    await rig.idle()
    assert platform.messages == ["two"]


async def test_a_platform_that_stays_down_sets_the_turn_aside(rig):
    rig.limit(keep_sending=0.1)
    rig.work(sends(Platform(*[(Unreachable("it is down"), False)] * 1000), "one"))
    await rig.send("a", "hello")
    await rig.idle()
    assert [turn.reason for turn in await list_set_aside(rig.scripts)] == ["it is down"]
