"""`only`, `exclude`, `category` and the withheld ids, compiled to one mask for a query."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Array, marks_at
from alsoliked.buffers import numbers
from alsoliked.errors import OptionError
from alsoliked.likes.ids import as_list, id_text, some_ids
from alsoliked.likes.index import Index, ItemIndex
from alsoliked.likes.popularity import rankings
from alsoliked.options.kinds import IdList
from alsoliked.options.queries import QUERY_OPTIONS, Query
from alsoliked.store.files import stamp
from alsoliked.text import GUARDED

_LONG = 50  # The mask of a list this long is worth keeping.
_MOST_KEPT = 8


@dataclass(frozen=True)
class Rules:
    blocked: Array  # Marks on the ids, or NO_MARKS.
    notices: tuple[str, ...] = ()
    # Where many are blocked, a ranking is cut down once. Otherwise they are skipped as they come.
    blocks_many: bool = False
    few_allowed: Array | None = None  # In ascending order, if they are few.
    narrowest: Rules | None = None  # Of the rules that these combine.
    _rankings: dict[bool, Array] = field(default_factory=dict, init=False)

    def ranking(self, items: ItemIndex, recent: bool) -> Array:
        """The popular items in order, with few blocked ones left among them."""
        if self.narrowest:
            return self.narrowest.ranking(items, recent)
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
        all_time, lately = rankings(items.all_time.users[few], items.recent.users[few])
        return few[(lately if recent else all_time).order].astype(INDEX)


class RuleCompiler:
    """Compiles rules against one index, and keeps those of long lists and of files."""

    def __init__(self, index: Index, withheld: Array) -> None:
        self.index, self.withheld = index, withheld
        self._standing = Rules(self.withheld, blocks_many=len(self.withheld) > 0)
        # For each option, the newest values that it was given and their rules.
        self._kept: dict[str, list[tuple[Any, Rules]]] = {}

    def rules_for(self, query: Query) -> Rules:
        if not query.lists:
            return self._standing
        rules = [
            self._kept_rules(name, query.lists[name]) for name in _COMPILERS if name in query.lists
        ]
        if len(self.withheld) or not rules:
            rules.append(self._standing)
        if len(rules) == 1:
            return rules[0]
        blocked = reduce(np.logical_or, (each.blocked for each in rules))
        notices = tuple(notice for each in rules for notice in each.notices)
        return Rules(blocked, notices, narrowest=rules[0])

    def _kept_rules(self, name: str, given: Any) -> Rules:
        if isinstance(given, os.PathLike):
            key: Any = (given, stamp(given))
        elif isinstance(given, np.ndarray) and given.dtype != object:
            key = (given.dtype, given.tobytes())
        else:
            key = given = given if type(given) in (list, tuple, set, frozenset) else as_list(given)
            if len(given) < _LONG and isinstance(QUERY_OPTIONS[name].kind, IdList):
                return _COMPILERS[name](self.index, given)
        recent = self._kept.get(name, [])
        for known, rules in recent:
            if known is key or known == key:
                return rules
        rules = _COMPILERS[name](self.index, given)
        key = key.copy() if isinstance(key, list | set) else key
        self._kept[name] = [(key, rules), *recent][:_MOST_KEPT]
        return rules


def _only(index: Index, given: Any) -> Rules:
    found, unknown = _found(index, given)
    return _allowing(index, found, _not_known("only", unknown))


def _exclude(index: Index, given: Any) -> Rules:
    found, unknown = _found(index, given)
    blocked = marks_at(found, len(index))
    return Rules(blocked, _not_known("exclude", unknown), blocks_many=len(found) >= _LONG)


def _category(index: Index, given: Any) -> Rules:
    found, unknown = _in_categories(index, _listed(given, index.kind))
    return _allowing(index, found, _not_known("category", unknown))


# The options that are rules. The likeliest to allow few comes first.
_COMPILERS = {"only": _only, "category": _category, "exclude": _exclude}


def _allowing(index: Index, found: Array, notices: tuple[str, ...]) -> Rules:
    blocked = np.ones(len(index), bool)
    blocked[found] = False
    few = np.unique(found) if len(found) * _LONG < len(index) else None
    return Rules(blocked, notices, blocks_many=True, few_allowed=few)


def _not_known(name: str, unknown: list[Any]) -> tuple[str, ...]:
    return (f"Not known, in `{name}`: {some_ids(unknown)}.",) if unknown else ()


def _listed(given: Any, kind: str) -> list[Any]:
    """A path stands for the ids in that file."""
    ids = as_list(given)
    if not any(issubclass(each, os.PathLike) for each in set(map(type, ids))):
        return ids
    from alsoliked.reading.catalogue import read_id_list

    return [
        one
        for each in ids
        for one in (read_id_list(each, kind) if isinstance(each, os.PathLike) else [each])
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
