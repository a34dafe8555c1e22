"""Metrics against an independent library, splits that leak nothing, and honest tuning."""

import random

import numpy as np
import pytest
import pytrec_eval
import scipy.stats
from support import BOOKS, DAY, FIVE, LIBRARY, answers, frame, random_events, read

import alsoliked
from alsoliked.arrays import one_row
from alsoliked.evaluation import metrics, trials
from alsoliked.evaluation.evaluate import trained
from alsoliked.evaluation.held_likes import HeldLikes
from alsoliked.evaluation.splits import split_for_tuning, splits_of
from alsoliked.likes.erasures import Erasures
from alsoliked.options.reading import ReadOptions
from alsoliked.options.settings import FitOptions, Settings
from alsoliked.queries.recommender import Recommender
from alsoliked.reading.event_reader import read_events
from alsoliked.training.new_rows import read_new_rows


def measure(listed, wanted, n):
    values = metrics.per_user(one_row(listed), one_row(wanted), n)[:, 0]
    return dict(zip(metrics.METRICS, values, strict=True))


def test_known_values():
    assert measure([7], [7], 10)["precision"] == 0.1
    assert measure([1, 2], [1, 2, 3], 2)["ndcg"] == 1
    assert set(measure([], [1], 10).values()) == {0}
    assert (metrics.gini(np.ones(4)), metrics.gini(np.array([0, 0, 0, 8]))) == (0, 0.75)


@pytest.mark.parametrize("size", [2, 3, 4, 10, 500])
def test_intervals_are_students(size):
    values = np.random.default_rng(size).normal(size=size)
    low, high = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert np.ptp(metrics.interval(values)) == pytest.approx(high - low, rel=0.01)
    twice = metrics.interval(np.tile(values, 2), np.tile(np.arange(size), 2))
    assert twice == pytest.approx(metrics.interval(values))


@pytest.mark.parametrize("repeats", ["exclude", "include"])
@pytest.mark.parametrize("seed", range(3))
def test_the_report_agrees_with_trec_eval(seed, repeats):
    train, test = (
        [
            (each["user"], each["item"])
            for each in random_events(seed + side, 60 + side, 40 + side, 400)
        ]
        for side in (0, 9)
    )
    model, known, wanted = alsoliked.fit(train), dict(train), {}
    for user, item in test:
        if user in known and (repeats == "include" or (user, item) not in train):
            wanted.setdefault(user, {})[item] = 1
    lists = {
        user: {
            each.item: -rank for rank, each in enumerate(model.recommend(user, 5, repeats=repeats))
        }
        for user in wanted
    }
    names = {"recall": "recall_5", "precision": "P_5", "ndcg": "ndcg_cut_5", "map": "map_cut_5"}
    names["hit_rate"] = "success_5"
    theirs = pytrec_eval.RelevanceEvaluator(wanted, set(names.values())).evaluate(lists)
    report = alsoliked.evaluate(train, test, n=5, repeats=repeats).to_dict()
    for ours, name in names.items():
        assert report["results"][0][ours] == pytest.approx(
            np.mean([v[name] for v in theirs.values()])
        )
    assert report["users"] == len(wanted)
    assert report["newcomers"]["users"] == len(dict(test).keys() - known.keys()) > 0
    listed = {item for each in lists.values() for item in each}
    assert report["results"][0]["coverage"] == len(listed) / model.info()["items"]
    assert ("buy-again" in [row["name"] for row in report["results"]]) == (repeats == "include")


def test_splits_partition_the_events_by_one_moment_or_by_pairs():
    rows = random_events(0, rows=400)
    events = read_events(frame(rows), ReadOptions()).events
    (by_time,), (at_random,) = (
        splits_of(HeldLikes(events, Settings())),
        splits_of(HeldLikes(events, Settings()), "random"),
    )
    assert (by_time.train ^ by_time.test).all() and (at_random.train ^ at_random.test).all()
    assert events.time[by_time.train].max() < events.time[by_time.test].min()
    pair = events.user * 1000 + events.item
    assert not set(pair[at_random.train]) & set(pair[at_random.test])
    before = alsoliked.evaluate(frame(rows), split="random").to_dict()["results"]
    random.Random(0).shuffle(rows)
    after = alsoliked.evaluate(frame(rows), split="random").to_dict()["results"]
    assert [row["ndcg"] for row in after] == pytest.approx([row["ndcg"] for row in before])


def test_tuning_holds_out_last_rows_unless_they_are_sorted_by_item():
    rows = [(each["user"], each["item"]) for each in random_events(0, 200, 100, 4000)]
    events = read_events(rows, ReadOptions()).events
    split = split_for_tuning(HeldLikes(events, Settings()), holdout=0.2)
    assert (split.train ^ split.test).all() and 0.15 < split.test.mean() < 0.25
    sides = {}
    for (user, item), held in zip(rows, split.test, strict=True):
        assert sides.setdefault(user, {}).setdefault(item, held) == held
    assert all(list(each.values()) == sorted(each.values()) for each in sides.values())
    assert split_for_tuning(HeldLikes(read(sorted(rows)).events, Settings()), holdout=0.2).is_random


