"""The rules `only`, `exclude` and `category`, each compiled to a mask."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Array, marks_at
from alsoliked.buffers import numbers
from alsoliked.errors import OptionError
from alsoliked.likes.ids import as_list, id_text, some_ids
from alsoliked.likes.index import Index, ItemIndex
from alsoliked.likes.popularity import rankings
from alsoliked.text import GUARDED

LONG = 50  # The mask of a list this long is worth keeping.


@dataclass(frozen=True)
class Rule:
    blocked: Array  # Marks on the ids, or NO_MARKS.
    notices: tuple[str, ...] = ()
    # Where many are blocked, a ranking is cut down once. Otherwise they are skipped as they come.
    blocks_many: bool = False
    few_allowed: Array | None = None  # In ascending order, if they are few.
    _rankings: dict[bool, Array] = field(default_factory=dict, init=False)

    def ranking(self, items: ItemIndex, recent: bool) -> Array:
        """The popular items in order, with few blocked ones left among them."""
        if not self.blocks_many:
            return items.ranking(recent).order
        if recent not in self._rankings:
            self._rankings[recent] = self._cut_down(items, recent)
        return self._rankings[recent]

    def _cut_down(self, items: ItemIndex, recent: bool) -> Array:
        few = self.few_allowed
        if few is None:
            order = items.ranking(recent).order
            return order[~self.blocked[order]]
        counts = items.is_wanted, items.all_time.users, items.recent.users
        all_time, lately = rankings(*(each[few] for each in counts))
        return few[(lately if recent else all_time).order].astype(INDEX)


def _only(index: Index, given: Any) -> Rule:
    found, unknown = _found(index, given)
    return _allowing(index, found, _not_known("only", unknown))


def _exclude(index: Index, given: Any) -> Rule:
    found, unknown = _found(index, given)
    blocked = marks_at(found, len(index))
    return Rule(blocked, _not_known("exclude", unknown), blocks_many=len(found) >= LONG)


def _category(index: Index, given: Any) -> Rule:
    found, unknown = _in_categories(index, _listed(given, index.kind))
    return _allowing(index, found, _not_known("category", unknown))


# The options that are rules. The likeliest to allow few comes first.
RULES = {"only": _only, "category": _category, "exclude": _exclude}


def _allowing(index: Index, found: Array, notices: tuple[str, ...]) -> Rule:
    blocked = np.ones(len(index), bool)
    blocked[found] = False
    few = np.unique(found) if len(found) * LONG < len(index) else None
    return Rule(blocked, notices, blocks_many=True, few_allowed=few)


def _not_known(name: str, unknown: list[Any]) -> tuple[str, ...]:
    return (f"Not known, in `{name}`: {some_ids(unknown)}.",) if unknown else ()


def has_paths(ids: Iterable[Any]) -> bool:
    return any(issubclass(each, os.PathLike) for each in set(map(type, ids)))


def _listed(given: Any, kind: str) -> list[Any]:
    """A path stands for the ids in that file."""
    ids = as_list(given)
    if not has_paths(ids):
        return ids
    from alsoliked.reading.id_lists import read_id_table

    return [
        one
        for each in ids
        for one in (
            read_id_table(each, kind).ids.to_pylist() if isinstance(each, os.PathLike) else [each]
        )
    ]


def _found(index: Index, given: Any) -> tuple[Array, list[Any]]:
    """The indices of some ids or titles, and those of them that are unknown."""
    ids = _listed(given, index.kind)
    found, by_title, unknown = index.find_all(ids), [], []
    for place in np.flatnonzero(found < 0).tolist():
        # A column that was cut from our own CSV may have an apostrophe before an id.
        if (text := id_text(ids[place])) != (bare := GUARDED.sub(r"\1", text)):
            found[place] = index.find(bare)
        if found[place] < 0:
            titled = index.titled(text)
            by_title += titled
            if not titled:
                unknown.append(ids[place])
    return np.concatenate([found[found >= 0], np.array(by_title, np.int64)]), unknown


def _in_categories(index: Index, names: list[Any]) -> tuple[Array, list[Any]]:
    catalogue = index.catalogue if isinstance(index, ItemIndex) else None
    if catalogue is None or not len(catalogue.categories.data):
        raise OptionError("`category` needs a `catalogue` with categories.")
    import pyarrow.compute as pc

    lists = pc.split_pattern(catalogue.categories.arrow, "|")
    coded = pc.utf8_trim_whitespace(pc.list_flatten(lists)).dictionary_encode()
    known = [name.casefold() for name in coded.dictionary.to_pylist()]
    wanted = {id_text(name).casefold(): name for name in names}
    chosen = np.array([bool(name) and name in wanted for name in known])[
        numbers(coded.indices, np.int64)
    ]
    unknown = [name for folded, name in wanted.items() if folded not in known]
    if unknown and len(unknown) == len(wanted):
        import difflib

        listed = sorted(filter(None, coded.dictionary.to_pylist()))
        near = difflib.get_close_matches(id_text(unknown[0]), listed, 5, 0.5) or listed
        raise OptionError(f"There is no category {some_ids(unknown)}. Try {some_ids(near)}.")
    return catalogue.item[numbers(pc.list_parent_indices(lists), np.int64)[chosen]], unknown
