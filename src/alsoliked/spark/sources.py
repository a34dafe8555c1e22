"""Frames and files as one frame of raw columns, named by their roles."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

from alsoliked.arrays import changes
from alsoliked.errors import DataError, Error
from alsoliked.reading.columns import Chooser, labels
from alsoliked.reading.gathering import Gathered
from alsoliked.reading.layout import find_layout
from alsoliked.reading.options import ReadOptions
from alsoliked.reading.parts import SAMPLE_ROWS, NoRowsError, no_rows
from alsoliked.reading.records import as_json
from alsoliked.reading.sources import batches_part, text_part
from alsoliked.reading.streams import utf8_chunks
from alsoliked.reading.values import distinct, to_text

_HEAD_LINES = 300


@dataclass(frozen=True)
class Raw:
    """A column per role, and `file`.

    From text there are also `skipped` and `problem`, which are set only on rows that are no event.
    """

    frame: DataFrame
    labels: dict[str, str | int]


def from_frame(frame: DataFrame, options: ReadOptions, file: Any = None) -> Raw:
    head = frame.limit(SAMPLE_ROWS).toArrow()
    part = batches_part(frame.columns, iter(head.combine_chunks().to_batches()), "the data")
    chosen = Chooser.for_events(options).choose(part)
    columns = [frame[place].alias(role) for role, place in chosen.items()]
    file = f.lit(None).cast("string") if file is None else file
    return Raw(frame.select(*columns, file.alias("file")), labels(part, chosen))


def from_files(spark: SparkSession, paths: list[str], options: ReadOptions) -> Raw:
    reader = spark.read.option("recursiveFileLookup", True)
    first = reader.format("text").load(paths).select(f.col("value").cast("binary")).head()
    if first is None:
        raise no_rows(paths[0])
    if bytes(first[0]).startswith(b"PAR1"):
        frame = spark.read.option("mergeSchema", True).parquet(*paths)
        return from_frame(frame, options, f.col("_metadata.file_path"))
    return _from_text(reader.text(paths), options)


def _from_text(text: DataFrame, options: ReadOptions) -> Raw:
    """Spark finds the lines, and the local reader parses them, so that the rules are the same."""
    lines = text.select(
        f.col("value").cast("binary"),
        f.col("_metadata.file_path").alias("file"),
        f.col("_metadata.file_block_start").alias("start"),
        (f.col("_metadata.file_block_length") < f.col("_metadata.file_size")).alias("split"),
    )
    chooser = Chooser.for_events(options)

    def head(where: Any) -> list[Any]:
        return lines.where((f.col("start") == 0) & where).limit(_HEAD_LINES).collect()

    rows = head(f.lit(True))
    content = b"".join(bytes(row.value) + b"\n" for row in rows if row.file == rows[0].file)
    part = text_part(io.BytesIO(content), rows[0].file, chooser, options)
    taken = labels(part, chooser.choose(part))
    # Where Spark splits a file, the later pieces need the lines above its first row.
    tops = {}
    for (file,) in (
        lines.where(f.col("split") & (f.col("start") == 0)).select("file").distinct().collect()
    ):
        top = [bytes(row.value) + b"\n" for row in head(f.col("file") == file)]
        content = b"".join(utf8_chunks(io.BytesIO(b"".join(top)), file))
        skip = (
            0
            if as_json(content)
            else find_layout(content, file, chooser, options.item_separator).skip
        )
        tops[file] = b"".join(top[:skip])
    schema = pa.schema(
        [*((name, pa.string()) for name in (*taken, "file", "problem")), ("skipped", pa.int64())]
    )

    def parse(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for (file, start), pieces in groupby(_pieces(batches), key=lambda piece: piece[0]):
            chunks = chain([tops[file] if start else b""], (content for _, content in pieces))
            name = f"{file} (counting from byte {start:,})" if start else file
            try:
                yield from _parsed(io.BufferedReader(_Joined(chunks)), name, file, options, schema)
            except NoRowsError:
                continue
            except Error as error:
                yield pa.RecordBatch.from_pylist([{"problem": str(error)}], schema)

    ddl = ", ".join(
        f"`{name}` {'long' if name == 'skipped' else 'string'}" for name in schema.names
    )
    return Raw(lines.mapInArrow(parse, ddl), taken)


def _pieces(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[tuple[str, int], bytes]]:
    for batch in batches:
        firsts = changes(distinct(batch["file"])[1], batch["start"].to_numpy()).tolist()
        for first, last in zip(firsts, [*firsts[1:], len(batch)], strict=True):
            key = batch["file"][first].as_py(), batch["start"][first].as_py()
            yield key, b"\n".join(batch["value"][first:last].to_pylist()) + b"\n"


class _Joined(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def _parsed(
    stream: Any, name: str, file: str, options: ReadOptions, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    chooser = Chooser.for_events(options)
    part = text_part(stream, name, chooser, options)
    chosen = chooser.choose(part)
    for role in chosen.keys() - set(schema.names):
        raise DataError(f"{name} has a {role} column, and the first file has none.")
    for block in part.blocks(list(chosen.values())):
        gathered = Gathered(options.item_separator)
        gathered.add(list(chosen), block, name, part.unit, None)
        columns = [to_text(gathered.pop(column)) for column in schema.names]
        columns[schema.names.index("file")] = pa.repeat(file, gathered.rows)
        yield from pa.table(columns, schema.names).cast(schema).to_batches()
        if block.skipped:
            yield pa.RecordBatch.from_pylist([{"skipped": block.skipped}], schema)
