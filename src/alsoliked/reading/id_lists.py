"""Tables of ids for `only` and `exclude`: a plain list, or each user's own items."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.limits import MAX_COLUMNS
from alsoliked.options.reading import ReadOptions
from alsoliked.reading.columns import usual_names
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.formats.sources import parts_of
from alsoliked.reading.formats.streams import reported_as_damage
from alsoliked.reading.parts import NoRowsError, Part
from alsoliked.reading.raw_columns import RawColumns
from alsoliked.reading.values.numbers import read_numbers
from alsoliked.reading.values.texts import read_ids
from alsoliked.text import GUARDED


@dataclass(frozen=True)
class IdTable:
    """Distinct ids, and each row's place among them."""

    ids: pa.Array
    codes: np.ndarray
    # If the table says whose each item is: the same for its users, with -1 for none.
    users: pa.Array | None
    user: np.ndarray
    # If it has a column of stock: its name, and marks on the rows that have none left.
    stock: str | None
    is_sold_out: np.ndarray


def has_header(mapping: Mapping[Any, Any]) -> bool:
    """Whether its keys are the names of columns, with one of items among them, and not users."""
    names = [key for key in mapping if isinstance(key, str)] if len(mapping) <= MAX_COLUMNS else []
    if not any(usual_names.candidates("item", names)) and not any(
        map(usual_names.is_ranked_item, names)
    ):
        return False
    return usual_names.is_known(names[0], catalogue=False) or names[0] == "rank"


def read_id_table(data: Any, kind: str) -> IdTable:
    """A file with an id on each line, or a table with a column for this kind, "item" or "user"."""
    chooser, raw_columns = Chooser({}, {}, catalogue=True, ids_only=True), RawColumns()
    if kind == "user":
        chooser = replace(chooser, settled={"item": "user"})
    if isinstance(data, Mapping):
        chooser = replace(chooser, header=True)
    stock = None
    with suppress(NoRowsError):  # An empty list is a list.
        for _, part in parts_of(data, chooser, ReadOptions()):
            places, others = _id_places(part, chooser, kind), _other_places(part, kind)
            others = {role: place for role, place in others.items() if place not in places}
            stock = part.name_of(others["stock"]) if "stock" in others else stock
            with reported_as_damage(part.name):
                for block in part.blocks([*places, *others.values()]):
                    for ids in block.columns[: len(places)]:
                        one_rank = replace(block, columns=[ids, *block.columns[len(places) :]])
                        raw_columns.add(["item", *others], one_rank, part.name, part.unit)
    has_users = "user" in raw_columns.roles
    ids, codes, _ = read_ids(raw_columns.pop("item"), "item", set())
    users, user, _ = read_ids(raw_columns.pop("user"), "user", set())
    levels = read_numbers(raw_columns.pop("stock"), INPUT_FIELDS["quantity"], set()).values
    rows = codes >= 0
    return IdTable(
        ids, codes[rows], _unguarded(users) if has_users else None, user[rows], stock,
        levels[rows] <= 0,
    )  # fmt: skip


def _id_places(part: Part, chooser: Chooser, kind: str) -> list[int]:
    header = part.header or []
    if kind == "user" and (user := chooser.user_among(header)) is not None:
        return [user]
    ranked = [at for at, name in enumerate(header) if usual_names.is_ranked_item(name)]
    if ranked and not any(usual_names.candidates("item", header)):
        return ranked
    return [chooser.choose(part)["item"] if part.width > 1 else 0]


def _other_places(part: Part, kind: str) -> dict[str, int]:
    header = part.header or []
    if kind == "user":
        return {}
    found = {
        "user": [place for tier in usual_names.candidates("user", header) for place in tier],
        "stock": [place for place, name in enumerate(header) if usual_names.is_stock(name)],
    }
    if not found["user"]:  # Beside users, a quantity is one that was bought.
        found["stock"] += usual_names.candidates("quantity", header)[0]
    return {role: places[0] for role, places in found.items() if places}


def _unguarded(ids: pa.Array) -> pa.Array:
    """Our own CSV has an apostrophe before an id that a spreadsheet would run."""
    if pa.types.is_integer(ids.type):
        return ids
    return pc.replace_substring_regex(ids, GUARDED.pattern, r"\1")
