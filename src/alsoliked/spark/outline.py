"""What the driver holds: a few numbers for each item (or user), and never the likes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from alsoliked.arrays import INDEX, Array, Rows, starts
from alsoliked.errors import DataError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.events import Events
from alsoliked.likes.fields import NO_TIME
from alsoliked.likes.histories import Histories
from alsoliked.likes.id_codes import united
from alsoliked.likes.ids import Column
from alsoliked.likes.ledger import Ledger
from alsoliked.likes.matrix import Likes
from alsoliked.likes.popularity import rankings, recent_likes
from alsoliked.likes.tie_order import Numbering
from alsoliked.likes.titles import TitleCounts, item_titles
from alsoliked.model import fitting
from alsoliked.model.fitted import Fitted, Side
from alsoliked.model.settings import Settings
from alsoliked.model.tables import Names
from alsoliked.reading.options import ReadOptions
from alsoliked.reading.values.arrow_columns import distinct
from alsoliked.similarity.formulas import Stats, Totals
from alsoliked.spark.ledger import ClusterLedger, as_kept

OTHER = {"item": "user", "user": "item"}


@dataclass(frozen=True)
class Outline:
    """One kind of id, numbered as a local fit would number it.

    `fitted` is a model with those ids as its items and no likes, on which rules can be compiled.
    """

    fitted: Fitted
    side: Side
    stats: Stats

    @property
    def names(self) -> Names:
        titles = self.fitted.likes.titles
        return Names(self.side.ids.values.arrow, titles.arrow if titles else None)


def outline_of(
    cluster: ClusterLedger, kind: str, options: ReadOptions, settings: Settings, erasures: Erasures
) -> Outline:
    facts = _facts(cluster, kind, settings)
    ids = as_kept(facts[kind])
    each = np.arange(len(ids), dtype=INDEX)
    ledger = Ledger(Events(ids[:1], ids, 0 * each, each))
    if kind == "item":
        if cluster.title_counts is not None:
            counted = cluster.title_counts.groupBy("item", "title").count().toArrow()
            ledger = replace(ledger, title_counts=title_counts_of(counted, ledger.events))
        ledger = fitting.with_catalogue(
            fitting.Dataset(ledger, cluster.summary, erasures), options
        ).ledger.merged()
    width = len(ledger.events.items)

    def column(name: str, dtype: Any) -> Array:
        return np.pad(np.asarray(facts[name].fill_null(0)).astype(dtype), (0, width - len(ids)))

    numbering = Numbering(ledger.events.items, column("size", INDEX))
    sizes, ever, lately = (
        column(name, INDEX)[numbering.order] for name in ("size", "ever", "lately")
    )
    if not sizes.any():
        raise DataError("The data has no likes: none is left after returns and `min_rating`.")
    stats = Stats(sizes.astype(np.int64))
    if settings.rated:
        fitting.check_scale(settings, column("least", float).min())
        stats = Stats(
            stats.size, *(column(name, float)[numbering.order] for name in ("mean", "extent"))
        )
    title_counts = ledger.title_counts and replace(
        ledger.title_counts, item=numbering.index[ledger.title_counts.item]
    )
    catalogue = ledger.catalogue and replace(
        ledger.catalogue, item=numbering.index[ledger.catalogue.item]
    )
    # Rows of the right sizes, with entries that take no memory and are never read.
    hollow = Rows(starts(stats.size), np.broadcast_to(INDEX(0), int(stats.size.sum())))
    likes = Likes(
        numbering.ids,
        numbering.ids,
        Histories.of(hollow, {}, cluster.scale, None, False),
        hollow,
        *rankings(ever, lately),
        item_titles(catalogue, title_counts, width),
        None,
        catalogue,
    )
    links = (
        cluster.pairs.where("counted").select(OTHER[kind]).distinct().count()
        if settings.similarity == "lift"
        else 0
    )
    totals = Totals(likes.active[1], links, len(hollow.indices))
    side = Side(kind, numbering.ids, hollow, hollow, totals, settings.measure)
    return Outline(Fitted(settings, likes, cluster.summary, Erasures()), side, stats)


def _facts(cluster: ClusterLedger, kind: str, settings: Settings) -> pa.Table:
    pairs, recent = cluster.pairs, f.col("liked")
    if kind == "item" and "time" in pairs.columns:
        recent &= f.col("time") >= _recent_from(pairs.where("liked"))
    facts = {
        "size": f.count_if("counted"),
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
    day, wanted = f.floor(f.col("time") / 86400), None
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


def title_counts_of(counted: pa.Table, events: Events) -> TitleCounts:
    """From rows of item, title and count, and perhaps user."""
    titles, title = distinct(counted["title"])
    item = places_in(events.items, counted["item"])
    user = places_in(events.users, counted["user"]) if "user" in counted.schema.names else 0 * item
    return TitleCounts(
        user, item, title.view(INDEX), np.array(counted["count"], INDEX), Column.of(titles)
    )


def places_in(ids: pa.Array, column: Any) -> Array:
    """The index of each of a column's ids, all of which are known."""
    values, codes = distinct(column)
    return united(ids, as_kept(values))[1][codes]
