"""Kinds of event: likes, interests, undos and dislikes."""

import random

import pytest
from oracle import Oracle
from serving import Service
from support import EXPORTS, answers, assert_same, random_kinds, scored, sizes

import alsoliked


def log(*kinds, column="event", timed=True, user="user"):
    """One user's events with the mug, in order, beside somebody who bought it and a tray."""
    rows = [{user: "ida", "item": "Mug", column: kind} for kind in kinds]
    rows += [{user: "jon", "item": item, column: ""} for item in ("Mug", "Tray")]
    return [row | {"time": 1_700_000_000 + n} if timed else row for n, row in enumerate(rows)]


def outcome(model):
    """What the mug is to her: the kind of her reason for the tray, "dislike", or nothing."""
    picks = {each.item: each for each in model.recommend("ida")}
    if picks["Tray"].because:
        return picks["Tray"].because[0].kind
    return None if "Mug" in picks else "dislike"


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ("view", "view"),
        ("Product Viewed/ADD_TO_CART", "cart"),
        ("view_item/addtocart/transaction", "purchase"),
        ("pv/cart/remove_from_cart", "view"),
        ("cart/cart/remove_from_cart", None),
        ("remove_from_cart/cart", "cart"),
        ("cart/purchase/remove_from_cart", "purchase"),
        ("Product Added to Wishlist/click", "wish"),
        ("add_to_wishlist/remove_from_wishlist", None),
        ("purchase/refund", None),
        ("purchase/purchase/refund", "purchase"),
        ("view/buy/Order Refunded", "view"),
        ("refund", None),
        ("like/like/unlike", None),
        ("like/unlike/like", "like"),
        ("purchase/like/unlike", "purchase"),
        ("like/thumbs down", "dislike"),
        ("dislike/like", "like"),
        ("dislike/purchase", "dislike"),
        ("issue/renew/return", "loan"),
        ("checkout/return", "loan"),
        ("cart/checkout/return", "cart"),
        ("impression", None),
    ],
)
def test_what_some_events_come_to(kinds, expected):
    rows = log(*kinds.split("/"))
    assert outcome(alsoliked.fit(rows)) == expected
    assert outcome(alsoliked.fit(rows[::-1])) == expected


@pytest.mark.parametrize(
    ("statuses", "options", "expected"),
    [
        ("paid/refunded", {"column": "Financial Status"}, "purchase"),
        ("Returned/Returned/Lost/Returned/Active", {"column": "Status"}, "loan"),
        ("Returned/Returned/Reserved/Returned/Returned", {"column": "Status"}, "loan"),
        ("delivered/returned", {"column": "Status"}, "purchase"),
        ("wc-cancelled", {"column": "order_status"}, None),
        ("partially_refunded", {"column": "Financial Status"}, "purchase"),
        ("completed/failed/cancelled", {"column": "status"}, "purchase"),
        (
            "Returned/Returned/Returned/Returned/Returned",
            {"column": "status", "user": "patron"},
            "loan",
        ),
    ],
)
def test_a_status_speaks_for_its_own_order_alone(statuses, options, expected):
    assert outcome(alsoliked.fit(log(*statuses.split("/"), **options))) == expected


def test_a_later_export_may_show_that_an_order_was_refunded():
    paid, refunded = (log(status, column="order_status") for status in ("paid", "refunded"))
    model = alsoliked.fit(paid).update(refunded)
    assert outcome(model) is None
    assert answers(model.update(refunded).update(paid)) == answers(model)
    again = {**paid[0], "time": 1_800_000_000}
    assert outcome(model.update(refunded).update([again])) == "purchase"


def test_an_interest_has_its_weight_is_not_seen_and_is_worded_truly(cli):
    path = EXPORTS / "events-with-types.csv"
    model = alsoliked.fit(path, kinds={"view": 0.25})
    picks = {each.item: each for each in model.recommend(6200)}
    assert list(picks)[:2] == ["5101", "5103"]
    assert picks["5103"].because == (
        ("5100", None, 0.25, "purchase"),
        ("5101", None, 0.0625, "view"),
    )
    assert [(each.item, each.score) for each in model.popular()][:4] == [
        ("5100", 3),
        ("5101", 1),
        ("5102", 1),
        ("5103", 0),
    ]
    for who in (["6200"], ["--all", "--reasons", "2"]):
        shown = cli("recommend", path, *who, "--kind", "view=0.25")
        assert "because you bought 5100, and viewed 5101" in shown.out
    assert "purchase 5, view 5, remove from cart 2" in shown.err
    assert model.info()["pairs"] == {"purchase": 5, "view": 5}
    assert sizes(path, kinds={"view": 0}) == (5, 3, 5)
    assert sizes(path, kind_column="none") == (5, 5, 12)


