"""The settings for similar items and guests' baskets, which are chosen apart from the others.

What a person takes next is often a best seller, so the best personal settings turn these lists into
best-seller lists. Here a find counts for less, the more users its item has.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, changes, spans, starts
from alsoliked.evaluation import metrics, trials
from alsoliked.evaluation.knobs import LADDERS
from alsoliked.likes.events import Events
from alsoliked.likes.histories import Histories, LikeRules
from alsoliked.likes.merge_rules import day_of
from alsoliked.options.queries import query_of
from alsoliked.options.settings import Settings
from alsoliked.queries.plan import Plan
from alsoliked.queries.recommender import Recommender
from alsoliked.queries.similar_in_words import similar_lists, words_for
from alsoliked.similarity.comparer import Neighbours
from alsoliked.similarity.source import ScoreSource
from alsoliked.snapshot import Snapshot

_MOST_CASES = 3000
_FEWEST_CASES = 30
_MOST_IN_BASKET = 3
_RARITY = 0.75  # A find counts as its item's users to the minus this.
_WORTHWHILE = 1.02
# One shared user is mostly chance, and shows that user's taste. Two are asked for unless that
# leaves less than this share of the score.
_PRICE_OF_TWO = 0.5
_FORMULAS = {"jaccard": 10, "bm25": 3, "lift": 30}  # With a shrinkage to start from.
_TRENDS = (0.1, 0.25)
_LEAST_TEXT, *_TEXTS = LADDERS["text"][1:]

Related = dict[str, Any]
_PLAIN: Related = {"similarity": "jaccard", "min_shared": 1, "shrinkage": 0, "text": 0, "trend": 0}


class Cases(NamedTuple):
    """A row for each: a few of one user's items, and held-out likes that went with them."""

    given: Rows
    wanted: Rows