def test_nothing_after_the_cut_is_trained_on():
    """Returns are netted on each side alone, so a split equals fitting on the earlier rows."""
    rows, cut = random_events(1, 40, 30, 600), 1_700_000_000 + 14 * DAY
    early, late = ([each for each in rows if (each["time"] >= cut) == side] for side in (0, 1))
    split = alsoliked.evaluate(frame(rows), cuts=[cut], trend=1).results
    given = alsoliked.evaluate(frame(early), frame(late), trend=1).results
    assert [row["ndcg"] for row in split] == pytest.approx([row["ndcg"] for row in given])


def test_several_cuts_and_a_horizon():
    report = alsoliked.evaluate(LIBRARY, cuts=["2025-09-01", "2025-11-01"], days=28).to_dict()
    assert [cut["held_out"] for cut in report["cuts"]] == [
        "the likes from 2025-09-01 to before 2025-09-29",
        "the likes from 2025-11-01 to before 2025-11-29",
    ]
    assert len(alsoliked.evaluate(LIBRARY, cuts=3).to_dict()["cuts"]) == 3


def test_the_verdict_is_plain_whoever_wins():
    assert alsoliked.evaluate(LIBRARY).verdict.startswith("The model beats")
    train = {f"u{n}": [f"own{n // 2}", *["mate"] * (n % 2)] for n in range(40)}
    train |= {f"v{n}": ["hit"] for n in range(50)}
    report = alsoliked.evaluate(train, {f"u{n}": ["hit"] for n in range(40)}, n=1)
    assert (
        str(report).splitlines()[-1].startswith("The model loses to all-time best sellers by 100%")
    )


def test_nothing_to_measure_is_said():
    with pytest.raises(alsoliked.DataError, match="nothing to measure"):
        alsoliked.evaluate(FIVE, {"stranger": ["Dune"]})


def test_the_page_stands_alone_and_titles_stay_text():
    catalogue = {f"B{n:02}": "<script>alert(1)</script>" for n in range(1, 97)}
    page = alsoliked.evaluate(LIBRARY, catalogue=catalogue).to_html()
    assert "&lt;script&gt;" in page and "<svg" in page
    assert not [mark for mark in ("<script", "src=", "href=", "M001") if mark in page]


def test_tuning_refits_the_winner_on_everything_and_keeps_given_settings():
    model = alsoliked.tune(LIBRARY, seconds=600, neighbours=25, similarity="cosine")
    board = model.tuning.leaderboard
    assert len(board) > 5 and {row["options"]["neighbours"] for row in board} == {25}
    assert board[0]["ndcg"] == max(row["ndcg"] for row in board)
    assert answers(model) == answers(alsoliked.fit(LIBRARY, **model.tuning.options))


def test_shared_work_changes_no_trial_and_the_gain_comes_from_other_users(monkeypatch):
    calls, real = [], trials.measured

    def watched(recommender, truth, name, query):
        found = real(recommender, truth, name, query)
        if name == "model" and query.repeats == "exclude":
            calls.append((recommender.snapshot.settings, truth, query, found.by_user))
        return found

    monkeypatch.setattr(trials, "measured", watched)
    alsoliked.tune(LIBRARY, seconds=600, catalogue=BOOKS)
    *choosing, (_, reserved, _, _), _ = calls
    assert not set(reserved.users) & {user for call in choosing for user in call[1].users}
    reading, _ = read_new_rows(LIBRARY, ReadOptions(catalogue=BOOKS), None, Erasures())
    train = reading.take(
        split_for_tuning(HeldLikes(reading.events, Settings()), holdout=0.15).train
    )
    for settings, truth, query, values in choosing[::19]:
        snapshot = trained(train, FitOptions(ReadOptions(), settings, None))
        afresh = real(Recommender(snapshot, snapshot.scores), truth, "model", query)
        assert afresh.by_user.tolist() == values.tolist()


def test_no_time_still_gives_a_model():
    assert alsoliked.tune(LIBRARY, seconds=0).tuning.options == {}


def test_the_printed_options_reproduce_the_model(cli, tmp_path):
    flags = cli("tune", LIBRARY, "-o", tmp_path / "model").out.split("settings: ")[-1].split()
    assert cli.json("info", LIBRARY, *flags) == cli.json("info", tmp_path / "model")


def test_tuning_finds_users_to_measure_where_each_came_only_once():
    rows = [
        (user, (user + step) % 30, 1e9 + user * 100 + step)
        for user in range(300)
        for step in range(8)
    ]
    assert (
        "each user's rows"
        in split_for_tuning(HeldLikes(read(rows).events, Settings()), holdout=0.2).label
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"days": 28, "holdout": 0.1}, "already settle the `holdout`"),
        ({"cuts": ["2", "2025-06-01"]}, "a count, or dates"),
        ({"cuts": 2.5}, "a count, or dates"),
        ({"seed": -1}, "`seed` must be 0 or more"),
    ],
)
def test_split_options_are_never_ignored_or_misread(options, cause):
    with pytest.raises(alsoliked.OptionError, match=cause):
        alsoliked.evaluate(LIBRARY, **options)
