import pytest

from scrubjay_memory.memory import Memory
from scrubjay_memory.search import Embedder


@pytest.fixture
async def worker(redis, prefix, embedder):
    """Makes another process's view of the same store."""
    made = []

    def make(model=embedder):
        made.append(Memory(redis, prefix, model))
        return made[-1]

    yield make
    for memory in made:
        await memory.search.close()


@pytest.fixture(params=["with the model", "on keywords"])
def either(request, worker):
    return worker() if request.param == "with the model" else worker(Embedder("none"))