def test_a_log_with_no_likes_takes_its_strongest_kind_for_them(tmp_path):
    rows = [row | {"event": row["event"] or "cart"} for row in log("cart")]
    alsoliked.fit(rows).save(tmp_path / "model")
    model = alsoliked.load(tmp_path / "model")
    assert [(each.item, each.score) for each in model.recommend("ida")] == [("Tray", 0.5)]
    assert model.recommend("ida", repeats="only")[0].item == "Mug"
    bought = [{"user": "kit", "item": "Lamp", "event": "buy"}]
    assert answers(model.update(bought)) == answers(alsoliked.fit(rows + bought))
    scores = dict(scored(model.update(bought).recommend("ida")))
    assert scores["Tray"] == 0.25


def test_unknown_words_stop_the_read_until_they_have_weights():
    rows = log("sniff", "sniff", "taste", "buy", "refund")
    for options in ({}, {"skip_bad_rows": True}):
        with pytest.raises(alsoliked.DataError, match=r"'sniff' \(2\), 'taste' \(1\).*`kinds`"):
            alsoliked.fit(rows, **options)
    model = alsoliked.fit(rows, kinds={"Sniff": 0.1, "taste": 0})
    assert (outcome(model), model.info()["dropped_because"]) == ("Sniff", {"kind left out": 1})
    assert "because you showed interest in Mug" in repr(model.recommend("ida"))
    later = log("gulp")[:1]
    assert outcome(model.update(later, kinds={"gulp": 0.9})) == "gulp"
    assert "Mug" not in [
        each.item for each in alsoliked.fit(log("gulp"), kinds={"gulp": 1}).recommend("ida")
    ]
    with pytest.raises(alsoliked.OptionError, match="fit again"):
        model.update(later, kinds={"purchase": 2})


@pytest.mark.parametrize(
    "kinds", [{"view": -1}, {"view": "much"}, {"view": 0.1, "pv": 0.3}, [("view", 1)]]
)
def test_weights_are_checked(kinds):
    with pytest.raises(alsoliked.OptionError, match="`kinds`"):
        alsoliked.fit(log("view"), kinds=kinds)


@pytest.mark.parametrize("seed", range(12))
def test_random_logs_match_the_oracle_whole_updated_and_saved(seed, tmp_path):
    events, chance = random_kinds(seed), random.Random(seed)
    settings = {
        "kinds": {"view": chance.choice([0.25, 0.75])},
        "half_life": chance.choice([None, 5]),
        "dislike_below": 2.5,
    }
    model, oracle = alsoliked.fit(events, **settings), Oracle(events, **settings)
    for user in oracle.by_user:
        for method in ("items", "users"):
            for repeats in ("exclude", "include", "only"):
                found = model.recommend(user, 20, method=method, repeats=repeats)
                assert_same(found, oracle.recommend(user, method, repeats))
        for pick in model.recommend(user, offset=1):
            assert all(each.kind == oracle.kinds[user, each.item] for each in pick.because)
    assert [each.item for each in model.popular(20)] == oracle.popular()
    alsoliked.fit(events[:70], **settings).save(tmp_path / "model")
    updated = alsoliked.load(tmp_path / "model").update(events[70:], overlap="keep")
    assert answers(updated) == answers(model)
    others = [event for event in events if event["user"] != "0"]
    assert answers(model.forget("0")) == answers(alsoliked.fit(others, **settings))


@pytest.mark.parametrize(
    ("kinds", "weights"),
    [
        ("cart/remove_from_cart", {"cart": 1}),
        ("buy/refund", {"purchase": 0.9}),
        ("pv", {"views": 0}),
    ],
)
def test_a_weight_changes_neither_what_undoes_a_kind_nor_its_spellings(kinds, weights):
    assert outcome(alsoliked.fit(log(*kinds.split("/")), kinds=weights)) is None


def test_a_weight_that_no_row_has_is_pointed_out():
    with pytest.warns(alsoliked.Notice, match="'veiw'"):
        alsoliked.fit(log("view"), kinds={"veiw": 0.1})


def test_without_times_a_refunded_order_may_be_another_one():
    paid, refunded = (
        log(each, column="order_status", timed=False) for each in ("paid", "refunded")
    )
    with pytest.raises(alsoliked.DataError, match="`overlap`"):
        alsoliked.fit(paid).update(refunded[:1])
    assert outcome(alsoliked.fit(paid).update(refunded, overlap="skip")) is None


def test_posted_events_meet_an_orders_later_status(tmp_path):
    path, orders = tmp_path / "model", log("paid", "paid", column="order_status")
    alsoliked.fit(orders).save(path)
    with Service(path) as service:
        service.tell(("ida", "Mug", None, None, "refund"), ("ida", "Lamp", None, 1_700_000_500))
    later = [orders[1], {"user": "ida", "item": "Lamp", "time": 1_700_000_500}]
    alsoliked.load(path).update([row | {"order_status": "refunded"} for row in later]).save(path)
    picks = alsoliked.load(path).all_recommendations(users="ida", repeats="only")
    assert picks["item"].to_pylist() == ["Mug"]
