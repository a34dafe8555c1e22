"""Which column is which."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from alsoliked.errors import DataError, OptionError
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.likes.summary import Summary
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.reading.columns import usual_names, value_shapes
from alsoliked.reading.parts import Part
from alsoliked.text import quoted

_EVENT_ROLES = ("user", "item", *INPUT_FIELDS, "title")


@dataclass(frozen=True)
class Chooser:
    """Picks the columns of events, or of a catalogue, from what is given, settled and usual."""

    given: dict[str, str | int]
    settled: dict[str, str | int]
    catalogue: bool = False
    ids_only: bool = False  # A list of ids, which may well be one column with commas in it.
    header: bool | None = None
    positions: dict[str, int] = field(default_factory=dict)  # As in a `Summary`.

    @staticmethod
    def for_events(options: ReadOptions, earlier: Summary | None = None) -> Chooser:
        given = {role: column for role, column in options.columns.items() if role in _EVENT_ROLES}
        if options.catalogue is not None:
            given.pop("title", None)  # It names the catalogue's column.
        earlier = earlier or Summary()
        return Chooser(given, earlier.columns, header=options.header, positions=earlier.positions)

    @property
    def roles(self) -> tuple[str, ...]:
        return ("item",) if self.ids_only else ("item", "title") if self.catalogue else _EVENT_ROLES

    @property
    def required(self) -> tuple[str, ...]:
        return ("item",) if self.catalogue else ("user", "item")

    def _is_named(self, name: str) -> bool:
        named = (*self.given.values(), *self.settled.values())
        wanted = {
            usual_names.plain(each) for each in named if isinstance(each, str) and each != UNREAD
        }
        return usual_names.plain(name) in wanted - {""} and not name.strip().isdigit()

    def knows(self, name: str) -> bool:
        return self._is_named(name) or usual_names.is_known(name, self.catalogue)

    def is_surely_a_name(self, name: str) -> bool:
        """Whether a known word could hardly be the title of an item."""
        return self.catalogue or self._is_named(name) or usual_names.is_surely_a_name(name)

    def has_use_for(self, name: str, value: str, part: Part) -> bool:
        """Whether a column from outside a table, such as a folder's name, has a role to fill."""
        if part.roles or (usual_names.is_usual("time", name) and not re.search(r"\d", value)):
            return False
        if part.header is None:
            timed = any(
                value_shapes.are_times(part.values(place)) for place in range(2, part.width)
            )
            return usual_names.is_usual("time", name) and not timed
        if usual_names.plain(name) in map(usual_names.plain, part.header):
            return False
        unfilled = [
            role for role in self.roles if not any(usual_names.candidates(role, part.header))
        ]
        return self._is_named(name) or any(usual_names.is_usual(role, name) for role in unfilled)

    def option(self, role: str) -> str:
        return "`catalogue_column`" if self.catalogue and role == "item" else f"`{role}_column`"

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether a row is surely the header, even below a title."""
        return len({cell for cell in cells if self.knows(cell)}) >= 2 and not (
            any(value_shapes.look_like_times([cell]) for cell in cells)
        )

    def choose(self, part: Part) -> dict[str, int]:
        """The position of each role's column."""
        if part.roles:
            return {
                role: place
                for place, role in enumerate(part.roles)
                if role in self.roles and self.given.get(role) != UNREAD
            }
        chosen: dict[str, int | None] = {}
        for role, column in self.given.items():
            chosen[role] = _position(part, column)
            if chosen[role] is None and (role in self.required or column != UNREAD):
                raise OptionError(
                    f"{part.name} has no column {quoted(column)} ({self.option(role)}). "
                    f"{listing(part)}"
                )
        self._take_settled(part, chosen)
        if part.header is None:
            self._by_position(part, chosen)
        else:
            self._by_name(part, part.header, chosen)
        taken = {role: place for role, place in chosen.items() if place is not None}
        if missing := [role for role in self.required if role not in taken]:
            options = " and ".join(map(self.option, missing))
            raise DataError(
                f"Cannot tell which column of {part.name} is the {' and which the '.join(missing)}."
                f" {listing(part)} Choose with {options}."
            )
        if not self.catalogue and "item" not in self.given:
            _refuse_spread_items(part, taken)
        if taken.get("user") == taken["item"]:
            raise OptionError("`user_column` and `item_column` name the same column.")
        return {role: taken[role] for role in (*self.roles, "category") if role in taken}

    def kept(self, taken: dict[str, str | int]) -> dict[str, str | int]:
        """The columns to read later data by: those taken, and those set to go unread."""
        return taken | {role: UNREAD for role in self.given if role not in taken}

    def _take_settled(self, part: Part, chosen: dict[str, int | None]) -> None:
        if part.header is None and self.positions.get("width") == part.width:
            for role in self.positions.keys() - {"width", *chosen}:
                if self.positions[role] not in chosen.values():
                    chosen[role] = self.positions[role]
        for role, column in self.settled.items():
            if role in chosen or isinstance(column, int) or not (part.header or column == UNREAD):
                continue
            place = _position(part, column)
            if column == UNREAD or (place is not None and place not in chosen.values()):
                chosen[role] = place
            elif role == "user" and not usual_names.is_usual(role, str(column)):
                # Taking customers in place of, say, invoices would mix two meanings of "user".
                raise DataError(
                    f"The model was fitted with {quoted(column)} as the user, and {part.name} has "
                    f"no such column. {listing(part)} Choose with `user_column`."
                )

    def _by_name(self, part: Part, header: list[str], chosen: dict[str, int | None]) -> None:
        def settle(role: str, tiers: list[list[int]]) -> None:
            for tier in tiers:
                free = [place for place in tier if place not in chosen.values()]
                if role == "time":
                    free = [p for p in free if not value_shapes.are_clock_times(part.values(p))]
                if len(free) > 1 and role != "title":
                    either = " or ".join(quoted(header[place]) for place in free)
                    none = "" if role in self.required else f' ("{UNREAD}" reads no {role})'
                    raise DataError(
                        f"In {part.name} the {role} could be {either}. {listing(part)} "
                        f"Choose with {self.option(role)}{none}."
                    )
                if free:
                    chosen[role] = free[0]
                    return

        for role in self.roles:
            if role not in chosen:
                settle(role, usual_names.candidates(role, header, self.catalogue))
            if role == "item" and role not in chosen and (self.catalogue or "user" in chosen):
                ids = [place for place, name in enumerate(header) if usual_names.like_an_id(name)]
                titles = usual_names.candidates("title", header, self.catalogue)[:3]
                ids = [place for place in ids if place not in chosen.values()]
                # An id that does not go with the title is some other thing's, such as its author's.
                title = next((tier[0] for tier in titles if tier), None)
                if (
                    len(ids) == 1
                    and title is not None
                    and not value_shapes.go_together(part.sample, ids[0], title)
                ):
                    ids.append(title)
                settle(role, [ids, *titles])
        if "rating" not in chosen and not self.catalogue:
            votes = [place for place, name in enumerate(header) if usual_names.is_yes_no(name)]
            settle(
                "rating",
                [[place for place in votes if value_shapes.are_yes_no(part.values(place))]],
            )
        named = [place for place, name in enumerate(header) if name.strip()]
        if len(named) == 2 and not chosen and usual_names.plain(header[named[0]]) == "name":
            chosen["user"] = named[0]
        if len(named) == 2 and ("user" in chosen) != ("item" in chosen) and not self.catalogue:
            role = "item" if "user" in chosen else "user"
            settle(
                role, [[place for place in named if not usual_names.names_no_item(header[place])]]
            )

    def _by_position(self, part: Part, chosen: dict[str, int | None]) -> None:
        order = list(range(part.width))
        if not self.catalogue and value_shapes.is_item_first(part.values(0), part.values(1)):
            order[:2] = 1, 0
        free = [place for place in order if place not in chosen.values()]
        for role in self.roles[:2]:
            if role not in chosen and free:
                chosen[role] = free.pop(0)
        if self.catalogue:
            return
        for role, fits in (("time", value_shapes.are_times), ("rating", value_shapes.are_ratings)):
            fitting = [place for place in free if fits(part.values(place))]
            if role not in chosen and len(fitting) > 1:
                raise DataError(
                    f"{part.name} has no header, and more than one column could be the {role}. "
                    f'{listing(part)} Choose with `{role}_column` ("{UNREAD}" reads no {role}).'
                )
            if fitting:
                chosen.setdefault(role, fitting[0])
        numbered = part.width > 2 and value_shapes.are_row_numbers(part.values(0))
        numbered &= 2 not in (chosen.get("rating"), chosen.get("time"))
        for role in {"user", "item"} - self.given.keys():
            place = chosen.get(role)
            if place is not None and (numbered or value_shapes.are_dates(part.values(place))):
                del chosen[role]  # A date or a row number stands where an id should.


