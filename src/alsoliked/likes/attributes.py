"""A catalogue's other columns, such as price and stock, kept as the text that they hold."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from alsoliked.arrays import Array, last_rows
from alsoliked.likes.id_codes import texts_at
from alsoliked.likes.ids import Column
from alsoliked.likes.spellings import keys_of


@dataclass(frozen=True)
class Attributes:
    """A row for each item or variant that a catalogue has listed. A blank is no value."""

    items: Column  # Each row's item, as its id in text.
    variants: Column  # Each row's variant; blank in an item's own row.
    columns: Mapping[str, Column]

    def take(self, rows: Array) -> Attributes:
        def taken(column: Column) -> Column:
            return Column.of(column.arrow.take(rows))

        columns = {name: taken(column) for name, column in self.columns.items()}
        return Attributes(taken(self.items), taken(self.variants), columns)


def name_key(name: str) -> str:
    """What the spellings of a column's name have in common."""
    return re.sub(r"[\s_-]", "", name.casefold())


def with_newer_rows(
    old: Attributes | None,
    items: pa.Array,
    variants: pa.Array,
    columns: Mapping[str, pa.Array],
    ignore_case: bool,
) -> Attributes | None:
    """A newer value replaces the older, even if it is blank. A null leaves that as it was.

    Among the newer rows of one item or variant, the last that is not blank counts.
    """
    import pyarrow.compute as pc

    if not columns:
        return old
    nothing = Column.of(items[:0])
    old = old or Attributes(nothing, nothing, {})
    first_new = len(old.items)
    items = pa.concat_arrays([old.items.arrow, items])
    variants = pa.concat_arrays([old.variants.arrow, variants])
    is_own = pc.equal(variants, "")
    ids = np.asarray(
        keys_of(pc.if_else(is_own, items, variants), ignore_case).dictionary_encode().indices
    )
    keys = pa.array(2 * ids.astype(np.int64) + is_own.to_numpy(False)).dictionary_encode()
    group, groups = np.asarray(keys.indices), len(keys.dictionary)
    last_of = partial(last_rows, group, groups)

    older = {name_key(name): column.arrow for name, column in old.columns.items()}
    newer = {name_key(name): column for name, column in columns.items()}
    names: dict[str, str] = {}
    for name in (*old.columns, *columns):
        names.setdefault(name_key(name), name)  # A column keeps its first spelling.
    merged, is_new = {}, np.arange(len(items)) >= first_new
    for key, name in names.items():
        sizes = ((older, first_new), (newer, len(items) - first_new))
        values = pa.concat_arrays(
            [each.get(key, pa.nulls(size, items.type)) for each, size in sizes]
        )
        is_filled = pc.not_equal(values, "").fill_null(False).to_numpy(False)
        filled, stated = last_of(is_filled & is_new), last_of(values.is_valid().to_numpy(False))
        rows = np.where(filled >= 0, filled, stated)
        merged[name] = Column.of(texts_at(values, rows))
    last = last_of()
    return Attributes(Column.of(items.take(last)), Column.of(variants.take(last)), merged)
