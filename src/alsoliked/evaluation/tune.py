"""`tune`: the settings that do best on held-out likes, within a time budget."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from alsoliked import progress
from alsoliked.arrays import Array, Rows, spans
from alsoliked.errors import LimitError
from alsoliked.evaluation import metrics, trials
from alsoliked.evaluation.evaluate import evaluation_query, trained
from alsoliked.evaluation.leaderboard import Tuning
from alsoliked.evaluation.random_draws import id_draws
from alsoliked.evaluation.search import Search
from alsoliked.evaluation.splits import SEED, split_for_tuning
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.histories import Histories
from alsoliked.model import fitting, intake
from alsoliked.model.fitted import Fitted
from alsoliked.model.model import Model
from alsoliked.model.settings import (
    DEFAULT_N,
    DEFAULT_SECONDS,
    REPEATS,
    SETTINGS,
    Query,
    Settings,
    number,
    split_options,
    whole,
)
from alsoliked.reading.options import ReadOptions
from alsoliked.similarity.comparer import Neighbours
from alsoliked.similarity.learned import scaled

_HOLDOUT = 0.15
_RESERVED = 0.3  # The share of the held-out users who have no say in the choice.
_MOST_USERS = 50_000
_NDCG = metrics.METRICS.index("ndcg")


def _unusual(settings: Settings) -> dict[str, Any]:
    usual = asdict(Settings())
    return {name: value for name, value in asdict(settings).items() if value != usual[name]}


@dataclass
class _Bench:
    """Runs trials on one matrix, and reuses the costly table wherever settings allow."""

    base: Fitted
    truth: trials.Truth
    query: Query
    deadline: float
    advance: progress.Advance
    scores: dict[str, tuple[float, Settings]] = field(default_factory=dict)
    best: dict[bool, tuple[Array, Settings]] = field(default_factory=dict)  # By `learned`.
    tables: dict[str, tuple[int, Rows]] = field(default_factory=dict)  # The leader's and the last.
    seconds: dict[bool, tuple[float, int]] = field(default_factory=dict)  # By `learned`: last fit.

    @property
    def leader(self) -> Settings:
        """Learned weights, unless something else is clearly better.

        Among hundreds of trials a small lead is mostly luck, and extreme settings of the other
        similarities spoil similar items and reasons.
        """
        if len(self.best) < 2:
            return next(iter(self.best.values()))[1]
        return self.best[metrics.interval(self.best[False][0] - self.best[True][0])[0] <= 0][1]

    def score(self, settings: Settings) -> float | None:
        if repr(settings) not in self.scores:
            started = time.monotonic()
            if self.scores:
                fit = 0 if self._cached(settings) else self._estimate(settings)
                refit = 1.5 * max(self._estimate(self.leader), self._estimate(settings))
                if started + fit + refit > self.deadline:
                    return None
            try:
                with progress.shown_by(progress.silent):
                    values = self.ndcg(settings, self.truth)
            except LimitError:
                if not self.scores:
                    raise
                return None
            self.scores[repr(settings)] = float(values.mean()), settings
            if (
                settings.learned not in self.best
                or values.mean() > self.best[settings.learned][0].mean()
            ):
                self.best[settings.learned] = values, settings
            self.advance(time.monotonic() - started)
        return self.scores[repr(settings)][0]

    def _depth(self, settings: Settings) -> int:
        return settings.neighbours or len(self.base.likes.items)

    def _estimate(self, settings: Settings) -> float:
        """The seconds that a fit will take, from the last one like it."""
        if settings.learned not in self.seconds:
            return 10 * self.seconds[False][0] if settings.learned else 0.0
        seconds, depth = self.seconds[settings.learned]
        return seconds * (self._depth(settings) / depth) ** (2 if settings.learned else 0.5)

    def _key(self, settings: Settings) -> str:
        parameters = {
            name: value for name, value in settings.parameters.items() if name != "popularity"
        }
        depth = settings.learned and settings.neighbours
        return repr(
            (settings.similarity, parameters, settings.shrinkage, settings.min_shared, depth)
        )

    def _cached(self, settings: Settings) -> bool:
        return self.tables.get(self._key(settings), (0,))[0] >= self._depth(settings)

    def ndcg(self, settings: Settings, truth: trials.Truth) -> Array:
        likes, key, depth = self.base.likes, self._key(settings), self._depth(settings)
        old = likes.histories
        if settings.half_life != old.half_life:
            histories = Histories.of(
                old.pairs, old.values, old.scale, settings.half_life, settings.rated
            )
            likes = replace(likes, histories=histories)
        fitted = replace(self.base, settings=settings, likes=likes)
        if not self._cached(settings):
            keep = self._key(self.leader) if self.scores else None
            self.tables = {name: table for name, table in self.tables.items() if name == keep}
            started, everything = time.monotonic(), np.arange(len(likes.items))
            rows = (
                fitted.ridge_weights()
                if settings.learned
                else fitted.neighbours_of(everything).rows
            )
            self.tables[key] = depth, rows
            self.seconds[settings.learned] = time.monotonic() - started, depth
        stored, rows = self.tables[key]
        weights = (
            scaled(rows, likes.by_item.sizes(), settings.parameters) if settings.learned else None
        )
        if stored > depth and rows.value is not None:
            start, places = spans(rows.start[:-1], np.minimum(rows.sizes(), depth))
            rows = Rows(start, rows.indices[places], rows.value[places])
        # Scoring never looks at the counts in common.
        fitted = replace(fitted, table=Neighbours(rows, rows.indices[:0]), weights=weights)
        return trials.measured(fitted, truth, "model", self.query)[0][_NDCG]


def tune(data: Any, seconds: float = DEFAULT_SECONDS, **options: Any) -> Model:
    """Search for the best settings for about `seconds` in all, and fit them on all the data.

    Takes n, repeats, split, holdout, seed and every option of `fit`; a setting that is given is
    kept. The model's `tuning` has the leaderboard and the gain.
    """
    return tuned(data, seconds, options, Erasures())


def tuned(data: Any, seconds: float, options: dict[str, Any], erasures: Erasures) -> Model:
    started, seconds = time.monotonic(), number("seconds", seconds, 0)
    query = evaluation_query(options.pop("n", DEFAULT_N), options.pop("repeats", REPEATS[0]))
    splitting = {
        name: options.pop(name) for name in ("split", "holdout", "seed") if name in options
    }
    reading_options, untuned, threads = split_options(options)
    reading, erasures = intake.read(data, reading_options, threads, erasures)
    dataset = fitting.dataset_from(reading, reading_options, erasures)
    split = split_for_tuning(reading.events, **{"holdout": _HOLDOUT, **splitting})
    arranging = time.monotonic()
    base = trained(reading.take(split.train), ReadOptions(), untuned, threads)
    known, _ = trials.held_out(base, reading.events.take(split.test), query.repeats)
    seed = whole("seed", splitting.get("seed", SEED), 0)
    order = np.argsort(id_draws(reading.events.users, seed)[known.person])
    order = order[:_MOST_USERS]
    reserved, choosing = (
        known.take(np.sort(part)) for part in np.split(order, [int(_RESERVED * len(order))])
    )
    deadline = started + 0.98 * seconds - 2 * (time.monotonic() - arranging)
    with progress.task("Trying settings", seconds) as advance:
        bench = _Bench(base, choosing, query, deadline, advance)
        fixed = {name: options[name] for name in SETTINGS if name in options}
        Search(bench.score, fixed, "time" in base.likes.histories.values).run()
    ranked = sorted(bench.scores.values(), key=lambda trial: -trial[0])
    tuning = Tuning(
        query.n,
        split.label,
        _unusual(bench.leader),
        [{"ndcg": score, "options": _unusual(settings)} for score, settings in ranked],
        len(reserved.users),
        _gains(bench, untuned, reserved) if len(reserved.users) else {},
    )
    winner = bench.leader
    del bench, base
    model = Model(fitting.complete(fitting.first_fit(dataset, winner, threads)))
    model.tuning = tuning
    return model


def _gains(bench: _Bench, untuned: Settings, reserved: trials.Truth) -> dict[str, dict[str, Any]]:
    values = {
        "winner": bench.ndcg(bench.leader, reserved),
        "untuned": bench.ndcg(untuned, reserved),
    }
    for name in trials.contenders(bench.base, bench.query)[1:]:
        values[name] = trials.measured(bench.base, reserved, name, bench.query)[0][_NDCG]
    return {
        name: {"ndcg": float(each.mean()), "lead": metrics.interval(values["winner"] - each)}
        for name, each in values.items()
    }
