import aiohttp

from tests.servers import RedisServer, free_port
from tests.standins import until


async def test_a_lone_worker_answers_503_while_redis_is_away(scrubjay):
    port = free_port()

    async def health():
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/health") as answer:
            return answer.status, await answer.text()

    async def healthy():
        return await health() == (200, "ok\n")

    with RedisServer() as server:
        scrubjay.env |= {"SCRUBJAY_REDIS_URL": server.url, "SCRUBJAY_METRICS__PORT": str(port)}
        await scrubjay.start("worker", SCRUBJAY_EMBEDDING_MODEL="none")
        await until(healthy)
        server.kill()
        assert await health() == (503, "Redis does not answer.\n")
        server.start()
        await until(healthy)
        await scrubjay.stop()
