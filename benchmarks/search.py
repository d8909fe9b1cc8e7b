"""How search and writes hold up as a scope grows, beside mem0ai if a Python with it is named.

Texts are spliced from the recall sets. A search is timed from a line sent to
`scrubjay memory search` until its answer, so the time includes the query's embedding.
"""

import argparse
import asyncio
import inspect
import json
import random
import subprocess
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter
from typing import Any

from redis import Redis
from redis.asyncio import Redis as AsyncRedis

from benchmarks.figures import table
from benchmarks.recall import LOCOMO, SCRUBJAY, environment, lines
from scrubjay_memory.memory import Memory
from scrubjay_memory.note import How, Note, Origin
from scrubjay_memory.search import DEFAULT_MODEL, Embedder
from scrubjay_memory.snapshot import snapshot
from scrubjay_memory.writing import plan_write
from tests.servers import RedisServer

QUERIES, WRITES = 200, 200
CHANNEL = "channel:local:large"


def spliced(texts: Sequence[str], count: int) -> list[str]:
    """Distinct texts, each the start of one real text and the end of another."""
    chance, made = random.Random(count), dict[str, str]()
    while len(made) < count:
        start, end = (chance.choice(texts).split() for _ in range(2))
        text = " ".join(start[: len(start) // 2 + 1] + end[len(end) // 2 :])
        made[text.casefold().rstrip(".!")] = text
    return list(made.values())


def history(sources: Sequence[Any], count: int) -> Iterator[dict[str, str]]:
    """Talks of 25 messages, four a day."""
    for n, text in enumerate(spliced([source["text"] for source in sources], count)):
        at = datetime(2023, 1, 1, tzinfo=UTC) + timedelta(hours=n // 25 * 6, minutes=n % 25)
        speaker = sources[n % len(sources)]["speaker"]
        yield {"id": str(n), "speaker": speaker, "text": text, "at": at.isoformat()}


class Commands:
    def __init__(self, server: RedisServer) -> None:
        self._home = server.folder
        self._env = environment(SCRUBJAY_HOME=str(self._home), SCRUBJAY_REDIS_URL=server.url)

    def load(self, kind: str, scope: str, records: Iterator[dict[str, str]]) -> None:
        file = self._home / "import.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        command = [SCRUBJAY, kind, "import", "--scope", scope, str(file)]
        subprocess.check_output(command, env=self._env, cwd=self._home)

    def search(self, scope: str, queries: Sequence[str]) -> list[float]:
        """Seconds for each query. The first counts from the start of the process."""
        command = [SCRUBJAY, "memory", "search", "--scope", scope, "--json", "--limit", "10", "-"]
        times, start, pipe = [], perf_counter(), subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=self._env, cwd=self._home) as p:
            assert p.stdin
            assert p.stdout
            for query in queries:
                p.stdin.write(query.encode() + b"\n")
                p.stdin.flush()
                json.loads(p.stdout.readline())
                times.append(perf_counter() - start)
                start = perf_counter()
        return times


def in_mem0s_python() -> None:
    """Sent as source to another interpreter, so it imports all that it needs."""
    import json
    import sys
    import time

    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from mem0 import Memory

    model, notes, queries = json.load(sys.stdin)
    source, weights = ModelSource(hf=model), "onnx/model_quantized.onnx"
    TextEmbedding.add_custom_model(model, PoolingType.MEAN, True, source, 384, model_file=weights)
    store = {"provider": "qdrant", "config": {"path": "qdrant", "embedding_model_dims": 384}}
    embedder = {"provider": "fastembed", "config": {"model": model}}
    memory = Memory.from_config({"vector_store": store, "embedder": embedder})
    memory.add([{"role": "user", "content": note} for note in notes], user_id="ann", infer=False)
    for query in queries:
        start = time.perf_counter()
        assert memory.search(query, top_k=10, filters={"user_id": "ann"})["results"]
        print(time.perf_counter() - start)


def mem0_times(python: Path, folder: Path, notes: list[str], queries: list[str]) -> list[float]:
    program = f"{inspect.getsource(in_mem0s_python)}\n{in_mem0s_python.__name__}()"
    # It wants a key for a language model, which infer=False never calls.
    env = environment(MEM0_TELEMETRY="False", MEM0_DIR=str(folder), OPENAI_API_KEY="unused")
    given = json.dumps([DEFAULT_MODEL, notes, queries])
    command = [str(python.absolute()), "-c", program]
    output = subprocess.check_output(command, input=given, text=True, env=env, cwd=folder)
    return [float(line) for line in output.split()]


class InstantJudge:
    """Without a judge, a write does not search for what it replaces."""

    async def outdated(self, new: Note, candidates: Sequence[Note]) -> list[Note]:
        return []


async def in_process(url: str, scopes: Sequence[str], texts: Sequence[str], query: str) -> None:
    """What no command shows apart from its own start. Scopes take turns, to share any noise."""
    times: dict[str, list[float]] = {}
    async with AsyncRedis.from_url(url) as redis:
        memory = Memory(redis, "scrubjay", Embedder(DEFAULT_MODEL))
        for scope in scopes:
            await memory.search.prepare(scope)
        for n, text in enumerate(texts):
            for scope in scopes:
                now, size = datetime.now(UTC), f"{int(scope.rpartition(':')[2]):,} notes"
                note = Note(id=f"w{n}", scope=scope, text=text, origin=Origin(how=How.TOLD, at=now))
                marks = [perf_counter()]
                change = await plan_write(
                    memory.notes, memory.search, InstantJudge(), note.id, note
                )
                marks.append(perf_counter())
                await memory.notes.apply(change)
                marks.append(perf_counter())
                snapshot(await memory.notes.loaded(scope), now, 24 * 1024)
                marks.append(perf_counter())
                for step, name in enumerate(("Plan a write", "Apply a write", "Snapshot")):
                    times.setdefault(f"{name}, {size}", []).append(marks[step + 1] - marks[step])
        for name in sorted(times):
            show(name, times[name])
        await memory.search.close()
        rebuilding = []
        for _ in range(20):
            start = perf_counter()
            await memory.search.find(query, [CHANNEL])
            rebuilding.append(perf_counter() - start)
        print(f"| Slowest reply's search while that index is built | {ms(max(rebuilding))} | |")
        await memory.search.close()


def p95(times: Sequence[float]) -> float:
    return quantiles(times, n=20)[-1]


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.1f} ms"


def show(name: str, times: Sequence[float]) -> None:
    print(f"| {name} | {ms(median(times))} | {ms(p95(times))} |", flush=True)


def search(options: argparse.Namespace) -> None:
    folder, mem0 = options.data, options.mem0
    said = [line for name in LOCOMO for line in lines(folder / f"{name}.messages.jsonl")]
    asked = [line["question"] for n in LOCOMO for line in lines(folder / f"{n}.questions.jsonl")]
    facts = [line["text"] for line in lines(folder / "changed-facts.notes.jsonl")]
    about_facts = [line["question"] for line in lines(folder / "changed-facts.questions.jsonl")]
    queries = random.Random(0).sample(asked, QUERIES)
    table("Median", "p95")
    with RedisServer() as server, Redis.from_url(server.url) as redis:
        commands, notes = Commands(server), {n: spliced(facts, n) for n in (1000, 10_000, 100_000)}
        for count, texts in notes.items():
            commands.load("memory", f"user:local:{count}", ({"text": text} for text in texts))
        ours = commands.search("user:local:10000", about_facts)[1:]
        show("Search, 10,000 notes", ours)
        if mem0:
            theirs = mem0_times(mem0, server.folder, notes[10_000], about_facts)[1:]
            show("The same in mem0ai", theirs)
            ratios = " | ".join(f"{of(theirs) / of(ours):.0f}×" for of in (median, p95))
            print(f"| mem0ai's time over Scrubjay's | {ratios} |")
        before = redis.info("memory")["used_memory"]
        commands.load("history", CHANNEL, history(said, 100_000))
        first, *later = commands.search(CHANNEL, queries)
        grown = redis.info("memory")["used_memory"] - before
        show("Search, 100,000 messages", later)
        print(f"| A new process's first complete search of them | {first:.1f} s | |")
        print(f"| Redis memory for a message, with its vector | {grown / 100_000:,.0f} bytes | |")
        scopes = ["user:local:1000", "user:local:100000"]
        written = [f"{text} (new)" for text in spliced(facts, WRITES)]
        asyncio.run(in_process(server.url, scopes, written, queries[0]))
