"""`variety`: lists put in an order in which neighbours share fewer words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows, starts
from alsoliked.errors import OptionError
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
    bits: Array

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
        rows, bits = rows._replace(value=weights).keep(is_shared), np.zeros(len(items), np.uint64)
        np.bitwise_or.at(bits, rows.owners(), np.uint64(1) << (rows.indices % 64).astype(np.uint64))
        return Likeness(rows, bits)

    def varied(self, lists: Lists, query: Query, asked: Array | None) -> Lists:
        """From `query.depth` candidates to the picks up to the end of its page."""
        sizes = lists.rows.sizes()
        longest, start = int(sizes.max(initial=0)), starts(np.minimum(sizes, query.end))
        places = np.empty(start[-1], np.int64)
        varied_places(
            tuple(lists.rows), _NONE if lists.shared is None else lists.shared.astype(INDEX),
            _NONE if asked is None else asked.astype(INDEX), tuple(self.words), self.bits,
            query.variety, VARIETY_WINDOW, np.empty(longest), np.empty(longest, np.int64),
            (start, places),
        )  # fmt: skip
        return lists.at(start, places)
