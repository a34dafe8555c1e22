"""How well lists found the held-out likes, user by user."""

from __future__ import annotations

import numpy as np

from alsoliked.arrays import Array, Rows, places_in_runs

METRICS = ("recall", "precision", "ndcg", "map", "hit_rate")
COLUMNS = (*METRICS, "coverage", "gini")  # The last two are of all the lists together.


def per_user(lists: Rows, truth: Rows, n: int) -> Array:
    """A row for each of METRICS and a column for each user. No row of `truth` is empty."""
    users, wanted = lists.height, truth.sizes()
    user, rank = hits(lists, truth)
    found = np.bincount(user, minlength=users)
    so_far = places_in_runs(user) + 1
    return np.array(
        [
            found / wanted,
            found / n,
            np.bincount(user, 1 / np.log2(rank + 2), users) / ideal_gains(wanted, n),
            np.bincount(user, so_far / (rank + 1), users) / wanted,
            found > 0,
        ]
    )


def ideal_gains(wanted: Array, n: int) -> Array:
    """The gain of a perfect list, for each number of likes to find."""
    gains = np.cumsum(1 / np.log2(np.arange(min(n, wanted.max(initial=0))) + 2))
    return gains[np.minimum(wanted, n) - 1]


def hits(lists: Rows, truth: Rows) -> tuple[Array, Array]:
    """The user and the rank from 0 of each listed item that is in the truth, in that order."""
    sizes, owners = lists.sizes(), truth.owners()
    longest = int(sizes.max(initial=0))
    if not longest:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    if len(lists.indices) == longest * lists.height:
        grid = lists.indices.reshape(lists.height, longest)
    else:
        grid = np.full((lists.height, longest), 2**32 - 1, lists.indices.dtype)
        grid[np.arange(longest) < sizes[:, None]] = lists.indices
    places, stride = [np.zeros(0, np.int64)], 2**22 // longest + 1
    for first in range(0, len(owners), stride):
        part = slice(first, first + stride)
        pair, rank = np.divmod(
            np.flatnonzero(grid[owners[part]] == truth.indices[part, None]), longest
        )
        places.append(owners[part][pair] * np.int64(longest) + rank)
    return np.divmod(np.sort(np.concatenate(places)), longest)


def interval(values: Array, person: Array | None = None) -> list[float]:
    """The 95% interval of a mean. One person's values at several cuts count as one draw."""
    mean = float(values.mean())
    deviations: Array = values - mean
    if person is not None:
        deviations = np.bincount(person, deviations)[np.bincount(person) > 0]
    draws = len(deviations)
    if draws < 2:
        return [-1.0, 1.0]
    # Student's t at 97.5%: exact for 1 and 2 degrees of freedom, then within 1% by its series.
    freedom = draws - 1
    t = {1: 12.706, 2: 4.303}.get(
        freedom, 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    )
    half = float(t * np.sqrt((deviations**2).sum() * draws / freedom) / len(values))
    return [mean - half, mean + half]


def gini(listings: Array) -> float:
    """0 when all items are listed equally often, near 1 when a few fill every list."""
    size = len(listings)
    if not listings.any():
        return 0.0
    return float(
        (2 * np.arange(1, size + 1) - size - 1) @ np.sort(listings) / (size * listings.sum())
    )
