"""Baskets, lists and grids, in the ways that people save them: read right, or refused."""

import csv
import io
import json
import random

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from samples import PAIRS, workbook
from support import FIVE, ROOT, answers, pairs, read, sizes

import alsoliked

WORDS = ["milk", "rye loaf", "book", "game", "eggs, large", "tea", "honey", "leeks", "jam", "rice"]
NAMES = {
    "words": lambda item: (
        WORDS[item] if item < len(WORDS) else f"thing {chr(97 + item % 26)}{chr(97 + item // 26)}"
    ),
    "codes": lambda item: f"P{item:04}",
    "small numbers": str,
    "long numbers": lambda item: str(70_000 + 37 * item),
}


def as_text(rows, separator=",", end="\n"):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator=end).writerows(rows)
    return buffer.getvalue()


def padded(rows):
    width = max(map(len, rows))
    return [[*row, *[""] * (width - len(row))] for row in rows]


FORMS = {
    "ragged": as_text,
    "padded": lambda rows: as_text(padded(rows)),
    "Excel": lambda rows: "\ufeff" + as_text(padded(rows), ";", "\r\n"),
    "tabs": lambda rows: as_text(rows, "\t").encode("utf-16"),
    "spaced": lambda rows: as_text(rows, " "),
    "titled": lambda rows: "Spring report\n\n" + as_text([*rows[:3], [], *rows[3:]]),
    "xlsx": workbook,
    "JSON": json.dumps,
}


def random_lists(seed, name):
    chance = random.Random(seed)
    items, count = chance.choice([8, 30, 400]), chance.choice([12, 40, 300])
    draw = lambda: {int(items * chance.random() ** 2) for _ in range(chance.randint(1, 7))}  # noqa: E731
    lists = [sorted(draw()) for _ in range(count)]
    if seed % 2:
        lists = [chance.sample(each, len(each)) for each in lists]
    return [list(map(name, each)) for each in lists]


def text_pairs(data, **options):
    return {(str(user), str(item)) for user, item in pairs(data, **options)}


def read_or_asked(data, expected, layout):
    """Whether it was read with no option. It must never be misread."""
    assert text_pairs(data, layout=layout) == expected
    try:
        assert text_pairs(data) == expected
    except alsoliked.DataError as error:
        assert "`layout`" in str(error) or "`header`" in str(error)
        return False
    return True


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("names", NAMES)
def test_baskets_and_lists_are_never_misread(form, names, write):
    found = []
    for seed in range(6):
        lists = random_lists(seed, NAMES[names])
        users = [str(n) if "numbers" in names else f"U{n}" for n in range(1, len(lists) + 1)]
        baskets = {(str(n), item) for n, items in enumerate(lists, 1) for item in items}
        found.append(read_or_asked(write(FORMS[form](lists)), baskets, "baskets"))
        rows = [[user, *items] for user, items in zip(users, lists, strict=True)]
        expected = {(row[0], item) for row in rows for item in row[1:]}
        found.append(read_or_asked(write(FORMS[form](rows)), expected, "lists"))
    assert sum(found) >= (9 if names == "small numbers" else 11)


BASKETS = [["milk", "bread"], ["bread", "eggs", "milk"], ["eggs"], ["milk", "eggs", "tea"]]
NUMBERED = [(n, item) for n, basket in enumerate(BASKETS, 1) for item in basket]


@pytest.mark.parametrize(
    "make",
    [
        lambda write: BASKETS,
        lambda write: list(map(set, BASKETS)),
        lambda write: pd.DataFrame(padded(BASKETS)),
        lambda write: write(as_text([["Item 1", "Item 2", "Item 3"], *padded(BASKETS)])),
        lambda write: write(
            as_text(
                [
                    ["Item(s)", "Item 1", "Item 2", "Item 3"],
                    *padded([[len(each), *each] for each in BASKETS]),
                ]
            )
        ),
        lambda write: pd.DataFrame([dict.fromkeys(each, True) for each in BASKETS]).notna(),
        lambda write: write(
            pd.DataFrame([dict.fromkeys(each, 1) for each in BASKETS]).to_csv(index=False)
        ),
    ],
)
def test_baskets_are_numbered_from_1(make, write):
    assert sorted(pairs(make(write))) == sorted(NUMBERED)


