"""Blocks of results as Arrow tables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import INDEX, Array, Rows, spans
from alsoliked.buffers import arrow

if TYPE_CHECKING:
    from alsoliked.model.results import Results
    from alsoliked.model.scoring import Picks
    from alsoliked.similarity.comparer import Neighbours


@dataclass(frozen=True)
class Names:
    """Ids by index, and titles (empty where unknown) if there are any."""

    ids: pa.Array
    titles: pa.Array | None = None

    def columns(self, indices: Array, id_name: str, title_name: str) -> dict[str, pa.Array]:
        places = arrow(indices)
        columns = {id_name: _plain(pc.take(self.ids, places, boundscheck=False))}
        if self.titles is not None:
            titles = _plain(self.titles.take(places))
            columns[title_name] = pc.if_else(pc.equal(titles, ""), None, titles)
        return columns


def _plain(values: pa.Array) -> pa.Array:
    return values.cast(pa.string()) if pa.types.is_large_string(values.type) else values


def _page(rows: Rows, asked: Array, offset: int) -> tuple[Array, Array, Any]:
    """For the entries past `offset` in each row: who was asked about, the rank, and the place."""
    sizes = np.maximum(rows.sizes() - offset, 0)
    asked = asked.astype(INDEX)
    if len(sizes) and sizes.min() == sizes.max():
        ranks = np.tile(np.arange(1, sizes[0] + 1, dtype=np.int32), len(sizes))
    else:
        ranks = spans(np.ones(len(sizes), np.int64), sizes)[1].astype(np.int32)
    if not offset:
        return np.repeat(asked, sizes), ranks, slice(None)
    return np.repeat(asked, sizes), ranks + offset, spans(rows.start[:-1] + offset, sizes)[1]


def _unless(missing: Array, values: Array) -> pa.Array:
    if not missing.any():
        return arrow(values)
    buffers = [pa.py_buffer(np.packbits(~missing, bitorder="little")), arrow(values).buffers()[1]]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def similar_table(
    found: Neighbours, asked: Array, names: Names, kind: str, offset: int
) -> pa.Table:
    owners, ranks, places = _page(found.rows, asked, offset)
    assert found.rows.value is not None
    scores = found.rows.value[places].astype(np.float32, copy=False)
    fillers = np.isnan(scores)
    own = names.columns(owners, kind, "title")
    other = names.columns(found.rows.indices[places], f"similar_{kind}", "similar_title")
    return pa.table(
        {
            kind: own.pop(kind),
            "rank": arrow(ranks),
            f"similar_{kind}": other.pop(f"similar_{kind}"),
            "score": _unless(fillers, scores),
            "shared": _unless(fillers, found.shared[places].astype(np.int32)),
            **own,
            **other,
        }
    )


def picks_table(
    picks: Picks, asked: Array, source: str, users: Names, items: Names, offset: int
) -> pa.Table:
    owners, ranks, places = _page(picks.rows, asked, offset)
    assert picks.rows.value is not None
    scores = picks.rows.value[places]
    fillers = np.isnan(scores)
    named = items.columns(picks.rows.indices[places], "item", "title")
    columns = {
        **users.columns(owners, "user", ""),
        "rank": arrow(ranks),
        "item": named.pop("item"),
        "score": _unless(fillers, scores),
        "source": pa.DictionaryArray.from_arrays(
            arrow(fillers.view(np.int8)), pa.array([source, "popular"]), safe=False
        ),
        **named,
    }
    if picks.because is not None and picks.rest is not None:
        because = picks.because.take(places) if offset else picks.because
        assert because.value is not None
        names, kind = (users, "user") if source == "users" else (items, "item")
        fields = {**names.columns(because.indices, kind, "title"), "score": arrow(because.value)}
        reasons = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        columns["because"] = pa.ListArray.from_arrays(because.start.astype(np.int32), reasons)
        columns["rest"] = _unless(fillers, picks.rest[places].astype(np.float32))
    return pa.table(columns)


def results_table(results: Results[Any]) -> pa.Table:
    """One query's results, in the column types of the bulk tables."""
    header, rows = results.to_rows()
    records = [record._asdict() for record in results]
    columns = {"rank": pa.array([row[0] for row in rows], pa.int32())}
    kinds = {"title": pa.string(), "source": pa.string(), "score": pa.float32()}
    for name in header[1:]:
        if name == "because":
            reasons = [[reason._asdict() for reason in record[name]] for record in records]
            example = next((each[0] for each in reasons if each), {"item": ""})
            key, value = next(iter(example.items()))
            fields = {key: pa.scalar(value).type, "title": pa.string(), "score": pa.float32()}
            columns[name] = pa.array(reasons, pa.list_(pa.struct(fields)))
            columns["rest"] = pa.array([record["rest"] for record in records], pa.float32())
        else:
            columns[name] = pa.array([record[name] for record in records], kinds.get(name))
    return pa.table(columns)
