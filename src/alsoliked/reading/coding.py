"""A long column of ids or titles, kept as its distinct texts and a number per row."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.kernels.coding import code_texts

_STRIDE = 2**17


class Coder:
    """Numbers texts block by block, so that the blocks need not be kept. A null counts as empty."""

    def __init__(self) -> None:
        self._seed, self._known = int.from_bytes(os.urandom(4)), 0
        self._slots, self._cuts, self._data = (
            np.zeros(2, np.int64),
            np.zeros(1, np.int64),
            np.zeros(0, np.uint8),
        )

    def codes(self, column: Any) -> Array:
        codes, done = np.empty(len(column), np.int32), 0
        for chunk in getattr(column, "chunks", [column]):
            for first in range(0, len(chunk), _STRIDE):
                texts = chunk[first : first + _STRIDE].fill_null("").cast(pa.large_string())
                cuts = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]
                self._make_room(len(texts), cuts[-1] - cuts[0])
                self._add(
                    cuts,
                    np.frombuffer(texts.buffers()[2] or b"", np.uint8),
                    codes[done:][: len(texts)],
                )
                done += len(texts)
        return codes

    def texts(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self._cuts), pa.py_buffer(self._data)]
        return pa.Array.from_buffers(pa.large_string(), self._known, buffers)

    def _add(self, cuts: Array, data: Array, codes: Array) -> None:
        cuts, data = cuts.view(), data.view()
        cuts.flags.writeable = data.flags.writeable = False  # One kind of array, so one compile.
        self._known = code_texts(
            cuts, data, self._seed, self._slots, self._cuts, self._data, self._known, codes
        )

    def _make_room(self, texts: int, size: int) -> None:
        known, used = self._known, self._cuts[self._known]
        if used + size > len(self._data):
            self._data = _grown(self._data[:used], 2 * (used + size))
        if known + texts >= len(self._cuts):
            room = 2 ** (known + texts).bit_length()
            self._cuts, self._slots = (
                _grown(self._cuts[: known + 1], room),
                np.zeros(4 * room, np.int64),
            )
            self._known = 0  # Adding the known texts again writes each over itself.
            self._add(self._cuts, self._data, np.empty(known, np.int32))


def _grown(values: Array, size: int) -> Array:
    grown = np.empty(size, values.dtype)
    grown[: len(values)] = values
    return grown
