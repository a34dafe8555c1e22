"""`audience`: loop 2 the other way round, from an item's similar items to their users.

score(u) = sum over i of weight(u, i) * (similarity(i) / the best similarity)^2 / items(u)^0.25

The square favours close matches, and the divisor keeps the biggest buyers from winning by bulk.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from alsoliked.arrays import Array, one_row
from alsoliked.kernels.formula import as_table
from alsoliked.likes.sparse_rows import transpose
from alsoliked.queries.plan import Plan
from alsoliked.queries.scorer import Scorer
from alsoliked.queries.sums import Sums
from alsoliked.results.lists import Lists
from alsoliked.snapshot import Snapshot

SIMILAR_ITEMS = 100
_ACTIVITY = 0.25


class Audiences:
    def __init__(self, snapshot: Snapshot) -> None:
        self._histories = histories = snapshot.likes.histories
        self._own, items = snapshot.settings.own, len(snapshot.likes.items)
        has_kinds = histories.source_kinds is not None
        self._users_of, self._origin = transpose(histories.sources, items, has_kinds)
        self._seen_by = self._users_of
        if histories.seen.indices is not histories.sources.indices:
            self._seen_by = transpose(histories.seen, items)[0]
        self._factors = np.maximum(histories.sources.sizes(), 1) ** -_ACTIVITY
        self._scorer = Scorer(len(snapshot.likes.users))

    def have_had(self, item: int) -> Array:
        return self._seen_by.row(item)

    def lists(self, item: int, similar: Lists, had: Array, plan: Plan, hidden: Array) -> Lists:
        """One list of users, without those who `had` the item. No `hidden` item is a reason.

        Those who have only viewed it count it too, at the weight of the setting `own`.
        """
        assert similar.shared is not None
        weights = similar.scores.astype(np.float64)
        for tier in (similar.shared > 0, similar.shared == 0):  # Words have a scale of their own.
            weights[tier] /= weights[tier].max(initial=0) or 1
        start, items, _ = one_row(np.append(similar.rows.indices, item))
        sources = start, items, np.append(weights**2, self._own)
        sums = Sums(sources, one_row(had)[:2], as_table(self._users_of), self._factors)
        lists = self._scorer.best(sums, np.zeros(1, np.int64), replace(plan, unnamed=hidden))
        if lists.because is not None and (kinds := self._histories.source_kinds) is not None:
            users = lists.rows.indices.repeat(lists.because.sizes())
            places = self._places(lists.because.indices, users)
            lists.kinds = kinds[places], self._histories.rules.kinds.names
        return lists

    def _places(self, items: Array, users: Array) -> Array:
        """Where some pairs are among the users' sources."""
        rows = self._users_of
        pairs = zip(items.tolist(), users.tolist(), strict=True)
        places = [rows.start[item] + rows.row(item).searchsorted(user) for item, user in pairs]
        return self._origin[np.array(places, np.int64)]
