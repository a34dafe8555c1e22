"""A weekly mail: each user's own `exclude`, wide tables, and what a run says of its lists."""

import pandas as pd
import pytest
from support import FIVE, FIVE_FILE, LIBRARY, ids, random_model

import alsoliked


def by_user(table):
    lists = {}
    for row in table.to_pylist():
        lists.setdefault(row["user"], []).append(row["item"])
    return lists


@pytest.mark.parametrize("seed", range(12))
def test_next_week_goes_on_where_last_week_ended(seed):
    model = random_model(seed)
    options = [{}, {"method": "users"}, {"repeats": "include"}, {"repeats": "only"}][seed % 4]
    first, second = (model.all_recommendations(2, offset=each, **options) for each in (0, 2))
    wide = model.all_recommendations(2, wide=True, **options)
    for sent in (
        first,
        wide,
        first.to_pandas(),
        by_user(first),
        first.to_pylist(),
        first.to_pydict(),
    ):
        assert by_user(model.all_recommendations(2, exclude=sent, **options)) == by_user(second)
        for user, items in list(by_user(second).items())[:2]:
            assert ids(model.recommend(user, 2, exclude=sent, **options)) == items


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl", "json"])
@pytest.mark.parametrize("shape", [[], ["--wide"]])
def test_our_own_files_are_read_back(cli, tmp_path, write, ending, shape):
    names = {"Asha": "+44 7700", "Ben": "Ben@Example.org", "Dune": "=Dune"}
    text = FIVE_FILE.read_text()
    for old, new in names.items():
        text = text.replace(old, new)
    ask, sent = ["recommend", write(text), "--all", "-n", 1], tmp_path / f"sent.{ending}"
    assert cli(*ask, *shape, "--reasons", 1, "-o", sent).status == 0
    found, expected = cli.json(*ask, "--exclude-file", sent), cli.json(*ask, "--offset", 1)
    assert [each | {"rank": 2} for each in found["results"]] == expected["results"]


def test_own_and_general_exclusions_add_up_for_strangers_too(five, write):
    exclude = [write("customer,product\nFay,Dune\nAsha,Persuasion\n"), "Emma"]
    found = five.all_recommendations(1, users=["Fay", "Asha", "Dee"], exclude=exclude)
    assert by_user(found) == {"Fay": ["Hamlet"], "Asha": ["Hamlet"], "Dee": ["Persuasion"]}
    assert ids(five.recommend("Fay", 1, exclude=exclude)) == ["Hamlet"]
    with pytest.warns(alsoliked.Notice, match="Users not known, in `exclude`: 'Fay'"):
        five.all_recommendations(exclude=exclude)


def test_a_dict_that_has_changed_is_read_again(five):
    sent = {"Asha": ["Persuasion"]}
    assert ids(five.recommend("Asha", 1, exclude=sent)) == ["Hamlet"]
    sent["Asha"].append("Hamlet")
    assert ids(five.recommend("Asha", 1, exclude=sent)) == ["Ulysses"]


def test_a_dict_is_refused_where_there_is_no_user(five):
    for call, name in ((five.popular, "exclude"), (five.all_recommendations, "only")):
        with pytest.raises(alsoliked.OptionError, match=f"`{name}` takes ids, and no dict"):
            call(**{name: {"Asha": ["Dune"]}})


def test_a_stock_column_in_only_is_heeded(five, write):
    rows = {"sku": ["Dune", "Emma", "Hamlet"], "In stock": [3, 0, None]}
    for table in (
        pd.DataFrame(rows),
        write("sku;available\nDune;yes\nEmma;no\nHamlet;\n"),
        [{"sku": book, "Qty": left} for book, left in zip(*rows.values(), strict=True)],
    ):
        found = five.popular(2, only=table)
        assert ids(found) == ["Dune", "Hamlet"]
        assert "use `where`" in found.notices[0]


