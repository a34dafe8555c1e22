"""What `tune` finds, what it leaves alone, and the settings of similar items and baskets."""

import random

import pytest
from support import BOOKS, DAY, FIVE, LIBRARY, answers, frame, random_events, random_kinds, read

import alsoliked
from alsoliked.evaluation.held_likes import HeldLikes
from alsoliked.evaluation.splits import splits_of
from alsoliked.options.settings import Settings

NEXT_ITEM = {"split": "last", "holdout": 1}


def tuned(data, **options):
    return alsoliked.tune(data, 600, similarity="jaccard", neighbours=100, **options).tuning


def tried(tuning):
    return {name for row in tuning.leaderboard for name in row["options"]}


def walks(users=300):
    """Each user's next item is beside their last."""
    chance, likes = random.Random(0), {}
    for user in range(users):
        start, step = chance.randrange(200), chance.choice([1, -1])
        likes[user] = [(start + step * each) % 200 for each in range(12)]
    return likes


def test_order_is_found_and_what_the_data_lacks_is_skipped():
    tuning = tuned(walks(), **NEXT_ITEM)
    assert tuning.options["half_life_likes"] < 12
    assert not tried(tuning) & {"text", "own", "frequency", "half_life", "kinds"}
    assert tuned(walks()).options["half_life_likes"] == 12
    assert "half_life_likes" not in tried(tuned(walks(), split="random"))


def test_words_are_found():
    chance = random.Random(0)
    titles = {str(item): f"series{item // 4}" for item in range(4000)}
    likes = {
        user: [str(4 * user + each) for each in chance.sample(range(4), 3)] for user in range(300)
    }
    tuning = tuned(likes, catalogue=titles, **NEXT_ITEM)
    assert tuning.options["text"] > 0 and tuning.reserved["winner"]["ndcg"] > 0.5


def test_plays_are_found_and_the_printed_options_give_the_same_model():
    chance, rows = random.Random(0), []
    for user in range(400):
        passing, loved = chance.sample(range(20), 2)
        plays = {(passing, 0): 1, (passing, 1): 1, (loved, 0): 50, (loved, 1): 50}
        plays |= {(group, chance.randrange(2, 6)): plays[group, 0] for group in (passing, loved)}
        rows += [{"user": user, "item": 6 * a + b, "plays": n} for (a, b), n in plays.items()]
    for fixed in ({}, {"half_life_likes": None}):
        model = alsoliked.tune(rows, 600, similarity="jaccard", **NEXT_ITEM, **fixed)
        again = alsoliked.fit(rows, **model.tuning.options)
        assert answers(model) == answers(again) and model.info() == again.info()
    assert model.tuning.options["frequency"] > 0


def test_the_weights_of_interests_are_searched_unless_they_are_given():
    tuning = tuned(frame(random_kinds(0, users=80, items=30, rows=2000)), kinds={"pv": 0.25})
    kinds = [row["options"]["kinds"] for row in tuning.leaderboard]
    assert "own" in tried(tuning) and {each["pv"] for each in kinds} == {0.25}
    assert {name for each in kinds for name in each} == {"pv", "cart"}


@pytest.mark.parametrize("options", [{"split": "random"}, {"split": "last"}, NEXT_ITEM])
def test_without_times_likes_are_held_out_and_interest_is_kept(options):
    rows = [
        {"user": user, "item": item, "event": event}
        for user in range(50)
        for item in range(user, user + 5)
        for event in ("view", "cart", "buy")
    ]
    (split,) = splits_of(HeldLikes(read(rows).events, Settings()), **options)
    assert {row["event"] for row, held in zip(rows, split.test, strict=True) if held} == {"buy"}
    assert alsoliked.evaluate(rows, **options).results[0]["recall"] == 1


def test_interest_that_came_after_a_held_out_like_is_not_trained_on():
    events = [("A", "buy"), ("B", "view"), ("B", "buy"), ("B", "view"), ("C", "view")]
    rows = [
        {"user": "u", "item": item, "event": event, "time": 1e9 + DAY * day}
        for day, (item, event) in enumerate(events)
    ]
    (split,) = splits_of(HeldLikes(read(rows).events, Settings()), holdout=1)
    assert split.train.tolist() == [True, True, False, False, False]


def test_a_whole_holdout_passes_over_dislikes():
    events = read({"u": {"A": 5, "B": 5, "C": 4, "D": 1}}).events
    (split,) = splits_of(HeldLikes(events, Settings()), holdout=1)
    assert split.test.tolist() == [False, False, True, False]


def staples(timed):
    """Most of what each user buys is one of their own five items."""
    chance, rows = random.Random(0), []
    for user in range(200):
        usual = chance.sample(range(100), 5)
        for day in range(25):
            item = chance.choice(usual if chance.random() < 0.7 else range(100))
            rows.append((user, item, 1e9 + day * DAY) if timed else (user, item))
    return rows


