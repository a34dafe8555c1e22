"""From raw columns to a ledger spread over the cluster, by the local rules."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f
from pyspark.sql.types import BooleanType, StructField, StructType

from alsoliked.arrays import INDEX
from alsoliked.errors import DataError, Error
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.event_kinds import CANCEL, LIKE, all_bits
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.fields import FIELDS, merged_names
from alsoliked.likes.histories import LikeRules, row_marks
from alsoliked.likes.pairs import merged_pairs
from alsoliked.likes.rating_scale import settle_scale
from alsoliked.likes.summary import Summary
from alsoliked.options.reading import ReadOptions
from alsoliked.options.settings import FitOptions
from alsoliked.reading.columns.chooser import Chooser
from alsoliked.reading.event_reader import Evidence, check_evidence, convert
from alsoliked.reading.raw_columns import RawColumns
from alsoliked.reading.values.arrow_columns import distinct
from alsoliked.spark.sources import Batches, Raw
from alsoliked.store import overlap
from alsoliked.training.fit import check_suits
from alsoliked.training.ignored import without_ignored
from alsoliked.training.new_rows import without_erased_rows

_MARKS = ("counted", "sources", "liked")
_NUMBERS: dict[type, str] = {np.float64: "double", np.float32: "float", np.int32: "int"}
_SPARK_TYPES = {
    **dict.fromkeys(_MARKS, "boolean"),
    "export": "long",
    **{name: _NUMBERS.get(field.dtype, "long") for name, field in FIELDS.items()},
}
_BYTES_PER_EVENT = 400


@dataclass(frozen=True)
class ClusterLedger:
    """`pairs` has user, item, the ledger's columns, and the `_MARKS` of its rows."""

    events: DataFrame  # The rows that count, before they are merged.
    pairs: DataFrame
    titles: DataFrame | None  # user, item, title: one row per event that has a title.
    summary: Summary
    rules: LikeRules
    partitions: int
    options: FitOptions
    erasures: Erasures
    task_bytes: int

    def schema_of(self, table: pa.Table) -> Any:
        return self.pairs.sparkSession.createDataFrame(table).schema


@dataclass(frozen=True)
class _Survey:
    """What some of the rows showed. Surveys add up."""

    summary: Summary
    ratings: Counter[float]
    present: frozenset[str]
    textual: frozenset[str]  # The kinds of id that are not integers.
    grains: dict[str, float]  # For each export, how finely its times are written.

    def __add__(self, other: _Survey) -> _Survey:
        seen = self.summary.evidence, other.summary.evidence
        evidence = {
            role: sorted({*seen[0].get(role, ()), *seen[1].get(role, ())})
            for role in {*seen[0], *seen[1]}
        }
        summary = replace(self.summary.extended(other.summary), evidence=evidence)
        return _Survey(
            replace(summary, samples=self.summary.samples or summary.samples),
            self.ratings + other.ratings,
            self.present | other.present,
            self.textual | other.textual,
            self.grains
            | {
                name: min(grain, self.grains.get(name, grain))
                for name, grain in other.grains.items()
            },
        )


@dataclass(frozen=True)
class _Reader:
    """What an executor needs to turn its partition into events."""

    gather: Callable[[Batches], Iterator[RawColumns]]
    options: ReadOptions
    erasures: Erasures
    known: Evidence

    def readings(self, batches: Batches) -> Iterator[Reading]:
        for raw_columns in self.gather(batches):
            reading = convert(raw_columns, self.options, self.known, 1)
            reading = without_erased_rows(
                without_ignored(reading, self.options.ignore), self.erasures
            )
            yield replace(reading, events=reading.events.spelled_as(None, ignore_case=False))


