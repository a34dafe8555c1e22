"""Events as the log keeps them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX
from alsoliked.likes.histories import DAY
from alsoliked.reading.events import Events

MOST_AHEAD = DAY  # How far in the future a posted event may be dated.


class Row(NamedTuple):
    """One event. In a log of format 1 it may be `count` merged events of the same pair."""

    user: str
    item: str
    rating: float | None
    time: float
    rated_at: float
    count: int  # type: ignore[assignment]
    # The rest tell a later export of the same purchase from another purchase. First, whose clock
    # the time is by: "ours" if the event stated none, "utc", or "local" if it stated no zone.
    clock: str | None = None
    # Then what the model held of the pair when the event came: its last time, and its purchases.
    known_time: float | None = None
    known_count: int | None = None


def as_events(rows: Sequence[Row]) -> Events:
    user, item, rating, times, rated_at, count, *_ = zip(*rows, strict=True)
    users, items = (pa.array(ids, pa.large_string()).dictionary_encode() for ids in (user, item))
    ratings = np.array(rating, np.float64)
    rated = not np.isnan(ratings).all()
    return Events(
        users.dictionary,
        items.dictionary,
        np.array(users.indices, INDEX),
        np.array(items.indices, INDEX),
        rating=ratings if rated else None,
        time=np.array(times),
        count=np.array(count),
        rated_at=np.array(rated_at) if rated else None,
    )
