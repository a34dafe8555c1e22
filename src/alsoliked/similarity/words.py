"""How alike two items' words are: loop 1 with words in place of users, and the cosine squared."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsoliked.arrays import INDEX, NO_MARKS, Array, Rows, joined_rows
from alsoliked.likes.index import ItemIndex
from alsoliked.similarity.comparer import Comparer, Neighbours
from alsoliked.similarity.formulas import Similarity, Stats, Totals
from alsoliked.similarity.word_lists import WordLists, word_lists

# An item's row holds so many items that have users, and so many new ones. They are counted apart
# because ties go to the more liked, and new items would otherwise lose them all.
_OLD_KEPT, _NEW_KEPT = 50, 10
_POWER = 2  # It lets one close match outweigh many faint ones.
_MOST_SHOWN = 4  # Words in common.
# The budget for comparing all the items: so many steps, and so many more for each word of each.
_FREE_STEPS, _STEPS_PER_USE = 3e7, 100


@dataclass(frozen=True)
class Words:
    """What is not stored is worked out when it is first needed."""

    items: ItemIndex
    threads: int | None = None
    stored_lists: WordLists | None = None
    stored_table: Rows | None = None

    @cached_property
    def lists(self) -> WordLists:
        return self.stored_lists or word_lists(self.items)

    @cached_property
    def table(self) -> Rows:
        """Row i has the items that are nearest to i in words."""
        return self.stored_table or self.rows(np.arange(len(self.items)), self.threads)

    def rows(self, items: Array, threads: int | None = 1) -> Rows:
        """Some rows of the table. Here and below, `items` are int64."""
        old = self._best(self._among_old, items, _OLD_KEPT, NO_MARKS, threads)
        if not self.items.has_new:
            return old
        return joined_rows(old, self._best(self._among_new, items, _NEW_KEPT, NO_MARKS, threads))

    def nearest(self, items: Array, count: int, blocked: Array) -> Neighbours:
        """For each item, the true best `count` that are not blocked, best first."""
        rows = self._best(self._among_all, items, count, blocked, 1)
        return Neighbours(rows, np.zeros(len(rows.indices), INDEX))

    def in_common(self, one: Array, other: Array, wanted: Array) -> WordLists:
        """For each pair of items that is marked `wanted`, the rarest few words that they share."""
        from alsoliked.kernels.words import common_words  # It loads Numba.

        start, words = np.empty(len(one) + 1, np.int64), np.empty(len(one) * _MOST_SHOWN, INDEX)
        size = common_words(one, other, wanted, self.lists.rows[:2], _MOST_SHOWN, (start, words))
        return WordLists(self.lists.vocabulary, Rows(start, words[:size]))

    def _best(
        self, comparer: Comparer, items: Array, count: int, blocked: Array, threads: int | None
    ) -> Rows:
        found = comparer.best(self.lists.rows, items, count, blocked, threads=threads).rows
        assert found.value is not None
        return found._replace(value=found.value**_POWER)

    @cached_property
    def _among_old(self) -> Comparer:
        return self._comparer(self._holders(np.arange(len(self.items)) < self.items.active))

    @cached_property
    def _among_new(self) -> Comparer:
        return self._comparer(self._holders(self.items.is_new))

    @cached_property
    def _among_all(self) -> Comparer:
        return self._comparer(joined_rows(self._among_old.lists, self._among_new.lists))

    def _holders(self, candidates: Array) -> Rows:
        """For each word, the marked items that have it: all, or as many as there is time for."""
        from alsoliked.likes.sparse_rows import transpose  # It loads Numba.

        by_item, words = self.lists.rows, len(self.lists.vocabulary)
        by_word, _ = transpose(by_item.keep(candidates[by_item.owners()]), words)
        return by_word.at(*by_word.cut(0, _most_holders(np.bincount(by_item.indices))))

    def _comparer(self, by_word: Rows) -> Comparer:
        by_item = self.lists.rows
        assert by_item.value is not None
        lengths = np.sqrt(by_item.totals(by_item.value**2))
        stats = Stats(by_item.sizes(), np.zeros(by_item.height), lengths)
        totals = Totals(by_item.height, by_word.height, len(by_item.indices))
        return Comparer(Similarity("cosine"), by_word, stats, totals)


def _most_holders(holders: Array) -> int:
    """Each use of a word walks the items that have it. This many of them keeps that in budget."""
    budget, most = _FREE_STEPS + _STEPS_PER_USE * holders.sum(), int(holders.max(initial=0))
    while holders @ np.minimum(holders, most) > budget:
        most = most * 3 // 4
    return most
