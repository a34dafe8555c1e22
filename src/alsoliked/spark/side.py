"""What the driver holds: a few numbers for each item (or user), and never the likes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from alsoliked.arrays import INDEX, Array, starts
from alsoliked.likes.events import Events, Reading
from alsoliked.likes.id_codes import united_with_repeats
from alsoliked.likes.ids import Column
from alsoliked.likes.index import Index, item_index, user_index
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.merge_rules import DAY, NO_TIME
from alsoliked.likes.popularity import rankings, recent_likes
from alsoliked.likes.tie_order import Numbering
from alsoliked.likes.titles import TitleCounts
from alsoliked.options.settings import Settings
from alsoliked.reading.values.arrow_columns import distinct
from alsoliked.similarity.formulas import Stats, Totals
from alsoliked.spark.ledger import ClusterLedger, as_kept
from alsoliked.training.fit import Dataset, check_scale, no_likes, with_catalogue
from alsoliked.training.ignored import without_ignored
from alsoliked.training.new_rows import with_listing

OTHER = {"item": "user", "user": "item"}


@dataclass(frozen=True)
class ClusterSide:
    """The users or the items, numbered as a local fit would. Their likes stay on the cluster."""

    index: Index
    stats: Stats
    totals: Totals
    settings: Settings


def cluster_side(cluster: ClusterLedger, kind: str) -> ClusterSide:
    settings = cluster.options.settings
    facts = _facts(cluster, kind, settings)
    ids, ledger = as_kept(facts[kind]), None
    if kind == "item":
        # A ledger with one row for each item joins them to their titles by the local rules.
        each = np.arange(len(ids), dtype=INDEX)
        ledger = described(
            cluster, Events(ids[:1], ids, np.zeros_like(each), each), "item"
        ).ledger.merged()
        ids = ledger.events.items

    def column(name: str, dtype: Any) -> Array:
        """The items that only the catalogue has come last, and have zeros."""
        values = np.asarray(facts[name].fill_null(0)).astype(dtype)
        return np.pad(values, (0, len(ids) - len(facts)))

    numbering = Numbering(ids, column("size", INDEX))
    order = numbering.order
    stats = Stats(column("size", np.int64)[order])
    if not stats.size.any():
        raise no_likes(cluster.summary)
    if settings.rated:
        check_scale(settings, column("least", float).min())
        stats = Stats(stats.size, column("mean", float)[order], column("extent", float)[order])
    start = starts(stats.size)
    index = user_index(numbering.ids, start)
    if ledger:
        popular = rankings(*(column(name, INDEX)[order] for name in ("wanted", "ever", "lately")))
        texts, with_rows = ledger.titles_by(numbering.index), numbering.index[: len(facts)]
        index = item_index(numbering.ids, start, *texts, *popular, with_rows)
    others = 0
    if settings.similarity == "lift":  # No other formula uses this count, which takes a shuffle.
        others = cluster.pairs.where("counted").select(OTHER[kind]).distinct().count()
    return ClusterSide(index, stats, Totals(index.active, others, int(start[-1])), settings)


def described(cluster: ClusterLedger, events: Events, *by: str) -> Dataset:
    """Some events with the catalogue, and with the titles counted by item, or by user and item."""
    ledger = Ledger(events)
    if cluster.titles is not None:
        counts = cluster.titles.groupBy(*by, "title").count().toArrow()
        ledger = Ledger(events, _title_counts(counts, events))
    options = cluster.options.reading
    reading = with_listing(Reading(events.take(np.zeros(0, int)), cluster.summary), options)
    dataset = Dataset(ledger, reading.summary, cluster.erasures, cluster.rules.scale)
    return with_catalogue(dataset, without_ignored(reading, options.ignore).listing)


def _facts(cluster: ClusterLedger, kind: str, settings: Settings) -> pa.Table:
    pairs, recent = cluster.pairs, f.col("liked")
    if kind == "item" and "time" in pairs.columns:
        recent &= f.col("time") >= _recent_from(pairs.where("liked"))
    facts = {
        "size": f.count_if("counted"),
        "wanted": f.count_if("sources"),
        "ever": f.count_if("liked"),
        "lately": f.count_if(recent),
    }
    if settings.rated:
        rating = f.when(f.col("counted") & ~f.isnan("rating"), f.col("rating"))
        facts |= {"least": f.min(rating), "mean": f.lit(0.0), "extent": f.sum(rating)}
        if settings.similarity == "pearson":
            facts |= {"mean": f.avg(rating), "extent": f.sqrt(f.var_pop(rating) * f.count(rating))}
    return pairs.groupBy(kind).agg(*(fact.alias(name) for name, fact in facts.items())).toArrow()


def _recent_from(liked: DataFrame) -> float:
    """The time of the oldest recent like, exactly: first its day, then its moment in that day."""
    day, wanted = f.floor(f.col("time") / DAY), None
    for key in (day, f.col("time")):
        counts = liked.groupBy(key.alias("key")).count().toArrow().sort_by([("key", "descending")])
        if not len(counts):
            return NO_TIME
        reached = np.cumsum(counts["count"])
        wanted = recent_likes(int(reached[-1])) if wanted is None else wanted
        place = int(np.searchsorted(reached, wanted))
        wanted -= int(reached[place - 1]) if place else 0
        boundary = counts["key"][place].as_py()
        liked = liked.where(key == boundary)
    return boundary


def _title_counts(counted: pa.Table, events: Events) -> TitleCounts:
    """From rows of item, title and count, and perhaps user."""
    titles, title = distinct(counted["title"])
    item = places_in(events.items, counted["item"])
    user = places_in(events.users, counted["user"]) if "user" in counted.schema.names else 0 * item
    return TitleCounts(
        user, item, title.view(INDEX), np.array(counted["count"], INDEX), Column.of(titles)
    )


def places_in(ids: pa.Array, column: Any) -> Array:
    """The index of each of a column's ids, all of which are known."""
    return united_with_repeats(ids, as_kept(column))[1]
