"""The likes as the two loops want them: both ways round, users and items in tie order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from alsoliked.arrays import Array, Rows, changes
from alsoliked.likes.fields import Values
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import Column, Ids
from alsoliked.likes.popularity import Ranking
from alsoliked.likes.titles import Catalogue, TitleCounts


@dataclass(frozen=True)
class Likes:
    """Users and items are numbered by their likes from the most down, then by id as text."""

    users: Ids
    items: Ids
    histories: Histories
    by_item: Rows
    all_time: Ranking
    recent: Ranking
    titles: Column | None
    title_counts: TitleCounts | None
    catalogue: Catalogue | None
    # The single rows of every pair that is more than one plain purchase: "user", "item" and their
    # values. With these a model knows each row that it was given.
    repeats: Values = field(default_factory=dict)

    @property
    def by_user(self) -> Rows:
        return self.histories.counted

    def ranking(self, recent: bool) -> Ranking:
        return self.recent if recent else self.all_time

    @cached_property
    def active(self) -> tuple[int, int]:
        """How many users, and how many items, have a like. They come first."""
        total = len(self.by_item.indices)
        return (
            int(np.searchsorted(self.by_user.start, total)),
            int(np.searchsorted(self.by_item.start, total)),
        )

    @cached_property
    def repeat_spans(self) -> tuple[Array, Array]:
        """Where each user's rows start in `repeats`, in which they lie together, and how many."""
        user = self.repeats["user"]
        firsts, sizes = np.zeros((2, len(self.users)), np.int64)
        first = changes(user)
        firsts[user[first]], sizes[user[first]] = first, np.diff(first, append=len(user))
        return firsts, sizes

    @cached_property
    def title_at(self) -> Callable[[int], str | None]:
        """The function that gives an item's title, or None."""
        if self.titles is None:
            return dict[int, str]().get
        at = self.titles.at
        return lambda item: at(item) or None

    def __reduce__(self) -> tuple[Any, ...]:
        return Likes, tuple(getattr(self, each.name) for each in fields(self))
