"""Exports that overlap count each row once, or are refused where that cannot be told."""

import gzip
import random
from collections import Counter

import pyarrow.parquet
import pytest
from samples import workbook
from support import DAY, FIVE, FIVE_FILE, ROOT, answers, frame, random_events

import alsoliked

ORDERS = "user,item,date,quantity\n"
OLD_ORDERS = ROOT / "tests" / "fixtures" / "format-1-orders.model"
IN_OLD_ORDERS = (
    "Asha,Dune,2024-03-01 10:00,2\nAsha,Emma,2024-03-01 10:00,1\n"
    "Ben,Dune,2024-03-02 11:00,1\nBen,Dune,2024-03-03 09:00,-1\n"
    "Ben,Emma,2024-03-04 12:00,1\nBen,Emma,2024-03-05 12:00,1\n"
)


def purchases(model, user):
    """Each item's purchases, in data that spans too short a time for them to fade much."""
    return {each.item: round(each.score) for each in model.recommend(user, repeats="only")}


def rolling_exports(seed):
    """Events with equal rows, and weekly exports of them in which some rows come late."""
    chance, events = random.Random(seed), random_events(seed, 6, 5, 150)
    events += chance.sample(events, 30)
    for event in events:
        event["title"] = f"Item {event['item']}"
    days = [(event["time"] - 1_700_000_000) // DAY for event in events]
    known_on = [day + chance.choice([0, 0, 0, 3]) for day in days]
    exports = [
        [
            e
            for e, day, on in zip(events, days, known_on, strict=True)
            if end - 8 < day and on <= end
        ]
        for end in range(3, 25, 3)
    ]
    return events, exports


@pytest.mark.parametrize("seed", range(6))
def test_rolling_exports_equal_a_fresh_fit_on_each_row_once(seed, tmp_path):
    events, exports = rolling_exports(seed)
    expected, path = answers(alsoliked.fit(frame(events), half_life=3)), tmp_path / "model"
    alsoliked.fit(frame(exports[0]), half_life=3).save(path)
    for export in exports[1:]:
        alsoliked.load(path).update(frame(export)).save(path)
    at_once = alsoliked.fit(list(map(frame, exports)), half_life=3)
    for model in (alsoliked.load(path), at_once):
        assert answers(model) == expected
        skipped = sum(map(len, exports)) - len(events)
        assert model.info()["dropped_because"] == {"already read": skipped}


@pytest.mark.parametrize("seed", range(20))
def test_a_row_counts_as_often_as_the_export_that_has_it_most(seed):
    chance = random.Random(seed)
    exports = [chance.choices("abcd", k=chance.randrange(1, 9)) for _ in range(4)]
    tables = [frame([{"user": "u", "item": each, "time": 1e9} for each in e]) for e in exports]
    most = Counter()
    for export in exports:
        most |= Counter(export)
    assert purchases(alsoliked.fit(tables), "u") == most
    assert purchases(alsoliked.fit(tables[:2]).update(tables[2:]), "u") == most


def test_an_update_says_how_many_rows_it_had_in_whatever_form(cli, write, tmp_path):
    path = tmp_path / "model"
    cli("fit", write(ORDERS + "7,a,2024-01-31 10:00,2\n7,b,2024-01-31 10:00,1\n"), "-o", path)
    rows = "Qty;Date;Item;User\r\n-2;01.02.2024 09:00;a;7.0\r\n2,0;31.01.2024 10:00;a;7.0\r\n"
    assert (
        "dropped 1 (already read)" in cli("update", path, write(gzip.compress(rows.encode()))).err
    )
    assert purchases(alsoliked.load(path), 7) == {"b": 1}
    assert "dropped 2 (already read)" in cli("update", path, write(rows)).err


def test_the_parts_of_one_table_are_one_export_and_sheets_are_several(tmp_path, write):
    row = {"user": "u", "item": "a", "date": "2024-01-31"}
    (tmp_path / "table").mkdir()
    for name in ("00000-aa-c000", "00001-aa-c000", "00000-bb-c000"):
        pyarrow.parquet.write_table(frame([row]), tmp_path / "table" / f"part-{name}.parquet")
    assert purchases(alsoliked.fit(tmp_path / "table"), "u") == {"a": 2}
    sheet = [list(row), list(row.values())]
    assert purchases(alsoliked.fit(write(workbook(sheet, sheet))), "u") == {"a": 1}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("user,item,quantity\nu,a,1\n", "user,item,quantity\nu,a,1\nu,b,1\n"),
        ("user,item\nu,a\nv,c\nv,c\n", "user,item\nu,a\nu,b\n"),
        ("user,item\nu,a\n", "user,item,date\nu,a,2024-01-01\nu,b,2024-01-01\n"),
        (ORDERS + "u,a,2024-01-01,1\n", "user,item,quantity\nu,a,1\nu,b,1\n"),
        (ORDERS + "u,a,,1\nv,c,2024-01-01,1\n", ORDERS + "u,a,,1\nu,b,2024-01-01,1\n"),
    ],
)
def test_without_times_an_overlap_of_purchases_is_refused_and_the_cures_work(first, second, write):
    first, second = write(first, "first.csv"), write(second, "second.csv")
    for read in (
        lambda **options: alsoliked.fit(first).update(second, **options),
        lambda **options: alsoliked.fit([first, second], **options),
    ):
        with pytest.raises(alsoliked.DataError, match=r"1 row of .*second.csv.* `overlap`"):
            read()
        assert purchases(read(overlap="skip"), "u") == {"a": 1, "b": 1}
        assert purchases(read(overlap="keep"), "u") == {"a": 2, "b": 1}