def test_later_baskets_get_later_numbers_and_do_not_mix_with_users(write):
    model = alsoliked.fit(BASKETS)
    assert answers(model.update([["tea", "jam"]])) == answers(
        alsoliked.fit([*BASKETS, ["tea", "jam"]])
    )
    assert sizes([write(as_text(BASKETS), name) for name in "ab"]) == (8, 4, 18)
    for mixed in (lambda: model.update(FIVE), lambda: alsoliked.fit(FIVE).update(BASKETS)):
        with pytest.raises(alsoliked.DataError, match="cannot hold both"):
            mixed()


def test_a_basket_in_one_cell(write):
    path = write(as_text([[",".join(each)] for each in BASKETS]))
    assert pairs(path, layout="baskets", item_separator=",") == NUMBERED
    for options in ({}, {"layout": "baskets"}):
        with pytest.raises(alsoliked.DataError, match="`item_separator`"):
            read(path, **options)


def test_an_open_quote_in_a_basket_is_reported(write):
    with pytest.raises(alsoliked.DataError, match="line 5: a quote"):
        read(write(as_text(BASKETS) + 'milk,"tea\n'))


ITEMS = sorted({item for _, item in PAIRS})


def grid(corner, yes, no):
    return [
        [corner, *ITEMS],
        *([user, *(yes if item in FIVE[user] else no for item in ITEMS)] for user in FIVE),
    ]


@pytest.mark.parametrize("form", [name for name in FORMS if name != "spaced"])
@pytest.mark.parametrize(
    "marks", [(1, 0), (1, ""), ("x", ""), ("X", "-"), ("yes", "no"), (4, ""), (4.5, 0)]
)
def test_grids_either_way_round(form, marks, write):
    def saved(rows):
        return write(FORMS[form]([list(row) for row in rows]))

    assert text_pairs(saved(grid("Member", *marks))) == set(PAIRS)
    assert text_pairs(saved(zip(*grid("Book", *marks), strict=True))) == set(PAIRS)
    assert not read_or_asked(saved(grid("", *marks)), set(PAIRS), "users-by-items")
    ratings = read(saved(grid("Member", *marks))).events.rating
    assert set(ratings) == {marks[0]} if marks[0] in (4, 4.5) else ratings is None


def test_the_manuals_own_grid(write):
    page = (ROOT / "docs" / "how-it-works.md").read_text()
    assert text_pairs(write(page[page.index("\n|") :].split("\n\n")[0])) == set(PAIRS)


def test_crosstabs_and_pivots(write):
    frame = pd.DataFrame(
        [(n % 5, 10 + n % 7, 1 + n % 4) for n in range(20)], columns=["user", "item", "rating"]
    )
    plain, rated = answers(alsoliked.fit(frame[["user", "item"]])), answers(alsoliked.fit(frame))
    for margins in (False, True):
        for crosstab in (
            pd.crosstab(frame.user, frame.item, margins=margins),
            pd.crosstab(frame.item, frame.user, margins=margins),
        ):
            assert answers(alsoliked.fit(crosstab)) == plain
            assert sizes(write(crosstab.to_csv())) == (5, 7, 20)
    pivot = frame.pivot(index="user", columns="item", values="rating")
    for each in (pivot, pivot.T, pivot.fillna(0), frame.pivot_table(index="user", columns="item")):
        assert answers(alsoliked.fit(each)) == rated


def test_a_grid_may_be_wider_than_any_other_table(write):
    frame = pd.DataFrame(np.eye(3, 3000, dtype=int)).add_prefix("film ").rename_axis("user")
    assert sizes(write(frame.to_csv())) == sizes(frame) == (3, 3, 3)


