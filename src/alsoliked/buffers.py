"""Arrow arrays as NumPy ones and back, with no copy.

PyArrow's own conversions import pandas where it is installed, which takes longer than a stored
answer does.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, starts


def arrow(values: Array, missing: Array | None = None) -> pa.Array:
    """Numbers as an Arrow array, with nulls where they are marked `missing`."""
    buffers = [_validity(missing), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _validity(missing: Array | None) -> pa.Buffer | None:
    if missing is None or not missing.any():
        return None
    return pa.py_buffer(np.packbits(~missing, bitorder="little"))


def numbers(values: pa.Array, dtype: Any) -> Array:
    """The reverse of `arrow`, for values without nulls; the result is read-only."""
    values = values.cast(pa.from_numpy_dtype(dtype))
    return np.frombuffer(values.buffers()[1] or b"", dtype)[values.offset :][: len(values)]


def cuts_and_data(texts: pa.Array) -> tuple[Array, Array]:
    """The offsets and bytes of an Arrow array of large strings: read-only, so one kind of array."""
    _, cuts, data = texts.buffers()
    both = (
        np.frombuffer(cuts, np.int64)[texts.offset :][: len(texts) + 1],
        np.frombuffer(data or b"", np.uint8),
    )
    for each in both:
        each.flags.writeable = False
    return both


def bytes_of(texts: pa.Array) -> Array:
    """The texts' UTF-8, end to end."""
    cuts, data = cuts_and_data(texts.cast(pa.large_string()))
    return data[cuts[0] : cuts[-1]]


def as_texts(cuts: Array, data: Any, missing: Array | None = None) -> pa.Array:
    """The reverse of `cuts_and_data`."""
    buffers = [_validity(missing), pa.py_buffer(cuts), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(cuts) - 1, buffers)


def from_list(values: Sequence[Any], dtype: Any) -> pa.Array:
    """Python's numbers, or its texts if `dtype` is str, with a null for each None."""
    missing = np.array([value is None for value in values], bool)
    if dtype is not str:
        return arrow(np.array([value or 0 for value in values], dtype), missing)
    texts = [(value or "").encode() for value in values]
    cuts = starts(np.fromiter(map(len, texts), np.int64, len(texts)))
    return as_texts(cuts, b"".join(texts), missing).cast(pa.string())
