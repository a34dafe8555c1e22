"""Among the columns whose names fit a role, those whose values fit it too.

Each rule narrows the candidates, unless it would leave none.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from alsoliked.reading.columns import usual_names, value_shapes
from alsoliked.reading.parts import Part

Tiers = list[list[int]]  # Positions of columns, the surest first.

_FULL_ENOUGH = 0.75  # An item with no id would be lost altogether, where a guest loses one order.
_MANY_USERS = 8
_OFTEN = 0.2  # A column whose values repeat so often is plainly no id of its rows.


def narrowed(tiers: Tiers, is_good: Callable[[int], bool]) -> Tiers:
    kept = [[place for place in tier if is_good(place)] for tier in tiers]
    return kept if any(kept) else tiers


def filled(part: Part, tiers: Tiers, share: float = 0.5) -> Tiers:
    """Those that have more than a share of the values of the fullest."""
    sizes = {at: len(value_shapes.present(part.values(at))) for tier in tiers for at in tier}
    return narrowed(tiers, lambda place: sizes[place] > share * max(sizes.values()))


def for_users(part: Part, named: Tiers) -> Tiers:
    tiers = filled(part, named)
    people = [at for tier in tiers for at in tier if not usual_names.is_anonymous(part.name_of(at))]
    most = max((len(set(part.values(place))) for place in people), default=0)

    def lumps_people(place: int) -> bool:
        """As the id of a till's staff does, and the id 0 that all guests get."""
        guests = [row for row in part.sample if row[place].strip() == "0"]
        names = max((len({row[other] for row in guests} - {""}) for other in people), default=0)
        return names > 1 or (most >= _MANY_USERS and 4 * len(set(part.values(place))) < most)

    return narrowed(tiers, lambda place: not lumps_people(place)) if len(people) > 1 else tiers


def for_items(part: Part, named: Tiers, ids: list[int], titles: Tiers) -> Tiers:
    """`named` are called items, `ids` are called some kind of id, and `titles` may stand in."""
    title = next((tier[0] for tier in filled(part, titles) if tier), None)
    ids = [place for place in ids if not _numbers_its_rows(part, place)]
    if title is not None and len(ids) == 1:
        ids = _id_or_title(part, ids[0], title)
    tiers = [
        [at for at in tier if not value_shapes.are_kinds(part.values(at))]
        for tier in [*named, ids, *titles]
    ]
    tiers = filled(part, tiers, _FULL_ENOUGH)
    sure = [place for tier in tiers for place in tier if place not in ids or place == title]
    if any(_repeats_often(part.values(place)) for place in sure):
        tiers = narrowed(tiers, lambda place: value_shapes.repeats(part.values(place)) > 0)
    best = next(filter(None, tiers), [])
    if len(best) == 1 and usual_names.names_a_copy(part.name_of(best[0])):
        works = [place for place in sure if _is_coarser(part, place, best[0])]
        return [works[:1] or best]
    return tiers


def _id_or_title(part: Part, place: int, title: int) -> list[int]:
    """If they do not go together, one of them is some other thing's, such as the author's."""
    if value_shapes.go_together(part.sample, place, title):
        return [place]
    return [] if usual_names.is_name_of_item(part.name_of(title)) else [place, title]


def _repeats_often(values: list[str]) -> bool:
    return value_shapes.repeats(values) >= _OFTEN and len(set(values)) > 2


def _numbers_its_rows(part: Part, place: int) -> bool:
    return len(part.sample) > 4 and value_shapes.are_row_numbers(part.values(place))


def _is_coarser(part: Part, one: int, other: int) -> bool:
    has_fewer = len(set(part.values(one))) < len(set(part.values(other)))
    return has_fewer and value_shapes.groups_of(part.sample, one, other)


def best_of(part: Part, role: str, places: list[int]) -> list[int]:
    """Of columns whose names are equally good, one if the sample settles it."""

    def depth(place: int) -> tuple[bool, int]:
        return bool(part.nested.get(place)), _record_of(part, place).count(".")

    def covers(one: int, other: int) -> bool:
        """A product covers its variants, and any column another name for the same things."""
        is_same = value_shapes.go_together(part.sample, one, other)
        return value_shapes.groups_of(part.sample, one, other) and (is_same or role == "item")

    least = min(map(depth, places))
    places = [place for place in places if depth(place) == least]
    if len(places) == 1:
        return places
    if role in ("user", "item"):
        return [one for one in places if all(covers(one, other) for other in places)][:1] or places
    if role == "kind" and all(
        value_shapes.go_together(part.sample, places[0], at) for at in places
    ):
        return places[:1]
    names = {place: usual_names.plain(part.name_of(place)) for place in places}
    if (
        role == "time"
        and len({re.sub("date|timestamp|time|utc", "", each) for each in names.values()}) == 1
    ):
        return [place for place in places if "time" in names[place]] or places  # Not its date.
    return places


def _record_of(part: Part, place: int) -> str:
    """The path of the record that a column lies in, with its last dot."""
    name = part.name_of(place)
    return name[: name.rfind(".") + 1] if place in part.nested else ""


def beside_item(part: Part, tiers: Tiers, item: int | None, role: str) -> Tiers:
    """Of nested columns, those in the item's own record or, but for a title, in one around it."""
    if not part.nested or item is None:
        return tiers
    own = _record_of(part, item)
    same = [[at for at in tier if _record_of(part, at) == own] for tier in tiers]
    if role == "title":
        return [*same, [at for at in part.nested if part.name_of(at) == f"{own}name"]]
    return same + [[at for at in tier if own.startswith(_record_of(part, at))] for tier in tiers]


def is_mostly_marks(part: Part) -> bool:
    """Whether most columns hold only ticks, or yes and no, as a grid's do."""
    columns = (value_shapes.present(part.values(place)) for place in range(part.width))
    marked = sum(
        set(cells) in ({"x"}, {"X"}) or value_shapes.are_yes_no(cells) for cells in columns
    )
    return 2 * marked > part.width


def list_separator(part: Part, place: int) -> str | None:
    """What separates several items in the cells of a column, if anything seems to."""
    values, name = part.values(place), usual_names.plain(part.name_of(place))
    is_plural = name.endswith("s") and usual_names.is_usual("item", name)
    for separator in ",;| ":
        are_long = separator != " " and 2 * sum(separator in cell for cell in values) > len(values)
        is_likely = is_plural and are_long and len(values) > 1
        if is_likely or value_shapes.hold_lists(values, separator):
            return separator
    return None
