import asyncio

import pytest
from redis import ResponseError

from scrubjay.settings import Settings
from scrubjay.store.connection import open_store
from tests.servers import RedisServer


@pytest.fixture
async def served():
    with RedisServer() as server:
        async with open_store(Settings(redis_url=server.url)) as store:
            yield server, store.redis


async def test_each_caller_gets_its_own_answer_amid_errors_and_cancellations(served):
    _, redis = served
    await redis.set("text", "not a number")
    calls = [
        asyncio.ensure_future(redis.incr("text") if number % 7 == 0 else redis.echo(str(number)))
        for number in range(1000)
    ]
    for position in range(0, 1000, 5):
        await asyncio.sleep(0)
        calls[position].cancel()
    for number, outcome in enumerate(await asyncio.gather(*calls, return_exceptions=True)):
        if isinstance(outcome, asyncio.CancelledError):
            assert number % 5 == 0
        else:
            assert isinstance(outcome, ResponseError) if number % 7 == 0 else int(outcome) == number


async def test_commands_ride_out_a_restart_in_their_order(served):
    server, redis = served
    await redis.rpush("list", 0)
    server.kill()
    pushing = asyncio.gather(*(redis.rpush("list", number) for number in range(1, 300)))
    await asyncio.to_thread(server.start)
    await pushing
    assert [int(item) for item in await redis.lrange("list", 0, -1)] == list(range(300))


async def test_a_read_that_blocks_holds_up_nothing_else(served):
    _, redis = served
    reading = asyncio.create_task(redis.xread({"stream": "0"}, block=4000))
    await redis.ping()
    await redis.xadd("stream", {"n": 1})
    assert await reading
