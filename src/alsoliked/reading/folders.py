"""Which files a path stands for, and what their names say about them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from alsoliked.errors import DataError

# What is kept beside a data file that has been served.
_COMPANION = re.compile(r"\.(erasures|events(-wal|-shm)?)$")
# These tables keep the files of deleted rows, and a log that says which files are current.
VERSIONED = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
# The numbers in the names that Spark, Hive, Dask, PyArrow, DuckDB and BigQuery give to parts.
_PART_NUMBER = re.compile(
    r"^part-(?:[mr]-)?\d{5}|[-.]c\d{3}(?=\.)|^\d{6}_\d+|0{6}\d{6}(?=\.|$)"
    r"|(?:^part[-.]|^data_|(?<=^[0-9a-f]{32})-)\d+(?=\.parquet$)"
)


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def matches(path: str | os.PathLike[str]) -> list[str]:
    """The path, or what a pattern such as `*.csv` matches. Windows shells leave that to us."""
    path = os.fspath(path)
    if os.path.lexists(path) or not re.search(r"[*?]", path):
        return [path]
    found = sorted(glob.glob(path.replace("[", "[[]")))
    return [each for each in found if _is_data(Path(each), Path(each).parent)] or [path]


def files_of(path: str | os.PathLike[str]) -> list[str]:
    """The files of a path, a pattern or a folder, without markers such as `_SUCCESS`."""
    files = [file for each in matches(path) for file in _files_in(each)]
    above = {folder for file in files for folder in _table_folders(file, path)}
    for folder in sorted(above):
        for mark, kind in VERSIONED.items():
            if any(folder.glob(mark)):
                raise versioned(folder, kind)
    return files


def versioned(folder: object, kind: str) -> DataError:
    return DataError(
        f"{folder} is a table in {kind} format, whose files also hold rows that were deleted. "
        "Load it with Spark or a library for that format, and pass the frame or export it."
    )


def with_companions(path: str | os.PathLike[str]) -> list[str]:
    """The folders and files of a path that may have a log or erasures beside them."""
    found = matches(path)
    inside = [
        _COMPANION.sub("", str(file))
        for folder in filter(os.path.isdir, found)
        for file in Path(folder).rglob("*.e*")
        if _COMPANION.search(file.name)
    ]
    return [*found, *dict.fromkeys(inside)]


def _files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    files = [
        str(file)
        for file in sorted(Path(path).rglob("*"))
        if _is_data(file, Path(path)) and file.is_file() and file.stat().st_size
    ]
    if not files:
        raise DataError(f"The folder {path} holds no data files.")
    return files


def _is_data(file: Path, top: Path) -> bool:
    hidden = any(step.startswith((".", "_", "~$")) for step in file.relative_to(top).parts)
    served = _COMPANION.search(file.name) and os.path.exists(_COMPANION.sub("", str(file)))
    return not hidden and not served


def _table_folders(file: str, given: str | os.PathLike[str]) -> Iterator[Path]:
    """The folders above a Parquet file that could be the top of its table."""
    if file.endswith(".parquet"):
        top = Path(os.path.abspath(given))
        for folder in Path(os.path.abspath(file)).parents:
            yield folder
            below_top = folder != top and folder.is_relative_to(top)
            if not (below_top or "=" in folder.name or folder.name == "data"):
                break


def partition_of(file: str) -> dict[str, str | None]:
    """The columns that a file's folders hold, as in `date=2024-01-31/part-0.parquet`."""
    steps = (step.partition("=") for step in Path(os.path.abspath(file)).parent.parts)
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in steps
        if name and equals
    }


def export_name(file: str) -> str:
    """A name that the numbered parts of one export share. Any other file has its own."""
    folder, name = os.path.split(file)
    return os.path.join(folder, _PART_NUMBER.sub("*", name))
