"""pandas frames, and any table that gives Arrow batches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from alsoliked.reading.formats.python_objects import as_text, column_of
from alsoliked.reading.parts import SAMPLE_ROWS, Block, Part, no_rows, sample_of


def pandas_part(frame: Any, name: str) -> Part:
    """Column by column, since one of mixed objects would stop a conversion of the whole."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def column(position: int, rows: int | None = None) -> pa.Array:
        series = frame.iloc[:rows, position]
        if str(series.dtype).startswith("period"):
            series = series.dt.to_timestamp()
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):
            values = series.astype(object).where(series.notna(), None).tolist()
            return column_of(list(map(as_text, values)) if rows else values)

    header = [str(label) for label in frame.columns]
    head = pa.table([column(place, SAMPLE_ROWS) for place in range(len(header))], header)
    return Part(
        name,
        None if header == list(map(str, range(len(header)))) else header,
        sample_of(head),
        lambda wanted: iter([Block(list(map(column, wanted)), range(1, len(frame) + 1))]),
    )


def batches_part(header: list[str], batches: Iterator[pa.RecordBatch], name: str) -> Part:
    first = next(batches, None)
    if first is None:
        raise no_rows(name)
    return Part(
        name,
        header,
        sample_of(first),
        lambda wanted: numbered_blocks(batch.select(wanted) for batch in chain([first], batches)),
    )


def numbered_blocks(batches: Iterator[pa.RecordBatch]) -> Iterator[Block]:
    first = 1
    for batch in batches:
        yield Block(batch.columns, range(first, first + len(batch)))
        first += len(batch)
