"""Arrow arrays without nulls as NumPy ones, and back, with no copy."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array


def arrow(values: Array) -> pa.Array:
    """Wrap numbers without a copy, and without `pyarrow.array`, which imports pandas if it can."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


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


def as_texts(cuts: Array, data: Any) -> pa.Array:
    """The reverse of `cuts_and_data`."""
    buffers = [None, pa.py_buffer(cuts), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(cuts) - 1, buffers)
