import os
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import settings
from redis.asyncio import Redis

from scrubjay_memory.memory import Memory
from scrubjay_memory.search import DEFAULT_MODEL, Embedder
from tests.processes import OURS, Deployment
from tests.servers import RedisServer
from tests.standins import Discord, Model, Slack
from tests.team import Team

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture
def prefix():
    return f"t{uuid4().hex[:8]}"


@pytest.fixture
async def redis(redis_server):
    async with Redis.from_url(redis_server.url) as client:
        yield client


@pytest.fixture(scope="session")
def embedder():
    model = Embedder(DEFAULT_MODEL)
    model.start().result()
    assert model.ready, model.problem
    return model


@pytest.fixture
async def memory(redis, prefix, embedder):
    memory = Memory(redis, prefix, embedder)
    yield memory
    await memory.search.close()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A clean environment, with nothing of the developer's own settings."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith(OURS)}
    monkeypatch.setattr(os, "environ", clean | {"SCRUBJAY_HOME": str(tmp_path / "home")})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
async def model():
    async with Model() as server:
        yield server


@pytest.fixture(params=["slack", "discord"])
async def chat(request):
    async with {"slack": Slack, "discord": Discord}[request.param]() as server:
        yield server


@pytest.fixture
async def unstarted(chat, model, home, redis_server, prefix, monkeypatch, caplog):
    monkeypatch.setenv("SCRUBJAY_REDIS_URL", redis_server.url)
    monkeypatch.setenv("SCRUBJAY_REDIS_PREFIX", prefix)
    team = Team(chat, model, monkeypatch)
    yield team
    await team.stop()
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
async def team(unstarted):
    return await unstarted.start()


@pytest.fixture
async def scrubjay(tmp_path):
    async with Deployment(tmp_path) as deployment:
        yield deployment


def only(platform):
    return pytest.mark.parametrize("chat", [platform], indirect=True)
