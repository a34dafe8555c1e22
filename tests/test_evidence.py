"""The one sum: kinds, order, frequency, words and the user's own history, against the oracle."""

import json
import random

import pyarrow.parquet
import pytest
import scipy.sparse
from oracle import Oracle
from serving import Service
from support import DAY, FIVE, answers, assert_same, frame, random_kinds, scored

import alsoliked
from alsoliked import OwnHistory, SharedWords

WORDS = ["red", "blue", "jumbo", "bag", "mug", "tea", "tin", "set", "lamp"]


def shop(seed):
    """Events with or without times, a catalogue with three new items, and every setting."""
    chance = random.Random(seed)
    unread = {"title", "time"} if seed % 2 else {"title"}
    events = [{k: v for k, v in each.items() if k not in unread} for each in random_kinds(seed)]
    titles = {str(item): " ".join(chance.choices(WORDS, k=3)) for item in range(15)}
    settings = {
        "neighbours": chance.choice([3, 100]),
        "half_life": None if seed % 2 else chance.choice([None, 5]),
        "half_life_likes": chance.choice([None, 1, 2.5]),
        "frequency": chance.choice([0, 0.5]),
        "text": chance.choice([0, 0.3, 0.3]),
        "own": chance.choice([0, 0.5, 20]),
        "trend": chance.choice([0, 0.5]),
        "min_rating": chance.choice([0, 2]),
        "dislike_below": 2.5,
    }
    return events, settings | {"catalogue": titles}


def key_of(reason):
    """As the oracle names a part."""
    if isinstance(reason, OwnHistory):
        return "own"
    return ("words", reason.item) if isinstance(reason, SharedWords) else reason.item


def source_of(parts, is_liked):
    if 2 * parts.get("own", 0) > sum(parts.values()):
        return "repeat" if is_liked else "own"
    return "text" if all(isinstance(key, tuple) for key in parts) else "items"


@pytest.mark.parametrize("repeats", ["exclude", "include"])
@pytest.mark.parametrize("seed", range(16))
def test_every_term_matches_the_oracle_and_the_parts_add_up(seed, repeats):
    events, settings = shop(seed)
    model, oracle = alsoliked.fit(frame(events), **settings), Oracle(events, **settings)
    for user in oracle.by_user:
        expected, parts = (
            oracle.recommend(user, repeats=repeats),
            oracle.parts(user, "items", repeats),
        )
        assert_same(model.recommend(user, 20, repeats=repeats), expected)
        assert_same(model.recommend(user, 2, offset=1, repeats=repeats), expected[1:3])
        for pick in model.recommend(user, 20, repeats=repeats, reasons=None, fill=False):
            boosted = {
                key: part * oracle.boost(pick.item) for key, part in parts[pick.item].items()
            }
            assert {key_of(each): each.score for each in pick.because} == pytest.approx(boosted)
            assert pick.source == source_of(boosted, pick.item in oracle.liked[user])
            for each in pick.because:
                if isinstance(each, SharedWords):
                    assert set(each.words) == oracle.words_in_common(each.item, pick.item)
                if isinstance(each, OwnHistory):
                    assert each.count == len(oracle.counted_rows[user, pick.item])
        for pick in model.recommend(user, repeats=repeats, reasons=2, fill=False):
            assert sum(each.score for each in pick.because) + pick.rest == pytest.approx(pick.score)


@pytest.mark.parametrize("seed", range(8))
def test_update_forget_and_a_saved_model_equal_a_fresh_fit(seed, tmp_path):
    events, settings = shop(seed)
    settings |= {"half_life_likes": 2, "related": {"similarity": "cosine", "trend": 0}}
    model = alsoliked.fit(frame(events), **settings)
    alsoliked.fit(frame(events[:70]), **settings).save(tmp_path / "model")
    loaded = alsoliked.load(tmp_path / "model")
    assert answers(loaded) == answers(alsoliked.fit(frame(events[:70]), **settings))
    assert answers(loaded.update(frame(events[70:]), overlap="keep")) == answers(model)
    others = [each for each in events if each["user"] != "0" and each["item"] != "1"]
    del settings["catalogue"]["1"]
    assert answers(model.forget("0", "1")) == answers(alsoliked.fit(frame(others), **settings))


def without_nulls(value):
    if isinstance(value, list):
        return list(map(without_nulls, value))
    if isinstance(value, dict):
        return {k: without_nulls(v) for k, v in value.items() if v is not None and k != "rest"}
    return value