def cases_in(base: Snapshot, test: Events, seed: int) -> Cases:
    """From the likes of one user on one day or, without times, from all of their held-out ones.

    Where that is a single like, one of the user's earlier likes is given.
    """
    likes, chance = base.likes, np.random.default_rng(seed)
    test, user, item = trials.held_out_likes(base, test)
    day = np.zeros(len(test)) if test.time is None else day_of(test.time)
    known = np.flatnonzero(item < likes.items.active)
    known = known[np.lexsort((item[known], day[known], test.user[known]))]
    first = changes(test.user[known], day[known])
    given, wanted = list[Array](), list[Array]()
    ends = np.append(first[1:], len(known))
    for place in chance.permutation(len(first))[: 3 * _MOST_CASES].tolist():  # Some give no case.
        rows = known[first[place] : ends[place]]
        items, who = chance.permutation(item[rows]), user[rows[0]]
        size = min(len(items) // 2, _MOST_IN_BASKET)
        basket = items[:size]
        if not size and who >= 0:
            basket = chance.permutation(np.setdiff1d(likes.histories.liked.row(who), items))[:1]
        if len(basket) and len(given) < _MOST_CASES:
            given.append(basket)
            wanted.append(items[size:])
    return Cases(_as_rows(given), _as_rows(wanted))


def _as_rows(lists: list[Array]) -> Rows:
    start = starts(np.array([len(each) for each in lists], np.int64))
    return Rows(start, np.concatenate([np.zeros(0), *lists]).astype(INDEX))


def _each(name: str, values: Iterable[float], related: Related) -> list[Related]:
    """With each of some values for one setting, unless the caller has fixed that."""
    return [related | {name: value} for value in values if name in related]


@dataclass
class RelatedTrials:
    """`scores` are those of the `winner`, and `fixed` holds the caller's own settings."""

    base: Snapshot
    winner: Settings
    scores: ScoreSource
    fixed: Mapping[str, Any]
    cases: Cases
    n: int
    deadline: float
    _tables: dict[str, Neighbours] = field(default_factory=dict)

    def run(self) -> tuple[Related | None, dict[str, Any]]:
        """The setting `related`, and how it did beside the winner's own settings."""
        related = {name: value for name, value in _PLAIN.items() if name not in self.fixed}
        if self.cases.given.height < _FEWEST_CASES or self._is_late():
            return self._trimmed(related), {}
        if self.base.words and "text" in related:
            related["text"] = _LEAST_TEXT  # With any at all, lists that are short go on by words.
        related = self._best(self._both, related, self._other_formulas(related))
        related = self._best(self._both, related, _each("shrinkage", LADDERS["shrinkage"], related))
        for two in _each("min_shared", [2], related):
            if self._similar(two) >= _PRICE_OF_TWO * self._similar(related):
                related = two
        related = self._best(self._baskets, related, _each("trend", _TRENDS, related))
        if self.base.words:
            related = self._best(self._baskets, related, _each("text", _TEXTS, related))
        figures = {
            "cases": self.cases.given.height,
            "similar_items": {"related": self._similar(related), "personal": self._similar({})},
            "baskets": {"related": self._baskets(related), "personal": self._baskets({})},
        }
        return self._trimmed(related), figures

    def _other_formulas(self, related: Related) -> Iterator[Related]:
        """First the winner's own, which leaves any learned weights to the baskets."""
        if "similarity" not in related:
            return
        for name, shrinkage in ((self.winner.similarity, 10), *_FORMULAS.items()):
            start = {"similarity": name, "shrinkage": shrinkage}
            yield {key: start.get(key, value) for key, value in related.items()}

    def _is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def _best(
        self, measure: Callable[[Related], float], leader: Related, rivals: Iterable[Related]
    ) -> Related:
        best = measure(leader)
        for rival in rivals:
            if not self._is_late() and (value := measure(rival)) > _WORTHWHILE * best:
                leader, best = rival, value
        return leader

    def _trimmed(self, related: Related) -> Related | None:
        """Without what the winner has anyway."""
        winner = vars(self.winner)
        return {name: each for name, each in related.items() if each != winner[name]} or None

    def _snapshot(self, related: Related) -> Snapshot:
        settings = replace(self.winner, related=self._trimmed(related)).for_related
        return replace(self.base, settings=settings)

    def _neighbours(self, snapshot: Snapshot) -> Neighbours:
        """A table with the rows of the items that are given. Trials share it where they can."""
        key = repr((snapshot.settings.neighbour_similarity, snapshot.neighbours.depth))
        if key not in self._tables:
            items = np.unique(self.cases.given.indices).astype(np.int64)
            rows, shared = snapshot.neighbours.computed(items)
            self._tables[key] = Neighbours(rows.placed(items, len(snapshot.likes.items)), shared)
        return self._tables[key]

    @cached_property
    def _plan(self) -> Plan:
        """Nothing is filled up, as a filler would be the same for every setting."""
        query = query_of({"n": self.n, "reasons": 0, "fill": False})
        return trials.plain_plan(self.base.likes, query)

    def _both(self, related: Related) -> float:
        return self._similar(related) + self._baskets(related)

    def _similar(self, related: Related) -> float:
        """For the first item of each case."""
        snapshot, given = self._snapshot(related), self.cases.given
        items, table = given.indices[given.start[:-1]].astype(np.int64), self._neighbours(snapshot)
        found = table.at(*spans(table.rows.start[items], table.rows.sizes(items).clip(max=self.n)))
        text = snapshot.settings.text
        words = words_for(items, self.base.words, text)
        return self._gain(similar_lists(found, items, self._plan, words, text).rows)

    def _baskets(self, related: Related) -> float:
        snapshot, scores, given = self._snapshot(related), self.scores, self.cases.given
        if snapshot.scores.is_neighbour_table:
            scores = replace(snapshot.scores, weights=self._neighbours(snapshot).rows)
        recommender = Recommender(snapshot, scores, words=self.base.words)
        baskets, strangers = Histories.of(given, {}, LikeRules()), np.full(given.height, -1)
        lists = recommender.lists(baskets, np.arange(given.height), strangers, self._plan)
        return self._gain(lists.rows)

    def _gain(self, lists: Rows) -> float:
        """The mean NDCG, with each find weighted by its rarity. The mean weight is 1."""
        wanted, users = self.cases.wanted, self.base.likes.by_item.sizes()
        case, rank = metrics.hits(lists, wanted)
        ideal = metrics.ideal_gains(wanted.sizes(), self.n)
        weights = users[lists.indices[lists.start[case] + rank]] ** -_RARITY
        weights /= np.mean(users[wanted.indices] ** -_RARITY)
        return float((weights / np.log2(rank + 2) / ideal[case]).sum() / wanted.height)
