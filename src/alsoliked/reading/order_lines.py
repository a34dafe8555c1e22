"""What an order says once holds for all its lines, be it on its first line or in another file."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow.compute as pc

from alsoliked.arrays import Array, pair_keys
from alsoliked.reading.columns.orders import OF_AN_ORDER
from alsoliked.reading.raw_columns import RawColumns
from alsoliked.reading.values.arrow_columns import distinct, to_text
from alsoliked.reading.values.texts import read_ids


def filled_from_orders(columns: dict[str, Any], raw_columns: RawColumns) -> dict[str, Any]:
    """The columns but for "order", with each blank filled from another row of its order."""
    order = read_ids(columns["order"], "order", set())[1]
    # The order's own number may be on its first line alone.
    goes_on = (order < 0) & _are_blank(columns["user"]) & ~raw_columns.lacking("order")
    goes_on &= ~raw_columns.lacking("user")
    order = order[np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(order))))]
    # Two shops may number their orders alike, so only the halves of a join share theirs.
    export = raw_columns.exports()[1]
    is_half = raw_columns.lacking("user") | raw_columns.lacking("item")
    scope = np.where(is_half, 0, 1 if export is None else export + 1)
    keys, group = np.unique(pair_keys(scope, np.maximum(order, 0)), return_inverse=True)
    filled = {role: column for role, column in columns.items() if role != "order"}
    for role in filled.keys() & OF_AN_ORDER:
        is_blank, teller = _are_blank(filled[role]), np.full(len(keys), -1)
        telling = np.flatnonzero(~is_blank & (order >= 0))
        teller[group[telling]] = telling
        is_told = is_blank & (order >= 0) & (teller[group] >= 0)
        filled[role] = filled[role].take(np.where(is_told, teller[group], np.arange(len(order))))
    return filled


def _are_blank(column: Any) -> Array:
    values, codes = distinct(column)
    texts = pc.utf8_trim_whitespace(to_text(values).fill_null(""))
    return pc.equal(texts, "").to_numpy(False)[codes]