def test_wide_blocks_have_the_same_columns_and_no_words_in_their_reasons(monkeypatch):
    monkeypatch.setattr(
        "alsoliked.queries.bulk.blocks_of",
        lambda costs, *_: [(at, at + 1) for at in range(len(costs))],
    )
    model = alsoliked.fit(FIVE, catalogue={"Emma": "Austen 1", "Persuasion": "Austen 2"}, text=1)
    blocks = list(model.recommendation_blocks(3, wide=True, reasons=None))
    assert len(blocks) == 5 and all(each.schema == blocks[0].schema for each in blocks)
    assert blocks[0]["because_1"][0].as_py() == "because you liked Austen 1 and Dune"


@pytest.mark.parametrize(
    "exclude",
    [
        [{"item": "Persuasion"}],
        {"item": ["Persuasion"]},
        {"Asha": "Persuasion"},
        {"Asha": ["Persuasion"], "reader": [], "movie": []},
        [{"user": "Asha", "item_1": "Persuasion", "score_1": 0.5}],
    ],
)
def test_records_and_columns_are_told_from_users(five, exclude):
    assert ids(five.recommend("Asha", 1, exclude=exclude)) == ["Hamlet"]


def test_a_files_name_is_not_taken_for_an_id(five, cli):
    with pytest.raises(alsoliked.OptionError, match="pathlib"):
        five.all_recommendations(exclude="week-1.csv")
    assert "--only-file" in cli.refusal("popular", FIVE_FILE, "--only", "stock.txt")


def test_a_wide_table(cli):
    model = alsoliked.fit(FIVE)
    asha, ben, *_ = model.all_recommendations(3, reasons=1, wide=True).to_pylist()
    assert (asha["item_3"], asha["because_1"]) == ("Ulysses", "because you liked Emma")
    assert (ben["item_2"], ben["item_3"], ben["score_3"]) == ("Ulysses", None, None)
    names = model.all_similar_items(1, offset=1, wide=True).schema.names
    assert names == ["item", "similar_item_2", "score_2", "shared_2"]
    assert model.all_recommendations(2, users=[], wide=True).num_columns == 7
    assert "--wide goes with --all" in cli.refusal("recommend", FIVE_FILE, "Asha", "--wide")


def test_a_run_counts_popular_rows_and_short_lists(cli, tmp_path):
    said = cli(
        "recommend", FIVE_FILE, "--all", "-n", 3, "--min-shared", 2, "-o", tmp_path / "a.csv"
    ).err
    table = alsoliked.fit(FIVE, min_shared=2).all_recommendations(3)
    counted = f"Merely popular, with no score: {table['score'].null_count} of 13 rows"
    assert counted in said and counted in table.schema.metadata[b"notices"].decode()
    assert "Short lists: 2 of 5." in said


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (
            lambda m: m.recommend("Asha", only=["Dune", "Hamlet"]),
            "3 by `only`; 1 that the user has had.",
        ),
        (
            lambda m: m.recommend("Dee", fill=False, exclude={"Dee": "Emma"}),
            "1 by this user's `exclude`",
        ),
        (
            lambda m: m.recommend(basket="Dune", fill=False),
            "1 in the basket; 1 that no like leads to",
        ),
        (lambda m: m.recommend("Asha", repeats="only"), "3 that the user has not had"),
        (lambda m: m.recommend("Asha", offset=3), "ends before the `offset` of 3"),
        (lambda m: m.similar_items("Dune"), "1 asked about; 1 with no user in common."),
        (
            lambda m: m.similar_users("Asha"),
            "Users left out: 1 asked about; 1 with no item in common.",
        ),
        (lambda m: m.popular(boost={"Dune": 0}), "1 by a `boost` of 0."),
        (lambda m: m.popular(), "There are no more items."),
        (lambda m: m.audience("Dune"), "3 who had it already."),
        (lambda m: m.search("dune", exclude="Dune"), "The rules leave out every item"),
    ],
)
def test_a_short_list_says_why(five, ask, cause):
    assert cause in ask(five).notices[-1]


def test_a_full_list_says_nothing():
    assert alsoliked.fit(LIBRARY).recommend("M001").notices == []
