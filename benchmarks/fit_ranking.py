"""Fits the ranking's weights to the recall sets, and says how they do on sets left out.

    python -m benchmarks.fit_ranking [DATA_FOLDER]

It ranks without Redis, and so before near-duplicates are moved down; benchmarks.recall has the
figures for the whole search.
"""

import asyncio
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.recall import DATA, FRIENDS, LOCOMO, lines
from scrubjay_memory.history import Message
from scrubjay_memory.search import DEFAULT_MODEL, Embedder
from scrubjay_memory.search.index import Index
from scrubjay_memory.search.passages import passages
from scrubjay_memory.search.query import understand
from scrubjay_memory.search.ranking import WEIGHTS
from scrubjay_memory.search.relevance import match, relevance
from scrubjay_memory.search.signals import candidates
from scrubjay_memory.search.vectors import pack, unpack

Numbers = NDArray[np.float64]
RIDGE = 1e-3


@dataclass(frozen=True)
class Question:
    signals: Numbers  # a row for each candidate
    credit: Numbers  # the share of the evidence that each candidate is


def questions(folder: Path, name: str, embedder: Embedder) -> list[Question]:
    index, found_all = Index(), []
    for line in lines(folder / f"{name}.messages.jsonl"):
        message = Message.model_validate(line)
        index.add(message.id, message)
        index.set_vectors(message.id, unpack(pack(embedder.embed(passages(message.text)))))
    for line in lines(folder / f"{name}.questions.jsonl"):
        query = understand(line["question"], [index], datetime.now(UTC))
        vector = asyncio.run(embedder.embed_query(query.text, query.word_weights()))
        found = match(index, query, vector, (), False)
        pool = candidates(index, query, found, relevance(index, query, found))
        columns = [pool.signals.get(signal, np.zeros(len(pool.rows))) for signal in WEIGHTS]
        evidence = [index.rows[id][0] for id in line["evidence"] if id in index.rows]
        credit = np.isin(pool.rows, evidence) / len(line["evidence"])
        found_all.append(Question(np.stack(columns, axis=1).astype(np.float64), credit))
    return found_all


def fit(*groups: Sequence[Question]) -> Numbers:
    """Newton's method on a softmax over each question's candidates. Groups count equally."""
    weights = np.zeros(len(WEIGHTS))
    for step in (0.3, 0.3, 0.5, 0.5, 1, 1, 1, 1):
        gradient, curvature = RIDGE * weights, RIDGE * np.eye(len(weights))
        for group in groups:
            for question in (question for question in group if question.credit.any()):
                signals, credit = question.signals, question.credit / len(group)
                scores = signals @ weights
                chances = np.exp(scores - scores.max())
                chances /= chances.sum()
                centred = signals - chances @ signals
                gradient -= credit @ centred
                curvature += credit.sum() * (centred.T * chances) @ centred
        weights -= step * np.linalg.solve(curvature, gradient)
    return weights


def recalls(group: Sequence[Question], weights: Numbers) -> list[float]:
    return [100 * q.credit[np.argsort(-q.signals @ weights)[:10]].sum() for q in group]


def main(folder: Path) -> None:
    embedder = Embedder(DEFAULT_MODEL)
    embedder.start().result()
    if embedder.problem:
        sys.exit(embedder.problem)
    talks = {name: questions(folder, name, embedder) for name in LOCOMO}
    locomo = [question for talk in talks.values() for question in talk]
    friends = questions(folder, FRIENDS, embedder)
    weights, one_out = fit(locomo, friends), []
    for name, talk in talks.items():
        others = [question for other in talks if other != name for question in talks[other]]
        one_out += recalls(talk, fit(others, friends))
    print("WEIGHTS =", json.dumps(dict(zip(WEIGHTS, weights.round(1), strict=True)), indent=4))
    print("\n| Recall@10 | Fitted | Its conversation left out | Its whole set left out |")
    print("| --- | --- | --- | --- |")
    for name, group, other in (("LoCoMo", locomo, friends), ("FriendsQA", friends, locomo)):
        fitted, unseen = (np.mean(recalls(group, w)) for w in (weights, fit(other)))
        left_out = f"{np.mean(one_out):.1f}" if group is locomo else ""
        print(f"| {name} | {fitted:.1f} | {left_out} | {unseen:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DATA)
