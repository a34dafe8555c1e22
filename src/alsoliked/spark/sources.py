"""Frames and files as work for the executors, which read them by the local rules."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

from alsoliked.arrays import changes, cut_evenly, starts
from alsoliked.errors import DataError, OptionError
from alsoliked.options.reading import ReadOptions
from alsoliked.reading.columns import orders
from alsoliked.reading.columns.chooser import Chooser, labels
from alsoliked.reading.formats import folders, streams
from alsoliked.reading.formats.frames import batches_part
from alsoliked.reading.formats.json_records import as_json
from alsoliked.reading.formats.nested import column_at, fields_of_schema
from alsoliked.reading.formats.parquet import parquet_part
from alsoliked.reading.formats.sources import parts_of, text_part, with_partition
from alsoliked.reading.formats.text_layout import find_layout
from alsoliked.reading.layouts.reshape import laid_out
from alsoliked.reading.layouts.shape import GRIDS
from alsoliked.reading.parts import (
    SAMPLE_ROWS,
    Block,
    Export,
    NoRowsError,
    Part,
    RowNumbers,
    no_rows,
)
from alsoliked.reading.raw_columns import RawColumns
from alsoliked.reading.values.arrow_columns import distinct

Batches = Iterator[pa.RecordBatch]

_HEAD_LINES = 300
_ROWS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Raw:
    frame: DataFrame
    gather: Callable[[Batches], Iterator[RawColumns]]  # A partition's rows, an export at a time.
    exports: list[str] = field(default_factory=list)  # In the order given, where that is known.
    layout: str = "rows"  # Of the first file, as is the next.
    encoding: str | None = None
    is_numbered: bool = False


def _is_address(path: str) -> bool:
    """Whether a path is an address, such as s3a://..., that only Spark can open."""
    return bool(re.match(r"[a-z][a-z0-9+.-]+:/", path))


def from_files(spark: SparkSession, paths: list[str], options: ReadOptions) -> Raw:
    if any(map(_is_address, paths)):
        return _from_remote(spark, paths, options)
    files = [os.path.abspath(file) for path in paths for file in folders.files_of(path)]
    files = list(dict.fromkeys(files))
    row_groups = list(map(_row_groups, files))
    chooser = Chooser.for_events(options)
    first, chosen = _first_table(files, chooser, options)
    if first:  # Each piece must be read alike, whatever its own first rows look like.
        chooser = replace(chooser.settled_by(first, chosen), may_hold_lists=False)
        chooser = replace(chooser, layout=first.layout) if len(files) == 1 else chooser
    if first and not _may_be_split(first, chosen, options):
        raw = _from_own_readers(spark, files, [None] * len(files), chooser, options)
    elif any(groups is not None for groups in row_groups):
        raw = _from_own_readers(spark, files, row_groups, chooser, options)
    else:  # Spark takes every path for a pattern.
        literal = [re.sub(r"[][{}*?\\]", r"\\\g<0>", file.replace(os.sep, "/")) for file in files]
        raw = _from_text(spark.read.text(literal), chooser, options)
    raw = replace(raw, exports=list(map(folders.export_name, files)))
    if first is None:
        return raw
    encoding = first.encodings[-1] if first.encodings else None
    return replace(raw, layout=first.layout, encoding=encoding, is_numbered=first.is_numbered)


def _first_table(
    files: list[str], chooser: Chooser, options: ReadOptions
) -> tuple[Part | None, dict[str, int]]:
    """With its columns. None if the first file has no rows."""
    chooser = replace(chooser, row_numbers=RowNumbers())
    with suppress(NoRowsError), closing(parts_of(files[0], chooser, options)) as parts:
        _, part = next(parts)
        if part.is_numbered and len(files) > 1:
            raise OptionError("Spark cannot number the baskets of several files. Join the files.")
        try:
            return part, chooser.choose(part)
        except (DataError, OptionError):
            if len(files) > 1 and chooser.choose_half(part):
                raise DataError("On Spark, join the orders and their lines first.") from None
            raise
    return None, {}


def _may_be_split(part: Part, chosen: dict[str, int], options: ReadOptions) -> bool:
    """Whether a piece of a table makes sense without the rest."""
    is_utf_8 = not options.encoding and set(part.encodings) <= {"utf-8"}
    is_whole = part.is_numbered or part.layout in GRIDS or orders.has_bare_lines(part, chosen)
    return is_utf_8 and not is_whole