def _surveyed(frame: DataFrame, reader: _Reader) -> _Survey:
    def of_reading(reading: Reading) -> _Survey:
        events, ratings = reading.events, Counter[float]()
        if events.rating is not None:
            # Moved to quarters, ratings are few, and stay on their side of each mark of a scale.
            values, rows = np.unique(
                _coarse(events.rating[~np.isnan(events.rating)]), return_counts=True
            )
            ratings.update(dict(zip(values.tolist(), rows.tolist(), strict=True)))
        ids = {"user": events.users, "item": events.items}
        return _Survey(
            reading.summary,
            ratings,
            frozenset(events.values if reading.title is None else [*events.values, "title"]),
            frozenset(
                kind for kind in ids if len(ids[kind]) and not pa.types.is_integer(ids[kind].type)
            ),
            dict.fromkeys(
                reading.exports, overlap.grains_of(events, np.zeros(len(events), int))[0]
            ),
        )

    def survey(batches: Batches) -> Batches:
        found: list[Any]
        try:
            found = list(map(of_reading, reader.readings(batches)))
            found = [reduce(_Survey.__add__, found)] if found else []
        except Error as error:
            found = [error]
        yield pa.record_batch({"survey": pa.array(map(pickle.dumps, found), pa.binary())})

    surveys = [pickle.loads(row[0]) for row in frame.mapInArrow(survey, "survey binary").collect()]
    for each in surveys:
        if isinstance(each, Error):
            raise each
    if not surveys:
        raise DataError("The data has no rows.")
    return reduce(_Survey.__add__, surveys)


def _coarse(ratings: np.ndarray) -> np.ndarray:
    halves = np.clip(ratings, -101, 101) * 2
    return np.where(halves == np.floor(halves), halves, np.floor(halves) + 0.5) / 2


