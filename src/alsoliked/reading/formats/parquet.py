"""Parquet files, of which only the chosen columns are read."""

from __future__ import annotations

from functools import partial
from typing import IO

from alsoliked.reading.formats.frames import arrow_part
from alsoliked.reading.parts import SAMPLE_ROWS, Part


def parquet_part(stream: IO[bytes], name: str, row_groups: list[int] | None = None) -> Part:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream)
    head = next(file.iter_batches(SAMPLE_ROWS), None)
    batches = partial(file.iter_batches, 2**20, row_groups)
    return arrow_part(file.schema_arrow, head, batches, name)