def _columns_of_piece(part: Part, chooser: Chooser) -> dict[str, int]:
    """For a piece of a file or of a frame."""
    if part.is_numbered or part.layout in GRIDS:
        raise OptionError(f"Spark reads the `layout` {part.layout} only from one local file.")
    chosen = chooser.choose(part)
    if orders.has_bare_lines(part, chosen):
        raise DataError(
            f"In {part.name}, only an order's first line has its customer or status, and Spark "
            "would part the lines. Fill them in, or read it as a local file."
        )
    return {role: place for role, place in chosen.items() if role != "order"}


def _from_remote(spark: Any, paths: list[str], options: ReadOptions) -> Raw:
    # PySpark has no public way to ask a remote file system what it holds.
    hadoop, settings = spark._jvm.org.apache.hadoop, spark._jsc.hadoopConfiguration()  # noqa: SLF001
    for path in paths:
        for mark, kind in folders.VERSIONED.items():
            pattern = hadoop.fs.Path(path, mark)
            if pattern.getFileSystem(settings).globStatus(pattern):
                raise folders.versioned(path, kind)
    text = spark.read.option("recursiveFileLookup", True).text(paths)
    first = text.select(f.col("value").cast("binary")).head()
    if first is None:
        raise no_rows(paths[0])
    if not bytes(first[0]).startswith(b"PAR1"):
        return _from_text(text, Chooser.for_events(options), options)
    # Spark reads either the columns in folders' names or every subfolder, but not both.
    partitioned = any(folders.partition_of(_path_of(file)) for file in text.inputFiles())
    frame = spark.read.options(mergeSchema=True, recursiveFileLookup=not partitioned).parquet(
        *paths
    )
    if len(frame.inputFiles()) < len(text.inputFiles()):
        raise DataError(f"{paths[0]} mixes plain folders with partitions. Name one kind.")
    return from_frame(frame, options, f.col("_metadata.file_path"))


def _path_of(address: str) -> str:
    return unquote(re.sub(r"^file:/+(?=[A-Za-z]:)|^file:/*(?=/)", "", address))


def from_frame(frame: DataFrame, options: ReadOptions, file: Any = None) -> Raw:
    names = frame.columns
    frame = frame.select("*", f.lit("the data") if file is None else file)
    frame = frame.toDF(*map(str, range(len(names))), "file")  # A name may hold a dot.
    head = frame.drop("file").limit(SAMPLE_ROWS).toArrow()
    head, chooser = head.rename_columns(names).combine_chunks(), Chooser.for_events(options)
    part = batches_part(head.schema, iter(head.to_batches()), "the data")
    if (layout := laid_out(part, chooser).layout) != "rows":
        raise OptionError(f"Spark reads the `layout` {layout} only from a local file.")
    chosen = _columns_of_piece(part, chooser)
    taken, roles = labels(part, chosen), list(chosen)
    paths = fields_of_schema(head.schema).paths
    tops = [place if not part.nested else names.index(paths[place][0]) for place in chosen.values()]
    steps = [paths[place][1:] for place in chosen.values()]

    def gather(batches: Batches) -> Iterator[RawColumns]:
        for table in _bundles(batches):
            firsts = changes(distinct(table["file"])[1]).tolist()
            for first, last in zip(firsts, [*firsts[1:], len(table)], strict=True):
                raw_columns = RawColumns(options.separator_of_items, labels=taken)
                piece = table[first:last]
                path = _path_of(piece["file"][0].as_py())
                outer = (piece[role].combine_chunks() for role in roles)
                block = Block(list(map(column_at, outer, steps)), range(len(piece)))
                raw_columns.add(roles, block, path, "", Export(folders.export_name(path)))
                yield raw_columns

    columns = [f.col(str(place)).alias(role) for role, place in zip(roles, tops, strict=True)]
    return Raw(frame.select(*columns, "file"), gather)


