"""The roles of columns that have no header: user, item, and what the values of the others fit."""

from __future__ import annotations

from collections.abc import Callable, Collection

from alsoliked.errors import DataError
from alsoliked.reading.columns import value_shapes
from alsoliked.reading.columns.by_names import Chosen
from alsoliked.reading.parts import Part

_MOST_NUMBERS = 3  # After the ids. With more, the table may well be a grid or baskets.
_FEW_ROWS = 8


def choose_by_position(
    part: Part,
    chosen: Chosen,
    given: Collection[str],
    in_doubt: Callable[[str, list[int]], DataError],
) -> None:
    order = list(range(part.width))
    if value_shapes.is_item_first(part.values(0), part.values(1)):
        order[:2] = 1, 0
    free = [place for place in order if place not in chosen.values()]
    kinds = [
        place for place in free if part.width > 2 and value_shapes.are_kinds(part.values(place))
    ]
    free = [place for place in free if place not in kinds]
    for role in ("user", "item"):
        if role not in chosen and free:
            chosen[role] = free.pop(0)
    for role, fitting in (
        ("time", [place for place in free if value_shapes.are_times(part.values(place))]),
        ("rating", [place for place in free if value_shapes.are_ratings(part.values(place))]),
        ("kind", kinds),
    ):
        if role not in chosen and len(fitting) > 1:
            raise in_doubt(role, fitting)
        if fitting:
            chosen.setdefault(role, fitting[0])
    has_spare = len(set(chosen.values()) - {None}) < part.width
    is_numbered = has_spare and value_shapes.are_row_numbers(part.values(0))
    is_grid = sum(value_shapes.are_ratings(part.values(place)) for place in free) > _MOST_NUMBERS
    for role in {"user", "item"} - set(given):
        if (place := chosen.get(role)) is None:
            continue
        values = part.values(place)
        is_two_words = role == "item" and len(set(values)) <= 2 and len(values) > _FEW_ROWS
        has_better = any(len(set(part.values(at))) > 2 for at in free if at not in chosen.values())
        if (
            is_numbered
            or is_grid
            or value_shapes.are_dates(values)
            or (is_two_words and has_better)
        ):
            del chosen[role]  # Whatever stands there is no id.
