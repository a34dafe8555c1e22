"""`tune`: the settings that do best on held-out likes, within a time budget."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import asdict
from types import EllipsisType
from typing import Any

import numpy as np

from alsoliked import progress
from alsoliked.evaluation import metrics, trials
from alsoliked.evaluation.evaluate import measured_query, trained
from alsoliked.evaluation.random_draws import id_draws
from alsoliked.evaluation.scoreboard import NDCG, Scoreboard
from alsoliked.evaluation.search import Search
from alsoliked.evaluation.splits import SEED, split_for_tuning
from alsoliked.likes.erasures import Erasures
from alsoliked.model import Model
from alsoliked.options.evaluation import SECONDS, SplitKind, split_options_in
from alsoliked.options.queries import Repeats
from alsoliked.options.reading import FilePath, LayoutName, OverlapChoice, ReadOptions
from alsoliked.options.settings import SETTINGS, FitOptions, Settings
from alsoliked.options.signatures import ColumnChoice, Data, SimilarityName, takes_options
from alsoliked.queries.recommender import Recommender
from alsoliked.results.leaderboard import Tuning
from alsoliked.snapshot import Snapshot
from alsoliked.training.fit import dataset_from, first_snapshot
from alsoliked.training.logged_snapshot import LoggedSnapshot
from alsoliked.training.new_rows import read_new_rows

Searched = EllipsisType  # The default of a setting that is searched for.

_HOLDOUT = 0.15
_RESERVED = 0.3  # The share of the held-out users who have no say in the choice.
_MOST_USERS = 50_000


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
    title_column: ColumnChoice = None,
    category_column: ColumnChoice = None,
    catalogue: Data | None = None,
    catalogue_column: ColumnChoice = None,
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
    trend: float | Searched = ...,
    dislike_below: float | None = None,
    min_rating: float | None = None,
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
    started, seconds = time.monotonic(), SECONDS.checked(given.get("seconds", SECONDS.default))
    query, splitting, options = measured_query(given), split_options_in(given), FitOptions.of(given)
    reading, erasures = read_new_rows(data, options.reading, options.threads, erasures)
    dataset = dataset_from(reading, options.reading, erasures)
    split = split_for_tuning(reading.events, **{"holdout": _HOLDOUT, **splitting})
    arranging = time.monotonic()
    base = trained(reading.take(split.train), options._replace(reading=ReadOptions()))
    known, _ = trials.held_out(base, reading.events.take(split.test), query.repeats)
    draws = id_draws(reading.events.users, splitting.get("seed", SEED))
    order = np.argsort(draws[known.person])[:_MOST_USERS]
    reserved, choosing = (
        known.take(np.sort(part)) for part in np.split(order, [int(_RESERVED * len(order))])
    )
    deadline = started + 0.98 * seconds - 2 * (time.monotonic() - arranging)
    with progress.task("Trying settings", seconds) as advance:
        board = Scoreboard(base, choosing, query, deadline, advance)
        fixed = {name: given[name] for name in SETTINGS if name in given}
        Search(board.score, fixed, "time" in base.likes.histories.values).run()
    winner, ranked = board.leader, sorted(board.scores.values(), key=lambda trial: -trial[0])
    tuning = Tuning(
        query.n,
        split.label,
        _unusual(winner),
        [{"ndcg": score, "options": _unusual(settings)} for score, settings in ranked],
        len(reserved.users),
        _gains(board, options.settings, reserved) if len(reserved.users) else {},
    )
    del board, base  # Their memory is wanted for the last fit.
    return first_snapshot(dataset, winner, options.threads).with_tables(), tuning


def _unusual(settings: Settings) -> dict[str, Any]:
    usual = asdict(Settings())
    return {name: value for name, value in asdict(settings).items() if value != usual[name]}


def _gains(board: Scoreboard, untuned: Settings, reserved: trials.Truth) -> dict[str, Any]:
    values = {
        "winner": board.ndcg(board.leader, reserved),
        "untuned": board.ndcg(untuned, reserved),
    }
    simple = Recommender(board.base, board.base.scores)
    for name in trials.contenders(board.base.likes, board.query)[1:]:
        values[name] = trials.measured(simple, reserved, name, board.query)[0][NDCG]
    return {
        name: {"ndcg": float(each.mean()), "lead": metrics.interval(values["winner"] - each)}
        for name, each in values.items()
    }
