"""`boost`: a factor for each item, and the best neighbours once scores are multiplied by it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from alsoliked.arrays import Array, Rows
from alsoliked.errors import OptionError
from alsoliked.options.checks import item_number
from alsoliked.queries.given_ids import GivenIds
from alsoliked.similarity.comparer import Neighbours
from alsoliked.text import counted, quoted

if TYPE_CHECKING:
    from alsoliked.queries.attributes import AttributeTable

_MOST_FACTOR = 1e9
_LEAST_LOOKED_AT = 100
_DEEPER = 8


def given_factors(factors: Mapping[Any, Any], ids: GivenIds) -> Array:
    """1 for an item that is not named. Of an item's several variants, the largest counts."""
    values = [
        item_number("A factor in `boost`", item, factor, _MOST_FACTOR)
        for item, factor in factors.items()
    ]
    found, each = ids.matches(list(factors)), np.full(len(ids.index), np.nan)
    np.fmax.at(each, found.indices, np.repeat(values, found.sizes()))
    return np.nan_to_num(each, nan=1.0)


def attribute_factors(name: str, table: AttributeTable) -> tuple[Array, tuple[str, ...]]:
    """Also returns notices. An item with variants has the mean of theirs.

    An item with no value has 1. Where most items have one and it is usually less, as with margins
    written as shares, that would favour the unknown; so there it has the median.
    """
    attribute = table.column(name, "`boost`")
    notices = list(attribute.require_numbers("`boost`"))
    values, size = attribute.numbers[attribute.codes], len(table.items)
    item, values = table.item[~np.isnan(values)], values[~np.isnan(values)]
    if not len(values) or values.max() > _MOST_FACTOR:
        raise OptionError(f"`boost` needs numbers of up to {_MOST_FACTOR:,.0f} in {quoted(name)}.")
    rows = np.bincount(item, minlength=size)
    factors = np.maximum(np.bincount(item, values, size) / np.maximum(rows, 1), 0)
    known = factors[rows > 0]
    if zeros := int(np.count_nonzero(known == 0)):
        notices.append(
            f"`boost` leaves out {counted(zeros, 'item')} with a {quoted(name)} of 0 or less."
        )
    if size / 2 < len(known) < size and 0 < (usual := float(np.median(known))) < 1:
        lacking = counted(size - len(known), "item")
        notices.append(
            f"`boost` takes the median, {usual:.3g}, for {lacking} with no {quoted(name)}."
        )
        return np.where(rows > 0, factors, usual), tuple(notices)
    return np.where(rows > 0, factors, 1.0), tuple(notices)


def boosted_nearest(
    nearest: Callable[[Array, int], Neighbours], items: Array, count: int, factors: Array
) -> Neighbours:
    """The true best `count` neighbours by their scores times the factors.

    nearest: gives so many of some items' neighbours, best first by their plain scores.
    """
    looked_at, largest = max(count, _LEAST_LOOKED_AT), factors.max(initial=0)
    pieces, order, waiting = list[Neighbours](), [], np.arange(len(items))
    while not pieces or len(waiting):
        found = nearest(items[waiting], looked_at)
        best = _best(found, count, factors)
        assert found.rows.value is not None and best.rows.value is not None
        # A row is done if it is whole, or if no factor could lift what lies past its end.
        is_open = (found.rows.sizes() == looked_at) & (count > 0)
        last = found.rows.value[found.rows.start[1:][is_open] - 1]
        is_open[is_open] = (
            last * largest * (1 + 1e-6) >= best.rows.value[best.rows.start[1:][is_open] - 1]
        )
        pieces.append(best.take(np.flatnonzero(~is_open)))
        order.append(waiting[~is_open])
        waiting, looked_at = waiting[is_open], looked_at * _DEEPER
    return Neighbours.stacked(pieces).take(np.argsort(np.concatenate(order)))


def _best(found: Neighbours, count: int, factors: Array) -> Neighbours:
    from alsoliked.kernels.best import best_places  # It loads Numba.
    from alsoliked.kernels.keys import key_space

    rows = found.rows
    assert rows.value is not None
    boosted = Rows(rows.start, rows.indices, rows.value * factors[rows.indices])
    start, places = rows.cut(0, count)
    keys = np.empty(key_space(int(rows.sizes().max(initial=0)) + 1), np.int64)
    best_places(tuple(boosted), keys, np.empty(len(factors), np.int64), start, places)
    return Neighbours(boosted, found.shared).at(start, places)
