"""`evaluate`: is the model better than a best-seller list?"""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from alsoliked.arrays import Array
from alsoliked.errors import OptionError
from alsoliked.evaluation import metrics, trials
from alsoliked.evaluation.metrics import METRICS
from alsoliked.evaluation.report import Report, Sample
from alsoliked.evaluation.splits import SPLIT_OPTIONS, splits_of
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.events import Reading
from alsoliked.model import fitting, intake, recommending
from alsoliked.model.fitted import Fitted
from alsoliked.model.settings import (
    DEFAULT_N,
    METHODS,
    REPEATS,
    Query,
    Settings,
    checked_query,
    split_options,
    whole,
)
from alsoliked.reading.options import ReadOptions

_SAMPLES = 4


@dataclass(frozen=True)
class _Round:
    """The measurements at one cut."""

    label: str
    person: Array
    likes: int
    values: dict[str, Array]  # By contender: metrics x users.
    spread: dict[str, tuple[float, float]]  # By contender: coverage and Gini.
    newcomers: Array


def evaluate(
    data: Any,
    test: Any = None,
    *,
    n: int = DEFAULT_N,
    repeats: str = REPEATS[0],
    method: str = METHODS[0],
    **options: Any,
) -> Report:
    """Hold some likes out, fit on the rest, and compare the model's lists with best sellers.

    Without `test`, the options split, cuts, days, holdout and seed choose what is held out.
    Every option of `fit` applies.
    """
    query = evaluation_query(n, repeats, method)
    splitting = {name: options.pop(name) for name in SPLIT_OPTIONS if name in options}
    reading_options, settings, threads = split_options(options)
    if test is not None and splitting:
        raise OptionError(f"With `test` nothing is split, so leave out `{next(iter(splitting))}`.")
    reading, erasures = intake.read(data, reading_options, threads, Erasures())
    if test is None:
        sides: Any = (
            (split.label, reading.take(split.train), reading.events.take(split.test))
            for split in splits_of(reading.events, **splitting)
        )
    else:
        later, _ = intake.read(test, reading_options, threads, erasures, reading.summary)
        sides = [("the test data", reading, later.events)]
    rounds = []
    for label, train, held in sides:
        fitted = trained(train, reading_options, settings, threads)
        fitted = fitting.for_many_users(fitted, len(train.events)) if method == "items" else fitted
        known, newcomers = trials.held_out(fitted, held, repeats)
        rounds.append(_round(label, fitted, known, newcomers, query))
    return Report(
        _summary(rounds, query, fitted.settings), _samples(fitted, known, query), reading.summary
    )


def evaluation_query(n: int, repeats: str, method: str = METHODS[0]) -> Query:
    return checked_query(whole("n", n, 1), {"repeats": repeats, "reasons": 0}, method)


def trained(
    train: Reading, options: ReadOptions, settings: Settings, threads: int | None
) -> Fitted:
    return fitting.first_fit(fitting.dataset_from(train, options, Erasures()), settings, threads)


def _round(
    label: str, fitted: Fitted, known: trials.Truth, newcomers: trials.Truth, query: Query
) -> _Round:
    values, spread, items = {}, {}, fitted.likes.active[1]
    for name in trials.contenders(fitted, query):
        values[name], listings = trials.measured(fitted, known, name, query)
        spread[name] = float(np.mean(listings[:items] > 0)), metrics.gini(listings[:items])
    fallback = trials.measured(fitted, newcomers, "recent", query)[0]
    return _Round(label, known.person, len(known.likes.indices), values, spread, fallback)


def means(values: Array) -> dict[str, float]:
    return dict(zip(METRICS, values.mean(axis=1).tolist(), strict=True))


def intervals(values: Array, person: Array | None) -> dict[str, list[float]]:
    return {name: metrics.interval(row, person) for name, row in zip(METRICS, values, strict=True)}


def _summary(rounds: list[_Round], query: Query, settings: Settings) -> dict[str, Any]:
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


def _samples(fitted: Fitted, known: trials.Truth, query: Query) -> list[Sample]:
    """The lists of a few users, chosen at even steps through the users and not by their success."""
    order, likes = np.argsort(known.users), fitted.likes
    samples = []
    for place in np.unique(
        order[(np.arange(_SAMPLES) * 2 + 1) * len(order) // (2 * _SAMPLES)]
    ).tolist():
        user = int(known.users[place])
        shown = replace(query, n=min(query.n, DEFAULT_N), reasons=2)
        picks = recommending.recommend(fitted, likes.histories, user, shown, [])
        wanted = set(known.likes.row(place).tolist())
        hits = [likes.items.find(pick.item) in wanted for pick in picks]
        samples.append(Sample(len(likes.histories.liked.row(user)), len(wanted), picks, hits))
    return samples
