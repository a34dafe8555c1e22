"""The users or the items by number: their ids, and for items their titles and rankings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, marks_at
from alsoliked.buffers import arrow, from_list, numbers
from alsoliked.likes.ids import Column, Id, Ids, id_text
from alsoliked.likes.popularity import Ranking
from alsoliked.likes.spellings import is_address, key_of, keys_of
from alsoliked.likes.titles import Catalogue
from alsoliked.likes.variants import Variants

_FEW_TITLES = 20
_MOST_WORDS = 10


@dataclass(frozen=True)
class Index(Ids):
    kind: str  # "user" or "item".
    active: int  # How many have a pair that counts in similarities. They come first.
    titles: Column | None
    ignore_case: bool

    def find_respelled(self, text: str) -> int:
        """The index of an id that is the same but for its spelling, or -1."""
        if not (self.ignore_case or is_address(text)):
            return -1
        key = key_of(text, self.ignore_case)
        if (index := self._search_text(key)) >= 0:
            return index
        keys, indices = self._by_key
        place = keys.find(key)
        return int(indices[place]) if place >= 0 else -1

    @cached_property
    def _by_key(self) -> tuple[Ids, Array]:
        """The keys of the ids that are not their own key, and the index of each."""
        import pyarrow.compute as pc

        keys = keys_of(self.values.arrow, self.ignore_case)
        indices = np.flatnonzero(pc.not_equal(keys, self.values.arrow).to_numpy(False))
        keys = keys.take(indices)
        return Ids(Column.of(keys), np.array(pc.sort_indices(keys), np.int64)), indices

    @cached_property
    def title_at(self) -> Callable[[int], str | None]:
        """The function that gives the title at an index, or None."""
        if self.titles is None:
            return dict[int, str]().get
        at = self.titles.at
        return lambda index: at(index) or None

    @property
    def text_columns(self) -> list[Column]:
        return [self.values] if self.titles is None else [self.values, self.titles]

    def titled(self, given: object) -> list[int]:
        """Those with exactly this title."""
        titles, wanted = self.titles, id_text(given).encode(errors="replace")
        if titles is None or titles.offsets is None or not wanted:
            return []
        order, sizes = self._by_title_size
        found = order[slice(*np.searchsorted(sizes, [len(wanted), len(wanted) + 1]))]
        for place in range(len(wanted)):
            if len(found) < _FEW_TITLES:
                break
            found = found[titles.data[titles.offsets[found] + place] == wanted[place]]
        return [index for index in found.tolist() if titles.at(index).encode() == wanted]

    @cached_property
    def _by_title_size(self) -> tuple[Array, Array]:
        assert self.titles is not None and self.titles.offsets is not None
        sizes = np.diff(self.titles.offsets).astype(np.uint16)
        order = np.argsort(sizes, kind="stable")
        return order, sizes[order].astype(np.int64)

    def search(self, text: str) -> Array:
        """Those whose id or title holds every word of the text, in any case; most liked first."""
        import pyarrow.compute as pc

        texts, found = self._searched_texts, np.arange(len(self))
        (wanted,) = _folded(from_list([text.encode(errors="replace").decode()], str)).to_pylist()
        for word in sorted(set(wanted.split()), key=len, reverse=True)[:_MOST_WORDS]:
            matches = numbers(pc.indices_nonzero(pc.match_substring(texts, word)), np.int64)
            texts, found = texts.take(arrow(matches)), found[matches]
        return found

    @cached_property
    def _searched_texts(self) -> pa.Array:
        import pyarrow.compute as pc

        texts = [column.arrow.cast(pa.large_string()) for column in self.text_columns]
        (space,) = from_list([" "], str).cast(pa.large_string())
        return _folded(pc.binary_join_element_wise(*texts, space))


@dataclass(frozen=True)
class ItemIndex(Index):
    catalogue: Catalogue | None
    all_time: Ranking
    recent: Ranking
    with_rows: Array  # The items that are in the ledger, in any order and with any repeats.
    variants: Variants | None = None

    def find(self, given: object) -> int:
        """An id that is no item's may be that of a variant, which stands for its parent."""
        index = Index.find(self, given)
        if index >= 0 or (parent := self._parent_of(given)) is None:
            return index
        return Index.find(self, parent)

    def counted_as(self, given: object) -> str:
        """The id itself or, if it is only that of a variant, its parent's."""
        parent = self._parent_of(given)
        return id_text(given if parent is None or Index.find(self, given) >= 0 else parent)

    def _parent_of(self, given: object) -> Id | None:
        if self.variants is None or (place := self._variant_ids.find(given)) < 0:
            return None
        return self.variants.parents.at(place)

    @cached_property
    def _variant_ids(self) -> Index:
        assert self.variants is not None
        ids = self.variants.ids
        return Index(ids, np.arange(len(ids)), "item", 0, None, self.ignore_case)

    @property
    def has_texts(self) -> bool:
        return self.titles is not None or bool(self.catalogue and self.catalogue.has_texts)

    def ranking(self, recent: bool) -> Ranking:
        return self.recent if recent else self.all_time

    @cached_property
    def is_wanted(self) -> Array:
        """Marks the items that somebody likes or shows interest in."""
        return marks_at(self.all_time.order, len(self))

    @cached_property
    def is_new(self) -> Array:
        """Marks the items that the catalogue lists and nobody has had."""
        marks = np.zeros(len(self), bool)
        if self.catalogue is not None:
            marks[self.catalogue.item] = True
            marks[self.with_rows] = False
        return marks

    @cached_property
    def has_new(self) -> bool:
        return bool(self.is_new.any())

    def boost(self, trend: float) -> Array:
        """What each item's score is multiplied by; empty if that is 1 for all.

        It is 0 for an item that everyone who had it disliked. A new item is taken to sell as well
        as the average one that has sold lately.
        """
        if not trend and len(self.all_time.order) == self.active:
            return np.zeros(0)
        lately = self.recent.users.astype(np.float64)
        lately[self.active :] = lately.sum() / max(np.count_nonzero(lately), 1)
        factors = (1.0 + lately) ** trend
        factors[: self.active] *= self.is_wanted[: self.active]
        return factors


def user_index(ids: Ids, start: Array) -> Index:
    """`start` is where each user's likes start, and where the last one's end."""
    return Index(ids.values, ids.ascending, "user", _filled_rows(start), None, False)


def item_index(
    ids: Ids,
    start: Array,
    titles: Column | None,
    catalogue: Catalogue | None,
    all_time: Ranking,
    recent: Ranking,
    with_rows: Array,
    variants: Variants | None = None,
) -> ItemIndex:
    active = _filled_rows(start)
    return ItemIndex(
        ids.values,
        ids.ascending,
        "item",
        active,
        titles,
        False,
        catalogue,
        all_time,
        recent,
        with_rows,
        variants,
    )


def _filled_rows(start: Array) -> int:
    return int(np.searchsorted(start, start[-1]))


def _folded(texts: pa.Array) -> pa.Array:
    """In lower case and without accents."""
    import pyarrow.compute as pc

    lower = pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    return pc.replace_substring_regex(lower, r"\p{Mn}", "")
