"""What the readers of ids, numbers and times have in common.

Some spellings can be settled only by the whole column. So a reader returns the evidence that it
saw, and takes evidence from elsewhere: from other partitions on Spark, or from the first fit.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array
from alsoliked.errors import DataError


@dataclass(frozen=True)
class Parsed:
    values: Array
    bad: Array  # Marks the values that could not be read.
    evidence: set[str] = field(default_factory=set)
    local: bool = False  # For times: whether any was written with no zone.


def is_text(column: Any) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def is_list(column: Any) -> bool:
    return hasattr(column.type, "value_field")


def to_text(column: Any) -> Any:
    if is_text(column):
        return column
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:
        raise DataError(f"A column of type {column.type} cannot be read as text.") from None


def distinct(column: Any) -> tuple[pa.Array, Array]:
    """A column's distinct values, and each row's place among them. A null text is empty."""
    if isinstance(column, pa.DictionaryArray):  # As `RawColumns` makes them.
        return column.dictionary, np.frombuffer(column.indices.buffers()[1], np.int32, len(column))
    if column.null_count and is_text(column):
        column = column.fill_null("")
    coded = pc.dictionary_encode(column, null_encoding="encode")
    if isinstance(coded, pa.ChunkedArray):
        if not coded.num_chunks:
            return pa.array([], column.type), np.zeros(0, np.int32)
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in coded.chunks])
        return coded.chunks[-1].dictionary, codes
    return coded.dictionary, coded.indices.to_numpy().copy()


def floats(column: Any, via: pa.DataType | None = None) -> Array | None:
    """A column of plainly written numbers, NaN where null; None if it is anything else.

    With `via`, a timestamp type, the column holds such times, and the numbers are their ticks.
    """
    values, done = np.empty(len(column)), 0
    try:
        # A piece at a time, so that the steps between take little memory. Most columns fail early.
        for piece in (column[:100], *getattr(column[100:], "chunks", [column[100:]])):
            numbers = piece.cast(via).cast(pa.int64()) if via else piece
            values[done:][: len(piece)] = numbers.cast(pa.float64(), safe=False).to_numpy(False)
            done += len(piece)
    except pa.ArrowException:
        return None
    return values


def beyond(values: Array, limit: float) -> Array:
    return (values >= limit) | (values <= -limit)