@pytest.mark.parametrize("repeats", ["exclude", "include", "only"])
@pytest.mark.parametrize("seed", range(4))
def test_bulk_lists_hold_each_users_own_answer(seed, repeats):
    events, settings = shop(seed)
    model = alsoliked.fit(frame(events), **settings | {"text": 0.3, "own": 1})
    options, users = {"n": 4, "offset": 1, "reasons": 3, "repeats": repeats}, ["1", "nobody", "0"]
    expected = [
        {"user": user, "rank": rank, **record}
        for user in users
        for rank, record in enumerate(model.recommend(user, **options).to_dict()["results"], 2)
    ]
    table = model.all_recommendations(users=users, **options)
    assert without_nulls(table.to_pylist()) == without_nulls(expected)
    assert model.all_recommendations(users=["nobody"], **options).schema == table.schema


@pytest.mark.parametrize("seed", range(6))
def test_a_basket_beside_a_user_is_their_newest_likes(seed):
    events, settings = shop(seed)
    settings |= {"half_life_likes": 1.5, "frequency": 0}
    model, oracle = alsoliked.fit(frame(events), **settings), Oracle(events, **settings)
    basket = sorted(oracle.by_item)[:2]
    for user in oracle.by_user:
        own_rows = (rows for (who, _), rows in oracle.counted_rows.items() if who == user)
        newest = max(row.get("time", 0) for rows in own_rows for row in rows)
        changed = Oracle(events, **settings)
        for item in basket:
            changed.interests[user].pop(item, None)
            changed.liked[user][item], changed.kinds[user, item] = newest, "like"
            changed.counted_rows[user, item] = [{"time": 1e12, "row": 0}]
        changed.counts, changed.popular = oracle.counts, oracle.popular
        changed.seen[user] |= set(basket)
        assert_same(model.recommend(user, 20, basket=basket), changed.recommend(user))


def test_a_regular_purchase_in_the_basket_is_had_once_more():
    model = alsoliked.fit({"u": ["A"] * 3, "v": ["A", "C"]}, frequency=1)
    assert [model.recommend("u", basket=each)[0].score for each in ([], ["A"])] == [1.5, 2]


def test_a_weight_never_rounds_a_score_to_nothing():
    rows = [("u", "A", 1.6e9), ("u", "B", 1.7e9), ("v", "A", 1.6e9), ("v", "Z", 1.6e9)]
    assert alsoliked.fit(rows, half_life=3, half_life_likes=0.001).recommend("u")[0].score > 0


def test_repeats_go_by_plays_and_totals_that_come_again_are_refused(write):
    data = write("user,item,plays\nu,A,100\nu,B,1\n")
    model = alsoliked.fit(data, frequency=0.5, own=1)
    assert scored(model.recommend("u", repeats="only")) == [("A", 100), ("B", 1)]
    picks = model.recommend("u", repeats="include")
    assert [own.score for pick in picks for own in pick.because if own.item == pick.item] == [10, 1]
    assert "you had it 100 times" in str(picks)
    with pytest.raises(alsoliked.DataError, match="`overlap`"):
        model.update(write("user,item,plays\nu,A,120\nu,B,1\n", "later.csv"))


def test_a_basket_is_never_listed_and_a_stranger_with_one_is_a_guest(five):
    for user in ("Asha", None):
        listed = [each.item for each in five.recommend(user, basket=["Emma"], repeats="include")]
        assert "Emma" not in listed and "Dune" in listed
    stranger = five.recommend("Zed", basket=["Emma"])
    assert stranger == five.recommend(basket=["Emma"]) and "no user" in stranger.notices[0]
    halved = five.recommend("Eli", basket={"Hamlet": 0.5, "Emma": 0})
    assert scored(halved) == [("Persuasion", pytest.approx(1 / 4 + 1 / 3 / 2))]


def test_equal_times_share_a_place_and_rows_with_no_time_come_first():
    others = [{"user": "x", "item": item, "time": None} for item in "ABCDZ"]
    times = {"A": None, "D": 2e9, "B": 1e9, "C": 1e9}
    rows = [{"user": "u", "item": item, "time": time} for item, time in times.items()]
    (pick,) = alsoliked.fit(others + rows, half_life_likes=1).recommend("u", 1, reasons=None)
    weights = {each.item: each.score / 0.5 for each in pick.because}
    assert weights == {"D": 1, "B": 0.5, "C": 0.5, "A": 0.125}


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("weight", {}),
        ("Play Count", {}),
        ("weight", {"quantity_column": "weight"}),
        ("rating", {}),
        ("how", {"plays_column": "how"}),
    ],
)
def test_play_counts_matter_with_frequency(header, options, write):
    data = write(f"user,item,{header}\nu,A,400\nu,B,9\nv,A,1\nv,X,1\nw,B,1\nw,Y,1\n")
    model = alsoliked.fit(data, frequency=0.5, **options)
    assert scored(model.recommend("u")) == [("X", 10), ("Y", 1.5)]
    more = write(f"user,item,{header}\nz,A,900\nz,B,1\n", "more.csv")
    assert model.update(more).recommend("z")[0].score == 10


