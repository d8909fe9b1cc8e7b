"""How often search finds the answer, through the public commands.

docs/search.md describes the data sets, which are not part of the project.
"""

import json
import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.figures import row, table, verdict

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "recall"
LOCOMO = [f"locomo-{number}" for number in range(1, 6)]
FRIENDS = "friendsqa"
SCRUBJAY = str(Path(sys.executable).with_name("scrubjay"))


def lines(path: Path) -> list[Any]:
    if not path.exists():
        sys.exit(f"{path} is missing. Name the folder that holds the sets; see docs/search.md.")
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def environment(**settings: str) -> dict[str, str]:
    """Without the caller's own settings, so that no real store or language model is used."""
    return {k: v for k, v in os.environ.items() if not k.startswith("SCRUBJAY_")} | settings


def run(home: str, *arguments: str, given: str = "") -> str:
    env, command = environment(SCRUBJAY_HOME=home), [SCRUBJAY, *arguments]
    return subprocess.check_output(command, input=given, text=True, env=env, cwd=home)


def ask(home: str, scope: str, questions: Sequence[Any]) -> list[Any]:
    queries = "".join(" ".join(question["question"].split()) + "\n" for question in questions)
    command = ("memory", "search", "--scope", scope, "--json", "--limit", "10", "-")
    return [json.loads(line) for line in run(home, *command, given=queries).splitlines()]


def recalls(home: str, folder: Path, name: str) -> list[float]:
    scope, questions = f"channel:local:{name}", lines(folder / f"{name}.questions.jsonl")
    run(home, "history", "import", "--scope", scope, str(folder / f"{name}.messages.jsonl"))
    return [
        mean(id in {hit["id"] for hit in hits} for id in question["evidence"])
        for question, hits in zip(questions, ask(home, scope, questions), strict=True)
    ]


def first_hits(home: str, folder: Path) -> list[float]:
    scope, questions = "user:local:facts", lines(folder / "changed-facts.questions.jsonl")
    run(home, "memory", "import", "--scope", scope, str(folder / "changed-facts.notes.jsonl"))
    return [
        any(answer in hit["text"] for hit in hits[:1] for answer in question["answers"])
        for question, hits in zip(questions, ask(home, scope, questions), strict=True)
    ]


def recall(options: Namespace) -> None:
    folder = options.data.resolve()
    with TemporaryDirectory() as home:
        results = [
            ("LoCoMo, recall@10", [r for name in LOCOMO for r in recalls(home, folder, name)], 85),
            ("FriendsQA, recall@10", recalls(home, folder, FRIENDS), 62),
            ("Changed facts, first hit", first_hits(home, folder), 92),
        ]
    table("Questions", "Result", "Target")
    for name, scores, target in results:
        result = 100 * mean(scores)
        row(name, f"{len(scores):,}", f"{result:.1f}", verdict(target, result >= target))