def _refuse_spread_items(part: Part, taken: dict[str, int]) -> None:
    """Unnamed columns that hold the same values as the item column go on with a user's list."""
    spare = [
        place
        for place in range(taken["item"] + 1, part.width)
        if place not in taken.values() and not (part.header and part.header[place].strip())
    ]
    users = part.values(taken["user"])
    values = [set(part.values(place)) for place in (taken["item"], *spare)]
    if len(set(users)) == len(users) and len(set().union(*values)) < sum(map(len, values)):
        raise DataError(
            f"Each row of {part.name} could be one like or a user's list of items. For the first, "
            f"pass `item_column` {taken['item'] + 1}. For the second, save it as CSV and pass "
            "its separator as `item_separator`."
        )


def labels(part: Part, chosen: dict[str, int]) -> dict[str, str | int]:
    """Each chosen column's name, or failing that its position from 1."""
    header = part.roles or part.header
    return {role: (header and header[place]) or place + 1 for role, place in chosen.items()}


def _position(part: Part, column: str | int) -> int | None:
    header = part.header or []
    if isinstance(column, str):
        exact = [place for place, name in enumerate(header) if name.strip() == column.strip()]
        word = usual_names.plain(column)
        alike = exact or [
            p for p, name in enumerate(header) if word and usual_names.plain(name) == word
        ]
        if len(alike) > 1:
            raise DataError(
                f"{part.name} has two columns called {quoted(column)}: give a position."
            )
        if alike or not (column.isascii() and column.isdigit()):
            return alike[0] if alike else None
    return int(column) - 1 if 1 <= int(column) <= part.width else None


def listing(part: Part) -> str:
    """The columns with a value of each, for a message."""
    shown = []
    for place in range(min(part.width, 30)):
        name = part.header[place].strip()[:40] if part.header else ""
        value = "".join(f" ({quoted(value, 24)})" for value in part.values(place)[:1])
        shown.append(f"{name or place + 1}{value}")
    if part.width > len(shown):
        shown.append("...")
    return f"Its columns are {', '.join(shown)}."
