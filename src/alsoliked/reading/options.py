"""The options that say how data is read, and the limits on it."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields
from typing import Any

from alsoliked.errors import OptionError

MAX_LINE_BYTES = 16 * 2**20
MAX_ID_LENGTH = 1000
MAX_JSON_DEPTH = 64
MAX_COLUMNS = 1000
MAX_ROWS = 2**31 - 1

ROLES = ("user", "item", "rating", "time", "quantity", "title", "category", "catalogue")
OVERLAPS = ("skip", "keep")


@dataclass(frozen=True)
class ReadOptions:
    """A column is a name or a position from 1; "none" leaves an optional one unread."""

    user_column: str | int | None = None
    item_column: str | int | None = None
    rating_column: str | int | None = None
    time_column: str | int | None = None
    quantity_column: str | int | None = None
    title_column: str | int | None = None
    category_column: str | int | None = None
    catalogue: Any = None
    catalogue_column: str | int | None = None  # The catalogue's item ids.
    header: bool | None = None
    item_separator: str | None = None
    time_format: str | None = None
    skip_bad_rows: bool = False
    overlap: str | None = None  # What to do with rows that an earlier export may have held.
    erasures: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        for role, column in self.given.items():
            if isinstance(column, bool) or not isinstance(column, str | int):
                raise OptionError(f"`{role}_column` is a name or a position from 1: {column!r}.")
        for name in ("category_column", "catalogue_column"):
            if self.catalogue is None and getattr(self, name) not in (None, "none"):
                raise OptionError(f"`{name}` names a column of the `catalogue`, and there is none.")
        if self.header not in (None, True, False):
            raise OptionError("`header` is true or false.")
        if self.overlap is not None and self.overlap not in OVERLAPS:
            raise OptionError(f"`overlap` is {' or '.join(OVERLAPS)}; not {self.overlap!r}.")
        for name in ("item_separator", "time_format"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, str) and value):
                raise OptionError(f"`{name}` is some text, not {value!r}.")

    @property
    def given(self) -> dict[str, str | int]:
        """The columns that the caller named, by role."""
        columns = {role: getattr(self, f"{role}_column") for role in ROLES}
        return {role: column for role, column in columns.items() if column is not None}


READ_OPTIONS = tuple(each.name for each in fields(ReadOptions))
