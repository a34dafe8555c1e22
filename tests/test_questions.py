"""`explain`, `audience` and `history`."""

import random

import pytest
from serving import Service
from support import FIVE, FIVE_FILE, assert_same, ids, random_model

import alsoliked


@pytest.mark.filterwarnings("ignore::alsoliked.Notice")
@pytest.mark.parametrize("seed", range(20))
def test_explain_agrees_with_recommend_on_every_item(seed):
    chance, model = random.Random(seed), random_model(seed)
    choices = {
        "variety": 0.5,
        "where": "price>2",
        "boost": "price",
        "fill": False,
        "repeats": chance.choice(["include", "only"]),
        "method": "users",
        "exclude": {"1": ["2", "3"]},
        "basket": ["4"],
    }
    options = {"n": 20, **dict(chance.sample(sorted(choices.items()), 3))}
    for user in ("1", "5", "nobody"):
        listed = model.recommend(user, reasons=None, **options)
        for item in ids(model.search("", 20)):
            found = model.explain(user, item, **options)
            if item not in ids(listed):
                assert found.rank is None and found.why_not.count(". ") == 0
                continue
            expected = listed[found.rank - 1]
            assert (found.item, found.score, found.source, found.why_not) == (
                item,
                *expected[2:4],
                None,
            )
            assert [each for each in found.because if each.score > 0] == list(expected.because)
            assert sum(each.score for each in found.because) == pytest.approx(
                found.score or 0, rel=1e-6, abs=1e-6
            )


@pytest.mark.parametrize(
    ("user", "item", "options", "why_not"),
    [
        ("Asha", "Dune", {}, "had it already"),
        ("Asha", "Hamlet", {"basket": "Hamlet"}, "in the basket"),
        ("Asha", "Hamlet", {"only": "Ulysses"}, "not among the items in `only`"),
        ("Asha", "Hamlet", {"exclude": {"Asha": "Hamlet"}}, "this user's own items"),
        (
            "Asha",
            "Hamlet",
            {"where": ["price>1", "price<5"]},
            "price is '9', so it fails `where` 'price<5'",
        ),
        ("Asha", "Ulysses", {"where": "price<5"}, "It has no price"),
        ("Asha", "Hamlet", {"boost": {"Hamlet": 0}}, "`boost` is 0"),
        ("Asha", "Hamlet", {"repeats": "only"}, "has not had it"),
        ("Asha", "Sanditon", {}, "Nobody has had it yet"),
        ("Asha", "POST", {}, "`ignore`"),
        ("Asha", "Ulysses", {"fill": False}, "in common with 1 of the user's items"),
        ("Gus", "Emma", {"fill": False}, "Nobody who had it has had any"),
        ("Fay", "Ulysses", {"n": 2}, "no likes to go on, and it is not popular enough"),
    ],
)
@pytest.mark.filterwarnings("ignore:There is no user 'Fay'")
def test_why_not(user, item, options, why_not):
    listed = [{"item": "Hamlet", "price": 9}, {"item": "Sanditon", "price": 1}]
    model = alsoliked.fit(
        FIVE | {"Gus": ["Kim", "POST"]}, catalogue=listed, ignore="POST", neighbours=2
    )
    found = model.explain(user, item, **options)
    assert found.rank is None and why_not in found.why_not


def test_explain_gives_a_rank_past_the_page_and_prints_its_parts(five, cli):
    assert five.explain("Asha", "Ulysses", 1).rank == 3
    with pytest.warns(alsoliked.Notice, match="no user 'Ashaa'"):
        assert five.explain("Ashaa", "Dune").source == "popular"
    shown = cli("explain", FIVE_FILE, "Asha", "Persuasion").out
    assert "rank 1 and the score 0.9167" in shown and "Emma  0.6667" in shown
    assert "rank 1" in cli("explain", FIVE_FILE, "Emma", "--basket", "Dune").out
    assert "had it already" in cli("explain", FIVE_FILE, "Asha", "Dune", "--format", "csv").out


def test_an_audience_by_hand(five):
    # Beside Emma's 2/3, Dune has 1/4 and Hamlet 1/3.
    dune, hamlet, two_items = (3 / 8) ** 2, (1 / 2) ** 2, 2**0.25
    found = five.audience("Persuasion")
    assert_same(
        found,
        [("Asha", (1 + dune) / two_items), ("Dee", hamlet / two_items), ("Eli", dune / two_items)],
    )
    assert "because they liked Emma and Dune" in found.to_text()
    assert five.audience("Persuasion", 1, offset=1, exclude="Dee")[0].user == "Eli"


def test_an_audience_puts_viewers_and_fans_before_the_biggest_buyer():
    bought = {
        "a": ["tea", "pot"],
        "b": ["tea", "pot"],
        "fan": ["tea"],
        "whale": ["tea", *range(50)],
    }
    events = [(user, item, "purchase") for user, items in bought.items() for item in items]
    found = alsoliked.fit([*events, ("viewer", "pot", "view")]).audience("pot")
    assert ids(found) == ["viewer", "fan", "whale"]
    assert [each.because[0].kind for each in found] == ["view", "purchase", "purchase"]


def test_a_new_item_has_an_audience_by_its_words():
    model = alsoliked.fit(FIVE, catalogue={"Ulysses": "Irish novel", "Dubliners": "Irish tales"})
    assert ids(model.audience("Dubliners")) == ["Dee", "Eli"]


def test_a_history_is_whole():
    header = "user", "item", "event", "rating", "time"
    rows = [
        ("Asha", "Dune", "purchase", 5, "2024-01-01T10:00:00Z"),
        ("Asha", "Dune", "purchase", None, "2024-01-05T11:30:00Z"),
        ("Asha", "Emma", "view", None, "2024-01-04T00:00:00Z"),
        ("Asha", "Kim", "purchase", 1, "2024-01-03T00:00:00Z"),
        ("Asha", "Ulysses", "purchase", None, "2024-01-02T00:00:00Z"),
        ("Asha", "Ulysses", "refund", None, "2024-01-06T00:00:00Z"),
        *(("Ben", item, "purchase", 4, "2024-01-01T00:00:00Z") for item in "abc"),
    ]
    model = alsoliked.fit([header, *rows])
    assert [(each.item, *each[2:]) for each in model.history("Asha")] == [
        ("Ulysses", "undone", None, 0, "2024-01-06T00:00:00Z"),
        ("Dune", "purchase", 5, 2, "2024-01-05T11:30:00Z"),
        ("Emma", "view", None, 1, "2024-01-04T00:00:00Z"),
        ("Kim", "dislike", 1, 1, "2024-01-03T00:00:00Z"),
    ]
    with pytest.raises(alsoliked.UnknownIdError):
        model.forget("Asha").history("Asha")


def test_the_service_heeds_what_was_hidden_posted_and_erased(five, tmp_path):
    five.save(tmp_path / "model")
    with Service(tmp_path / "model") as service:
        service.put("/hidden", params={"item": "Dune"})
        assert "Dune" not in str(service.ask("/audience", item="Persuasion"))
        assert service.ids("/history", user="Asha") == ["Dune", "Emma"]
        assert (
            service.ask("/explain", user="Cai", item="Dune")["results"][0]["why_not"]
            == "It is hidden."
        )
        service.tell(("Asha", "Persuasion"))
        assert service.ids("/audience", item="Persuasion") == ["Dee"]
        service.delete("/users", params={"user": "Dee"})
        assert service.ids("/audience", item="Persuasion") == []
        assert service.get("/history", params={"user": "Dee"}).status_code == 404
