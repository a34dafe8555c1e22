"""A catalogue: each item's title, categories and description."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import starts
from alsoliked.errors import DataError
from alsoliked.likes.summary import Summary
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.reading.columns import usual_names
from alsoliked.reading.columns.chooser import Chooser, listing
from alsoliked.reading.formats.sources import parts_of
from alsoliked.reading.formats.streams import reported_as_damage
from alsoliked.reading.parts import NoRowsError, Part, no_rows
from alsoliked.reading.raw_columns import RawColumns
from alsoliked.reading.values.arrow_columns import is_list, to_text
from alsoliked.reading.values.texts import read_ids, read_titles
from alsoliked.text import counted


@dataclass(frozen=True)
class Listing:
    """Rows of a catalogue. Texts are empty where unknown; categories are joined by "|"."""

    items: pa.Array
    titles: pa.Array
    categories: pa.Array
    descriptions: pa.Array  # What the `text_columns` say.
    notes: tuple[str, ...]
    is_named_as_events: bool  # Whether its column of ids has the same name as the events' one.


def read_catalogue(options: ReadOptions, summary: Summary) -> Listing:
    """Read `options.catalogue`, looking first for an item column named as in the events."""
    given = {
        role: column for role, column in options.columns.items() if role in ("title", "category")
    }
    item = summary.columns.get("item")
    given |= {"item": options.columns["catalogue"]} if "catalogue" in options.columns else {}
    chooser = Chooser(given, {"item": item} if isinstance(item, str) else {}, catalogue=True)
    raw_columns, notes, names = RawColumns(), list[str](), set[str]()
    for _, part in parts_of(
        options.catalogue,
        chooser,
        ReadOptions(skip_bad_rows=options.skip_bad_rows, encoding=options.encoding),
    ):
        chosen = chooser.choose(part)
        notes += part.notes
        names.add(part.name_of(chosen["item"]))
        groups = [chosen.pop("category")] if "category" in chosen else _categories(part, given)
        # A dict of titles has no columns, so those that the model remembers are not asked of it.
        named = options.text_columns or (() if part.roles else summary.text_columns)
        described = chooser.positions_of(part, named, "`text_columns`")
        if "title" not in chosen and not groups and not described:
            raise DataError(
                f"{part.name} has no column of titles or categories. {listing(part)} "
                "Choose with `title_column`, `category_column` or `text_columns`."
            )
        titled = [chosen["title"]] if "title" in chosen else []
        places = {"item": [chosen["item"]], "title": titled, "category": groups, "text": described}
        wanted = list(dict.fromkeys(chain.from_iterable(places.values())))
        with reported_as_damage(part.name):
            for block in part.blocks(wanted):
                columns = _by_role(dict(zip(wanted, block.columns, strict=True)), places)
                block = replace(block, columns=list(columns.values()))
                raw_columns.add(list(columns), block, part.name, part.unit)
    if not raw_columns.rows:
        raise no_rows("The catalogue")
    ids, codes, _ = read_ids(raw_columns.pop("item"), "item", set(summary.evidence.get("item", ())))
    rows = np.flatnonzero(codes >= 0)
    if unread := raw_columns.skipped + len(codes) - len(rows):
        notes.append(
            f"Dropped {counted(unread, 'row')} of the catalogue: malformed, or with no id."
        )
    texts = (_cleaned(raw_columns.pop(role), rows) for role in ("title", "category", "text"))
    titles, categories, descriptions = texts
    return Listing(
        ids.take(codes[rows]), titles, categories, descriptions, tuple(notes), names == {item}
    )


def _by_role(read: dict[int, pa.Array], places: dict[str, list[int]]) -> dict[str, pa.Array]:
    """One column for each role that has any."""
    ids, columns = read[places["item"][0]], {}
    for role, its_places in places.items():
        several = [read[place] for place in its_places]
        # If the ids are in a list of records, so may the titles be.
        if role == "item" or (role == "title" and several and is_list(ids)):
            columns[role] = several[0]
        elif several:
            columns[role] = pc.binary_join_element_wise(*map(_joined, several), _bar())
    return columns


def _categories(part: Part, given: dict[str, str | int]) -> list[int]:
    if given.get("category") == UNREAD or part.roles:
        return []
    if part.header is None:  # MovieLens 1M: id::title::genres.
        return [2] if part.width == 3 and any("|" in value for value in part.values(2)) else []
    return usual_names.candidates("category", part.header, catalogue=True)[0]


def _bar() -> pa.Scalar:
    """Not a constant, since making a scalar imports pandas."""
    return pa.scalar("|", pa.large_string())


def _joined(column: pa.Array) -> pa.Array:
    """Text, with the members of a list joined by "|"."""
    if is_list(column):
        column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        sizes = np.array(pc.list_value_length(column).fill_null(0))
        column = pc.binary_join(
            pa.LargeListArray.from_arrays(starts(sizes), _joined(column.flatten())), _bar()
        )
    return to_text(column).cast(pa.large_string()).fill_null("")


def _cleaned(column: pa.ChunkedArray, rows: np.ndarray) -> pa.Array:
    texts, codes = read_titles(column)
    return texts.take(pa.array(codes[rows], mask=codes[rows] < 0)).fill_null("")


def read_id_list(data: object, kind: str) -> list[str | int]:
    """The ids in a file with one on each line, or in the "item" or "user" column of a table."""
    chooser, raw_columns = Chooser({}, {}, catalogue=True, ids_only=True), RawColumns()
    if kind == "user":
        chooser = replace(chooser, settled={"item": "user"})
    with suppress(NoRowsError):  # An empty list is a list.
        for _, part in parts_of(data, chooser, ReadOptions()):
            users = usual_names.candidates("user", part.header or []) if kind == "user" else []
            place = next((tier[0] for tier in users if tier), None)
            if place is None:
                place = chooser.choose(part)["item"] if part.width > 1 else 0
            with reported_as_damage(part.name):
                for block in part.blocks([place]):
                    raw_columns.add(["item"], block, part.name, part.unit)
    return read_ids(raw_columns.pop("item"), "item", set())[0].to_pylist()
