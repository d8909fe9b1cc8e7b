"""Vectors as Redis stores them, and as an index holds them."""

import zlib

import numpy as np

from scrubjay_memory.search.embedder import Vectors

_BLOCK = 4096


def stamp(model: str, text: str) -> bytes:
    """Ties a stored vector to its model and text, so that a change of either renews it."""
    return zlib.crc32(f"passages\0{model}\0{text}".encode()).to_bytes(4)


def pack(vectors: Vectors) -> bytes:
    """A byte a dimension, for each of an item's passages in turn."""
    scaled = np.rint(vectors * 127 / (np.abs(vectors).max(axis=1, keepdims=True) + 1e-9))
    return bytes(scaled.astype(np.int8).tobytes())


def unpack(packed: bytes) -> Vectors:
    return np.frombuffer(packed, dtype=np.int8).astype(np.float32)


class Matrix:
    """Unit vectors by row, in blocks, so that growing never copies more than one block."""

    def __init__(self) -> None:
        self._blocks: dict[int, Vectors] = {}

    def put(self, row: int, vector: Vectors) -> None:
        number, place = divmod(row, _BLOCK)
        block = self._blocks.get(number)
        if block is None or place >= len(block):
            grown = np.zeros((min(_BLOCK, place * 3 // 2 + 2), len(vector)), dtype=np.float32)
            if block is not None:
                grown[: len(block)] = block
            block = self._blocks[number] = grown
        block[place] = vector / (float(vector @ vector) ** 0.5 or 1)

    def similarities(self, vector: Vectors, rows: int) -> Vectors:
        """The cosine with each row, or zero where it has no vector."""
        found = np.zeros(rows, dtype=np.float32)
        for number, block in self._blocks.items():
            part = found[number * _BLOCK :][: len(block)]
            np.matmul(block[: len(part)], vector, out=part)
        return found
