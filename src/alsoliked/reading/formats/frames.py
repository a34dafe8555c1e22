"""pandas frames, and any table that gives Arrow batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.formats.nested import column_at, fields_of_schema
from alsoliked.reading.formats.python_objects import records_part
from alsoliked.reading.layouts.grid_cells import dense_grid_part, is_total
from alsoliked.reading.layouts.grids import SAMPLED_COLUMNS, grid_shape
from alsoliked.reading.layouts.reshape import laid_out
from alsoliked.reading.parts import SAMPLE_ROWS, Block, Part, no_rows, sample_of
from alsoliked.reading.values.python_values import as_text, column_of, leaves


def pandas_part(frame: Any, name: str, chooser: Chooser) -> Part:
    """Column by column, since one of mixed objects would stop a conversion of the whole."""
    if not chooser.catalogue and (grid := _pivot_part(frame, name, chooser)):
        return grid
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    objects = frame.head(SAMPLE_ROWS).select_dtypes(object, exclude="string").to_numpy().ravel()
    if any(isinstance(leaf, Mapping) for leaf in leaves(objects.tolist())):
        frame = frame.astype(object).where(frame.notna(), None).rename(columns=str)
        return records_part(frame.to_dict("records"), name, chooser)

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
    part = Part(
        name,
        None if header == list(map(str, range(len(header)))) else header,
        sample_of(head),
        lambda wanted: iter([Block(list(map(column, wanted)), range(1, len(frame) + 1))]),
    )
    return laid_out(part, chooser)


def _pivot_part(frame: Any, name: str, chooser: Chooser) -> Part | None:
    """A frame of numbers whose index labels a grid, as `crosstab` and `pivot` make them."""
    index, columns = frame.index, frame.columns.get_level_values(-1)
    is_labelled = index.name or columns.name or index.dtype.kind not in "iu"
    if (
        not is_labelled
        or index.nlevels > 1
        or any(each.kind not in "biuf" for each in frame.dtypes)
    ):
        return None
    corner = frame.iloc[:SAMPLE_ROWS, :SAMPLED_COLUMNS]
    header = [as_text(index.name), *map(as_text, columns[:SAMPLED_COLUMNS])]
    cells = corner.to_numpy(float, na_value=np.nan).tolist()
    sample = [
        list(map(as_text, [label, *row])) for label, row in zip(corner.index, cells, strict=True)
    ]
    shape = grid_shape(header, sample, chooser, name, across=as_text(columns.name))
    if shape is None:
        return None
    values = frame.to_numpy(float, na_value=np.nan)
    labels = [index.tolist(), columns.tolist()]
    # `margins` adds a row and a column of totals.
    height, width = (len(each) - is_total(as_text(each[-1])) for each in labels)
    down, along = (
        column_of(each[:size]) for each, size in zip(labels, (height, width), strict=True)
    )
    return dense_grid_part(values[:height, :width], down, along, shape.layout, name, chooser)


def batches_part(schema: pa.Schema, batches: Iterator[pa.RecordBatch], name: str) -> Part:
    first = next(batches, None)
    if first is None:
        raise no_rows(name)
    return arrow_part(schema, first, lambda names: chain([first], batches), name)


def arrow_part(
    schema: pa.Schema,
    head: pa.RecordBatch | None,
    batches: Callable[[list[str]], Iterator[pa.RecordBatch]],
    name: str,
) -> Part:
    """`batches` gives all the rows, with at least the columns of these names."""
    fields = fields_of_schema(schema)

    def columns(batch: pa.RecordBatch, wanted: Iterable[int]) -> list[pa.Array]:
        if not fields.nested and batch.schema.names == schema.names:  # Names may repeat.
            return [batch.column(place) for place in wanted]
        paths = (fields.paths[place] for place in wanted)
        return [column_at(batch.column(path[0]), path[1:]) for path in paths]

    def blocks(wanted: list[int]) -> Iterator[Block]:
        first = 1
        for batch in batches(list(dict.fromkeys(fields.paths[place][0] for place in wanted))):
            yield Block(columns(batch, wanted), range(first, first + len(batch)))
            first += len(batch)

    sample = []
    if head is not None:
        every = range(len(fields.paths))
        sample = sample_of(pa.record_batch(columns(head[:SAMPLE_ROWS], every), fields.header))
    return Part(name, fields.header, sample, blocks, nested=fields.nested)
