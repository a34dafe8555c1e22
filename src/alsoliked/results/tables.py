"""Results as Arrow tables: blocks of lists, and the records of one query."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress, pairwise, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from alsoliked.arrays import INDEX, Array, Rows, spans, starts
from alsoliked.buffers import arrow, cuts_and_data, from_list, numbers
from alsoliked.kernels.formula import ORIGINS, OWN_TERM
from alsoliked.likes.index import Index
from alsoliked.likes.merge_rules import DAY, NO_TIME, day_of
from alsoliked.results.lists import Lists
from alsoliked.results.records import LikedItem, Results, fields_of
from alsoliked.results.shown_attributes import ShownAttributes
from alsoliked.results.wording import Reason, date_of, in_words
from alsoliked.similarity.word_lists import WordLists

# The types of a record's fields. An id is text or int64, as the model has it.
_TYPES = {
    "title": str,
    "source": str,
    "kind": str,
    "last": str,
    "time": str,
    "why_not": str,
    "rank": np.int32,
    "score": np.float32,
    "rest": np.float32,
    "rating": np.float64,
    **dict.fromkeys(("shared", "union", "users", "count"), np.int64),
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


def similar_table(
    lists: Lists,
    asked: Array,
    names: Names,
    kind: str,
    offset: int,
    attributes: ShownAttributes | None,
) -> pa.Table:
    """`kind` is "item" or "user", and `offset` is how many ranks the lists have skipped."""
    assert lists.shared is not None
    owners, ranks = _owners_and_ranks(lists.rows, asked, offset)
    others, fillers = lists.rows.indices, np.isnan(lists.scores)
    columns = {
        kind: names.id_column(owners),
        "rank": ranks,
        f"similar_{kind}": names.id_column(others),
        "score": arrow(lists.scores, fillers),
        "shared": arrow(lists.shared.astype(np.int32), lists.shared == 0),
        **names.title_columns(owners),
        **names.title_columns(others, "similar_title"),
        **(attributes.columns(others) if attributes else {}),
    }
    if lists.words is not None:
        columns["words"] = _word_column(lists.words)
    return pa.table(columns)


def recommendation_table(
    lists: Lists,
    asked: Array,
    users: Names,
    items: Names,
    offset: int,
    attributes: ShownAttributes | None,
) -> pa.Table:
    owners, ranks = _owners_and_ranks(lists.rows, asked, offset)
    picks, fillers = lists.rows.indices, np.isnan(lists.scores)
    sources = arrow(fillers.view(np.int8)), from_list([lists.source, "popular"], str)
    if lists.origins is not None:
        sources = arrow(lists.origins.view(np.int8)), from_list(ORIGINS, str)
    columns = {
        "user": users.id_column(owners),
        "rank": ranks,
        "item": items.id_column(picks),
        "score": arrow(lists.scores, fillers),
        "source": pa.DictionaryArray.from_arrays(*sources, safe=False),
        **items.title_columns(picks),
        **(attributes.columns(picks) if attributes else {}),
    }
    if lists.because is not None and lists.rest is not None:
        start, behind, parts = lists.because
        assert parts is not None
        names, kind = (users, "user") if lists.source == "users" else (items, "item")
        reasons = {kind: names.id_column(behind), **names.title_columns(behind)}
        places, kinds = lists.kinds or (np.zeros(len(parts), np.uint8), ["like"])
        reasons |= {"score": arrow(parts), "kind": from_list(kinds, str).take(arrow(places))}
        columns["because"] = _lists_of_records(start, reasons | _detail_columns(lists))
        columns["rest"] = arrow(lists.rest.astype(np.float32), fillers)
    return pa.table(columns)


def _detail_columns(lists: Lists) -> dict[str, pa.Array]:
    """They are null for a reason of another term."""
    columns, details = {}, lists.details
    if details is not None and details.words is not None:
        columns["words"] = _word_column(details.words)
    if details is not None and details.counts is not None and details.times is not None:
        is_own = details.terms == OWN_TERM
        days, day = np.unique(day_of(np.where(is_own, details.times, NO_TIME)), return_inverse=True)
        columns["count"] = arrow(details.counts, ~is_own)
        dates = [date_of(each * DAY) for each in days.tolist()]
        columns["last"] = from_list(dates, str).take(arrow(day))
    return columns


def _word_column(words: WordLists) -> pa.Array:
    texts = words.vocabulary.arrow.take(arrow(words.rows.indices)).cast(pa.string())
    return _lists_of(words.rows.start, texts, words.rows.sizes() == 0)


def _lists_of(start: Array, members: pa.Array, missing: Array | None = None) -> pa.Array:
    mask = None if missing is None else arrow(missing.view(np.uint8)).cast(pa.bool_())
    return pa.ListArray.from_arrays(arrow(start.astype(np.int32)), members, mask=mask)


def _lists_of_records(start: Array, columns: dict[str, pa.Array]) -> pa.Array:
    return _lists_of(start, pa.StructArray.from_arrays(list(columns.values()), list(columns)))


def results_table(results: Results[Any]) -> pa.Table:
    """One query's records, in the column types of the bulk tables."""
    columns = _columns(results.kind, results) | (results.attribute_columns or {})
    if results.first_rank is None:
        return pa.table(columns)
    ranks = results.first_rank + np.arange(len(results))
    return pa.table({"rank": arrow(ranks.astype(np.int32)), **columns})


