"""New items: their words, their similar items, and the picks for a basket of them."""

import pytest
from support import BOOKS, LIBRARY, answers

import alsoliked
from alsoliked.similarity.word_lists import words_in

LIKES = {"u": ["1", "2"], "v": ["1", "2"], "w": ["2", "3"], "x": ["2"]}
TITLES = {"1": "Red jumbo bag", "2": "Tea tin", "3": "Blue mug", "9": "Pink JUMBO-bag"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Café-Crème's", ["cafe", "cremes"]),
        ("ＴＥＡ２", ["tea2"]),  # noqa: RUF001
        ("Молоко,Кофе", ["молоко", "кофе"]),
        ("हिन्दी किताब", ["हिन्दी", "किताब"]),
        ("绿茶", ["绿茶", "绿", "茶"]),
        ("USBケーブル", ["usb", "ケー", "ーブ", "ブル"]),
        ("--", []),
        ("İSTANBUL Łódź ΚΑΦΈΣ Чёрный", ["istanbul", "lodz", "καφεσ", "черныи"]),
        ("mug\u2122 \u2764\ufe0f tea\u00adpot", ["mug", "teapot"]),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert words_in(text) == words


def test_a_new_item_has_similar_items_and_picks_before_any_best_seller():
    model = alsoliked.fit(LIKES, catalogue=TITLES)
    by_words, *fillers = model.similar_items("9", fill=True)
    assert (by_words.item, by_words.source, by_words.words) == ("1", "text", ("jumbo", "bag"))
    assert [(each.item, each.source) for each in fillers] == [("2", "popular"), ("3", "popular")]
    picks = model.recommend(basket=["9"])
    assert [(each.item, each.source) for each in picks][:2] == [("1", "text"), ("2", "popular")]
    assert picks[0].score == by_words.score
    assert "you liked Pink JUMBO-bag (words in common: jumbo, bag)" in str(picks)
    assert model.similar_items("9", exclude="1") == []


def test_a_new_item_is_listed_only_with_text():
    plain, with_text = (alsoliked.fit(LIKES, catalogue=TITLES, text=each) for each in (0, 0.5))
    assert "9" not in [each.item for each in [*plain.recommend("u"), *plain.similar_items("1")]]
    assert "`text` above 0" in plain.recommend("u", only="9").notices[0]
    assert [each.item for each in with_text.recommend("u", only="9")] == ["9"]
    found = with_text.similar_items("1")
    assert [(each.item, each.source) for each in found] == [("2", "items"), ("9", "text")]
    assert with_text.similar_items("1", offset=1) == found[1:]


@pytest.mark.parametrize("text", [0, 1])
def test_bulk_lists_have_the_words(text, cli, tmp_path):
    model = alsoliked.fit(LIKES, catalogue=TITLES, text=text)
    rows = model.all_similar_items().to_pylist()
    assert [(row["item"], row["similar_item"], row["score"], row["shared"]) for row in rows] == [
        (item, each.item, each.score, each.shared)
        for item in TITLES
        for each in model.similar_items(item)
    ]
    assert [rows[0]["words"], rows[-1]["words"]] == [None, ["jumbo", "bag"]]
    model.save(tmp_path / "model")
    for which in ("9", "--all"):
        assert (
            '"jumbo, bag"' in cli("similar-items", tmp_path / "model", which, "--format", "csv").out
        )
        found = cli.json("similar-items", tmp_path / "model", which)["results"]
        assert found[-1]["words"] == ["jumbo", "bag"]


def test_a_new_item_is_not_crowded_out_by_old_ones_with_the_same_words():
    likes = {user: [str(user)] for user in range(200)}
    model = alsoliked.fit(likes, catalogue=dict.fromkeys(map(str, range(201)), "Lipstick"), text=1)
    assert model.recommend(7, only="200")[0].source == "text"


def test_in_a_large_catalogue_a_common_word_counts_for_its_most_liked_items(monkeypatch):
    monkeypatch.setattr("alsoliked.similarity.words._FREE_STEPS", 0)
    titles = {str(item): f"common pair{item // 2}" for item in range(1000)}
    found = alsoliked.fit(LIKES, catalogue=titles).similar_items("998", 1000)
    assert (found[0].item, found[0].words) == ("999", ("pair499", "common"))
    assert found[0].score == pytest.approx(1, abs=1e-3) and 100 < len(found) < 300
    assert {"1", "2", "3"} < {each.item for each in found}


@pytest.mark.parametrize(("column", "values"), [("quantity", [1, -1]), ("rating", [1, 1])])
def test_an_item_that_was_returned_or_badly_rated_is_not_new(column, values):
    rows = [{"user": "a", "item": "X", column: 5}]
    rows += [{"user": "b", "item": "Bad", column: each} for each in values]
    options = {"min_rating": 3} if column == "rating" else {}
    model = alsoliked.fit(
        rows, catalogue=dict.fromkeys(["X", "Bad", "N"], "mug"), text=1, **options
    )
    assert [each.item for each in [*model.recommend("a"), *model.similar_items("X")]] == ["N", "N"]
    assert model.info()["new_items"] == 1


def test_a_new_item_does_not_take_over_a_basket():
    model = alsoliked.fit(LIKES, catalogue=TITLES | {"9": TITLES["1"]}, similarity="rp3beta")
    picks = model.recommend(basket=["9", "3"])
    assert {each.source: each.score for each in picks} == dict.fromkeys(["text", "items"], 0.25)


CATALOGUE = "item,title,category,blurb\n1,One,Bags,oak\n2,Two,Tins,steel\n3,Three,Mugs,clay\n"


def test_text_columns_replace_titles_and_categories_and_last_through_updates(write):
    catalogue = write(CATALOGUE + "9,Nine,Bags,glazed clay\n")
    assert alsoliked.fit(LIKES, catalogue=catalogue).similar_items("9")[0].item == "1"
    model = alsoliked.fit(LIKES, catalogue=catalogue, text_columns="blurb")
    assert [each.item for each in model.similar_items("9")] == ["3"]
    newer = write(CATALOGUE + "8,Eight,Bags,steel\n", "newer.csv")
    assert [each.item for each in model.update(catalogue=newer).similar_items("8")] == ["2"]
    assert model.update(catalogue={"7": "Steel"}).similar_items("7")[0].item == "2"
    both = alsoliked.fit(LIKES, catalogue=catalogue, text_columns=["category", 4])
    assert {each.item for each in both.similar_items("9")} == {"1", "3"}
    with pytest.raises(alsoliked.OptionError, match=r"no column 'blurb' \(`text_columns`\)"):
        model.update(catalogue=write("item,title\n7,Seven\n", "bare.csv"))


def test_a_catalogue_may_list_new_items_alone_where_the_events_have_titles(write):
    events = write("user,sku,title\nu,A,Red bag\n")
    model = alsoliked.fit(events).update(catalogue=write("sku,title\nB,Blue bag\n", "new.csv"))
    assert model.similar_items("B")[0].item == "A"
    with pytest.raises(alsoliked.DataError, match="No id in the catalogue"):
        alsoliked.fit(events, catalogue=write("id,title\nB,Blue bag\n", "other.csv"))


def test_an_erased_items_words_leave_the_file(tmp_path):
    model = alsoliked.fit(LIKES, catalogue=TITLES, text=1).forget(items="3")
    model.save(tmp_path / "model")
    assert b"mug" not in (tmp_path / "model").read_bytes()


def test_threads_change_nothing(monkeypatch):
    first = alsoliked.fit(LIBRARY, catalogue=BOOKS, text=0.2, threads=1)
    monkeypatch.setattr("alsoliked.machine._ROWS_WORTH_A_THREAD", 0)
    assert answers(alsoliked.fit(LIBRARY, catalogue=BOOKS, text=0.2, threads=3)) == answers(first)
