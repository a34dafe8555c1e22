"""From raw columns to a ledger spread over the cluster, by the local rules."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from alsoliked.arrays import INDEX, changes
from alsoliked.errors import DataError, Error
from alsoliked.likes import merging
from alsoliked.likes.histories import standing
from alsoliked.likes.ratings import Scale, settle_scale
from alsoliked.model import fitting
from alsoliked.model.settings import Settings
from alsoliked.reading.columns import Chooser
from alsoliked.reading.events import VALUES, Account, Events, Reading
from alsoliked.reading.gathering import Gathered
from alsoliked.reading.options import ReadOptions
from alsoliked.reading.parts import Block, File
from alsoliked.reading.read import Evidence, check_evidence, convert
from alsoliked.reading.values import distinct
from alsoliked.spark.sources import Raw

_KINDS = {
    "rating": "double",
    "time": "double",
    "rated_at": "double",
    "quantity": "long",
    "count": "long",
}
_BYTES_PER_EVENT = 400
_ROWS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Spread:
    """`pairs` has user, item, the ledger's columns, and the marks `counted` and `liked`."""

    pairs: DataFrame
    votes: DataFrame | None  # user, item, title: one row per event that has a title.
    account: Account
    scale: Scale | None
    partitions: int

    def schema_of(self, table: pa.Table) -> Any:
        return self.pairs.sparkSession.createDataFrame(table).schema


@dataclass(frozen=True)
class _Survey:
    """What some of the rows showed. Surveys add up."""

    account: Account
    ratings: Counter[float]
    present: frozenset[str]
    textual: frozenset[str]  # The kinds of id that are not integers.
    fingerprints: Counter[str]

    def __add__(self, other: _Survey) -> _Survey:
        seen = self.account.evidence, other.account.evidence
        evidence = {
            role: sorted({*seen[0].get(role, ()), *seen[1].get(role, ())})
            for role in {*seen[0], *seen[1]}
        }
        account = replace(self.account.then(other.account), evidence=evidence, fingerprints={})
        return _Survey(
            replace(account, samples=self.account.samples or account.samples),
            self.ratings + other.ratings,
            self.present | other.present,
            self.textual | other.textual,
            self.fingerprints + other.fingerprints,
        )


