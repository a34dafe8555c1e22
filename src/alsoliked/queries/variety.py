"""`variety`: lists put in an order in which neighbours share fewer words."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, starts
from alsoliked.errors import OptionError
from alsoliked.kernels.processor import RUN
from alsoliked.kernels.variety import varied_places
from alsoliked.likes.index import ItemIndex
from alsoliked.options.queries import VARIETY_WINDOW, Query
from alsoliked.results.lists import Lists
from alsoliked.similarity.word_lists import word_lists
from alsoliked.similarity.words import Words

_NONE = np.zeros(0, INDEX)


@dataclass(frozen=True)
class Likeness:
    """Each item's words that another item has too, as the kernel takes them."""

    words: Rows
    vocabulary: int  # The words are numbered from 0 up to this.
    _spare: list[Array] = field(default_factory=list)

    @staticmethod
    def of(items: ItemIndex, words: Words | None) -> Likeness:
        """Items with no titles may have words in their ids."""
        rows = (words.lists if words else word_lists(items)).rows
        assert rows.value is not None
        # Those weights favour rare words. The root is plain TF-IDF, in which "bag" counts too.
        weights = np.sqrt(rows.value / rows.totals(rows.value).repeat(rows.sizes()))
        is_shared = np.bincount(rows.indices)[rows.indices] > 1
        if not (items.has_texts or is_shared.any()):
            raise OptionError(
                "`variety` goes by the words of titles and categories, and there are none. Pass "
                "`title_column` or a `catalogue`."
            )
        rows = Rows(rows.start, rows.indices, weights.astype(np.float32)).keep(is_shared)
        return Likeness(rows, int(rows.indices.max(initial=0)) + 1)

    def varied(self, lists: Lists, query: Query, asked: Array | None) -> Lists:
        """From `query.depth` candidates to the picks up to the end of its page."""
        sizes = lists.rows.sizes()
        longest, start = int(sizes.max(initial=0)), starts(np.minimum(sizes, query.end))
        places = np.empty(start[-1], np.int64)
        try:
            above = self._spare.pop()
        except IndexError:
            above = np.zeros((self.vocabulary, RUN), np.float32)
        shared = _NONE if lists.shared is None else lists.shared.astype(INDEX, copy=False)
        varied_places(
            tuple(lists.rows), shared,
            _NONE if asked is None else asked.astype(INDEX), tuple(self.words),
            query.variety, VARIETY_WINDOW, above, np.empty(longest), (start, places),
        )  # fmt: skip
        self._spare.append(above)
        return lists.at(start, places)
