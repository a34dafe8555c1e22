"""The file that records erasures, beside a model or shared by many."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from alsoliked.errors import FileError
from alsoliked.likes.erasures import Erasures
from alsoliked.options.reading import FilePath
from alsoliked.store.files import locked, may_exist, replacing

FORMAT = 1


def read_record(path: FilePath) -> Erasures:
    """A file of erasures. One that is missing or empty has none yet."""
    if not may_exist(path):
        return Erasures()
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read the erasures in {path}: {error.strerror}.") from None
    try:
        record: Any = json.loads(content) if content.strip() else {"format": FORMAT, "erasures": {}}
        if record["format"] > FORMAT:
            raise FileError(f"{path} is from a newer alsoliked. Upgrade alsoliked.")
        return Erasures(
            {
                salt: {mark: float(time) for mark, time in times.items()}
                for salt, times in record["erasures"].items()
            }
        )
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise FileError(
            f"{path} is damaged, or is no record of erasures. Restore it from a copy."
        ) from None


def add_to_record(path: FilePath, erasures: Erasures) -> None:
    if erasures - read_record(path) or not os.path.exists(path):
        with locked(path):
            record = {"format": FORMAT, "erasures": (read_record(path) | erasures).by_salt}
            with replacing(path) as file:
                file.write(json.dumps(record, indent=1).encode())
