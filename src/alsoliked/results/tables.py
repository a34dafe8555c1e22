"""Results as Arrow tables: blocks of lists, and the records of one query."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array, Rows, spans, starts
from alsoliked.buffers import arrow, cuts_and_data, from_list, numbers
from alsoliked.likes.index import Index
from alsoliked.results.lists import Lists
from alsoliked.results.records import LikedItem, Results
from alsoliked.results.wording import in_words

# The types of a record's fields. An id is text or int64, as the model has it.
_TYPES = {
    "title": str,
    "source": str,
    "kind": str,
    "score": np.float32,
    "rest": np.float32,
    "rating": np.float64,
    **dict.fromkeys(("shared", "union", "users"), np.int64),
}


@dataclass(frozen=True)
class Names:
    """Ids by index, and titles (empty where unknown) if there are any."""

    ids: pa.Array
    titles: pa.Array | None = None

    @staticmethod
    def of(index: Index) -> Names:
        return Names(index.values.arrow, index.titles.arrow if index.titles else None)

    def id_column(self, indices: Array) -> pa.Array:
        import pyarrow.compute as pc  # It takes a while, and a single answer needs none.

        ids = pc.take(self.ids, arrow(indices), boundscheck=False)
        return ids.cast(pa.string()) if pa.types.is_large_string(ids.type) else ids

    def title_columns(self, indices: Array, name: str = "title") -> dict[str, pa.Array]:
        """One column of that name, or none if there are no titles."""
        if self.titles is None:
            return {}
        cuts, _ = cuts_and_data(self.titles)
        untitled = cuts[1:][indices] == cuts[indices]
        return {name: self.titles.take(arrow(indices, untitled)).cast(pa.string())}


def _owners_and_ranks(rows: Rows, asked: Array, offset: int) -> tuple[Array, pa.Array]:
    """For each entry: who was asked about, and its rank."""
    sizes = rows.sizes()
    if len(sizes) and sizes.min() == sizes.max():
        ranks = np.tile(np.arange(sizes[0], dtype=np.int32), len(sizes))
    else:
        ranks = spans(np.zeros(len(sizes), np.int64), sizes)[1].astype(np.int32)
    ranks += offset
    ranks += 1
    return np.repeat(asked.astype(INDEX), sizes), arrow(ranks)


def similar_table(lists: Lists, asked: Array, names: Names, kind: str, offset: int) -> pa.Table:
    """`kind` is "item" or "user", and `offset` is how many ranks the lists have skipped."""
    assert lists.shared is not None
    owners, ranks = _owners_and_ranks(lists.rows, asked, offset)
    others, fillers = lists.rows.indices, np.isnan(lists.scores)
    columns = {
        kind: names.id_column(owners),
        "rank": ranks,
        f"similar_{kind}": names.id_column(others),
        "score": arrow(lists.scores, fillers),
        "shared": arrow(lists.shared.astype(np.int32), fillers),
        **names.title_columns(owners),
        **names.title_columns(others, "similar_title"),
    }
    return pa.table(columns)


def recommendation_table(
    lists: Lists, asked: Array, users: Names, items: Names, offset: int
) -> pa.Table:
    owners, ranks = _owners_and_ranks(lists.rows, asked, offset)
    picks, fillers = lists.rows.indices, np.isnan(lists.scores)
    sources = arrow(fillers.view(np.int8)), from_list([lists.source, "popular"], str)
    columns = {
        "user": users.id_column(owners),
        "rank": ranks,
        "item": items.id_column(picks),
        "score": arrow(lists.scores, fillers),
        "source": pa.DictionaryArray.from_arrays(*sources, safe=False),
        **items.title_columns(picks),
    }
    if lists.because is not None and lists.rest is not None:
        start, behind, parts = lists.because
        assert parts is not None
        names, kind = (users, "user") if lists.source == "users" else (items, "item")
        reasons = {kind: names.id_column(behind), **names.title_columns(behind)}
        places, kinds = lists.kinds or (np.zeros(len(parts), np.uint8), ["like"])
        reasons |= {"score": arrow(parts), "kind": from_list(kinds, str).take(arrow(places))}
        columns["because"] = _lists_of_records(start, reasons)
        columns["rest"] = arrow(lists.rest.astype(np.float32), fillers)
    return pa.table(columns)


def _lists_of_records(start: Array, columns: dict[str, pa.Array]) -> pa.Array:
    records = pa.StructArray.from_arrays(list(columns.values()), list(columns))
    return pa.ListArray.from_arrays(arrow(start.astype(np.int32)), records)


def results_table(results: Results[Any]) -> pa.Table:
    """One query's records, in the column types of the bulk tables."""
    columns = _columns(results.kind, results)
    if results.first_rank is None:
        return pa.table(columns)
    ranks = results.first_rank + np.arange(len(results))
    return pa.table({"rank": arrow(ranks.astype(np.int32)), **columns})


def _columns(kind: Any, records: Sequence[Any]) -> dict[str, pa.Array]:
    columns = {}
    for name in kind._fields:
        values = [getattr(record, name) for record in records]
        if name == "because":
            reasons = list(chain.from_iterable(values))
            members = _columns(type(reasons[0]) if reasons else LikedItem, reasons)
            columns[name] = _lists_of_records(starts(np.array(list(map(len, values)))), members)
        else:
            id_type = np.int64 if values and isinstance(values[0], int) else str
            columns[name] = from_list(values, _TYPES.get(name, id_type))
    return columns


def with_reasons_in_words(table: pa.Table) -> pa.Table:
    """With `because` as a sentence, and without `rest`."""
    if "because" not in table.schema.names:
        return table
    import pyarrow.compute as pc

    lists = table["because"].combine_chunks()
    ids, *titles, _, kind = lists.values.flatten()
    names = pc.coalesce(*titles, ids.cast(pa.string())).to_pylist()
    cuts = pairwise(numbers(lists.offsets, np.int64).tolist())
    sources, kinds = table["source"].cast(pa.string()).to_pylist(), kind.to_pylist()
    words = [
        in_words(source, names[a:b], kinds[a:b])
        for source, (a, b) in zip(sources, cuts, strict=True)
    ]
    return table.drop_columns(["because", "rest"]).append_column("because", from_list(words, str))
