import asyncio
import shlex
import subprocess
import sys

import pytest

from scrubjay.status import status
from tests.servers import RedisServer
from tests.standins import until


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server


async def test_a_full_redis_is_announced_and_loses_and_repeats_nothing(team, redis, caplog):
    hold, _ = await team.held(team.chat.dm(team.ann, "First"), "For Ann")
    await redis.config_set("maxmemory", 1)
    hold.release()
    await until(lambda: "waits for Redis" in caplog.text)
    team.model.script = lambda _: "For Bob"
    sending = asyncio.create_task(team.chat.dm(team.bob, "Second"))
    await team.chat.posted("My storage is full")
    assert "Redis is full" in (await status(team.store)).faults[0]

    await redis.config_set("maxmemory", 0)
    await sending
    await team.chat.posted("For Bob")
    await team.idle()
    texts = sorted(post.text[:7] for post in team.chat.posts)
    assert texts == ["For Ann", "For Bob", "My stor"]
    assert not (await status(team.store)).set_aside


async def test_a_full_disk_refuses_notes_and_keeps_the_old_ones(scrubjay):
    if subprocess.run(["sh", "-c", "unshare -Urm true"], check=False).returncode:
        pytest.skip("a small disk cannot be mounted here")
    scrubjay.home.mkdir()
    memory = f"{shlex.quote(sys.executable)} -m scrubjay memory"
    steps = f"""
        mount -t tmpfs -o size=24m none home || exit 1
        {memory} add --scope team:local Before > /dev/null
        cat /dev/zero > home/filler 2> /dev/null
        {memory} add --scope team:local During 2>&1
        {memory} list --scope team:local
        rm home/filler
        {memory} add --scope team:local After > /dev/null
        {memory} list --scope team:local
    """
    scrubjay.program = ["unshare", "-Urm", "sh", "-c", steps]
    refusal, *listed = (await scrubjay.ok(SCRUBJAY_EMBEDDING_MODEL="none")).splitlines()
    assert refusal.startswith("The disk is full")
    words = ("Before", "During", "After")
    assert ["".join(listed).count(word) for word in words] == [2, 0, 1]
