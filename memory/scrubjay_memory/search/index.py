"""One scope's index, in memory: term postings, vectors and a few facts a row. It keeps no text.

A row is a passage of an item, and an item is "n" or "m" and the id of a note or a message.
"""

import re
from array import array
from collections import defaultdict
from datetime import datetime, time
from functools import partial
from math import inf
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.search.embedder import Vectors
from scrubjay_memory.search.passages import passages
from scrubjay_memory.search.vectors import Matrix
from scrubjay_memory.terms import term_set, terms

Rows = NDArray[np.intp]
Postings = defaultdict[str, "array[int]"]
# Row 0 is never live. It stands for "no neighbour", so that following links needs no checks.
_ROW = np.dtype(
    [
        ("at", "f8"),
        ("expires", "f8"),
        ("wording", "i8"),  # equal for items that only repeat each other
        ("before", "i4"),  # the neighbours in the thread
        ("after", "i4"),
        ("stretch", "i4"),  # the first row of the same stretch of talk
        ("position", "i4"),  # messages since the last pause
        ("new_terms", "i2"),
        *((flag, "?") for flag in ("live", "embedded", "note")),
        *((flag, "?") for flag in ("asks", "first_person", "tells_when", "specific")),
    ],
    align=True,
)
_PAUSE, _WAIT_FOR_AN_ANSWER = 2 * 3600, 24 * 3600
_LONGEST_STRETCH = 60
_SPARE_ROWS = 32
_FIRST_PERSON = frozenset(["i", "me", "my", "we", "our"])
_TIME_TERMS = frozenset(
    terms("""yesterday today tonight tomorrow ago last next since recently weekend week month year
    monday tuesday wednesday thursday friday saturday sunday january february march april june july
    august september october november december pm noon""")
)
_SPECIFIC = re.compile(r'[a-z] [A-Z"][a-zA-Z]|\d')  # a name, a title or a number
_WORD = re.compile(r"\w+")


class Index:
    def __init__(self) -> None:
        self.items = [""]
        self.rows: dict[str, range] = {}
        self.vectors = Matrix()
        self._table = np.zeros(4, dtype=_ROW)
        self._mentions: Postings = defaultdict(partial(array, "i"))
        self._speakers: Postings = defaultdict(partial(array, "i"))
        self._last_in_thread: dict[str, int] = {}
        self._removed = 0

    def __len__(self) -> int:
        return len(self.items) - 1 - self._removed

    @property
    def table(self) -> NDArray[np.void]:
        return self._table[: len(self.items)]

    @property
    def mostly_removed(self) -> bool:
        return self._removed > len(self) + _SPARE_ROWS

    def count(self, term: str) -> int:
        return len(self._mentions.get(term, ()))

    def mentioning(self, term: str) -> Rows:
        return np.array(self._mentions.get(term, ()), dtype=np.intp)

    def said_by(self, term: str) -> Rows:
        return np.array(self._speakers.get(term, ()), dtype=np.intp)

    def is_name(self, term: str) -> bool:
        """One message from "Deploy Bot" does not make "deploy" a name."""
        return len(self._speakers.get(term, ())) * 3 > self.count(term)

    def remove(self, item: str) -> None:
        if rows := self.rows.pop(item, None):
            self._table["live"][rows.start : rows.stop] = False
            self._removed += len(rows)

    def add(self, item: str, content: Note | Message, *, in_order: bool = True) -> None:
        """A message that is not `in_order` gets no neighbours."""
        self.remove(item)
        start = len(self.items)
        source = content.scope if isinstance(content, Note) else content.speaker
        wording = hash((source, *(_WORD.findall(content.text.casefold()) or content.text)))
        for passage in passages(content.text):
            row = len(self.items)
            if row == len(self._table):
                self._table = np.concatenate([self._table, np.zeros(row // 2, dtype=_ROW)])
            self.items.append(item)
            self._table[row] = self._describe(row, content, passage, wording)
            if isinstance(content, Message) and in_order:
                self._link(row, content.thread)
        self.rows[item] = range(start, len(self.items))

    def set_vectors(self, item: str, vectors: Vectors) -> None:
        rows = self.rows[item]
        for row, vector in zip(rows, vectors.reshape(len(rows), -1), strict=True):
            self.vectors.put(row, vector)
            self._table["embedded"][row] = vector.any()

    def _describe(
        self, row: int, content: Note | Message, passage: str, wording: int
    ) -> tuple[float, ...]:
        words = set(terms(passage))
        new_terms = len(words.difference(self._mentions))
        for term in words:
            self._mentions[term].append(row)
        if isinstance(content, Note):
            at, expires = content.origin.at, expiry(content)
        else:
            at, expires = content.at, inf
            for term in term_set(content.speaker):
                self._speakers[term].append(row)
        return (
            *(at.timestamp(), expires, wording, 0, 0, row, 0, new_terms),
            *(True, False, isinstance(content, Note)),
            "?" in passage or "？" in passage,
            not _FIRST_PERSON.isdisjoint(_WORD.findall(passage.lower())),
            not _TIME_TERMS.isdisjoint(words),
            bool(_SPECIFIC.search(passage)),
        )

    def _link(self, row: int, thread: str) -> None:
        before = self._last_in_thread.get(thread, 0)
        self._last_in_thread[thread] = row
        this, last = self._table[row], self._table[before]
        longest_gap = _WAIT_FOR_AN_ANSWER if last["asks"] else _PAUSE
        if before and abs(this["at"] - last["at"]) <= longest_gap:
            this["before"], last["after"] = before, row
            this["position"] = position = last["position"] + 1
            if position % _LONGEST_STRETCH:
                this["stretch"] = last["stretch"]


def expiry(note: Note) -> float:
    if note.ends is None or note.yearly:
        return inf
    return datetime.combine(note.ends, time.max, ZoneInfo(note.zone)).timestamp()
