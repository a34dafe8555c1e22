"""Every kind of data that can be read, as a run of parts."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array
from alsoliked.errors import DataError
from alsoliked.options.reading import ReadOptions, listed
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.formats import folders, streams
from alsoliked.reading.formats.delimited import delimited_part
from alsoliked.reading.formats.frames import batches_part, pandas_part
from alsoliked.reading.formats.json_records import as_json, json_part
from alsoliked.reading.formats.parquet import parquet_part
from alsoliked.reading.formats.python_objects import (
    mapping_part,
    records_part,
)
from alsoliked.reading.formats.sparse_matrix import entries_of, is_matrix
from alsoliked.reading.layouts.grid_cells import dense_grid_part, entries_part
from alsoliked.reading.layouts.reshape import laid_out
from alsoliked.reading.layouts.shape import BY_ITEM, BY_USER, GRIDS
from alsoliked.reading.parts import Block, Export, Part

_MOST_FIELDS = 4  # User, item, rating and time.


def sources_in(data: Any) -> list[Any]:
    """Each of several paths or frames. A list of records is one source."""
    if isinstance(data, list | tuple) and data and not _is_record(data[0]):
        return [source for each in data for source in sources_in(listed(each))]
    return [data]


def _is_record(value: Any) -> bool:
    is_row = isinstance(value, np.ndarray) and value.ndim == 1
    return is_row or isinstance(value, Mapping | list | tuple | set | frozenset)


def exports_of(data: Any) -> list[tuple[Export, Any]]:
    """Each file or frame with its export, which the numbered parts of one table share."""
    found, copies = [], Counter[str]()
    shared: dict[tuple[str, int], Export] = {}
    for source in sources_in(data):
        if not folders.is_path(source):
            found.append((Export("the data"), source))
            continue
        for path in folders.files_of(source):
            copies[path] += 1
            name = streams.display_name(folders.export_name(path))
            found.append((shared.setdefault((name, copies[path]), Export(name)), path))
    return found


def parts_of(
    data: Any, chooser: Chooser, options: ReadOptions
) -> Generator[tuple[Export, Part], None, None]:
    """Each part with the export that it is of. Read a part before asking for the next."""
    for export, source in exports_of(data):
        if not folders.is_path(source):
            yield export, _object_part(source, chooser)
            continue
        with streams.opened(source) as stream:
            parts = _file_parts(stream, streams.display_name(source), chooser, options)
            for part in parts:
                own = export if len(parts) == 1 else Export(part.name)  # Sheets may overlap too.
                yield own, with_partition(part, source, chooser)


def with_partition(part: Part, path: str, chooser: Chooser) -> Part:
    """With the columns that the file's folders hold, where the file lacks their like."""
    extra = {
        name: value
        for name, value in folders.partition_of(path).items()
        if chooser.has_use_for(name, value or "", part)
    }
    if not extra:
        return part
    width, values = part.width, [pa.scalar(value, pa.string()) for value in extra.values()]

    def blocks(wanted: list[int]) -> Iterator[Block]:
        inside = [place for place in wanted if place < width] or [0]
        for block in part.blocks(inside):
            own = dict(zip(inside, block.columns, strict=True))
            columns = [
                own[place] if place < width else pa.repeat(values[place - width], len(block.lines))
                for place in wanted
            ]
            yield replace(block, columns=columns)

    sample = [[*row, *(value or "" for value in extra.values())] for row in part.sample]
    return replace(
        part, header=part.header and [*part.header, *extra], sample=sample, blocks=blocks
    )


