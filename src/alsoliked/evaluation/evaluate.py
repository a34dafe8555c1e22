"""`evaluate`: is the model better than a best-seller list?"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any

import numpy as np

from alsoliked.arrays import Array
from alsoliked.errors import OptionError
from alsoliked.evaluation import metrics, trials
from alsoliked.evaluation.held_likes import HeldLikes
from alsoliked.evaluation.metrics import METRICS
from alsoliked.evaluation.page import Sample
from alsoliked.evaluation.report import Report
from alsoliked.evaluation.splits import splits_of
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.events import Events, Reading
from alsoliked.options.checks import whole
from alsoliked.options.evaluation import SplitKind, split_options_in
from alsoliked.options.queries import Method, Query, Repeats, query_of
from alsoliked.options.reading import FilePath, LayoutName, OverlapChoice
from alsoliked.options.settings import FitOptions, Settings
from alsoliked.options.signatures import (
    ColumnChoice,
    ColumnChoices,
    Data,
    IdOrIds,
    SimilarityName,
    takes_options,
)
from alsoliked.queries.recommender import Recommender, bulk_recommender
from alsoliked.results import from_lists
from alsoliked.results.records import Recommendation, Results
from alsoliked.snapshot import Snapshot
from alsoliked.training.fit import dataset_from, first_snapshot
from alsoliked.training.new_rows import read_new_rows

_SAMPLES = 4
_SAMPLE_LENGTH = 10


@dataclass(frozen=True)
class _Round:
    """The measurements at one cut."""

    label: str
    person: Array
    likes: int
    values: dict[str, Array]  # By contender: metrics x users.
    spread: dict[str, tuple[float, float]]  # By contender: coverage and Gini.
    newcomers: Array


@takes_options
def evaluate(
    data: Data,
    test: Data | None = None,
    *,
    n: int = 10,
    repeats: Repeats = "exclude",
    method: Method = "items",
    split: SplitKind | None = None,
    holdout: float | None = None,
    seed: int | None = None,
    cuts: int | str | date | Iterable[str | date] | None = None,
    days: float | None = None,
    user_column: ColumnChoice = None,
    item_column: ColumnChoice = None,
    rating_column: ColumnChoice = None,
    time_column: ColumnChoice = None,
    quantity_column: ColumnChoice = None,
    kind_column: ColumnChoice = None,
    plays_column: ColumnChoice = None,
    parent_column: ColumnChoice = None,
    title_column: ColumnChoice = None,
    category_column: ColumnChoice = None,
    catalogue: Data | None = None,
    catalogue_column: ColumnChoice = None,
    text_columns: ColumnChoices = None,
    layout: LayoutName | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    ignore_case: bool = False,
    item_separator: str | None = None,
    time_format: str | None = None,
    skip_bad_rows: bool = False,
    overlap: OverlapChoice | None = None,
    erasures: FilePath | None = None,
    similarity: SimilarityName = "jaccard",
    neighbours: int | None = 100,
    min_shared: int = 1,
    shrinkage: float = 0.0,
    parameters: Mapping[str, float] | None = None,
    kinds: Mapping[str, float] | None = None,
    half_life: float | None = None,
    half_life_likes: float | None = None,
    frequency: float = 0.0,
    text: float = 0.0,
    own: float = 20.0,
    trend: float = 0.0,
    related: Mapping[str, str | float] | None = None,
    dislike_below: float | None = None,
    min_rating: float | None = None,
    ignore: IdOrIds | None = None,
    threads: int | None = None,
) -> Report:
    """Hold some likes out, fit on the rest, and compare the model's lists with best sellers.

    data: The events, in any form that `fit` takes.
    test: Later events to test on. Then nothing is held out.

    >>> evaluate("examples/library.csv").results[0]["name"]
    'model'
    """
    return report_on(data, test, locals())


def report_on(data: Any, test: Any, given: Mapping[str, Any]) -> Report:
    query, splitting, options = measured_query(given), split_options_in(given), FitOptions.of(given)
    if test is not None and splitting:
        raise OptionError(f"With `test` nothing is split, so leave out `{next(iter(splitting))}`.")
    reading, erasures = read_new_rows(data, options.reading, options.threads, Erasures())
    if test is None:
        sides: Iterable[tuple[str, Reading, Events]] = (
            (split.label, reading.take(split.train), reading.events.take(split.test))
            for split in splits_of(
                HeldLikes(reading.events, options.settings, query.repeats != "exclude"), **splitting
            )
        )
    else:
        later, _ = read_new_rows(test, options.reading, options.threads, erasures, reading)
        known_ids = reading.events.users, reading.events.items
        held = later.events.spelled_as(known_ids, options.reading.ignore_case)
        sides = [("the test data", reading, held)]
    rounds = []
    for label, train, held in sides:
        snapshot = trained(train, options)
        recommender = bulk_recommender(snapshot, query, snapshot.likes.users.active)
        known, newcomers = trials.held_out(snapshot, held, query.repeats)
        rounds.append(_round(label, recommender, known, newcomers, query))
    figures = _figures(rounds, query, options.settings)
    return Report(figures, _samples(recommender, known, query), reading.summary)


def measured_query(given: Mapping[str, Any]) -> Query:
    whole("n", given.get("n", 1), 1)
    return query_of({**given, "reasons": 0})


def trained(train: Reading, options: FitOptions) -> Snapshot:
    dataset = dataset_from(train, Erasures())
    return first_snapshot(dataset, options.settings, options.threads)


def _round(
    label: str, recommender: Recommender, known: trials.Truth, newcomers: trials.Truth, query: Query
) -> _Round:
    likes, values, spread = recommender.snapshot.likes, {}, {}
    for name in trials.contenders(likes, query):
        values[name], listings, _ = trials.measured(recommender, known, name, query)
        listings = listings[: likes.items.active]
        spread[name] = float(np.mean(listings > 0)), metrics.gini(listings)
    fallback = trials.measured(recommender, newcomers, "recent", query).by_user
    return _Round(label, known.person, len(known.likes.indices), values, spread, fallback)


def means(values: Array) -> dict[str, float]:
    return dict(zip(METRICS, values.mean(axis=1).tolist(), strict=True))


def intervals(values: Array, person: Array | None) -> dict[str, list[float]]:
    return {name: metrics.interval(row, person) for name, row in zip(METRICS, values, strict=True)}


def _figures(rounds: list[_Round], query: Query, settings: Settings) -> dict[str, Any]:
    names = [name for name in rounds[0].values if all(name in each.values for each in rounds)]
    person = np.concatenate([each.person for each in rounds]) if len(rounds) > 1 else None
    values = {name: np.hstack([each.values[name] for each in rounds]) for name in names}
    results = []
    for name in names:
        coverage, gini = np.mean([each.spread[name] for each in rounds], axis=0).tolist()
        lead = None if name == "model" else intervals(values["model"] - values[name], person)
        results.append(
            {
                "name": name,
                **means(values[name]),
                "coverage": coverage,
                "gini": gini,
                "intervals": intervals(values[name], person),
                "model_lead": lead,
            }
        )
    newcomers = np.hstack([each.newcomers for each in rounds])
    return {
        "n": query.n,
        "repeats": query.repeats,
        "settings": asdict(settings),
        "users": len(rounds[0].person if person is None else np.unique(person)),
        "likes": sum(each.likes for each in rounds),
        "results": results,
        "newcomers": {"users": newcomers.shape[1], **(means(newcomers) if newcomers.size else {})},
        "cuts": [
            {
                "held_out": each.label,
                "users": len(each.person),
                "results": [{"name": name, **means(each.values[name])} for name in names],
            }
            for each in rounds
        ],
    }


def _samples(recommender: Recommender, known: trials.Truth, query: Query) -> list[Sample]:
    """The lists of a few users, chosen at even steps through the users and not by their success."""
    order, likes = np.argsort(known.users), recommender.snapshot.likes
    places = order[(np.arange(_SAMPLES) * 2 + 1) * len(order) // (2 * _SAMPLES)]
    plan = trials.plain_plan(likes, replace(query, n=min(query.n, _SAMPLE_LENGTH), reasons=2))
    samples = []
    for place in np.unique(places).tolist():
        lists = recommender.stored_lists(known.users[place : place + 1], plan)
        records = from_lists.recommendations(lists, likes.users, likes.items)
        liked, wanted = likes.histories.liked.row(known.users[place]), known.likes.row(place)
        hits = np.isin(lists.rows.indices, wanted).tolist()
        samples.append(
            Sample(len(liked), len(wanted), Results(Recommendation, records, [], 1), hits)
        )
    return samples