def test_without_times_a_like_is_a_like_once_and_a_new_kind_of_row_is_no_overlap(five, write):
    again = five.update(FIVE_FILE).update({"Asha": ["Dune", "Hamlet"]})
    assert answers(again) == answers(alsoliked.fit(FIVE | {"Asha": ["Dune", "Emma", "Hamlet"]}))
    bought = alsoliked.fit(write("user,item,quantity\nu,a,1\nu,b,1\n"))
    assert purchases(bought.update(write("user,item,quantity\nu,a,-1\n")), "u") == {"b": 1}
    rated = alsoliked.fit({"u": {"a": 3, "b": 5}}).update({"u": {"a": 4, "b": 5}})
    assert rated.update({"u": {"a": 4}}).info()["dropped_because"] == {"already read": 2}


def test_a_model_of_format_1_takes_later_rows_and_then_knows_them(write, tmp_path):
    later = (
        "Asha,Dune,2024-03-06 10:00,-2\nBen,Dune,2024-03-06 10:00,1\nCai,Dune,2024-03-01 08:00,1\n"
    )
    expected = answers(alsoliked.fit(write(ORDERS + IN_OLD_ORDERS + later)))
    alsoliked.load(OLD_ORDERS).update(write(ORDERS + later)).save(tmp_path / "model")
    found = answers(alsoliked.load(tmp_path / "model").update(write(ORDERS + later)))
    # A total has the time of its last purchase alone, so repeats that are blended in weigh more.
    assert found[1].pop() != expected[1].pop()
    assert found == expected


@pytest.mark.parametrize("row", IN_OLD_ORDERS.splitlines())
def test_a_model_of_format_1_refuses_a_row_that_may_be_in_its_totals(row, write, tmp_path):
    alsoliked.load(OLD_ORDERS).update({"Zoe": ["Ulysses"]}).save(tmp_path / "model")
    for path in (OLD_ORDERS, tmp_path / "model"):
        model, export = alsoliked.load(path), write(f"{ORDERS}{row}\n")
        with pytest.raises(alsoliked.DataError, match=r"earlier alsoliked.*Fit it afresh"):
            model.update(export)
        assert answers(model.update(export, overlap="skip")) == answers(model)


@pytest.mark.parametrize("short", ["2024-01-31 10:07:37", "31/01/2024 10:07", "2024-01-31"])
def test_an_overlap_whose_times_are_cut_short_is_refused(short, write):
    whole = write(ORDERS + "u,a,2024-01-31 10:07:37.5,1\nv,a,2024-01-31 09:00:01.5,1\n", "whole")
    cut = write(f"{ORDERS}u,a,{short},1\nu,b,{short},1\n", "cut")
    for first, second in ((whole, cut), (cut, whole)):
        with pytest.raises(alsoliked.DataError, match="cut short"):
            alsoliked.fit(first).update(second)
        assert purchases(alsoliked.fit([first, second], overlap="skip"), "u") == {"a": 1, "b": 1}


def test_a_new_row_in_the_minute_of_a_known_one_is_no_overlap(write):
    first, later = "u,a,2024-01-31 10:07:00,1\n", "u,a,2024-01-31 10:07:40,1\n"
    model = alsoliked.fit(write(ORDERS + first)).update(write(ORDERS + first + later))
    assert purchases(model, "u") == {"a": 2}


@pytest.mark.parametrize(("key", "count"), [("store", 2), ("snapshot", 1)])
def test_partitions_are_one_export_unless_they_are_runs(key, count, tmp_path, write):
    for value in (1, 2):
        (tmp_path / f"{key}={value}").mkdir()
        write(ORDERS + "u,a,2024-01-31,1\n", f"{key}={value}/orders.csv")
    assert purchases(alsoliked.fit(tmp_path), "u") == {"a": count}


def test_exports_that_spell_a_number_differently_mean_one_id(write):
    files = [
        write(ORDERS + "7,a,2024-01-31,1\n", "1"),
        write(ORDERS + "7.0,a,2024-01-31,1\nguest,a,2024-01-31,1\n", "2"),
    ]
    assert answers(alsoliked.fit(files)) == answers(alsoliked.fit(files[0]).update(files[1]))
    assert alsoliked.fit(files).info()["users"] == 2


def test_an_update_settles_the_dislikes_as_a_fresh_fit_does():
    low, high = {"a": {"A": 1}, "b": {"A": 1, "B": 5}}, {"c": {"A": 5, "B": 5}, "d": {"B": 4}}
    assert answers(alsoliked.fit(low).update(high)) == answers(alsoliked.fit(low | high))
