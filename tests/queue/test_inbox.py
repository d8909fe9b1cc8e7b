import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from redis import Redis
from rq import Queue
from rq.job import validate_job_id
from rq.serializers import JSONSerializer

from scrubjay_queue.entry import Entry, Lane
from scrubjay_queue.inbox import Receipt
from scrubjay_queue.turn import TEXT
from scrubjay_queue.worker import conversation_of
from tests.queue.conftest import texts, value
from tests.standins import until


def recorder(rig):
    turns = []

    async def run(turn):
        turns.append(turn.entries)

    rig.work(run)
    return turns


async def test_an_entry_delivered_twice_gets_one_turn(rig):
    turns = recorder(rig)
    assert await rig.send("a", "hello", id="1") == Receipt.ACCEPTED
    await rig.idle()
    assert await rig.send("a", "hello", id="1") == Receipt.DUPLICATE
    assert len(turns) == 1


async def test_entries_that_come_during_a_turn_are_all_in_the_next(rig):
    turns, go_on = [], asyncio.Event()

    async def run(turn):
        turns.append(texts(turn.entries))
        await go_on.wait()

    rig.work(run)
    rig.work(run)
    await rig.send("a", "first")
    await until(lambda: turns)
    await rig.send("a", 'second "quoted" / ü')
    await rig.send("a", "third")
    go_on.set()
    await rig.idle()
    assert turns == [["first"], ['second "quoted" / ü', "third"]]


async def test_a_direct_message_goes_ahead_of_waiting_background_work(rig):
    await rig.send("a", "report", Lane.BACKGROUND)
    await rig.send("a", "question", Lane.DIRECT)
    turns = recorder(rig)
    await rig.idle()
    assert [texts(entries) for entries in turns] == [["question"], ["report"]]


async def test_past_the_backlog_one_entry_is_marked_and_the_rest_are_refused(rig):
    rig.limit(backlog=3)
    receipts = [await rig.send("a", str(number)) for number in range(10)]
    assert receipts == [Receipt.ACCEPTED] * 3 + [Receipt.REFUSED] * 7
    turns = recorder(rig)
    await rig.idle()
    assert [entry.refused for entry in turns[0]] == [False, False, False, True]


async def test_one_persons_flood_does_not_use_up_the_channels_rate(rig):
    flood = [await rig.send("a", "x", rates={"ann": 2, "general": 4}) for _ in range(20)]
    assert flood.count(Receipt.ACCEPTED) == 2
    assert await rig.send("a", "x", rates={"bob": 2, "general": 4}) == Receipt.ACCEPTED


async def test_a_source_that_stirs_many_conversations_yields_to_others(rig):
    rig.limit(spread=3, slots=1)
    for number in range(30):
        await rig.send(f"flood{number}", "flood", rates={"ann": 100})
    await rig.send("quiet", "patient", rates={"bob": 100})
    turns = recorder(rig)
    await rig.idle()
    assert [entries[0].payload for entries in turns].index("patient") <= 4


async def test_a_timer_fires_once_however_many_workers_there_are(rig):
    for text in ("replaced", "ring"):
        entry = Entry(id=text, payload=text, lane=Lane.BACKGROUND)
        await rig.inbox.schedule("alarm", 0.2, "test:a", entry)
    workers = [recorder(rig) for _ in range(3)]
    await rig.idle()
    assert [texts(entries) for turns in workers for entries in turns] == [["ring"]]


async def test_a_lost_job_and_a_doubled_job_are_harmless(rig):
    queue = f"rq:queue:{rig.scripts.prefix}test:group"
    await rig.send("lost", "lost")
    await rig.redis.lpop(queue)
    await rig.send("doubled", "doubled")
    await rig.redis.rpush(queue, await rig.redis.lindex(queue, 0))
    turns = recorder(rig)
    await rig.idle()
    assert [texts(entries) for entries in turns] == [["doubled"], ["lost"]]


async def test_a_worker_leaves_other_routes_alone(rig):
    await rig.inbox.accept("other:a", Entry(id="1", payload="theirs", lane=Lane.GROUP))
    turns = recorder(rig)
    await rig.send("a", "ours")
    await until(lambda: turns)
    assert [texts(entries) for entries in turns] == [["ours"]]
    assert not await rig.inbox.is_idle("other:a")


async def test_an_idle_conversation_leaves_only_marks_that_expire(rig):
    rig.work(lambda turn: turn.step("one", TEXT, lambda: value("saved")))
    await rig.send("a", "hello", rates={"ann": 5})
    await rig.idle()
    left = await rig.redis.keys(f"{rig.prefix}*") + await rig.redis.keys(f"rq:job:{rig.prefix}*")
    lasting = [key.decode() for key in left if await rig.redis.ttl(key) < 0]
    assert lasting == [f"{rig.scripts.prefix}serial"]


@pytest.mark.parametrize("conversation", ["a", "T1:C-2_5f.3", "zoë 100%41 李-7"])
async def test_rq_reads_the_jobs_and_shows_the_workers(rig, conversation):
    await rig.send(conversation, "hello")
    name = f"{rig.scripts.prefix}test:group"
    (job,) = Queue(name, Redis.from_url(rig.url), serializer=JSONSerializer).jobs
    validate_job_id(job.id)
    assert (job.func_name, job.origin, job.get_status()) == ("turn", name, "queued")
    assert conversation_of(job) == f"test:{conversation}"

    recorder(rig)
    await rig.idle()
    rq = Path(sys.executable).with_name("rq")
    shown = subprocess.check_output([rq, "info", "--url", rig.url, name], text=True)
    assert name in shown
    assert "1 workers" in shown
