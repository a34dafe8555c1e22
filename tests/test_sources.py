"""Folders, workbooks, Python objects and our own CSV: no row is lost or misread in silence."""

import io
import subprocess
from collections import namedtuple

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest
import scipy.sparse
from samples import PAIRS, workbook
from support import COMMAND, answers, pairs, read

import alsoliked

CARDS = [4000123412341200 + number for number in range(30)]
ROUNDED = [card // 10 * 10 for card in CARDS]


@pytest.mark.parametrize("form", ["parquet", "csv"])
@pytest.mark.parametrize("by", [["date"], ["user", "date"], ["item"], ["store"]])
def test_columns_in_the_names_of_folders_are_read(form, by, tmp_path):
    rows = [
        {"user": user, "item": f"{item} / 1", "date": f"2024-01-{1 + n % 4:02}", "store": n % 2}
        for n, (user, item) in enumerate(PAIRS)
    ]
    table = pa.Table.from_pylist(rows)
    pyarrow.dataset.write_dataset(
        table, tmp_path, format=form, partitioning=by, partitioning_flavor="hive"
    )
    assert answers(alsoliked.fit(tmp_path, half_life=1)) == answers(
        alsoliked.fit(rows, half_life=1)
    )


def test_a_folders_name_gives_way_to_the_files_own_column(tmp_path, write):
    (tmp_path / "date=2024-02-01").mkdir()
    named = write("user,item,InvoiceDate\nu,a,2024-01-31\n", "date=2024-02-01/named.csv")
    bare = write("u,a\nu,b\n", "date=2024-02-01/bare.csv")
    assert (read(named).events.time[0], read(bare).events.time[0]) == (1706659200, 1706745600)


def test_only_the_folders_directly_above_a_file_are_its_partition(tmp_path, write):
    for folder, times in (
        ("date=2024-02-01/work", None),
        ("date=latest", None),
        ("year=2024/month=2/day=1", [1706745600]),
    ):
        (tmp_path / folder).mkdir(parents=True)
        found = read(write("user,item\nu,a\n", f"{folder}/data.csv")).events.time
        assert times == (found if found is None else found.tolist())


def test_a_folder_or_a_pattern_is_read_to_the_bottom_and_through_links(tmp_path, write):
    for folder in ("top/x/y", "top/_draft", "outside"):
        (tmp_path / folder).mkdir(parents=True)
    for user, folder in enumerate(("top", "top/x", "top/x/y", "top/_draft", "outside")):
        write(f"user,item\n{user},a\n", f"{folder}/data.csv")
    write('{"format": 1, "erasures": {}}', "top/shop.erasures")
    assert sorted(pairs(tmp_path / "top/**/*.csv")) == [(user, "a") for user in "012"]
    (tmp_path / "top/link").symlink_to(tmp_path / "outside")
    (tmp_path / "top/x/loop").symlink_to(tmp_path / "top")
    assert sorted(pairs(tmp_path / "top")) == [(user, "a") for user in "0124"]


@pytest.mark.parametrize("given", [".", "table", "table/day=1", "table/*/*.parquet"])
def test_a_delta_table_is_refused(given, tmp_path):
    for folder in ("_delta_log", "day=1"):
        (tmp_path / "table" / folder).mkdir(parents=True)
    rows = pa.table({"user": ["deleted"], "item": ["a"]})
    pyarrow.parquet.write_table(rows, tmp_path / "table" / "day=1" / "stale.parquet")
    with pytest.raises(alsoliked.DataError, match="Delta format"):
        alsoliked.fit(tmp_path / given)


def test_long_numbers_that_a_spreadsheet_rounded_are_refused(write):
    def forms(ids):
        rows = [["user", "item"], *([each, "a"] for each in ids)]
        text = "".join(f"{user},{item}\n" for user, item in rows)
        return [
            write(workbook(rows), "a"),
            write(text, "b"),
            pd.DataFrame(rows[1:], columns=rows[0]),
        ]

    for data in [*forms(ROUNDED), write(workbook([["user", "item"], [ROUNDED[0], "a"]]), "c")]:
        with pytest.raises(alsoliked.DataError, match="spreadsheet has rounded"):
            alsoliked.fit(data)
    assert [alsoliked.fit(data).info()["users"] for data in forms(CARDS)] == [30, 30, 30]
    assert pairs(write(workbook([["user", "item"], [str(ROUNDED[0]), "a"]]))) == [
        (str(ROUNDED[0]), "a")
    ]


def edited_workbook(edit, *sheets):
    book, buffer = openpyxl.load_workbook(io.BytesIO(workbook(*sheets))), io.BytesIO()
    edit(book.worksheets[1:])
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_left_unread(state, write, cli):
    def hide(sheets):
        sheets[0].sheet_state = state

    path = write(
        edited_workbook(hide, *([["user", "item"], [user, "a"]] for user in ("old", "new")))
    )
    assert pairs(path) == [("new", "a")]
    assert "it is hidden" in cli("info", path).err


def test_a_stray_far_cell_is_named_before_it_can_take_the_memory(write):
    def stray(address):
        content = edited_workbook(
            lambda sheets: sheets[0].__setitem__(address, "x"), [["user", "item"], *PAIRS]
        )
        return write(content)

    assert alsoliked.fit(stray("XFD3")).info()["likes"] == 12
    done = subprocess.run([*COMMAND, "info", stray("XFD900000")], capture_output=True, text=True)
    assert done.returncode == 1 and "cell XFD900000" in done.stderr


def test_nan_is_no_like_and_a_negative_value_is_a_dislike():
    values = np.array([[1, np.nan, -1], [1, 500, 0]])
    for data in (scipy.sparse.csr_array(values), {0: {0: 1, 1: np.nan, 2: -1}, 1: {0: 1, 1: 500}}):
        model = alsoliked.fit(data)
        assert [(each.item, each.score) for each in model.popular()] == [(0, 2), (1, 1)]
        assert [each.item for each in model.recommend(0)] == [1]
    assert pairs({"u": {"a": 5, "b": None}}) == [("u", "a")]
    assert pairs({"u": dict.fromkeys("ab")}) == [("u", "a"), ("u", "b")]


def test_a_dict_of_ratings_can_leave_them_unread():
    assert alsoliked.fit({"u": {"a": 1, "b": 5}}, rating_column="none").info()["scale"] is None


def test_named_tuples_are_read_by_their_names():
    like, pair = namedtuple("Like", "item user"), namedtuple("Pair", "a b")
    assert pairs([like(item, user) for user, item in PAIRS]) == PAIRS
    assert pairs(list(pd.DataFrame(PAIRS, columns=["user", "item"]).itertuples())) == PAIRS
    assert pairs([pair(*each) for each in PAIRS]) == PAIRS


def test_a_matrix_takes_a_frame_for_its_catalogue():
    catalogue = pd.DataFrame({"item": [0, 1], "title": ["Dune", "Emma"]})
    model = alsoliked.fit(scipy.sparse.csr_array(np.ones((1, 2))), catalogue=catalogue)
    assert model.similar_items("Dune")[0].title == "Emma"


def test_dates_among_times_since_1970_are_dates(write):
    seconds = "user,item,time\n" + "u,a,1706659200\n" * 3
    assert set(read(write(seconds + "u,b,20240131\n")).events.time) == {1706659200}
    model = alsoliked.fit(write(seconds)).update(write("user,item,time\nu,b,20240131\n"))
    assert [each.score for each in model.recommend("u", repeats="only")] == [3, 1]


AWKWARD = ["-SALE1", "+447700900001", "=1+1", "@x", "'-SALE1", "'tis", "-5", "a\tb"]


def test_our_own_csv_reads_back(cli, tmp_path, write):
    path, listed = tmp_path / "model", tmp_path / "listed.csv"
    alsoliked.fit({user: [*AWKWARD, "plain"] for user in [*AWKWARD, "me", "you"]}).save(path)
    for item in AWKWARD:
        cli("popular", path, f"--only={item}", "-o", listed)
        assert [
            each["item"] for each in cli.json("popular", path, "--only-file", listed)["results"]
        ] == [item]
    cut = cli.json("popular", path, "--only-file", write("'@x\n"))
    assert [each["item"] for each in cut["results"]] == ["@x"]
    cli("similar-users", path, "me", "--exclude", "you", "-o", listed)
    left = cli.json("similar-users", path, "me", "--exclude-file", listed)
    assert [each["user"] for each in left["results"]] == ["you"]


def test_piped_csv_keeps_ids_as_they_are_and_a_redirected_one_is_safe_to_open(write, tmp_path):
    command = [*COMMAND, "popular", write("user,item\nu,+447700900001\n"), "--format", "csv"]
    assert b',"+447700900001",' in subprocess.run(command, capture_output=True).stdout
    with open(tmp_path / "out.csv", "wb") as file:
        subprocess.run(command, stdout=file, stderr=subprocess.DEVNULL)
    assert b',"\'+447700900001",' in (tmp_path / "out.csv").read_bytes()


def test_a_name_too_long_for_sidecars_is_read_and_a_wrong_one_is_named(write):
    assert alsoliked.fit(write("user,item\nu,a\n", "x" * 250)).info()["likes"] == 1
    for name in ("user,item\n" * 500, "a\0b"):
        with pytest.raises(alsoliked.DataError, match="Cannot read"):
            alsoliked.fit(name)
