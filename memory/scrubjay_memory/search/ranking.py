"""Scores the rows of several indexes on one scale."""

import heapq
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scrubjay_memory.search.embedder import Vectors
from scrubjay_memory.search.index import Index, Rows
from scrubjay_memory.search.query import Query
from scrubjay_memory.search.relevance import match, on_the_same_subject, relevance
from scrubjay_memory.search.signals import candidates

# Printed by `python -m benchmarks.fit_ranking`.
WEIGHTS = {
    "keywords": 1.1,
    "keywords with the two before": 1.0,
    "keywords nearby": 1.6,
    "keywords in the stretch": 2.2,
    "meaning": 4.8,
    "best meaning nearby": 5.3,
    "meaning of the question before": 2.2,
    "named people absent": -5.2,
    "said by the first named": 1.6,
    "said of themselves": 0.8,
    "tells when": 1.9,
    "in the named month": 3.5,
    "near the named day": 3.0,
    "new words": 0.3,
    "late in the talk": -0.4,
    "asks": -0.3,
    "specific": 0.3,
}
# Set by judgement. One point is about 0.08 of cosine, or a sixth of the query's keywords.
_NOTE, _EXPIRED = 1.0, -5.0
# How far below the best a row may be that is not relevant in its own right.
_MARGIN = 6.5
_SORTED_AT_FIRST = 256


class Ranked(NamedTuple):
    score: float
    at: float
    scope: str
    item: str
    passage: int
    anchor: str
    wording: int


def rank(
    indexes: Mapping[str, Index],
    query: Query,
    vector: Vectors | None,
    skip: Collection[str],
    notes_only: bool,
    now: datetime,
) -> Iterator[Ranked]:
    """The relevant rows and their neighbours, best first, and the newer of equals first."""
    rankings = []
    for scope, index in indexes.items():
        found = match(index, query, vector, skip, notes_only)
        if (strength := relevance(index, query, found)).max() >= 1:
            pool = candidates(index, query, found, strength)
            expired = index.table["expires"][pool.rows] < now.timestamp()
            scores = _NOTE * index.table["note"][pool.rows] + _EXPIRED * expired
            for name, values in pool.signals.items():
                scores += WEIGHTS[name] * values
            kept = (pool.anchors == pool.rows) | (scores >= scores.max() - _MARGIN)
            rankings.append(
                _best_first(scope, index, pool.rows[kept], pool.anchors[kept], scores[kept])
            )
    return heapq.merge(*rankings, key=lambda ranked: ranked[:2], reverse=True)


def rank_alike(
    indexes: Mapping[str, Index], query: Query, vector: Vectors | None, skip: Collection[str]
) -> Iterator[Ranked]:
    """The notes on the query's subject, the most alike first."""
    rankings = []
    for scope, index in indexes.items():
        found = match(index, query, vector, skip, notes_only=True)
        rows = np.flatnonzero(on_the_same_subject(found))
        scores = found.meaning[rows] + 0.5 * found.worth[found.terms[rows]]
        rankings.append(_best_first(scope, index, rows, rows, scores.astype(np.float64)))
    return heapq.merge(*rankings, key=lambda ranked: ranked[:2], reverse=True)


def _best_first(
    scope: str, index: Index, rows: Rows, anchors: Rows, scores: NDArray[np.float64]
) -> Iterator[Ranked]:
    # Few searches read far, so the rest is sorted only when it is reached.
    top = min(len(rows), _SORTED_AT_FIRST)
    cut = np.partition(scores, -top)[-top] if top else 0
    for part in (np.flatnonzero(scores >= cut), np.flatnonzero(scores < cut)):
        part = part[np.lexsort((index.table["at"][rows[part]], scores[part]))[::-1]]
        facts = index.table.take(rows[part])
        for place, at, wording in zip(part, facts["at"], facts["wording"], strict=True):
            row = int(rows[place])
            item, anchor = index.items[row], index.items[anchors[place]]
            if row in (span := index.rows.get(item, range(0))):  # it may have gone meanwhile
                yield Ranked(float(scores[place]), at, scope, item, row - span[0], anchor, wording)
