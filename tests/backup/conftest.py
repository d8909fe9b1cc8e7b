from contextlib import AsyncExitStack
from itertools import count
from pathlib import Path

import pytest

from scrubjay.backup import restoring
from scrubjay.backup.archive import open_checked
from scrubjay.backup.saving import back_up
from scrubjay.settings import Settings
from scrubjay.store.connection import open_store

FORMAT_1 = Path(__file__).with_name("format-1.zip")


@pytest.fixture
async def new_store(tmp_path, redis_server, prefix):
    """Opens deployments on the shared server, each with its own prefix and home."""
    numbers = count()

    async def new(**settings):
        name = f"{prefix}-{next(numbers)}"
        own = {"home": tmp_path / name, "redis_url": redis_server.url, "redis_prefix": name}
        settings = Settings(**own | {"embedding_model": "none"} | settings)
        return await stack.enter_async_context(open_store(settings))

    async with AsyncExitStack() as stack:
        yield new


@pytest.fixture
async def store(new_store):
    return await new_store()


@pytest.fixture
def saved(tmp_path):
    numbers = count()

    async def save(store):
        path = tmp_path / f"{next(numbers)}.zip"
        assert await back_up(store, path) == []
        return path

    return save


async def restore(store, path, **options):
    with open_checked(path)[0] as archive:
        return await restoring.restore(store, archive, **options)


async def contents(redis, prefix):
    return {key: await redis.dump(key) async for key in redis.scan_iter(f"{prefix}:*", 5000)}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path