def _object_part(data: Any, chooser: Chooser) -> Part:
    name = "the catalogue" if chooser.catalogue else "the data"
    if isinstance(data, Mapping):
        return mapping_part(data, name, chooser)
    if isinstance(data, list | tuple):
        return records_part(list(data), name, chooser)
    if is_matrix(data):
        return _matrix_part(data, name, chooser)
    if isinstance(data, np.ndarray):
        return _array_part(np.asarray(data), name, chooser)
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return pandas_part(data, name, chooser)
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):  # A lazy Polars frame.
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__"):
        try:
            reader = pa.RecordBatchReader.from_stream(data)
        except pa.ArrowException as error:
            raise DataError(f"The data is not a table ({error}).") from None
        return laid_out(batches_part(reader.schema, iter(reader), name), chooser)
    raise DataError(
        f"Cannot read a {type(data).__name__}. Give a path, a frame, a dict of user -> items, "
        "records, a cursor, an array or a SciPy sparse matrix."
    )


def _matrix_part(matrix: Any, name: str, chooser: Chooser) -> Part:
    """Unless its values are asked for, a positive one is a like and a negative one a dislike."""
    rows, values = entries_of(matrix)
    down, along = (pa.array(each.astype(np.int64)) for each in (rows.owners(), rows.indices))
    ratings = pa.array(np.where(values < 0, -1.0, np.nan)) if (values < 0).any() else None
    if chooser.role_of_values():
        ratings = pa.array(values.astype(np.float64))
    layout = chooser.layout if chooser.layout in GRIDS else BY_USER
    return entries_part(down, along, ratings, layout, name, chooser)


def _array_part(array: Array, name: str, chooser: Chooser) -> Part:
    """A grid of numbers, whose ids are its rows and columns from 0; or else a table."""
    if array.dtype.names:
        return records_part(
            [array.dtype.names, *array.tolist()], name, replace(chooser, header=True)
        )
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.size:
        return records_part(np.atleast_1d(array).tolist(), name, chooser)
    layout, values = chooser.layout, np.nan_to_num(array)
    is_narrow, are_small = array.shape[1] <= _MOST_FIELDS, (abs(values) <= 10).all()
    if layout is None and not {"user", "item"} & chooser.given.keys():
        if np.isin(values, (0, 1)).all() or (
            not is_narrow and (are_small or (values == 0).mean() > 0.3)
        ):
            layout = BY_USER
        elif are_small or not is_narrow:
            raise DataError(
                f"An array of shape {array.shape} could be a grid, or have a row for each like. "
                f'Say which with `layout`: "{BY_USER}", "{BY_ITEM}" or "rows".'
            )
    if layout in GRIDS:
        down, along = (pa.array(np.arange(size)) for size in array.shape)
        return dense_grid_part(array, down, along, layout, name, chooser)
    batch = pa.record_batch(list(array.T), list(map(str, range(array.shape[1]))))
    part = replace(batches_part(batch.schema, iter([batch]), name), header=None)
    return laid_out(part, replace(chooser, layout=layout or "rows"))


def _file_parts(stream: Any, name: str, chooser: Chooser, options: ReadOptions) -> list[Part]:
    magic = stream.peek(4)[:4]
    if magic == b"\x89als":
        raise DataError(f"{name} is a saved model. This needs the data that it was fitted on.")
    if magic == b"PAR1":
        part = parquet_part(stream if stream.seekable() else io.BytesIO(stream.read()), name)
        return [laid_out(part, chooser)]
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from alsoliked.reading.formats.xlsx import sheet_parts

        return sheet_parts(stream.read(), name, chooser)
    return [text_part(stream, name, chooser, options)]


def text_part(stream: IO[bytes], name: str, chooser: Chooser, options: ReadOptions) -> Part:
    given, found = [options.encoding] if options.encoding else [], ["utf-8"]
    if given and chooser.catalogue:  # It often comes from another program.
        given = ["utf-8", "utf-8-sig", *given]
    chunks = streams.utf8_chunks(stream, name, given, found)
    head = next(chunks, b"")
    if head[:4096].count(0) > len(head[:4096]) // 20 + 4:
        raise streams.not_text(name)
    if json_head := as_json(head):
        part = json_part(chain([json_head], chunks), name, chooser, options.skip_bad_rows)
    else:
        part = delimited_part(
            streams.line_blocks(chain([head], chunks), name), name, chooser, options
        )
    return replace(part, encodings=found)
