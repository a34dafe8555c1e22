"""`tune`: the settings that do best on held-out likes, within a time budget."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from types import EllipsisType
from typing import Any

import numpy as np

from alsoliked import progress
from alsoliked.arrays import Array
from alsoliked.evaluation import metrics, trials
from alsoliked.evaluation.budget import Budget
from alsoliked.evaluation.evaluate import measured_query, trained
from alsoliked.evaluation.held_likes import HeldLikes
from alsoliked.evaluation.knobs import evidence_knobs, order_ladder
from alsoliked.evaluation.random_draws import id_draws
from alsoliked.evaluation.related import RelatedTrials, cases_in
from alsoliked.evaluation.scoreboard import NDCG, Scoreboard
from alsoliked.evaluation.search import Search
from alsoliked.evaluation.splits import SEED, split_for_tuning
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.events import Events, Reading
from alsoliked.model import Model
from alsoliked.options.evaluation import SECONDS, SplitKind, split_options_in
from alsoliked.options.queries import Query, Repeats
from alsoliked.options.reading import FilePath, LayoutName, OverlapChoice
from alsoliked.options.settings import SETTINGS, FitOptions, Settings
from alsoliked.options.signatures import (
    ColumnChoice,
    ColumnChoices,
    Data,
    IdOrIds,
    SimilarityName,
    takes_options,
)
from alsoliked.queries.recommender import Recommender
from alsoliked.reading.layouts.shape import GRIDS
from alsoliked.results.leaderboard import Tuning
from alsoliked.snapshot import Snapshot
from alsoliked.training.fit import Dataset, dataset_from, first_snapshot
from alsoliked.training.logged_snapshot import LoggedSnapshot
from alsoliked.training.new_rows import read_new_rows

Searched = EllipsisType  # The default of a setting that is searched for.

_HOLDOUT = 0.15
_RESERVED = 0.3  # The share of the held-out users who have no say in the choice.
_MOST_USERS = 50_000
_AFTER_SEARCH = 0.12  # The most of the time that is kept for the trials after the search.


@takes_options
def tune(
    data: Data,
    seconds: float = 60,
    *,
    n: int = 10,
    repeats: Repeats = "exclude",
    split: SplitKind | None = None,
    holdout: float | None = None,
    seed: int | None = None,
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
    similarity: SimilarityName | Searched = ...,
    neighbours: int | Searched | None = ...,
    min_shared: int | Searched = ...,
    shrinkage: float | Searched = ...,
    parameters: Mapping[str, float] | Searched | None = ...,
    kinds: Mapping[str, float] | None = None,
    half_life: float | Searched | None = ...,
    half_life_likes: float | Searched | None = ...,
    frequency: float | Searched = ...,
    text: float | Searched = ...,
    own: float | Searched = ...,
    trend: float | Searched = ...,
    related: Mapping[str, str | float] | Searched | None = ...,
    dislike_below: float | None = None,
    min_rating: float | None = None,
    ignore: IdOrIds | None = None,
    threads: int | None = None,
) -> Model:
    """Search for the best settings, and fit them on all the data. A setting that is given is kept.

    The model's `tuning` has the leaderboard and the gain.

    data: The events, in any form that `fit` takes.

    >>> tune("examples/library.csv", 1, similarity="cosine").tuning.options["similarity"]
    'cosine'
    """
    given = {name: value for name, value in locals().items() if value is not ...}
    snapshot, tuning = tuned(data, given, Erasures())
    return Model(LoggedSnapshot(snapshot), tuning)


def tuned(data: Any, given: Mapping[str, Any], erasures: Erasures) -> tuple[Snapshot, Tuning]:
    seconds = SECONDS.checked(given.get("seconds", SECONDS.default))
    deadline = time.monotonic() + 0.98 * seconds
    query, splitting = measured_query(given), split_options_in(given)
    options = FitOptions.of(given, may_use_plays="frequency" not in given)
    reading, erasures = read_new_rows(data, options.reading, options.threads, erasures)
    dataset = dataset_from(reading, erasures)
    fixed = {name: given[name] for name in SETTINGS if name in given}
    with progress.task("Trying settings", seconds) as advance, progress.shown_by(progress.silent):
        budget = Budget(deadline, _AFTER_SEARCH * seconds, len(dataset.ledger.events.items))
        winner, tuning = _searched(reading, options, fixed, query, splitting, budget, advance)
    dataset = dataset if winner.frequency else _without_plays(dataset)
    return first_snapshot(dataset, winner, options.threads).with_tables(), tuning


def _searched(
    reading: Reading,
    options: FitOptions,
    fixed: Mapping[str, Any],
    query: Query,
    splitting: Mapping[str, Any],
    budget: Budget,
    advance: progress.Advance,
) -> tuple[Settings, Tuning]:
    events, seed = reading.events, splitting.get("seed", SEED)
    held_likes = HeldLikes(events, options.settings, query.repeats != "exclude")
    split = split_for_tuning(held_likes, **{"holdout": _HOLDOUT, **splitting})
    has_row_order = not split.is_random and reading.summary.layout not in GRIDS
    for_order = order_ladder(
        events.time is not None, has_row_order, bool(splitting.keys() - {"seed"})
    )
    started, test = time.monotonic(), events.take(split.test)
    ordered = replace(reading, events=events.with_order()) if for_order else reading
    base = trained(ordered.take(split.train), options)
    reserved, choosing = _reserved_and_choosing(base, test, query.repeats, seed)
    budget.deadline -= 2 * (time.monotonic() - started)  # All the data must be arranged too.

    board = Scoreboard(base, choosing, query, budget, advance)
    knobs = evidence_knobs(base, fixed, for_order, query.repeats == "include")
    Search(board.score, fixed, knobs).run()
    ranked = sorted(board.scores.values(), key=lambda trial: -trial[0])
    winner, related_scores = board.leader, dict[str, Any]()
    rank = 1 + [settings for _, settings in ranked].index(winner)
    recommender = board.recommender(winner)
    if "related" not in fixed:
        cases, until = cases_in(base, test, seed), budget.last_start(winner)
        related, related_scores = RelatedTrials(
            base, winner, recommender.scores, fixed, cases, query.n, until
        ).run()
        winner = replace(winner, related=related)
    # Lists with repeats may be asked for later, and the right `own` depends on the winner's table.
    is_own_open = "own" not in (*fixed, *(knob.name for knob in knobs))
    if is_own_open and query.repeats == "exclude" and trials.has_repeats(base, test):
        _, with_repeats = _reserved_and_choosing(base, test, "include", seed)
        winner = replace(winner, own=board.own_for_repeats(winner, with_repeats))
    gains = _gains(board, recommender, options.settings, reserved) if len(reserved.users) else {}
    return winner, Tuning(
        n=query.n,
        held_out=split.label,
        options=_unusual(winner),
        leaderboard=[{"ndcg": score, "options": _unusual(settings)} for score, settings in ranked],
        rank=rank,
        reserved_users=len(reserved.users),
        reserved=gains,
        related_scores=related_scores,
    )


def _reserved_and_choosing(
    base: Snapshot, test: Events, repeats: str, seed: int
) -> tuple[trials.Truth, trials.Truth]:
    known, _ = trials.held_out(base, test, repeats)
    order = np.argsort(id_draws(test.users, seed)[known.person])[:_MOST_USERS]
    reserved, choosing = np.split(order, [int(_RESERVED * len(order))])
    return known.take(np.sort(reserved)), known.take(np.sort(choosing))


def _without_plays(dataset: Dataset) -> Dataset:
    """As a fit with no `frequency` would have read it."""
    ledger, summary = dataset.ledger, dataset.summary
    columns = {role: name for role, name in summary.columns.items() if role != "plays"}
    ledger = replace(ledger, events=ledger.events.with_column("plays", None))
    return replace(dataset, ledger=ledger, summary=replace(summary, columns=columns))


def _unusual(settings: Settings) -> dict[str, Any]:
    usual = asdict(Settings())
    return {name: value for name, value in asdict(settings).items() if value != usual[name]}


def _gains(
    board: Scoreboard, winner: Recommender, untuned: Settings, reserved: trials.Truth
) -> dict[str, Any]:
    def ndcg(recommender: Recommender, name: str) -> Array:
        return trials.measured(recommender, reserved, name, board.query).by_user[NDCG]

    values = {"winner": ndcg(winner, "model"), "untuned": ndcg(board.recommender(untuned), "model")}
    simple = Recommender(board.base, board.base.scores)
    for name in trials.contenders(board.base.likes, board.query)[1:]:
        values[name] = ndcg(simple, name)
    return {
        name: {"ndcg": float(each.mean()), "lead": metrics.interval(values["winner"] - each)}
        for name, each in values.items()
    }
