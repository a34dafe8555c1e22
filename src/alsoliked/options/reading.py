"""The options that say how data is read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from alsoliked.errors import OptionError
from alsoliked.likes.event_kinds import Kinds
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.options.entry import Option, by_name, checked_values, declared, option
from alsoliked.options.kinds import (
    Choice,
    ColumnName,
    ColumnNames,
    Encoding,
    Flag,
    Kind,
    Several,
    Text,
)

FilePath = str | os.PathLike[str]
OverlapChoice = Literal["skip", "keep"]
LayoutName = Literal["rows", "lists", "baskets", "users-by-items", "items-by-users"]

UNREAD = "none"
_COLUMNS = {
    "user": "Who liked it. A column is a name, or a position from 1.",
    "item": "What was liked.",
    **{name: f'{each.help}; "{UNREAD}" reads none.' for name, each in INPUT_FIELDS.items()},
    "parent": "The product that a variant or copy counts as: in the events or the catalogue.",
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
    kinds: Kinds = field(default_factory=Kinds)  # As the setting of that name has them.
    wants_plays: bool = False
    ignore: tuple[str, ...] = ()  # As the setting of that name has them.
    catalogue: Any = option(
        None, Several("FILE"), "A table of titles, categories and attributes such as price."
    )
    text_columns: list[str | int] | None = option(
        None,
        ColumnNames("COLUMN"),
        "The catalogue's columns that describe an item. By default, its title and categories.",
        flags=("--text-columns", "--text-column"),
    )
    layout: str | None = option(
        None, Choice(get_args(LayoutName)), "How a table is laid out, where that is in doubt."
    )
    header: bool | None = option(
        None, Flag(), "Whether the first row is a header, where that is in doubt."
    )
    encoding: str | None = option(None, Encoding("NAME"), "The text's encoding, such as cp1250.")
    ignore_case: bool = option(
        False, Flag(), "Ids that differ only in case, width or a trailing stop are one."
    )
    item_separator: str | None = option(
        None, Text(), f'What separates several items in one cell; "{UNREAD}" if nothing does.'
    )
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
    def of(
        given: Mapping[str, Any], kinds: Kinds | None = None, wants_plays: bool = False
    ) -> ReadOptions:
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
        if given.get("catalogue") is None and given.get("text_columns") is not None:
            raise OptionError("`text_columns` names columns of the `catalogue`, and there is none.")
        if not wants_plays and columns.get("plays", UNREAD) != UNREAD:
            raise OptionError("`plays_column` is read only for a `frequency` above 0.")
        others = checked_values(_OTHER_OPTIONS, given) | {
            "catalogue": listed(given.get("catalogue"))
        }
        return ReadOptions(columns, kinds or Kinds(), wants_plays, **others)

    @property
    def separator_of_items(self) -> str | None:
        return None if self.item_separator == UNREAD else self.item_separator

    def parent_column(self, of_catalogue: bool, earlier: str | None) -> str | int | None:
        """Where to look for parents. With a catalogue, a position is one in that."""
        column = self.columns.get("parent", earlier)
        is_position = isinstance(column, int) or str(column).isdigit()
        if column == UNREAD or (is_position and of_catalogue != (self.catalogue is not None)):
            return None
        return column

    @property
    def is_only_for_catalogue(self) -> bool:
        for_events = self.columns.keys() - {"title", "category", "catalogue", "parent"}
        given = self.layout, self.header, self.item_separator, self.time_format, self.overlap
        return not for_events and all(each is None for each in given)

    @property
    def are_defaults(self) -> bool:
        return self.catalogue is None and self == ReadOptions()


_OTHER_OPTIONS = declared(ReadOptions)
READ_OPTIONS = _COLUMN_OPTIONS | _OTHER_OPTIONS


def listed(data: Any) -> Any:
    """A cursor or a generator as data that can be read more than once. Other data stays."""
    if getattr(data, "description", None) is not None and hasattr(data, "fetchall"):
        rows = list(map(tuple, data.fetchall()))
        return {"columns": [each[0] for each in data.description], "data": rows}
    is_iterator = isinstance(data, Iterator) and not hasattr(data, "__arrow_c_stream__")
    return list(data) if is_iterator and not hasattr(data, "readline") else data
