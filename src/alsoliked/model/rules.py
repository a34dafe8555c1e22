"""`only`, `exclude` and `category`, compiled once to a mask that every query uses."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Array
from alsoliked.errors import OptionError
from alsoliked.likes.ids import id_text
from alsoliked.likes.matrix import Likes
from alsoliked.likes.popularity import rankings
from alsoliked.model import lookup
from alsoliked.model.fitted import Fitted, Side
from alsoliked.model.settings import Query
from alsoliked.similarity.comparer import NOTHING_BLOCKED
from alsoliked.store.files import stamp
from alsoliked.text import GUARDED

_LONG = 50  # The mask of a list this long is worth keeping.
_MOST_KEPT = 8


@dataclass(frozen=True)
class Rules:
    blocked: Array = field(default_factory=lambda: NOTHING_BLOCKED)  # Empty where all are allowed.
    notices: tuple[str, ...] = ()
    # Where many are blocked: the allowed part of each popular ranking, once it has been asked for.
    allowed: dict[int, Array] | None = None
    within: Rules | None = None  # The first of the rules that these combine: any `only`.

    def among(self, order: Array) -> Array:
        """A ranking with few enough blocked items to skip them as they come."""
        if self.allowed is None:
            return self.within.among(order) if self.within else order
        if id(order) not in self.allowed:
            self.allowed[id(order)] = order[~self.blocked[order]]
        return self.allowed[id(order)]

    def first(self, order: Array, count: int) -> Array:
        """The first allowed items of a ranking."""
        order = self.among(order)
        if not len(self.blocked):
            return order[:count]
        reach = count
        while True:
            reach = 2 * reach + _LONG
            found = order[:reach][~self.blocked[order[:reach]]]
            if len(found) >= count or reach >= len(order):
                return found[:count]


NO_RULES = Rules()


def rules_for(fitted: Fitted, side: Side, query: Query) -> Rules:
    barred = fitted.standing_rules.get(side.kind) if fitted.withheld else None
    if query.only is None and query.exclude is None and query.category is None:
        return barred or NO_RULES
    rules = [
        _kept(fitted, side, name, given)
        for name in ("only", "category", "exclude")
        if (given := getattr(query, name)) is not None
    ]
    rules += [barred] if barred else []
    if len(rules) == 1:
        return rules[0]
    blocked = rules[0].blocked | rules[1].blocked
    for more in rules[2:]:
        blocked |= more.blocked
    notices = tuple(notice for each in rules for notice in each.notices)
    return Rules(blocked, notices, within=rules[0])


def as_list(given: Any) -> list[Any]:
    """One id or several, as a list."""
    if hasattr(given, "to_pylist"):
        return given.to_pylist()
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return [given]
    return given.tolist() if hasattr(given, "tolist") else list(given)


def _kept(fitted: Fitted, side: Side, name: str, given: Any) -> Rules:
    """A rule's mask, reused while a long list or a file stays the same."""
    if isinstance(given, os.PathLike):
        key: Any = (given, stamp(given))
    elif isinstance(given, np.ndarray) and given.dtype != object:
        key = (given.dtype, given.tobytes())
    else:
        key = given = given if type(given) in (list, tuple, set, frozenset) else as_list(given)
        if len(given) < _LONG and name != "category":
            return _compiled(fitted, side, name, ids_in(given, side.kind))
    recent = fitted.kept.get((name, side.kind), [])
    for known, rules in recent:
        if known is key or known == key:
            return rules
    rules = _compiled(fitted, side, name, ids_in(given, side.kind))
    key = key.copy() if isinstance(key, list | set) else key
    fitted.kept[name, side.kind] = [(key, rules), *recent][:_MOST_KEPT]
    return rules


def ids_in(given: Any, kind: str) -> list[Any]:
    """A path stands for the ids in that file."""
    ids = as_list(given)
    if not any(issubclass(kind, os.PathLike) for kind in set(map(type, ids))):
        return ids
    from alsoliked.reading.catalogue import read_id_list

    return [
        one
        for each in ids
        for one in (read_id_list(each, kind) if isinstance(each, os.PathLike) else [each])
    ]


def _compiled(fitted: Fitted, side: Side, name: str, given: list[Any]) -> Rules:
    if name == "category":
        found, unknown = _in_categories(fitted, side, given)
    else:
        found = side.ids.find_all(given)
        for at in np.flatnonzero(found < 0).tolist():  # Such as a column cut from our own CSV.
            if (text := id_text(given[at])) != (bare := GUARDED.sub(r"\1", text)):
                found[at] = side.ids.find(bare)
        missing = np.flatnonzero(found < 0).tolist()
        titled = {at: lookup.titled(fitted, given[at]) for at in missing if side.kind == "item"}
        unknown = [given[at] for at in missing if not titled.get(at)]
        by_title = np.array([index for each in titled.values() for index in each], np.int64)
        found = np.concatenate([found[found >= 0], by_title])
    blocked = np.zeros(len(side.ids), bool) if name == "exclude" else np.ones(len(side.ids), bool)
    blocked[found] = name == "exclude"
    notices = (f"Not known, in `{name}`: {lookup.some(unknown)}.",) if unknown else ()
    if name == "exclude":
        return Rules(blocked, notices, {} if len(given) >= _LONG else None)
    few = side.kind == "item" and len(found) * _LONG < len(blocked)
    return Rules(blocked, notices, _ranked(fitted.likes, np.unique(found)) if few else {})


def _ranked(likes: Likes, items: Array) -> dict[int, Array]:
    """A few items' part of each ranking, without a pass over all of it."""
    wholes = likes.all_time, likes.recent
    parts = rankings(*(whole.users[items] for whole in wholes))
    return {
        id(whole.order): items[part.order].astype(INDEX)
        for whole, part in zip(wholes, parts, strict=True)
    }


def _in_categories(fitted: Fitted, side: Side, names: list[Any]) -> tuple[Array, list[Any]]:
    catalogue = fitted.likes.catalogue
    if side.kind == "user" or catalogue is None or not len(catalogue.categories.data):
        raise OptionError("`category` applies to items, and needs a `catalogue` with categories.")
    import pyarrow.compute as pc

    lists = pc.split_pattern(catalogue.categories.arrow, "|")
    coded = pc.utf8_trim_whitespace(pc.list_flatten(lists)).dictionary_encode()
    known = [name.casefold() for name in coded.dictionary.to_pylist()]
    wanted = {id_text(name).casefold(): name for name in names}
    chosen = np.array([bool(name) and name in wanted for name in known])[np.asarray(coded.indices)]
    unknown = [name for folded, name in wanted.items() if folded not in known]
    if unknown and len(unknown) == len(wanted):
        import difflib

        listed = sorted(filter(None, coded.dictionary.to_pylist()))
        near = difflib.get_close_matches(id_text(unknown[0]), listed, 5, 0.5) or listed
        raise OptionError(f"There is no category {lookup.some(unknown)}. Try {lookup.some(near)}.")
    return catalogue.item[np.asarray(pc.list_parent_indices(lists))[chosen]], unknown