@pytest.mark.parametrize("options", [{}, NEXT_ITEM, {"split": "random"}])
def test_where_repeats_count_single_purchases_are_held_out(options):
    tuning = tuned(staples(timed=False), repeats="include", **options)
    assert tuning.options.get("own", 20) > 0 and tuning.reserved["buy-again"]["ndcg"] > 0.3
    assert tuning.reserved["winner"]["ndcg"] > 0.9 * tuning.reserved["buy-again"]["ndcg"]


def test_own_is_fitted_for_repeats_even_where_tuning_is_for_new_finds():
    model = alsoliked.tune(staples(timed=True), 600, similarity="jaccard", trend=2.5)
    scores = model.all_recommendations(repeats="include")["score"].to_pylist()
    assert model.tuning.options["own"] < 20 and max(scores) < 100_000


def test_the_winner_is_never_behind_the_defaults_and_its_row_is_shown():
    for data in (FIVE, LIBRARY):
        tuning = alsoliked.tune(data, 600).tuning
        (untuned,) = (row for row in tuning.leaderboard if not row["options"])
        assert tuning.leaderboard[tuning.rank - 1]["ndcg"] >= untuned["ndcg"]
        assert f"{tuning.rank}   {tuning.leaderboard[tuning.rank - 1]['ndcg']:.4f}" in str(tuning)


def test_a_whole_holdout_takes_so_many_likes_and_leaves_each_user_one():
    (split,) = splits_of(
        HeldLikes(read({"u": list("ABCD"), "v": list("AB")}).events, Settings()), holdout=2
    )
    assert split.test.tolist() == [False, False, True, True, False, True]
    for options in ({"holdout": 1, "split": "random"}, {"holdout": 1.5}):
        with pytest.raises(alsoliked.OptionError, match="whole"):
            alsoliked.evaluate(LIBRARY, **options)


@pytest.mark.parametrize("similarity", ["learned", "tversky", "pearson"])
def test_related_changes_similar_items_and_guests_baskets_alone(similarity, tmp_path):
    events, personal = frame(random_events(0)), {"similarity": similarity, "trend": 1}
    related = {"similarity": "cosine", "min_shared": 2, "shrinkage": 3, "trend": 0}
    alsoliked.fit(events, related=related, **personal).save(tmp_path / "model")
    model, own = alsoliked.load(tmp_path / "model"), alsoliked.fit(events, **personal)
    other = alsoliked.fit(events, **related)
    assert model.all_recommendations(reasons=2) == own.all_recommendations(reasons=2)
    assert model.recommend("0", basket=["3"]) == own.recommend("0", basket=["3"])
    assert model.similar_users("0") == own.similar_users("0")
    assert model.all_similar_items() == other.all_similar_items() != own.all_similar_items()
    assert model.compare_items("0", "1") == other.compare_items("0", "1")
    assert model.recommend(basket=["0", "3"]) == other.recommend(basket=["0", "3"])


def test_baskets_keep_learned_weights_unless_related_names_a_similarity():
    model = alsoliked.fit(
        LIBRARY, similarity="learned", trend=1, related={"trend": 0, "min_shared": 9}
    )
    basket = {"basket": ["B01", "B07"]}
    assert model.recommend(**basket) == alsoliked.fit(LIBRARY, similarity="learned").recommend(
        **basket
    )
    assert min(model.all_similar_items()["shared"].to_pylist()) >= 9


def hot_dogs():
    """Everyone buys bananas of late, and each trip has a pair of items that go together."""
    chance, rows = random.Random(0), []
    for user in range(400):
        for day in chance.sample(range(100), 3):
            pair = chance.randrange(60)
            items = [f"buns{pair}", f"dogs{pair}", *[f"banana{chance.randrange(12)}"] * (day > 50)]
            rows += [(user, item, 1e9 + day * DAY) for item in items]
    return rows


def test_tuning_does_not_turn_baskets_and_similar_items_into_best_sellers():
    model = alsoliked.tune(hot_dogs(), 600, similarity="count", neighbours=100)
    assert model.tuning.options["trend"] > 0 and model.tuning.related_scores["cases"] > 100
    assert model.recommend(basket=["buns7"])[0].item == "dogs7"
    assert min(model.all_similar_items()["shared"].to_pylist()) >= 2
    assert max(filter(None, model.all_recommendations()["score"].to_pylist())) < 100_000


def test_a_given_related_is_kept():
    assert tuned(LIBRARY, related={"min_shared": 4}).options["related"] == {"min_shared": 4}
    assert "related" not in tuned(LIBRARY, catalogue=BOOKS, related=None).options


def test_a_winner_that_loses_to_a_plain_list_says_so_first():
    likes = {
        user: [f"own{user // 2}", *[f"mate{user // 2}"] * (user % 2), "hit"] for user in range(200)
    }
    likes |= {user: ["hit"] for user in range(200, 300)}
    tuning = tuned(likes, n=1, min_shared=1, **NEXT_ITEM)
    first = "The best model found loses to all-time best sellers by"
    assert str(tuning).startswith(first) and tuning.to_dict()["warning"].startswith(first)
    assert tuned(walks(), **NEXT_ITEM).warning is None
