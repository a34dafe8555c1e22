"""Parquet files, of which only the chosen columns are read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

from alsoliked.reading.formats.frames import numbered_blocks
from alsoliked.reading.parts import SAMPLE_ROWS, Block, Part, sample_of


def parquet_part(stream: IO[bytes], name: str, row_groups: list[int] | None = None) -> Part:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream)
    header = file.schema_arrow.names
    first = next(file.iter_batches(SAMPLE_ROWS), None)

    def blocks(wanted: list[int]) -> Iterator[Block]:
        names = [header[place] for place in wanted]
        batches = file.iter_batches(2**20, row_groups, columns=list(dict.fromkeys(names)))
        return numbered_blocks(batch.select(names) for batch in batches)

    return Part(name, header, [] if first is None else sample_of(first), blocks)