def _bundles(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def _readings(
    batches: Iterator[pa.RecordBatch],
    labels: dict[str, str | int],
    options: ReadOptions,
    known: Evidence,
) -> Iterator[Reading]:
    roles = list(labels)
    for table in _bundles(batches):
        separator, skipped = options.item_separator, 0
        if "problem" in table.schema.names:
            for problem in table["problem"].drop_null()[:1]:
                raise DataError(problem.as_py())
            separator, skipped = None, pc.sum(table["skipped"]).as_py() or 0
            table = table.filter(table["skipped"].is_null())
        firsts = changes(distinct(table["file"])[1]).tolist() or [0]
        for first, last in zip(firsts, [*firsts[1:], len(table)], strict=True):
            gathered, piece = Gathered(separator, labels=labels), table[first:last]
            file = piece["file"][0].as_py() if len(piece) else None
            block = Block(piece.select(roles).columns, range(len(piece)), skipped * (not first))
            gathered.add(roles, block, file or "the data", "", File(file) if file else None)
            yield convert(gathered, options, known, 1)


def _surveyed(raw: Raw, options: ReadOptions, known: Evidence) -> _Survey:
    labels = raw.labels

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
            reading.account,
            ratings,
            frozenset(name for name in VALUES if getattr(events, name) is not None),
            frozenset(
                kind for kind in ids if len(ids[kind]) and not pa.types.is_integer(ids[kind].type)
            ),
            Counter({file: int(mark, 16) for mark, file in reading.account.fingerprints.items()}),
        )

    def survey(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        found: list[Any]
        try:
            found = list(map(of_reading, _readings(batches, labels, options, known)))
            found = [reduce(_Survey.__add__, found)] if found else []
        except Error as error:
            found = [error]
        yield pa.record_batch({"survey": pa.array(map(pickle.dumps, found), pa.binary())})

    surveys = [
        pickle.loads(row[0]) for row in raw.frame.mapInArrow(survey, "survey binary").collect()
    ]
    for each in surveys:
        if isinstance(each, Error):
            raise each
    if not surveys:
        raise DataError("The data has no rows.")
    return reduce(_Survey.__add__, surveys)


def _coarse(ratings: np.ndarray) -> np.ndarray:
    halves = np.clip(ratings, -101, 101) * 2
    return np.where(halves == np.floor(halves), halves, np.floor(halves) + 0.5) / 2


def spread_ledger(raw: Raw, options: ReadOptions, settings: Settings, task_bytes: int) -> Spread:
    survey = _surveyed(raw, options, {})
    check_evidence(survey.account)
    evidence, labels = survey.account.evidence, raw.labels
    if any(evidence.values()):  # Now that the whole of each column is known, count again.
        survey = _surveyed(raw, options, evidence)
    fitting.check_suits(settings, "rating" in survey.present, "time" in survey.present)
    ratings, rows = (
        np.array(list(each), float) for each in (survey.ratings, survey.ratings.values())
    )
    scale = settle_scale(ratings, settings.dislike_below, settings.min_rating, rows)
    account = replace(
        survey.account,
        evidence=evidence,
        columns=Chooser.for_events(options).kept(labels),
        fingerprints={f"{total % 2**64:016x}": file for file, total in survey.fingerprints.items()},
    )
    kinds = {kind: "string" if kind in survey.textual else "long" for kind in ("user", "item")}
    measures = [name for name in VALUES if name in survey.present]
    titled = ["title"] * ("title" in labels)

    def clean(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for reading in _readings(batches, labels, options, evidence):
            events = reading.events
            columns = _id_columns(events, kinds) | {
                name: merging.column(replace(events, quantity=None), name)
                if name != "quantity"
                else merging.column(events, name)
                for name in measures
            }
            if reading.title is not None and reading.titles is not None:
                places = pa.array(reading.title, mask=reading.title < 0)
                columns["title"] = reading.titles.take(places).cast(pa.string())
            yield pa.record_batch(columns)

    events = raw.frame.mapInArrow(clean, _ddl(kinds, [*measures, *titled]))
    merged = [*measures, "count", *["rated_at"] * ({"rating", "time"} <= survey.present)]

    def merge(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if table := whole(batches):
            pairs = merging.merged(events_of(table))
            values = {name: merging.column(pairs, name) for name in merged}
            marks, everything = standing(values, scale), np.ones(len(pairs), bool)
            flags = {
                name: everything if (each := getattr(marks, name)) is None else each
                for name in ("counted", "liked")
            }
            yield pa.record_batch(_id_columns(pairs, kinds) | values | flags)

    cores = raw.frame.sparkSession.sparkContext.defaultParallelism
    partitions = max(cores, -(-account.rows * _BYTES_PER_EVENT // task_bytes))
    by_user = events.drop("title").repartition(partitions, "user")
    pairs = by_user.mapInArrow(
        merge, _ddl(kinds, merged) + ", counted boolean, liked boolean"
    ).persist()
    votes = (
        events.where(f.col("title").isNotNull()).select("user", "item", "title") if titled else None
    )
    return Spread(pairs, votes, account, scale, partitions)


def _ddl(kinds: dict[str, str], names: list[str]) -> str:
    return ", ".join(
        f"`{name}` {(kinds | _KINDS).get(name, 'string')}" for name in (*kinds, *names)
    )


def _id_columns(events: Events, kinds: dict[str, str]) -> dict[str, Any]:
    columns = {"user": events.users.take(events.user), "item": events.items.take(events.item)}
    return {
        kind: ids.cast(pa.int64() if kinds[kind] == "long" else pa.string())
        for kind, ids in columns.items()
    }


def whole(batches: Iterator[pa.RecordBatch]) -> pa.Table | None:
    """A partition as one table, unless it is empty."""
    filled = list(filter(len, batches))
    return pa.Table.from_batches(filled) if filled else None


def as_kept(ids: Any) -> Any:
    """Ids in the types that the rest of the package keeps them in."""
    ids = ids.combine_chunks() if isinstance(ids, pa.ChunkedArray) else ids
    return ids if pa.types.is_integer(ids.type) else ids.cast(pa.large_string())


def events_of(table: pa.Table) -> Events:
    (users, user), (items, item) = distinct(table["user"]), distinct(table["item"])
    values = {name: np.array(table[name]) for name in VALUES if name in table.schema.names}
    return Events(as_kept(users), as_kept(items), user.view(INDEX), item.view(INDEX), **values)
