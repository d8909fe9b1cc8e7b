import asyncio
from pathlib import Path

import huggingface_hub

from scrubjay_memory.search import DEFAULT_MODEL, Embedder
from scrubjay_memory.search.indexes import Indexes
from tests.memory.making import CHANNEL, OWN, TEAM, forget, note, now, write
from tests.memory.search.asking import found, keep, say


async def vectors(memory):
    return await memory.database.redis.hgetall(memory.database.key("vectors", OWN))


async def test_each_change_shows_in_another_workers_next_search(memory, worker):
    other = worker()
    assert await found(other, "bicycle") == []
    (red,) = await keep(memory, "My bicycle is red")
    assert await found(other, "bicycle", patience=0) == [red.text]
    await memory.notes.apply(write(edited := red.but(text="My scooter is red"), dropped=(red,)))
    assert await found(other, "scooter", patience=0) == [edited.text]
    forgetting = await memory.notes.apply(forget(edited))
    assert await found(other, "scooter", patience=0) == []
    await memory.notes.apply(forgetting.reversed("undo", "ann", now()))
    assert await found(other, "scooter", patience=0) == [edited.text]


async def test_unlisted_and_deleted_messages_are_not_found(memory):
    await say(memory, "The surprise party is on Sunday", unlisted=True)
    deleted = await say(memory, "The party needs a cake")
    assert await found(memory, "party") == [deleted[0].text]
    await memory.history.delete(OWN, deleted)
    assert await found(memory, "party") == []


async def test_erasing_a_scope_empties_its_index(memory, redis):
    indexes = Indexes(memory.database, memory.embedder)
    await keep(memory, "My bicycle is red")
    await indexes.caught_up([OWN], frozenset(), None)
    await redis.xadd(memory.database.key("feed", OWN), {"erased": "1"})
    await indexes.caught_up([OWN], frozenset(), None)
    assert indexes.rows == 0


async def test_a_rebuild_finds_the_newest_write_first_and_piles_up_no_tasks(memory):
    await say(memory, *(f"Invoice {n} was paid" for n in range(5000)))
    await keep(memory, "My bicycle is red")
    before = len(asyncio.all_tasks())
    for _ in range(10):
        assert await found(memory, "bicycle", patience=0) == ["My bicycle is red"]
    assert len(asyncio.all_tasks()) < before + 5
    assert len(await vectors(memory)) < 5000


async def test_searches_at_once_each_see_a_long_feed_to_its_end(either):
    for n in range(250):
        await say(either, f"Invoice {n} was paid")
    results = await asyncio.gather(*(found(either, "invoice", limit=300) for _ in range(5)))
    assert [len(texts) for texts in results] == [250] * 5


async def test_skipped_messages_are_embedded_only_once_they_can_be_hits(memory):
    (said,) = await say(memory, "I drive a Volvo")
    await found(memory, "what car do I have?", skip=[said.id])
    assert not await vectors(memory)
    assert await found(memory, "what car do I have?") == [said.text]


async def test_the_indexes_searched_longest_ago_make_room(memory):
    indexes = Indexes(memory.database, Embedder("none"), most_rows=25)
    for scope in (OWN, TEAM, CHANNEL):
        await say(memory, *(f"Invoice {n}" for n in range(10)), scope=scope)
        await indexes.caught_up([scope], frozenset(), None)
    assert indexes.rows == 20
    assert len((await indexes.caught_up([OWN], frozenset(), None))[OWN]) == 10


async def test_removed_rows_do_not_accumulate(memory):
    indexes, draft = Indexes(memory.database, Embedder("none")), note("Draft")
    for n in range(300):
        await memory.notes.apply(write(edited := draft.but(text=f"Draft {n}"), dropped=(draft,)))
        draft = edited
        assert len((await indexes.caught_up([OWN], frozenset(), None))[OWN]) == 1
    assert indexes.rows < 100


async def test_vectors_are_shared_until_the_model_changes(memory, worker):
    await keep(memory, "I drive a Volvo")
    await memory.search.prepare(OWN)
    before = await vectors(memory)
    await worker().search.prepare(OWN)
    assert await vectors(memory) == before
    folder = Path(huggingface_hub.try_to_load_from_cache(DEFAULT_MODEL, "tokenizer.json")).parent
    assert await found(worker(Embedder(str(folder))), "what car do I have?") == ["I drive a Volvo"]
    assert await vectors(memory) != before


async def test_a_model_that_cannot_load_leaves_keywords_and_one_line(
    worker, tmp_path, caplog, capfd
):
    memory = worker(Embedder(str(tmp_path)))
    await keep(memory, "My bicycle is red")
    assert await found(memory, "bicycle") == ["My bicycle is red"]
    assert "keywords only" in memory.embedder.problem
    assert caplog.messages == [memory.embedder.problem]
    assert capfd.readouterr() == ("", "")
