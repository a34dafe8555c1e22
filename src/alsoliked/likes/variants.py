"""Variants, such as a shirt's sizes or a book's copies, and the parents that they count as."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, last_rows
from alsoliked.likes.id_codes import are_integers, as_text, places_among, united_ids
from alsoliked.likes.ids import Column
from alsoliked.likes.spellings import keys_of, places_however_spelled
from alsoliked.pickling import PickledByFields


@dataclass(frozen=True)
class Variants(PickledByFields):
    ids: Column  # As text, ascending.
    parents: Column  # Beside those.
    # Whether they were numbered apart before some were erased, which may have been the only sign.
    were_numbered_apart: bool = False

    @staticmethod
    def of(ids: pa.Array, parents: pa.Array, ignore_case: bool = False) -> Variants:
        """From rows in which a variant may repeat. Its last parent counts."""
        import pyarrow.compute as pc

        coded = keys_of(as_text(ids), ignore_case).dictionary_encode()
        last = last_rows(np.asarray(coded.indices), len(coded.dictionary))
        last = last[np.asarray(pc.sort_indices(as_text(ids).take(last)))]
        return Variants(Column.of(as_text(ids).take(last)), Column.of(parents.take(last)))

    def keep(self, wanted: Array) -> Variants:
        ids, parents = (Column.of(each.arrow.filter(wanted)) for each in (self.ids, self.parents))
        return Variants(ids, parents, self.are_numbered_apart)

    @cached_property
    def are_their_own(self) -> Array:
        """Marks those that are listed as their own parent."""
        import pyarrow.compute as pc

        return pc.equal(self.ids.arrow, as_text(self.parents.arrow)).to_numpy(False)

    @cached_property
    def are_numbered_apart(self) -> bool:
        """Whether one id can be a parent and somebody else's variant: title 3, and copy 3 of 2."""
        others = self.ids.arrow.filter(~self.are_their_own)
        return self.were_numbered_apart or bool(
            (places_among(self.parents.arrow, others) >= 0).any()
        )

    def mark_parents(self, ids: pa.Array) -> Array:
        """Marks the ids that stand for some variant other than themselves."""
        parents = self.parents.arrow
        if not self.are_numbered_apart:
            parents = parents.filter(~self.are_their_own)
        return places_among(parents, ids) >= 0

    def as_parents(
        self, ids: pa.Array, codes: Array, is_parent: Array, ignore_case: bool
    ) -> tuple[pa.Array, Array]:
        """Some rows' ids and codes, with the parent in place of each variant.

        is_parent: marks the rows that have a parent's id already.
        The code is -1 for an unlisted variant that would be taken for the parent of that number.
        """
        variant = places_however_spelled(self.ids.arrow, ids, ignore_case)
        coded = self.parents.arrow.dictionary_encode()
        parent = np.append(np.asarray(coded.indices), -1)[variant][codes]
        parent[is_parent] = -1
        codes = codes.astype(np.int64)
        if self.are_numbered_apart:
            codes[(self.mark_parents(ids) & (variant < 0))[codes] & ~is_parent] = -1
        return with_parents(ids, codes, coded.dictionary, parent)


def joined_variants(*several: Variants | None, ignore_case: bool) -> Variants | None:
    """The later ones win."""
    given = [each for each in several if each is not None and len(each.ids)]
    if len(given) < 2:
        return given[0] if given else None
    parents = [each.parents.arrow for each in given]
    if len({each.type for each in parents}) > 1:
        parents = list(map(as_text, parents))
    ids = pa.concat_arrays([each.ids.arrow for each in given])
    joined = Variants.of(ids, pa.concat_arrays(parents), ignore_case)
    return replace(joined, were_numbered_apart=any(each.were_numbered_apart for each in given))


def without_zero_for_none(ids: pa.Array, codes: Array, parents: pa.Array, parent: Array) -> Array:
    """A shop's tables often give each product the parent 0. Here that becomes -1, for none.

    Rows have places among some ids and among some parents. 0 is a real parent if the other
    parents are somebody's variants as well, as in two separate numberings.
    """
    zero = places_among(parents, pa.array(["0"]))[0]
    if zero < 0 or places_among(ids, pa.array(["0"]))[0] >= 0:
        return parent
    is_zero, is_a_parent = parent == zero, np.append(places_among(parents, ids) >= 0, False)[codes]
    is_own = np.append(places_among(ids, parents), -2)[parent] == codes
    if (is_a_parent & ~is_zero & ~is_own & (parent >= 0)).any():
        return parent
    return np.where(is_zero, -1, parent)


def variants_in(ids: pa.Array, codes: Array, parents: pa.Array, parent: Array) -> Variants:
    """From each row's place among some ids and among some parents, which is -1 for none."""
    last = last_rows(codes, len(ids), (codes >= 0) & (parent >= 0))
    last = np.sort(last[last >= 0])
    return Variants.of(ids.take(codes[last]), parents.take(parent[last]))


def with_parents(
    ids: pa.Array, codes: Array, parents: pa.Array, parent: Array
) -> tuple[pa.Array, Array]:
    """The same rows' ids and codes, where each row that has a parent takes it."""

    def used(places: Array, size: int) -> Array:
        return np.flatnonzero(np.bincount(places[places >= 0], minlength=size))

    codes = np.where(parent < 0, codes, -1)
    of_parents, of_ids = used(parent, len(parents)), used(codes, len(ids))
    if not len(of_parents):
        return ids, codes
    named = parents.take(of_parents)
    if pa.types.is_integer(ids.type) and are_integers(as_text(named)).all():
        named = named.cast(ids.type)  # A column with gaps may have been read as text.
    both, places = united_ids(named, ids.take(of_ids))
    new_parent, new_code = np.full(len(parents) + 1, -1), np.full(len(ids) + 1, -1)
    new_parent[of_parents], new_code[of_ids] = np.arange(len(of_parents)), places
    return both, np.maximum(new_parent[parent], new_code[codes]).astype(np.int32)
