"""Reading every table of some data into raw columns, and seeing that the tables agree."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from alsoliked.errors import DataError, Error, OptionError
from alsoliked.likes.events import Reading
from alsoliked.likes.summary import Summary
from alsoliked.machine import ahead
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.reading.columns import usual_names
from alsoliked.reading.columns.chooser import Chooser, labels
from alsoliked.reading.formats.sources import parts_of
from alsoliked.reading.formats.streams import reported_as_damage
from alsoliked.reading.parts import Part
from alsoliked.reading.raw_columns import RawColumns


def mixed_baskets() -> DataError:
    return DataError(
        "Some of the data is baskets, which are numbered from 1, and some has users of its own. "
        "One model cannot hold both. If all of it is laid out alike, say how with `layout`."
    )


@dataclass
class TableReader:
    chooser: Chooser
    options: ReadOptions
    threads: int | None
    _notes: list[str] = field(default_factory=list)
    _layouts: list[str] = field(default_factory=list)
    _encodings: list[str] = field(default_factory=list)
    _numbered: set[bool] = field(default_factory=set)  # For each table: whether it is baskets.
    _named: set[str] = field(default_factory=set)  # The roles that some table has a column for.
    _second_best: dict[str, str] = field(default_factory=dict)  # For the user and the item.
    # For the orders ("user") and their lines ("item"): the error if the other half never comes.
    _halves: dict[str, Error] = field(default_factory=dict)

    def read(self, data: Any) -> RawColumns:
        raw_columns, name = RawColumns(self.options.separator_of_items, self.threads), "the data"
        for export, part in parts_of(data, self.chooser, self.options):
            chosen, rows_before = self._choose(part), raw_columns.rows
            raw_columns.labels = labels(part, chosen) | raw_columns.labels
            with reported_as_damage(part.name):
                for block in ahead(part.blocks(list(chosen.values())), self.threads):
                    raw_columns.add(list(chosen), block, part.name, part.unit, export)
            self._numbered.add(part.is_numbered)
            self._notes += part.notes
            self._layouts.append(part.layout)
            self._encodings += part.encodings[-1:]
            name = export.name if raw_columns.rows == rows_before else name
        if len(self._halves) == 1:
            raise next(iter(self._halves.values()))
        if len(self._numbered) > 1:
            raise mixed_baskets()
        if not raw_columns.rows or not {"user", "item"} <= set(raw_columns.roles):
            which = " that are well formed" if raw_columns.skipped else ""
            raise DataError(f"There are no rows of data{which} in {name}.")
        self._check_options_were_used()
        return raw_columns

    def _choose(self, part: Part) -> dict[str, int]:
        chooser = self.chooser
        try:
            chosen = chooser.choose(part)
        except (DataError, OptionError) as error:
            half = chooser.choose_half(part)
            if half is None:
                raise
            self._halves.setdefault("user" if "user" in half else "item", error)
            self._named |= half.keys()
            return half
        self._named |= set(part.named) if part.roles else chosen.keys()
        if not chooser.positions and not part.roles:
            self._second_best = _second_best(part, chosen, chooser)
        self.chooser = chooser.settled_by(part, chosen)
        return chosen

    def _check_options_were_used(self) -> None:
        options = self.options
        for role, column in self.chooser.given.items():
            if column != UNREAD and role not in self._named:
                raise OptionError(f"The data has no column {column!r} (`{role}_column`).")
        if options.layout and options.layout not in self._layouts:
            raise OptionError(f"The data cannot be read with `layout` {options.layout}.")
        if options.encoding and not self._encodings and options.catalogue is None:
            raise OptionError("`encoding` is for text, and the data is none.")

    def described(self, reading: Reading) -> Summary:
        """The summary of the values, with what the tables showed."""
        summary = reading.summary
        if self._halves:
            self._notes.append(f"Joined the orders and their lines on {summary.columns['order']}.")
        lost = {"user": summary.dropped.get("no user", 0), "item": reading.titles_without_item}
        for role, other in self._second_best.items():
            cure = f"`{role}_column` {other!r} may read the rows that have no {role}."
            if role == "item" and lost[role] > len(reading.events):
                raise DataError(
                    f"The column {summary.columns[role]!r} is mostly empty further down. {cure} To "
                    "go on without those rows, name that first column as the item."
                )
            if lost[role]:
                self._notes.append(cure)
        return replace(
            summary,
            columns=self.chooser.kept(summary.columns),
            positions=self.chooser.positions,
            notes=tuple(self._notes),
            layout=self._layouts[0],
            baskets=self.chooser.row_numbers.last,
            encoding=", ".join(dict.fromkeys(self._encodings)) or None,
        )


def _second_best(part: Part, chosen: dict[str, int], chooser: Chooser) -> dict[str, str]:
    """For the ids that the caller did not name, another filled column that could stand in."""
    users = (at for tier in usual_names.candidates("user", part.header or []) for at in tier)
    user = next((at for at in users if at != chosen["user"] and part.values(at)), None)
    title = chosen.get("title") if chosen.get("title") != chosen["item"] else None
    return {
        role: part.name_of(place)
        for role, place in (("user", user), ("item", title))
        if place is not None and role not in chooser.given and not part.nested.get(place)
    }
