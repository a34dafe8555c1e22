"""Which files a path stands for, and what their names say about them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from alsoliked.errors import DataError

_PASSED_OVER = (".", "_", "~$")
_LEFT_BY_THE_SYSTEM = ("desktop.ini", "thumbs.db", "ehthumbs.db", "icon\r")
# What is kept beside a data file that has been served.
_SIDECAR = re.compile(r"\.(erasures|events(-wal|-shm)?)$")
# These tables keep the files of deleted rows, and a log that says which files are current.
VERSIONED = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
# The numbers in the names that Spark, Hive, Dask, PyArrow, DuckDB and BigQuery give to parts.
_PART_NUMBER = re.compile(
    r"^part-(?:[mr]-)?\d{5}|[-.]c\d{3}(?=\.)|^\d{6}_\d+|0{6}\d{6}(?=\.|$)"
    r"|(?:^part[-.]|^data_|(?<=^[0-9a-f]{32})-)\d+(?=\.parquet$)"
)
# Partitions by store or the like divide one table. These may each hold an export of their own.
_OF_ONE_RUN = re.compile(
    r"(?i)^(dt|ds|ts|.*(date|time|year|month|week|day|hour|run|batch|snapshot|export|load|ingest"
    r"|version).*)=|=\d{4}-?\d\d-?\d\d"
)


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def matches(path: str | os.PathLike[str]) -> list[str]:
    """The path, or what a pattern such as `*.csv` matches. Windows shells leave that to us."""
    path = os.fspath(path)
    if os.path.lexists(path) or not re.search(r"[*?]", path):
        return [path]
    found = sorted(glob.glob(path.replace("[", "[[]"), recursive=True))
    if "**" in path:  # It matches the files in a folder too.
        found = [each for each in found if not os.path.isdir(each)]
    return [each for each in found if _is_data(Path(each), _top(path))] or [path]


def _top(path: str | os.PathLike[str]) -> Path:
    """A path up to its first wildcard."""
    if os.path.lexists(path):
        return Path(path)
    return Path(*takewhile(lambda step: not re.search(r"[*?]", step), Path(path).parts))


def files_of(path: str | os.PathLike[str]) -> list[str]:
    """The files of a path, a pattern or a folder, without markers such as `_SUCCESS`."""
    files = [file for each in matches(path) for file in _files_in(each)]
    top = Path(os.path.abspath(_top(path)))
    for folder in sorted({folder for file in files for folder in _table_folders(file, top)}):
        for mark, kind in VERSIONED.items():
            if any(folder.glob(mark)):
                raise versioned(folder, kind)
    return files


def versioned(folder: object, kind: str) -> DataError:
    return DataError(
        f"{folder} is a table in {kind} format, whose files also hold rows that were deleted. "
        "Load it with Spark or a library for that format, and pass the frame or export it."
    )


def with_sidecars(path: str | os.PathLike[str]) -> list[str]:
    """The folders and files of a path that may have a log or erasures beside them."""
    found = matches(path)
    inside = [
        _SIDECAR.sub("", str(file))
        for folder in filter(os.path.isdir, found)
        for file in _walk(folder)
        if _SIDECAR.search(file.name)
    ]
    return [*filter(os.path.exists, found), *dict.fromkeys(inside)]


def _files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    files = [
        str(file)
        for file in sorted(_walk(path))
        if _is_data(file, Path(path)) and file.is_file() and file.stat().st_size
    ]
    if not files:
        raise DataError(f"The folder {path} holds no data files.")
    return files


def _walk(top: str) -> Iterator[Path]:
    """Each file below a folder, through links too. One that cannot be listed is an error."""

    def refuse(error: OSError) -> None:
        raise DataError(f"Cannot read {error.filename}: {error.strerror}.")

    visited = set()
    for folder, inside, files in os.walk(top, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            inside.clear()
            continue
        visited.add(real)
        inside[:] = sorted(name for name in inside if not name.startswith(_PASSED_OVER))
        yield from (Path(folder, name) for name in files)


def _is_data(file: Path, top: Path) -> bool:
    hidden = any(step.startswith(_PASSED_OVER) for step in file.parts[len(top.parts) :])
    return not (hidden or file.name.lower() in _LEFT_BY_THE_SYSTEM or _is_sidecar(file))


def _is_sidecar(file: Path) -> bool:
    """A file of data may be called `.events` too, but is no SQLite file and lies beside none."""
    if not _SIDECAR.search(file.name):
        return False
    if file.suffix != ".events" or file.with_suffix("").exists() or not file.is_file():
        return True
    with open(file, "rb") as content:
        return content.read(6) == b"SQLite"


def _table_folders(file: str, top: Path) -> Iterator[Path]:
    """The folders above a Parquet file that could be the top of its table."""
    if file.endswith(".parquet"):
        for folder in Path(os.path.abspath(file)).parents:
            yield folder
            below_top = folder != top and folder.is_relative_to(top)
            if not (below_top or "=" in folder.name or folder.name == "data"):
                break


def partition_of(file: str) -> dict[str, str | None]:
    """The columns that a file's folders hold, as in `date=2024-01-31/part-0.parquet`."""
    steps = (step.partition("=") for step in _partition_folders(file))
    columns = {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, _, value in steps
    }
    pieces = [columns.get(name) or "" for name in ("year", "month", "day")]
    if all(map(str.isdecimal, pieces)):
        columns.setdefault("date", "-".join(piece.zfill(2) for piece in pieces))
    return columns


def _partition_folders(file: str) -> list[str]:
    """The unbroken run of `name=value` folders directly above a file."""
    above = reversed(Path(os.path.abspath(file)).parent.parts)
    return list(takewhile(lambda step: "=" in step[1:], above))[::-1]


def export_name(file: str) -> str:
    """A name that the parts and partitions of one table share. Any other file has its own."""
    folder, name = os.path.split(file)
    steps, count = list(Path(folder).parts), len(_partition_folders(file))
    for place in range(max(len(steps) - count, 0), len(steps)):
        if "=" in steps[place] and not _OF_ONE_RUN.search(steps[place]):
            steps[place] = steps[place].partition("=")[0] + "=*"
    shared = os.path.join(*steps, _PART_NUMBER.sub("*", name))
    return shared if "*" in shared else file