def _bundles(batches: Batches) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        waiting.append(batch)
        if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def _raw_columns(
    part: Part, name: str, chooser: Chooser, options: ReadOptions, is_whole: bool = False
) -> Iterator[RawColumns]:
    """A block at a time, unless the lines of orders lean on one another."""
    chosen = chooser.choose(part) if is_whole else _columns_of_piece(part, chooser)
    export = Export(name)
    empty = partial(RawColumns, options.separator_of_items, labels=labels(part, chosen))
    raw_columns = empty()
    with streams.reported_as_damage(part.name):
        for block in part.blocks(list(chosen.values())):
            raw_columns.add(list(chosen), block, part.name, part.unit, export)
            if "order" not in chosen:
                yield raw_columns
                raw_columns = empty()
    if raw_columns.rows:
        yield raw_columns


def _row_groups(file: str) -> list[int] | None:
    """The rows in each row group of a Parquet file. None for any other file."""
    from pyarrow.parquet import read_metadata

    with streams.opened(file) as stream:
        if not (stream.peek(4).startswith(b"PAR1") and stream.seekable()):
            return None
        facts = read_metadata(stream)
    return [facts.row_group(group).num_rows for group in range(facts.num_row_groups)]


def _from_own_readers(
    spark: SparkSession,
    files: list[str],
    row_groups: list[list[int] | None],
    chooser: Chooser,
    options: ReadOptions,
) -> Raw:
    """A task is a run of row groups, or a whole file, where there are none to go by.

    Spark's own reader lacks some of Parquet's types, such as UUIDs and nanoseconds.
    """
    tasks: list[tuple[str, list[int] | None]] = []
    for file, sizes in zip(files, row_groups, strict=True):
        if sizes is None:
            tasks.append((file, None))
        else:
            runs = cut_evenly(starts(np.array(sizes, np.int64)), _ROWS_AT_ONCE)
            tasks += [(file, list(range(*run))) for run in runs]

    def gather(batches: Batches) -> Iterator[RawColumns]:
        for number in chain.from_iterable(batch["id"].to_pylist() for batch in batches):
            file, groups = tasks[number]
            if groups is None:
                for export, part in parts_of(
                    file, replace(chooser, row_numbers=RowNumbers()), options
                ):
                    yield from _raw_columns(part, export.name, chooser, options, is_whole=True)
                continue
            name = f"{file} (counting from row group {groups[0]})" if groups[0] else file
            with streams.opened(file) as stream:
                part = laid_out(parquet_part(stream, name, groups), chooser)
                part = with_partition(part, file, chooser)
                yield from _raw_columns(part, folders.export_name(file), chooser, options)

    partitions = min(max(len(tasks), 1), 4 * spark.sparkContext.defaultParallelism)
    return Raw(spark.range(len(tasks), numPartitions=partitions), gather)


def _from_text(text: DataFrame, chooser: Chooser, options: ReadOptions) -> Raw:
    """Spark finds the lines, and the local reader parses them."""
    lines = text.select(
        f.col("value").cast("binary"),
        f.col("_metadata.file_path").alias("file"),
        f.col("_metadata.file_block_start").alias("start"),
        (f.col("_metadata.file_block_length") < f.col("_metadata.file_size")).alias("split"),
    )
    first_pieces = lines.where(f.col("start") == 0)
    # Where Spark splits a file, the later pieces need the lines above its first row.
    tops = {}
    for (file,) in first_pieces.where("split").select("file").distinct().collect():
        head = first_pieces.where(f.col("file") == file).limit(_HEAD_LINES).collect()
        top = [bytes(row.value) + b"\n" for row in head]
        content = b"".join(streams.utf8_chunks(io.BytesIO(b"".join(top)), file, (), []))
        skip = 0 if as_json(content) else find_layout(content, file, chooser).skip
        tops[file] = b"".join(top[:skip])

    def gather(batches: Batches) -> Iterator[RawColumns]:
        for (file, start), pieces in groupby(_pieces(batches), key=lambda piece: piece[0]):
            chunks = chain([tops[file] if start else b""], (content for _, content in pieces))
            path = _path_of(file)
            name = f"{path} (counting from byte {start:,})" if start else path
            try:
                part = text_part(io.BufferedReader(_Joined(chunks)), name, chooser, options)
            except NoRowsError:
                continue
            part = with_partition(part, path, chooser)
            yield from _raw_columns(part, folders.export_name(path), chooser, options)

    return Raw(lines, gather)


def _pieces(batches: Batches) -> Iterator[tuple[tuple[str, int], bytes]]:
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
