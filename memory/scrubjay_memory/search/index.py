"""One scope's index, in memory: term postings, vectors and a few facts a row. It keeps no text."""

from array import array
from collections import Counter, defaultdict

import numpy as np

from scrubjay_memory.history import Message
from scrubjay_memory.note import Note
from scrubjay_memory.search.embedder import Vectors
from scrubjay_memory.terms import terms


class Index:
    def __init__(self) -> None:
        self.items: list[str] = []
        self.rows: dict[str, int] = {}
        self.postings: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self.live, self.is_note = array("b"), array("b")
        self.lengths, self.times = array("f"), array("d")
        self.vectors: Vectors = np.zeros((0, 0), dtype=np.float32)

    def remove(self, item: str) -> None:
        if (row := self.rows.pop(item, None)) is not None:
            self.live[row] = 0

    def add(self, item: str, content: Note | Message) -> int:
        self.remove(item)
        row = self.rows[item] = len(self.items)
        self.items.append(item)
        words = terms(content.text)
        for term in Counter(words):
            self.postings[term].append(row)
        self.live.append(1)
        self.is_note.append(isinstance(content, Note))
        self.lengths.append(len(words))
        self.times.append(
            (content.origin.at if isinstance(content, Note) else content.at).timestamp()
        )
        return row

    def set_vectors(self, rows: list[int], vectors: Vectors) -> None:
        if len(self.vectors) < len(self.items):
            grown = np.zeros((len(self.items) * 5 // 4 + 8, vectors.shape[1]), dtype=np.float32)
            grown[: len(self.vectors), : self.vectors.shape[1]] = self.vectors
            self.vectors = grown
        self.vectors[rows] = vectors
