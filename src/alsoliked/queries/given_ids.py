"""What was given for `only` or `exclude`: ids, titles, files, frames, or each user's items."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, Rows, starts
from alsoliked.errors import OptionError
from alsoliked.likes.ids import as_list, id_text, is_table
from alsoliked.likes.index import Index
from alsoliked.text import GUARDED, counted, quoted

if TYPE_CHECKING:
    from alsoliked.reading.id_lists import IdTable

_SINGLE = frozenset((str, int, float))
_FILE = re.compile(r"\.(csv|tsv|txt|jsonl?|parquet|xlsx)$", re.IGNORECASE)


def are_plain_ids(given: Iterable[Any]) -> bool:
    return set(map(type, given)) <= _SINGLE or not any(map(is_table, given))


def _is_record(mapping: Mapping[Any, Any]) -> bool:
    return any(each is None or isinstance(each, str | Real) for each in mapping.values())


def listed(given: Any) -> Any:
    """As a collection of ids and tables."""
    if type(given) in (list, tuple, set, frozenset):
        return given
    if isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype != object:
        return given
    return [given] if is_table(given) else as_list(given)


@dataclass
class GivenIds:
    """Collects the ids of one option, as indices."""

    index: Index
    option: str
    has_user: bool = False  # Whether the query can leave out each user's own.
    heeds_stock: bool = False  # Whether a table's rows with none left are passed over.
    found: list[Array] = field(default_factory=list)
    # Some users' ids, and for each pair a place among those and an item.
    per_user: list[tuple[pa.Array, Array, Array]] = field(default_factory=list)
    unknown: list[Any] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add(self, given: Iterable[Any]) -> Array:
        """Returns all that hold for everyone."""
        ids = as_list(given)
        tables = [] if are_plain_ids(ids) else list(filter(is_table, ids))
        if tables:
            ids = [each for each in ids if not is_table(each)]
            self._add_tables(tables)
        found = self.matches(ids).indices
        if not len(found) and ids and all(_FILE.search(str(each)) for each in ids):
            raise OptionError(
                f"{quoted(ids[0])} is no {self.index.kind}. A file is read if it is given as a "
                f"pathlib.Path, or on the command line with --{self.option}-file."
            )
        return np.concatenate([found, *self.found])

    def matches(self, ids: list[Any]) -> Rows:
        """For each id its index, or those that have it as their title."""
        index = self.index
        found, titled = index.find_all(ids), {}
        for place in np.flatnonzero(found < 0).tolist():
            # A column that was cut from our own CSV may have an apostrophe before an id.
            if (text := id_text(ids[place])) != (bare := GUARDED.sub(r"\1", text)):
                found[place] = index.find(bare)
            if found[place] < 0:
                titled[place] = index.titled(text)
        if not titled:
            return Rows(np.arange(len(ids) + 1), found)
        self.unknown += [ids[place] for place, each in titled.items() if not each]
        rows = [titled.get(place, [each]) for place, each in enumerate(found.tolist())]
        sizes = np.array(list(map(len, rows)), np.int64)
        return Rows(starts(sizes), np.array([each for row in rows for each in row], np.int64))

    def _add_tables(self, tables: list[Any]) -> None:
        from alsoliked.reading.id_lists import has_header, read_id_table

        mappings = [each for each in tables if isinstance(each, Mapping)]
        if len(mappings) == len(tables) and _is_record(tables[0]) and has_header(tables[0]):
            tables = [tables]
        for table in tables:
            if isinstance(table, Mapping) and not has_header(table):
                self._add_by_user(table)
            else:
                self._add_table(read_id_table(table, self.index.kind))

    def _add_by_user(self, items: Mapping[Any, Any]) -> None:
        if not self.has_user:
            raise OptionError(
                f"Here `{self.option}` takes ids, and no dict. Each user's own items can be given "
                "only as `exclude`, for recommendations."
            )
        lists = [[] if each is None else as_list(each) for each in items.values()]
        places: dict[str, int] = {}
        codes = [places.setdefault(id_text(one), len(places)) for each in lists for one in each]
        users = pa.array([id_text(user).encode(errors="replace") for user in items], pa.string())
        user = np.repeat(np.arange(len(lists)), np.array(list(map(len, lists)), np.int64))
        self._add_own(users, user, self.matches(list(places)).take(np.array(codes, np.int64)))

    def _add_own(self, users: pa.Array, user: Array, items: Rows) -> None:
        self.per_user.append((users, user.repeat(items.sizes()), items.indices))

    def _add_table(self, table: IdTable) -> None:
        items, for_all = self.matches(table.ids.to_pylist()), np.ones(len(table.codes), bool)
        if table.users is not None and self.has_user:
            for_all = table.user < 0
            self._add_own(table.users, table.user[~for_all], items.take(table.codes[~for_all]))
        elif table.users is not None:
            self.notices.append(
                f"The table in `{self.option}` has users, but here it holds for all."
            )
        elif self.has_user and len(table.codes) > 2 * len(table.ids):
            self.notices.append(
                "The table in `exclude` holds for everyone. If it has each user's own items, call "
                "their column user."
            )
        if self.heeds_stock and (sold_out := int(table.is_sold_out.sum())):
            for_all &= ~table.is_sold_out
            self.notices.append(
                f"Left out of `{self.option}`: {counted(sold_out, 'row')} with no "
                f"{quoted(table.stock)}. For another rule, give that table as a `catalogue`, and "
                "use `where`."
            )
        self.found.append(items.take(np.unique(table.codes[for_all])).indices)
