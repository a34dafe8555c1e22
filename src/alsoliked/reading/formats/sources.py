"""Every kind of data that can be read, as a run of parts."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa

from alsoliked.errors import DataError
from alsoliked.options.reading import ReadOptions
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.formats import folders, streams
from alsoliked.reading.formats.delimited import delimited_part
from alsoliked.reading.formats.frames import batches_part, pandas_part
from alsoliked.reading.formats.json_records import as_json, json_part
from alsoliked.reading.formats.parquet import parquet_part
from alsoliked.reading.formats.python_objects import (
    columns_part,
    mapping_part,
    records_part,
)
from alsoliked.reading.formats.sparse_matrix import entries_of, is_matrix
from alsoliked.reading.parts import Block, Export, Part


def sources_in(data: Any) -> list[Any]:
    """Each of several paths or frames. A list of records is one source."""
    if isinstance(data, list | tuple) and data and not isinstance(data[0], Mapping | list | tuple):
        return [source for each in data for source in sources_in(each)]
    return [data]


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


def parts_of(data: Any, chooser: Chooser, options: ReadOptions) -> Iterator[tuple[Export, Part]]:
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
        return _matrix_part(data, name)
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return pandas_part(data, name)
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):  # A lazy Polars frame.
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__"):
        try:
            reader = pa.RecordBatchReader.from_stream(data)
        except pa.ArrowException as error:
            raise DataError(f"The data is not a table ({error}).") from None
        return batches_part(reader.schema.names, iter(reader), name)
    raise DataError(
        f"Cannot read a {type(data).__name__}. Give a path, a frame, a dict of user -> items, "
        "a list of records or a SciPy sparse matrix."
    )


def _matrix_part(matrix: Any, name: str) -> Part:
    """A positive entry is a like with no rating, and a negative one a dislike."""
    rows, negative = entries_of(matrix)
    columns = [pa.array(each.astype(np.int64)) for each in (rows.owners(), rows.indices)]
    roles: tuple[str, ...] = ("user", "item")
    if negative is not None:
        columns, roles = [*columns, pa.array(np.where(negative, -1.0, np.nan))], (*roles, "rating")
    return columns_part(columns, roles, name)


def _file_parts(stream: Any, name: str, chooser: Chooser, options: ReadOptions) -> list[Part]:
    magic = stream.peek(4)[:4]
    if magic == b"\x89als":
        raise DataError(f"{name} is a saved model. This needs the data that it was fitted on.")
    if magic == b"PAR1":
        return [parquet_part(stream if stream.seekable() else io.BytesIO(stream.read()), name)]
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from alsoliked.reading.formats.xlsx import sheet_parts

        return sheet_parts(stream.read(), name, chooser)
    return [text_part(stream, name, chooser, options)]


def text_part(stream: IO[bytes], name: str, chooser: Chooser, options: ReadOptions) -> Part:
    chunks = streams.utf8_chunks(stream, name)
    head = next(chunks, b"")
    if head[:4096].count(0) > len(head[:4096]) // 20 + 4:
        raise streams.not_text(name)
    if json_head := as_json(head):
        return json_part(chain([json_head], chunks), name, chooser, options.skip_bad_rows)
    blocks = streams.line_blocks(chain([head], chunks), name)
    return delimited_part(blocks, name, chooser, options)