def _columns(kind: Any, records: Sequence[Any]) -> dict[str, pa.Array]:
    columns = {}
    for name in fields_of(kind, records):
        values = [getattr(each, name) if name in each._fields else None for each in records]
        if name in ("because", "words"):
            members = list(chain.from_iterable(filter(None, values)))
            sizes = np.array([len(each or ()) for each in values], np.int64)
            if name == "words":
                columns[name] = _lists_of(starts(sizes), from_list(members, str), sizes == 0)
            else:
                usual = type(members[0]) if members else LikedItem
                columns[name] = _lists_of_records(starts(sizes), _columns(usual, members))
        else:
            id_type = np.int64 if values and isinstance(values[0], int) else str
            columns[name] = from_list(values, _TYPES.get(name, id_type))
    return columns


def with_reasons_in_words(table: pa.Table, names_words: bool = True) -> pa.Table:
    """With `because` as a sentence, any `words` in one cell, and without `rest`.

    names_words: whether a sentence lists the words that two items have in common.
    """
    import pyarrow.compute as pc

    if "words" in table.schema.names:
        (comma,) = from_list([", "], str)
        joined = pc.binary_join(table["words"], comma)
        return table.set_column(table.schema.get_field_index("words"), "words", joined)
    if "because" not in table.schema.names:
        return table
    lists = table["because"].combine_chunks()
    members = dict(zip(lists.type.value_type.names, lists.values.flatten(), strict=True))
    if not names_words:
        members.pop("words", None)
    ids = next(iter(members.values())).cast(pa.string())
    members["name"] = pc.coalesce(members["title"], ids) if "title" in members else ids
    fields = [
        members[name].to_pylist() if name in members else repeat(None) for name in Reason._fields
    ]
    is_for = numbers(members["score"], np.float32) > 0  # An explanation has parts against, too.
    reasons = list(compress(map(Reason, *fields), is_for))
    cuts = pairwise(starts(is_for)[numbers(lists.offsets, np.int64)].tolist())
    sources: Iterable[str] = repeat("audience")
    if "source" in table.schema.names:
        sources = table["source"].cast(pa.string()).to_pylist()
    titles = table["title"].to_pylist() if "title" in table.schema.names else repeat(None)
    words = list(map(in_words, sources, titles, (reasons[a:b] for a, b in cuts)))
    return table.drop_columns(["because", "rest"]).append_column("because", from_list(words, str))