def test_arrays_and_the_values_of_a_matrix():
    values = np.array([[5, 0, 1, 0, 4], [4, 3, 0, 0, 0], [0, 5, 2, 4, 0]])
    rows = [(user, item, values[user, item]) for user, item in zip(*values.nonzero(), strict=True)]
    expected, matrix = answers(alsoliked.fit(rows)), scipy.sparse.csr_array(values)
    assert answers(alsoliked.fit(values)) == expected
    assert answers(alsoliked.fit(np.array(rows), layout="rows")) == expected
    assert answers(alsoliked.fit(matrix, rating_column="value")) == expected
    assert (
        answers(alsoliked.fit(matrix.T, rating_column="value", layout="items-by-users")) == expected
    )
    assert answers(alsoliked.fit(values > 0)) == answers(alsoliked.fit(matrix))
    assert read(matrix, quantity_column="value").events.values["quantity"].sum() == 28_000_000
    assert pairs(np.array([[100, 7], [101, 8]])) == [(100, 7), (101, 8)]
    with pytest.raises(alsoliked.DataError, match="`layout`"):
        read(np.array(rows))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (FIVE, {"layout": "baskets"}),
        (FIVE, {"user_column": "name"}),
        (BASKETS, {"time_column": 2}),
        (scipy.sparse.eye_array(2), {"rating_column": "stars"}),
        (scipy.sparse.eye_array(2), {"layout": "lists"}),
    ],
)
def test_options_that_cannot_apply_are_refused(data, options):
    with pytest.raises(alsoliked.OptionError, match=next(iter(options))):
        alsoliked.fit(data, **options)


def test_baskets_as_pandas_and_markdown_write_them(write):
    frame = pd.DataFrame(padded(BASKETS)).replace("", None)
    assert pairs(write(frame.to_csv(index=False, na_rep="NaN"))) == NUMBERED
    assert pairs(write(frame.to_csv())) == [(str(n - 1), item) for n, item in NUMBERED]
    assert pairs(write(f"```csv\n{as_text(BASKETS)}```\n")) == NUMBERED


def test_a_grid_with_no_labels_or_with_other_columns(write):
    values = [[5, 3, 0, 1], [4, 0, 0, 1], [1, 1, 0, 5]]
    for data in (values, write(as_text(values))):
        assert sizes(data, layout="users-by-items") == (3, 3, 8)
        with pytest.raises(alsoliked.DataError, match="`layout`"):
            read(data)
    rows = grid("Name", 1, 0)
    form = write(
        as_text([["Timestamp" if not n else "2024-01-31", *row] for n, row in enumerate(rows)])
    )
    assert text_pairs(form, layout="users-by-items", user_column="Name") == set(PAIRS)
    with pytest.raises(alsoliked.DataError, match="'Age'"):
        read(
            write(as_text([["user", "Age", *ITEMS], *([row[0], 30, *row[1:]] for row in rows[1:])]))
        )


def test_dummies_and_counts_are_no_lists_and_no_ratings():
    frame = pd.DataFrame(PAIRS + PAIRS[:4] + PAIRS[:1] * 3, columns=["user", "item"])
    assert alsoliked.fit(pd.crosstab(frame.user, frame.item)).info()["columns"]["quantity"]
    frame["item"] = frame.item.factorize()[0]
    assert sizes(pd.get_dummies(frame, columns=["item"])) == (5, 5, 12)


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("x", "")])
@pytest.mark.parametrize(
    "text",
    [
        "user,Mug,Tray,Mat,Remarks\nida,{y},{y},{n},checked\njon,{n},{y},{y},late\n",
        "Mug,Tray,Mat,user\n{y},{y},{n},ida\n{n},{y},{y},jon\n",
    ],
)
def test_a_grid_with_a_stray_column_is_told_how_to_mend_it(tmp_path, text, yes, no):
    path = tmp_path / "grid.csv"
    path.write_text(text.format(y=yes, n=no))
    with pytest.raises(alsoliked.DataError, match="If it is a grid, move its labels to the first"):
        alsoliked.fit(path)
    path.write_text(f"user,Mug,Tray,Mat\nida,{yes},{yes},{no}\njon,{no},{yes},{yes}\n")
    info = alsoliked.fit(path).info()
    assert (info["users"], info["items"], info["likes"]) == (2, 3, 4)
