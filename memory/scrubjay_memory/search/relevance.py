"""Matches an index's rows with a query, and decides which of them are about it at all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from scrubjay_memory.search.embedder import Vectors
from scrubjay_memory.search.index import Index, Rows
from scrubjay_memory.search.query import MOST_TERMS, Query

Mask = NDArray[np.bool_]
Bits = NDArray[np.uint16]
# The bar for a cosine rises with the number of rows, as the best chance resemblance does.
_BAR, _BAR_RISE = 0.24, 0.027
_KEYWORD_CREDIT = 0.2
_KEYWORDS_ALONE, _KEYWORDS_WITHOUT_VECTORS = 0.6, 0.3
_WITH_A_POINTER = 0.6
_SAME_SUBJECT = 0.39


@dataclass(frozen=True)
class Match:
    """Each row against the query. Rows that are removed or skipped match nothing."""

    usable: Mask
    meaning: Vectors
    has_meaning: Mask
    # A bit for each of the query's terms that the row holds, and what each set of bits is worth.
    terms: Bits
    worth: Vectors

    def strength(self, bar: float | Vectors) -> Vectors:
        """1 or more where a row is relevant in its own right."""
        keywords = self.worth.take(self.terms)
        both = (self.meaning + _KEYWORD_CREDIT * keywords) / bar
        alone = keywords / np.where(self.has_meaning, _KEYWORDS_ALONE, _KEYWORDS_WITHOUT_VECTORS)
        return np.maximum(both, alone, dtype=np.float32)


def match(
    index: Index, query: Query, vector: Vectors | None, skip: Iterable[str], notes_only: bool
) -> Match:
    table = index.table
    usable = table["live"] & table["note"] if notes_only else table["live"].copy()
    usable[[row for item in index.rows.keys() & skip for row in index.rows[item]]] = False
    present = sorted(filter(index.count, query.shares), key=lambda term: -query.shares[term])
    worth = np.zeros(1, dtype=np.float32)
    for term in present[:MOST_TERMS]:
        worth = np.concatenate([worth, worth + query.shares[term]])
    terms = bits(present[:MOST_TERMS], index.mentioning, usable)
    if vector is None or not vector.any():
        return Match(usable, np.zeros(len(table), np.float32), usable & False, terms, worth)
    meaning = index.vectors.similarities(vector, len(table)) * usable
    return Match(usable, meaning, table["embedded"] & usable, terms, worth)


def bits(terms: Sequence[str], rows_of: Callable[[str], Rows], usable: Mask) -> Bits:
    found = np.zeros(len(usable), dtype=np.uint16)
    for position, term in enumerate(terms):
        found[rows_of(term)] |= 1 << position
    found *= usable
    return found


def relevance(index: Index, query: Query, found: Match) -> Vectors:
    """1 or more for the rows that bear on the query themselves."""
    is_note = index.table["note"].copy()
    notes = int(np.count_nonzero(is_note & found.usable))
    bars = [np.float32(_BAR + _BAR_RISE * log(max(n, 1))) for n in (notes, len(index) - notes)]
    strength = found.strength(np.where(is_note, *bars))
    return np.maximum(strength, _pointed_at(index, query, found.usable, strength))


def _pointed_at(index: Index, query: Query, usable: Mask, strength: Vectors) -> Mask:
    """A date or a name stands in for some of the subject, or for all of it if there is none."""
    pointed = np.zeros(len(usable), dtype=np.bool_)
    rows = np.flatnonzero(usable & (query.open_ended or strength >= _WITH_A_POINTER))
    if query.date:
        in_month, after_day = query.date.nearness(index.table["at"][rows])
        pointed[rows] = after_day > 0 if query.date.day else in_month
    elif query.names:
        named = bits(query.names, index.said_by, usable)
        pointed[rows] = (named | bits(query.names, index.mentioning, usable))[rows] > 0
    return pointed


def on_the_same_subject(found: Match) -> Mask:
    """For a new note, the notes that it might contradict."""
    return found.strength(_SAME_SUBJECT) >= 1
