"""A long column of ids or titles, kept as its distinct texts and a number per row."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.buffers import as_texts, cuts_and_data
from alsoliked.kernels.texts import code_texts, move_slots

_STRIDE = 2**15


class Coder:
    """Numbers texts block by block, so that the blocks need not be kept. A null counts as empty."""

    def __init__(self) -> None:
        self._seed, self._known = int.from_bytes(os.urandom(4)), 0
        self._slots, self._work = np.zeros(2, np.int64), np.empty(_STRIDE, np.int64)
        self._cuts, self._data = np.zeros(1, np.int64), np.zeros(0, np.uint8)

    def codes(self, column: Any) -> Array:
        codes, done = np.empty(len(column), np.int32), 0
        for chunk in getattr(column, "chunks", [column]):
            chunk = chunk.fill_null("") if chunk.null_count else chunk
            cuts, data = cuts_and_data(chunk.cast(pa.large_string()))
            for first in range(0, len(chunk), _STRIDE):
                part = cuts[first : first + _STRIDE + 1]
                self._make_room(len(part) - 1, part[-1] - part[0])
                self._known = code_texts(
                    (part, data), self._seed, self._slots, (self._cuts, self._data), self._known,
                    self._work, codes[done : done + len(part) - 1],
                )  # fmt: skip
                done += len(part) - 1
        return codes

    def texts(self) -> pa.Array:
        return as_texts(self._cuts[: self._known + 1], self._data)

    def _make_room(self, texts: int, size: int) -> None:
        known, used = self._known, self._cuts[self._known]
        # Room that is never used takes no memory, and so costs less than another move.
        if used + size > len(self._data):
            self._data = _grown(self._data[:used], 4 * (used + size))
        if known + texts >= len(self._cuts):
            self._cuts = _grown(self._cuts[: known + 1], 4 * (known + texts))
        if 2 * (known + texts) > len(self._slots):
            larger = np.zeros(2 << (known + texts).bit_length(), np.int64)
            move_slots(self._slots, larger)
            self._slots = larger


def _grown(values: Array, size: int) -> Array:
    grown = np.empty(size, values.dtype)
    grown[: len(values)] = values
    return grown
