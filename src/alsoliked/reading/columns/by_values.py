"""Among the columns whose names fit a role, those whose values fit it too.

Each rule narrows the candidates, unless it would leave none.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from alsoliked.reading.columns import usual_names, value_shapes
from alsoliked.reading.parts import Part

Tiers = list[list[int]]  # Positions of columns, the surest first.

_OFTEN = 0.2  # A column whose values repeat so often is plainly no id of its rows.


def narrowed(tiers: Tiers, is_good: Callable[[int], bool]) -> Tiers:
    kept = [[place for place in tier if is_good(place)] for tier in tiers]
    return kept if any(kept) else tiers


def filled(part: Part, tiers: Tiers) -> Tiers:
    """Without those that are mostly empty beside the fullest."""
    sizes = {
        place: len(value_shapes.present(part.values(place))) for tier in tiers for place in tier
    }
    return narrowed(tiers, lambda place: 2 * sizes[place] > max(sizes.values()))


def for_items(part: Part, named: Tiers, ids: list[int], titles: Tiers) -> Tiers:
    """`named` are called items, `ids` are called some kind of id, and `titles` may stand in."""
    if not part.sample:
        return [*named, ids, *titles]
    title = next((tier[0] for tier in filled(part, titles) if tier), None)
    ids = [place for place in ids if not _numbers_its_rows(part, place)]
    if (
        title is not None
        and len(ids) == 1
        and not value_shapes.go_together(part.sample, ids[0], title)
    ):
        # That id is some other thing's, such as its author's, or else the title is.
        is_sure = usual_names.is_name_of_item((part.header or [])[title])
        ids = [] if is_sure else [*ids, title]
    tiers = [
        [p for p in tier if not value_shapes.are_kinds(part.values(p))]
        for tier in [*named, ids, *titles]
    ]
    tiers = filled(part, tiers)
    sure = [place for tier in tiers for place in tier if place not in ids or place == title]
    if any(
        value_shapes.repeats(part.values(place)) >= _OFTEN and len(set(part.values(place))) > 2
        for place in sure
    ):
        tiers = narrowed(tiers, lambda place: value_shapes.repeats(part.values(place)) > 0)
    best = next(filter(None, tiers), [])
    if len(best) == 1 and usual_names.names_a_copy((part.header or [])[best[0]]):
        works = [place for place in sure if _is_coarser(part, place, best[0])]
        return [works[:1] or best]
    return tiers


def _numbers_its_rows(part: Part, place: int) -> bool:
    return len(part.sample) > 4 and value_shapes.are_row_numbers(part.values(place))


def _is_coarser(part: Part, one: int, other: int) -> bool:
    has_fewer = len(set(part.values(one))) < len(set(part.values(other)))
    return has_fewer and value_shapes.groups_of(part.sample, one, other)


def best_of(part: Part, role: str, places: list[int]) -> list[int]:
    """Of columns whose names are equally good, one if the sample settles it."""
    header = part.header or []

    def depth(place: int) -> tuple[bool, int]:
        return bool(part.nested.get(place)), header[place].count(".") if place in part.nested else 0

    places = [place for place in places if depth(place) == min(map(depth, places))]
    if len(places) > 1 and role in ("user", "item"):
        # A product and not its variants; or the first of several names for the same things.
        covering = [
            one
            for one in places
            if all(value_shapes.groups_of(part.sample, one, other) for other in places)
            and (
                role == "item"
                or all(value_shapes.go_together(part.sample, one, other) for other in places)
            )
        ]
        return covering[:1] or places
    if len(places) > 1 and role == "time":  # A moment, and not its date.
        names = [usual_names.plain(header[place]) for place in places]
        if len({re.sub("date|timestamp|time|utc", "", name) for name in names}) == 1:
            return [
                place for place, name in zip(places, names, strict=True) if "time" in name
            ] or places
    return places


def beside_item(part: Part, tiers: Tiers, item: int, role: str) -> Tiers:
    """Of nested columns, those in the item's own record or, but for a title, in one around it."""
    if not part.nested:
        return tiers
    header = part.header or []

    def record_of(place: int) -> str:
        return header[place][: header[place].rfind(".") + 1] if place in part.nested else ""

    own = record_of(item)
    same = [[place for place in tier if record_of(place) == own] for tier in tiers]
    if role == "title":
        return [*same, [at for at, name in enumerate(header) if own and name == f"{own}name"]]
    return [
        *same,
        *([place for place in tier if own.startswith(record_of(place))] for tier in tiers),
    ]


def list_separator(part: Part, place: int) -> str | None:
    """What separates several items in the cells of a column, if anything seems to."""
    values = part.values(place)
    name = usual_names.plain(part.header[place]) if part.header else ""
    is_plural = name.endswith("s") and usual_names.is_usual("item", name)
    for separator in ",;| ":
        are_long = separator != " " and 2 * sum(separator in cell for cell in values) > len(values)
        if value_shapes.hold_lists(values, separator) or (
            is_plural and are_long and len(values) > 1
        ):
            return separator
    return None
