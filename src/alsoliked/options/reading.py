"""The options that say how data is read."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from alsoliked.errors import OptionError
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.options.entry import Option, by_name, checked_values, declared, option
from alsoliked.options.kinds import Choice, ColumnName, Flag, Kind, Several, Text

FilePath = str | os.PathLike[str]
OverlapChoice = Literal["skip", "keep"]

UNREAD = "none"
_COLUMNS = {
    "user": "Who liked it. A column is a name, or a position from 1.",
    "item": "What was liked.",
    **{name: f'{each.help}; "{UNREAD}" reads none.' for name, each in INPUT_FIELDS.items()},
    "title": "Titles: the catalogue's column, if there is a catalogue.",
    "category": "The catalogue's categories.",
    "catalogue": "The catalogue's item ids.",
}
_COLUMN_OPTIONS = by_name(
    *(Option(f"{role}_column", None, ColumnName("COLUMN"), help) for role, help in _COLUMNS.items())
)


@dataclass(frozen=True)
class ReadOptions:
    # The columns that the caller named with the options ROLE_column, by role.
    columns: Mapping[str, str | int] = field(default_factory=dict)
    catalogue: Any = option(None, Several("FILE"), "A table of titles and categories.")
    header: bool | None = option(
        None, Flag(), "Whether the first row is a header, where that is in doubt."
    )
    item_separator: str | None = option(None, Text(), "What separates several items in one cell.")
    time_format: str | None = option(
        None, Text(), "day-first, month-first, seconds, milliseconds, or a pattern like %d/%m/%Y."
    )
    skip_bad_rows: bool = option(False, Flag(), "Skip and count malformed rows.")
    overlap: str | None = option(
        None,
        Choice(get_args(OverlapChoice)),
        "What to do with rows that an earlier export may have too.",
    )
    erasures: FilePath | None = option(
        None, Kind("FILE"), "A record of erasures that many models share."
    )

    @staticmethod
    def of(given: Mapping[str, Any]) -> ReadOptions:
        columns = {
            name.removesuffix("_column"): column
            for name, column in checked_values(_COLUMN_OPTIONS, given).items()
            if column is not None
        }
        for role in ("category", "catalogue"):
            if given.get("catalogue") is None and columns.get(role, UNREAD) != UNREAD:
                raise OptionError(
                    f"`{role}_column` names a column of the `catalogue`, and there is none."
                )
        return ReadOptions(columns, **checked_values(_OTHER_OPTIONS, given))

    @property
    def is_only_for_catalogue(self) -> bool:
        for_events = self.columns.keys() - {"title", "category", "catalogue"}
        given = self.header, self.item_separator, self.time_format, self.overlap
        return not for_events and all(each is None for each in given)

    @property
    def are_defaults(self) -> bool:
        return self.catalogue is None and self == ReadOptions()


_OTHER_OPTIONS = declared(ReadOptions)
READ_OPTIONS = _COLUMN_OPTIONS | _OTHER_OPTIONS