@pytest.mark.parametrize(
    ("written", "plays"),
    [("4.000;9", [4000, 9]), ("4,000;1,500", [4000, 1500]), ("4.125;2.5", [4.125, 2.5])],
)
def test_plays_are_whole_unless_they_show_decimals(written, plays, write):
    data = write("user;item;plays\nu;A;{}\nu;B;{}\n".format(*written.split(";")))
    picks = alsoliked.fit(data, frequency=1).recommend("u", repeats="only")
    assert [each.score for each in picks] == plays


def test_plays_are_read_only_when_they_are_used_and_a_weight_in_grams_never(write):
    assert "plays" not in alsoliked.fit(write("user,item,plays\nu,A,4\n")).info()["columns"]
    with pytest.warns(alsoliked.Notice, match="`plays_column`"):
        model = alsoliked.fit(write("user,item,weight,price\nu,A,400,3\n"), frequency=1)
    assert "plays" not in model.info()["columns"]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (FIVE, {"text": 1}, "needs titles or categories"),
        (FIVE, {"related": {"text": 1}}, "needs titles or categories"),
        (FIVE, {"text_columns": "blurb"}, "`catalogue`, and there is none"),
        (FIVE, {"plays_column": 3}, "only for a `frequency`"),
        (FIVE, {"related": {"tend": 0}}, "Did you mean trend"),
        (
            FIVE,
            {"related": {"similarity": "learned"}},
            "In `related`, similarity is one of jaccard",
        ),
        (FIVE, {"own": -1}, "`own` must be from 0"),
        (scipy.sparse.eye(3), {"half_life_likes": 2}, "have no order"),
        (scipy.sparse.eye(3), {"half_life_likes": 2, "ignore_case": True}, "have no order"),
    ],
)
def test_a_setting_that_the_data_cannot_use_is_refused(data, options, cause):
    with pytest.raises(alsoliked.OptionError, match=cause):
        alsoliked.fit(data, **options)


PURCHASES = "user,item,title,date,event\n" + "".join(
    f"{user},{item},{title},2024-03-{day:02},{event}\n"
    for user, item, title, day, event in [
        ("u", "A", "Milk", 1, "buy"),
        ("u", "A", "Milk", 9, "buy"),
        ("u", "B", "Milk", 9, "buy"),
        ("u", "C", "Jam", 9, "view"),
    ]
)


def test_a_repeat_gives_its_count_and_date_in_every_form(cli, write, tmp_path):
    data, asked = write(PURCHASES), ("--repeats", "include", "--reasons", "2")
    sentence = "because you bought it 2 times, last on 2024-03-09, and bought another Milk"
    for who in ("u", "--all"):
        printed = cli("recommend", data, who, *asked, "--format", "csv").out
        assert sentence in printed and "because you viewed it, and bought Milk" in printed
        own = cli.json("recommend", data, who, *asked)["results"][0]["because"][0]
        assert (own["item"], own["count"], own["last"]) == ("A", 2, "2024-03-09")
        cli("recommend", data, who, *asked, "-o", tmp_path / "out.parquet")
        row = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()[0]
        assert row["source"] == "repeat" and row["because"][0] == own
    assert "because you had it once" in str(alsoliked.fit(FIVE).recommend("Eli", repeats="only"))


def test_the_service_uses_every_term_at_once_and_after_a_refresh(tmp_path):
    events, settings = shop(0)
    settings |= {"half_life_likes": 2, "text": 0.3, "own": 1, "frequency": 0.5}
    model = alsoliked.fit(frame(events), **settings)
    model.save(tmp_path / "model")
    later = 1_700_000_000 + 30 * DAY
    with Service(tmp_path / "model", refresh=0) as service:
        for asked in ({"user": "0", "repeats": "include"}, {"user": "0", "basket": ["13"]}):
            expected = json.loads(json.dumps(model.recommend(**asked).to_dict()))
            assert service.ask("/recommend", **asked) == expected
        service.tell(("0", "14", None, later, "view"))
        found = service.ask("/recommend", user="0", n=20)["results"]
        assert "14" in [each["item"] for each in found if each["source"] == "own"]
        service.settle()
        posted = {"user": "0", "item": "14", "time": later, "event": "view"}
        updated = model.update([posted]).recommend("0")
        assert service.ask("/recommend", user="0") == updated.to_dict()
