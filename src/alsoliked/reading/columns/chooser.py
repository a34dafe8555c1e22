"""Which column is which."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from alsoliked.errors import DataError, OptionError
from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.likes.summary import Summary
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.reading.columns import by_values, orders, usual_names, value_shapes
from alsoliked.reading.columns.by_names import Chosen, Naming
from alsoliked.reading.columns.by_position import choose_by_position
from alsoliked.reading.parts import Part, RowNumbers
from alsoliked.text import quoted

_EVENT_ROLES = ("user", "item", *INPUT_FIELDS, "title")
VALUES = "value"  # What the cells of a grid or a matrix are called, as if they were a column.


@dataclass(frozen=True)
class Chooser:
    """Picks the columns of events, or of a catalogue, from what is given, settled and usual."""

    given: dict[str, str | int]
    settled: dict[str, str | int]
    catalogue: bool = False
    ids_only: bool = False  # A list of ids, which may well be one column with commas in it.
    header: bool | None = None
    positions: dict[str, int] = field(default_factory=dict)  # As in a `Summary`.
    layout: str | None = None
    earlier_layout: str | None = None
    item_separator: str | None = None
    splits_lists: bool = False  # Whether that is the separator of the text's own cells.
    may_hold_lists: bool = True  # Whether to look for lists in the cells of the items.
    wants_plays: bool = False
    parent: str | int | None = None  # The column of parents, which a table need not have.
    row_numbers: RowNumbers = field(default_factory=RowNumbers)

    @staticmethod
    def for_events(options: ReadOptions, earlier: Summary | None = None) -> Chooser:
        given = {role: column for role, column in options.columns.items() if role in _EVENT_ROLES}
        if options.catalogue is not None:
            given.pop("title", None)  # It names the catalogue's column.
        before = earlier or Summary()
        return Chooser(
            given,
            {role: column for role, column in before.columns.items() if role in _EVENT_ROLES},
            header=options.header,
            positions=before.positions,
            layout=options.layout,
            earlier_layout=before.layout,
            item_separator=options.separator_of_items,
            may_hold_lists=earlier is None and options.item_separator is None,
            wants_plays=options.wants_plays,
            parent=options.parent_column(False, before.parent_column),
            row_numbers=RowNumbers(before.baskets),
        )

    @property
    def roles(self) -> tuple[str, ...]:
        if self.catalogue:
            return ("item",) if self.ids_only else ("item", "title")
        return tuple(role for role in _EVENT_ROLES if role != "plays" or self.wants_plays)

    @property
    def required(self) -> tuple[str, ...]:
        return ("item",) if self.catalogue else ("user", "item")

    def _is_named(self, name: str) -> bool:
        named = (*self.given.values(), *self.settled.values(), self.parent)
        wanted = {
            usual_names.plain(each) for each in named if isinstance(each, str) and each != UNREAD
        }
        return usual_names.plain(name) in wanted - {""} and not name.strip().isdigit()

    def knows(self, name: str) -> bool:
        is_of_a_list = self.ids_only and usual_names.is_of_an_id_list(name)
        return is_of_a_list or self._is_named(name) or usual_names.is_known(name, self.catalogue)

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

    def role_of_values(self) -> str | None:
        """What the cells of a grid or a matrix were asked to be read as, now or at the fit."""
        for role in ("quantity", "rating"):
            column = self.given.get(role)
            names = (UNREAD, VALUES, f"{VALUES}s", role, "3")
            if column is not None and str(column).lower() not in names:
                raise OptionError(
                    "A grid or a matrix has no columns to name. For its cells, pass "
                    f'`{role}_column` "{VALUES}".'
                )
            if column not in (None, UNREAD):
                return role
        asked = (role for role in ("quantity", "rating") if self.settled.get(role) == VALUES)
        return next((role for role in asked if role not in self.given), None)

    def user_among(self, header: Sequence[str]) -> int | None:
        """The user's column among those that come before a list of items."""
        if "user" in self.given:
            return self.position_in(header, "user")
        return next((tier[0] for tier in usual_names.candidates("user", header) if tier), None)

    def position_in(self, header: Sequence[str], role: str) -> int:
        """Of the user's or the item's column, which the caller has named."""
        return self._given(Part("The data", list(header), [], lambda wanted: iter([])), role) or 0

    def choose(self, part: Part) -> dict[str, int]:
        """The position of each role's column."""
        if part.roles:
            return {
                role: place
                for place, role in enumerate(part.roles)
                if role in self.roles and self.given.get(role) != UNREAD
            }
        chosen: Chosen = {role: self._given(part, role) for role in self.given}
        self._take_settled(part, chosen)
        taken = self._taken(part, chosen)
        if missing := [role for role in self.required if role not in taken]:
            raise self._none_found(part, missing)
        if taken.get("user") == taken["item"]:
            raise OptionError("`user_column` and `item_column` name the same column.")
        if not self.catalogue:
            self._refuse_lists(part, taken["item"])
            order = orders.order_column(part)
            if order is not None and orders.says_things_once(part, order, taken):
                taken["order"] = order
        return taken

    def choose_half(self, part: Part) -> dict[str, int] | None:
        """For a table of orders without their items, or of their lines without the user."""
        order = None if part.roles else orders.order_column(part)
        if order is None:
            return None
        # Each half has only some of the columns that were named.
        taken = self._taken(
            part, {role: _position(part, each) for role, each in self.given.items()}
        )
        return {**taken, "order": order} if ("user" in taken) != ("item" in taken) else None

    def positions_of(self, part: Part, columns: Sequence[str | int], option: str) -> list[int]:
        """Of some columns that an option names."""
        places = [_position(part, column) for column in columns]
        if None in places:
            raise _no_column(part, columns[places.index(None)], option)
        return [place for place in places if place is not None]

    def _given(self, part: Part, role: str) -> int | None:
        column = self.given[role]
        place = _position(part, column)
        if place is None and (role in self.required or column != UNREAD):
            raise _no_column(part, column, self.option(role))
        return place

    def _taken(self, part: Part, chosen: Chosen) -> dict[str, int]:
        in_doubt = partial(self._in_doubt, part)
        if self.parent is not None and (parent := _position(part, self.parent)) is not None:
            chosen["parent"] = parent
        if part.header is not None:
            Naming(part, chosen, self.catalogue, in_doubt).choose(self.roles, bool(self.header))
        elif self.catalogue:
            free = [place for place in range(part.width) if place not in chosen.values()]
            chosen |= zip([role for role in self.roles if role not in chosen], free, strict=False)
        else:
            choose_by_position(part, chosen, self.given, in_doubt)
        is_a_guess = not self.catalogue and "item" not in self.given
        if is_a_guess and orders.is_of_the_order(part, chosen.get("item")):
            del chosen["item"]
        if "parent" in chosen and "item" not in chosen:  # The table has no variants.
            chosen["item"] = chosen["parent"]
        roles = (*self.roles, "category", "parent")
        return {role: place for role in roles if (place := chosen.get(role)) is not None}

    def _in_doubt(self, part: Part, role: str, places: list[int]) -> DataError:
        none = "" if role in self.required else f' ("{UNREAD}" reads no {role})'
        problem = f"{part.name} has no header, and more than one column could be the {role}"
        if part.header:
            either = " or ".join(quoted(part.header[place]) for place in places[:5])
            problem = f"In {part.name} the {role} could be {either}"
        cure = f"Choose with {self.option(role)}{none}."
        if not part.header:
            cure = f"If its rows are lists, baskets or a grid, say so with `layout`. If not: {cure}"
        return DataError(f"{problem}. {listing(part)} {cure}")

    def _none_found(self, part: Part, missing: list[str]) -> DataError:
        cure = f"Choose with {' and '.join(map(self.option, missing))}."
        if not part.header:
            cure += " If its rows are lists, baskets or a grid, say so with `layout`."
        elif by_values.is_mostly_marks(part):
            cure = (
                "If it is a grid, move its labels to the first column and delete any other column "
                f"that holds no marks. If not: {cure}"
            )
        if self.ids_only:
            cure = "Call its column of items item."
        elif missing == ["user"] and any(map(usual_names.is_amount, part.header or ())):
            cure += " If it is a list of products, give it as the `catalogue`."
        if missing == ["user"] and part.header and (order := orders.order_column(part)) is not None:
            cure += (
                f" If there is no customer, `user_column` {quoted(part.header[order])} takes each "
                "order for a user. If another file has the orders' customers, give both files."
            )
        return DataError(
            f"Cannot tell which column of {part.name} is the {' and which the '.join(missing)}. "
            f"{listing(part)} {cure}"
        )

    def _refuse_lists(self, part: Part, item: int) -> None:
        if self.may_hold_lists and (separator := by_values.list_separator(part, item)):
            example = next(cell for cell in part.values(item) if separator in cell)
            raise DataError(
                f"The items of {part.name} seem to be lists, such as {quoted(example)}. Pass "
                f'`item_separator` "{separator}" to split them, or "{UNREAD}" if each is one item.'
            )

    def settled_by(self, part: Part, chosen: dict[str, int]) -> Chooser:
        """For later tables, which must not take other columns whatever their values."""
        if self.positions or part.roles:
            return self
        names = labels(part, chosen)
        if not usual_names.is_usual("user", str(names["user"])):
            del names["user"]  # A later table would have to have it.
        settled = {role: names[role] for role in ("user", "item", "kind", "title") if role in names}
        positions = {role: place for role, place in chosen.items() if role != "order"}
        positions = {"width": part.width, **positions}
        return replace(self, positions=positions, settled=settled | self.settled)

    def kept(self, taken: dict[str, str | int]) -> dict[str, str | int]:
        """The columns to read later data by: those taken, and those set to go unread."""
        return taken | {role: UNREAD for role in self.given if role not in taken}

    def _take_settled(self, part: Part, chosen: Chosen) -> None:
        if part.header is None and self.positions.get("width") == part.width:
            for role in self.positions.keys() - {"width", *chosen}:
                if self.positions[role] not in chosen.values():
                    chosen[role] = self.positions[role]
        for role, column in self.settled.items():
            if role in chosen or isinstance(column, int) or not (part.header or column == UNREAD):
                continue
            place = _position(part, column)
            is_free = place not in chosen.values() or role in ("title", "plays")
            if column == UNREAD or (place is not None and is_free):
                chosen[role] = place
            elif role == "user" and not usual_names.is_usual(role, str(column)):
                # Taking customers in place of, say, invoices would mix two meanings of "user".
                raise DataError(
                    f"The model was fitted with {quoted(column)} as the user, and {part.name} has "
                    f"no such column. {listing(part)} Choose with `user_column`."
                )


def labels(part: Part, chosen: dict[str, int]) -> dict[str, str | int]:
    """Each chosen column's name, or failing that its position from 1."""
    header = part.header or part.roles
    return {role: (header and header[place]) or place + 1 for role, place in chosen.items()}


def _no_column(part: Part, column: str | int, option: str) -> OptionError:
    return OptionError(f"{part.name} has no column {quoted(column)} ({option}). {listing(part)}")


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
    shown, filled_first = [], sorted(range(part.width), key=lambda at: not part.values(at))
    for place in sorted(filled_first[:30]):
        name = part.header[place].strip()[:40] if part.header else ""
        value = "".join(f" ({quoted(value, 24)})" for value in part.values(place)[:1])
        shown.append(f"{name or place + 1}{value}")
    if part.width > len(shown):
        shown.append("...")
    return f"Its columns are {', '.join(shown)}."
