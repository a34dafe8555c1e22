"""Best sellers, of all time and of late."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from alsoliked.arrays import INDEX, Array

_LEAST_RECENT = 1000


@dataclass(frozen=True)
class Ranking:
    order: Array  # The items that somebody likes or shows interest in, the most liked first.
    users: Array  # For every item, the count that it is ranked by.


def recent_likes(likes: int) -> int:
    """How many of the newest likes are recent: a tenth, and at least 1,000."""
    return min(likes, max(_LEAST_RECENT, -(-likes // 10)))


def rankings(wanted: Array, ever: Array, lately: Array | None) -> tuple[Ranking, Ranking]:
    """The all-time and the recent ranking of the `wanted` items, by their likes and then index."""
    order = np.flatnonzero(wanted).astype(INDEX)
    if (ever[1:] > ever[:-1]).any():
        order = order[np.argsort(-ever[order].astype(np.int64), kind="stable")]
    all_time = Ranking(order, ever)
    if lately is None:
        return all_time, all_time
    return all_time, Ranking(
        order[np.argsort(-lately[order].astype(np.int64), kind="stable")], lately
    )
