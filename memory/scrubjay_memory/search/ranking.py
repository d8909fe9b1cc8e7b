"""Scores an index's rows against a query."""

import numpy as np

from scrubjay_memory.search.embedder import Vectors
from scrubjay_memory.search.index import Index
from scrubjay_memory.terms import term_set


def rank(
    index: Index, query: str, vector: Vectors | None, most: int, notes_only: bool
) -> list[tuple[float, str]]:
    count = len(index.items)
    keywords, meaning = np.zeros(count, dtype=np.float32), np.zeros(count, dtype=np.float32)
    total = 1e-9
    for term in term_set(query):
        rows = np.array(index.postings.get(term, ()), dtype=np.int32)
        weight = np.log(1 + (count + 1) / (max(len(rows), 1) + 0.5))
        keywords[rows] += weight
        total += weight
    keywords /= total
    if vector is not None and len(index.vectors):
        meaning[: len(index.vectors)] = index.vectors[:count] @ vector
    is_note = np.array(index.is_note, dtype=bool)
    scores = 0.6 * meaning + 0.4 * keywords + 0.1 * is_note
    relevant = np.array(index.live, dtype=bool) & ((meaning > 0.25) | (keywords > 0.2))
    found = np.flatnonzero(relevant & is_note if notes_only else relevant)
    best = found[np.argsort(-scores[found], kind="stable")[:most]]
    return [(float(scores[row]), index.items[row]) for row in best]
