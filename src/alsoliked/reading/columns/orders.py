"""Which column is the order, and whether its lines lean on one another or on another file."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping

from alsoliked.reading.columns import by_values, usual_names, value_shapes
from alsoliked.reading.parts import Part

OF_AN_ORDER = ("user", "time", "kind")  # What an order says once for all its lines.
_ENOUGH_ROWS = 5


def order_column(part: Part) -> int | None:
    header = [usual_names.plain(name) for name in part.header or []]
    tiers = usual_names.candidates("order", part.header or [])
    if any(name.startswith("lineitem") for name in header):  # Such an order has a name: #1001.
        tiers.insert(0, [place for place, name in enumerate(header) if name == "name"])
    if "order" in os.path.basename(part.name).lower():
        tiers.append([place for place, name in enumerate(header) if name in ("id", "entityid")])
    tiers = by_values.narrowed(tiers, lambda place: bool(part.values(place)))
    return next((tier[0] for tier in tiers if tier), None)


def says_things_once(part: Part, order: int, taken: Mapping[str, int]) -> bool:
    """Whether some column has blanks, and no order in the sample fills it on two lines."""
    for place in (taken[role] for role in OF_AN_ORDER if role in taken):
        rows = [row for row in part.sample if max(order, place) < len(row)]
        filled = Counter(row[order].strip() for row in rows if row[place].strip())
        if filled.total() < len(rows) and max(filled.values(), default=2) == 1 and "" not in filled:
            return not part.nested
    return False


def is_of_the_order(part: Part, item: int | None) -> bool:
    """Whether an id that was taken for the item, for want of better, is the order's own."""
    if (
        item is None
        or not usual_names.like_an_id(part.name_of(item))
        or usual_names.is_usual("item", part.name_of(item))
    ):
        return False
    order = order_column(part)
    if order is None or len(part.sample) < _ENOUGH_ROWS:
        return False
    return not any(value_shapes.repeats(part.values(place)) for place in (order, item))


def has_bare_lines(part: Part, chosen: Mapping[str, int]) -> bool:
    """Whether the sample has a line that lacks what another line of its order says."""
    if "order" not in chosen:
        return False
    for place in (chosen[role] for role in OF_AN_ORDER if role in chosen):
        lines = {(row[chosen["order"]].strip(), bool(row[place].strip())) for row in part.sample}
        if any(not says and (not order or (order, True) in lines) for order, says in lines):
            return True
    return False