def cluster_ledger(
    raw: Raw, fit_options: FitOptions, erasures: Erasures, task_bytes: int
) -> ClusterLedger:
    options, settings, _ = fit_options
    reader = _Reader(raw.gather, options, erasures, {})
    survey = _surveyed(raw.frame, reader)
    check_evidence(survey.summary)
    evidence = survey.summary.evidence
    reader = replace(reader, known=evidence)
    if any(evidence.values()):  # Now that the whole of each column is known, count again.
        survey = _surveyed(raw.frame, reader)
    check_suits(settings, survey.present)
    ratings, rows = (
        np.array(list(each), float) for each in (survey.ratings, survey.ratings.values())
    )
    scale = settle_scale(ratings, settings.dislike_below, settings.min_rating, rows)
    summary = replace(
        survey.summary,
        evidence=evidence,
        layout=raw.layout,
        encoding=raw.encoding,
        columns=Chooser.for_events(options).kept(survey.summary.columns),
    )
    kinds = {kind: "string" if kind in survey.textual else "long" for kind in ("user", "item")}
    measures = [name for name in FIELDS if name in survey.present]
    titled = ["title"] if "title" in survey.present else []
    names = [
        name
        for name in dict.fromkeys([*raw.exports, *sorted(survey.grains)])
        if name in survey.grains
    ]
    numbers = {name: number for number, name in enumerate(names)}

    def clean(batches: Batches) -> Batches:
        for reading in reader.readings(batches):
            events = reading.events
            columns = _id_columns(events, kinds)
            columns |= {name: events.column(name) for name in measures}
            if reading.title is not None and reading.titles is not None:
                places = pa.array(reading.title, mask=reading.title < 0)
                columns["title"] = reading.titles.take(places).cast(pa.string())
            elif titled:
                columns["title"] = pa.nulls(len(events), pa.string())
            columns["export"] = np.full(len(events), numbers[reading.exports[0]])
            yield pa.record_batch(columns)

    events = raw.frame.mapInArrow(clean, _ddl(kinds, [*measures, *titled, "export"]))
    cores = raw.frame.sparkSession.sparkContext.defaultParallelism
    partitions = max(cores, -(-summary.rows * _BYTES_PER_EVENT // task_bytes))
    if len(names) > 1 and options.overlap != "keep":
        grains = {name: survey.grains[name] for name in names}
        events, skipped = without_overlap(
            events.repartition(partitions, "user"), grains, summary.local_times, options.overlap
        )
        summary = summary.without(overlap.ALREADY_READ, skipped)
    events = events.drop("export")
    if raw.is_numbered:
        summary = replace(summary, baskets=events.agg(f.max("user")).head()[0])
    merged, present = merged_names(measures), LIKE
    if "kind" in measures:
        counts = events.groupBy("kind").count().toArrow()
        bits, rows = np.array(counts["kind"]), np.array(counts["count"])
        summary, present = replace(summary, kinds=options.kinds.counts(bits, rows)), all_bits(bits)
    rules = settings.like_rules(scale, present)

    def merge(batches: Batches) -> Batches:
        if table := one_table(batches):
            pairs = merged_pairs(events_of(table))
            values = {name: pairs.column(name) for name in merged}
            marks, everything = row_marks(values, rules), np.ones(len(pairs), bool)
            flags = {
                name: everything if (each := getattr(marks, name)) is None else each
                for name in _MARKS
            }
            yield pa.record_batch(_id_columns(pairs, kinds) | values | flags)

    by_user = events.drop("title").repartition(partitions, "user")
    pairs = by_user.mapInArrow(merge, _ddl(kinds, [*merged, *_MARKS])).persist()
    titles = (
        events.where(f.col("title").isNotNull()).select("user", "item", "title") if titled else None
    )
    return ClusterLedger(
        events.drop("title"),
        pairs,
        titles,
        summary,
        rules,
        partitions,
        fit_options,
        erasures,
        task_bytes,
    )


def without_overlap(
    events: DataFrame, grains: dict[str, float], local: bool, choice: str | None
) -> tuple[DataFrame, int]:
    """Drop the rows that an earlier export has, and count them. No user spans two partitions."""
    added = ["skipped", "cancels", "purchases", "doubt_if_likes", "doubt_if_purchases"]

    def mark(batches: Batches) -> Batches:
        if table := one_table(batches):
            rows, export = events_of(table), np.array(table["export"])
            found = overlap.find_overlap(rows, export, np.array(list(grains.values())), local)
            purchases = np.full(len(rows), overlap.is_log_of_purchases(rows, export))
            marks = (
                found.skipped(),
                found.cancels,
                purchases,
                found.in_doubt(False),
                found.in_doubt(True),
            )
            for name, column in zip(added, marks, strict=True):
                table = table.append_column(name, pa.array(column))
            yield from table.to_batches()

    schema = StructType([*events.schema, *(StructField(name, BooleanType()) for name in added)])
    marked = events.mapInArrow(mark, schema).persist()
    skipped, purchases = marked.agg(f.count_if("skipped"), f.bool_or("purchases")).head()
    in_doubt = marked.where("doubt_if_purchases" if purchases else "doubt_if_likes")
    if choice is None and (row := in_doubt.head()):
        name = list(grains)[row.export]
        raise overlap.refusal(name, in_doubt.count(), (row.user, row.item), summed=False)
    if "kind" in marked.columns:
        marked = marked.withColumn("kind", f.when(marked.cancels, CANCEL).otherwise(marked.kind))
    return marked.where(~f.col("skipped")).drop(*added), skipped


def _ddl(kinds: dict[str, str], names: list[str]) -> str:
    return ", ".join(
        f"`{name}` {(kinds | _SPARK_TYPES).get(name, 'string')}" for name in (*kinds, *names)
    )


def _id_columns(events: Events, kinds: dict[str, str]) -> dict[str, Any]:
    columns = {"user": events.users.take(events.user), "item": events.items.take(events.item)}
    return {
        kind: ids.cast(pa.int64() if kinds[kind] == "long" else pa.string())
        for kind, ids in columns.items()
    }


def one_table(batches: Batches) -> pa.Table | None:
    """A partition as one table, unless it is empty."""
    filled = list(filter(len, batches))
    return pa.Table.from_batches(filled) if filled else None


def as_kept(ids: Any) -> Any:
    """Ids in the types that the rest of the package keeps them in."""
    ids = ids.combine_chunks() if isinstance(ids, pa.ChunkedArray) else ids
    return ids if pa.types.is_integer(ids.type) else ids.cast(pa.large_string())


def events_of(table: pa.Table) -> Events:
    (users, user), (items, item) = distinct(table["user"]), distinct(table["item"])
    values = {name: np.array(table[name]) for name in FIELDS if name in table.schema.names}
    return Events(as_kept(users), as_kept(items), user.view(INDEX), item.view(INDEX), values)
