"""The likes as the two loops want them: both ways round, users and items in tie order."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from alsoliked.arrays import Array, Rows, changes, run_sizes
from alsoliked.likes.fields import Values
from alsoliked.likes.histories import Histories
from alsoliked.likes.index import Index, ItemIndex
from alsoliked.likes.rating_scale import Scale
from alsoliked.likes.titles import TitleCounts
from alsoliked.pickling import PickledByFields


@dataclass(frozen=True)
class Likes(PickledByFields):
    """Users and items are numbered by their likes from the most down, then by id as text."""

    users: Index
    items: ItemIndex
    histories: Histories
    by_item: Rows
    title_counts: TitleCounts | None
    # The single rows of every pair that is more than one plain purchase: "user", "item" and their
    # values. With these a model knows each row that it was given.
    repeats: Values = field(default_factory=dict)

    @property
    def by_user(self) -> Rows:
        return self.histories.counted

    @property
    def scale(self) -> Scale | None:
        return self.histories.rules.scale

    @property
    def total(self) -> int:
        return len(self.by_item.indices)

    def ignoring_case(self) -> Likes:
        users, items = replace(self.users, ignore_case=True), replace(self.items, ignore_case=True)
        return replace(self, users=users, items=items)

    @cached_property
    def repeat_spans(self) -> tuple[Array, Array]:
        """Where each user's rows start in `repeats`, in which they lie together, and how many."""
        user = self.repeats["user"]
        firsts, sizes = np.zeros((2, len(self.users)), np.int64)
        first = changes(user)
        firsts[user[first]], sizes[user[first]] = first, run_sizes(first, len(user))
        return firsts, sizes
