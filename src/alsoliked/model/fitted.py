"""All that a fitted model holds, and what its queries work out once and keep."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from alsoliked.arrays import Array, Rows, blocks_of, marks_at, starts
from alsoliked.kernels.formula import Table, as_table
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.ids import Ids
from alsoliked.likes.matrix import Likes
from alsoliked.likes.summary import Summary
from alsoliked.machine import in_order
from alsoliked.model.settings import Settings
from alsoliked.similarity.comparer import Comparer, Neighbours
from alsoliked.similarity.formulas import Totals, stats_of
from alsoliked.similarity.names import Similarity

if TYPE_CHECKING:
    from alsoliked.model.rules import Rules
    from alsoliked.model.scoring import Job, Scorer

_MOST_SCORES_KEPT = 10**7


@dataclass(frozen=True)
class Side:
    """Items or users, as things to compare with one another."""

    kind: str
    ids: Ids
    rows: Rows
    lists: Rows
    totals: Totals
    similarity: Similarity

    @cached_property
    def comparer(self) -> Comparer:
        stats = stats_of(self.similarity, self.rows)
        start = self.lists.start.data  # The lists are in order of length.
        first_single = bisect_left(
            range(self.lists.height), True, key=lambda r: start[r + 1] - start[r] < 2
        )
        return Comparer(self.similarity, self.lists, stats, self.totals, first_single=first_single)


@dataclass(frozen=True)
class Fitted:
    settings: Settings
    likes: Likes
    summary: Summary
    erasures: Erasures
    # Without a table, each query works out the rows that it needs.
    table: Neighbours | None = None
    weights: Rows | None = None  # The learned ones.
    threads: int | None = None
    # By kind, marks on those that no answer may name: hidden items, and users being erased.
    withheld: Mapping[str, Array] = field(default_factory=dict)
    kept: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitted, tuple(getattr(self, each.name) for each in fields(self) if each.init)

    def withholding(self, items: Collection[str], users: Collection[str] = ()) -> Fitted:
        """The same model, sharing all that it has worked out, with just these ids withheld."""
        if not (items or users or self.withheld):
            return self
        sides = {"item": (self.likes.items, items), "user": (self.likes.users, users)}
        withheld = {
            kind: marks_at(ids.find_all(list(given)), len(ids))
            for kind, (ids, given) in sides.items()
            if given
        }
        other = replace(self)
        vars(other).update(vars(self), withheld=withheld)
        vars(other).pop("standing_rules", None)
        return other

    @cached_property
    def standing_rules(self) -> dict[str, Rules]:
        from alsoliked.model.rules import Rules

        return {kind: Rules(marks, (), {}) for kind, marks in self.withheld.items()}

    @cached_property
    def items(self) -> Side:
        likes, (users, items) = self.likes, self.likes.active
        totals = Totals(items, users, len(likes.by_item.indices))
        return Side(
            "item", likes.items, likes.by_item, likes.by_user, totals, self.settings.measure
        )

    @cached_property
    def users(self) -> Side:
        likes, (users, items) = self.likes, self.likes.active
        totals = Totals(users, items, len(likes.by_item.indices))
        return Side(
            "user", likes.users, likes.by_user, likes.by_item, totals, self.settings.measure
        )

    @cached_property
    def scorer(self) -> Scorer:
        from alsoliked.model.scoring import Scorer

        return Scorer(len(self.likes.items))

    @cached_property
    def boost(self) -> Array:
        """What `trend` multiplies each item's score by; empty without a trend."""
        trend = self.settings.trend
        return (1.0 + self.likes.recent.users) ** trend if trend else np.zeros(0)

    @property
    def depth(self) -> int | None:
        """The neighbours per item in `table`. A learned model scores without it, and keeps few."""
        most, usual = self.settings.neighbours, Settings.neighbours
        return min(most or usual, usual) if self.settings.learned and usual else most

    def neighbours_of(self, items: Array, lean: bool = False) -> Neighbours:
        side = self.items
        return side.comparer.best(side.rows, items, self.depth, threads=self.threads, lean=lean)

    @cached_property
    def learned_weights(self) -> Rows:
        from alsoliked.similarity import learned

        return learned.scaled(
            self.ridge_weights(), self.items.rows.sizes(), self.settings.parameters
        )

    def ridge_weights(self) -> Rows:
        from alsoliked.similarity import learned

        items, neighbours = self.items, self.settings.neighbours
        return learned.ridge_weights(
            items.rows, items.lists, items.totals, items.similarity, neighbours, self.threads
        )

    @cached_property
    def scoring_table(self) -> Table | None:
        """What item-based scores add up, unless its rows are worked out as they are needed."""
        if self.settings.learned:
            return as_table(self.weights or self.learned_weights)
        if self.table is None:
            return None
        # Working scores out as they are used takes twice as long, so only a large table does.
        small = len(self.table.shared) <= _MOST_SCORES_KEPT
        return self._as_table(self.scored(self.table) if small else self.table)

    def _as_table(self, table: Neighbours) -> Table:
        if table.rows.value is not None:
            return as_table(table.rows)
        return *table.rows[:2], np.zeros(0), table.shared, *self.items.comparer.terms

    def scored(self, table: Neighbours) -> Neighbours:
        """The whole table, with the scores that it may have left out."""
        if table.rows.value is not None:
            return table
        from alsoliked.kernels.entries import write_scores

        lean, scores = self._as_table(table), np.empty(len(table.shared))
        runs = blocks_of(table.rows.sizes())
        list(in_order(lambda run: write_scores(lean, *run, scores), runs, self.threads))
        return table._replace(rows=table.rows._replace(value=scores))

    @cached_property
    def usual_job(self) -> Job | None:
        """Item-based scores of unseen items for the model's own users, set up once."""
        from alsoliked.model.scoring import Job

        table, rows, ordered = self.scoring_table, self.likes.histories, not self.settings.learned
        return table and Job.of(rows.liked, rows.seen, table, ordered, self.boost, "items")

    def scoring_rows(self, items: Array) -> Table:
        """A table with only the rows of some items."""
        items = np.unique(items).astype(np.int64)
        found, sizes = self.neighbours_of(items).rows, np.zeros(len(self.likes.items), np.int64)
        sizes[items] = found.sizes()
        return as_table(found._replace(start=starts(sizes)))
