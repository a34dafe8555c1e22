"""Ids, numbers and times, however they are written."""

import datetime

import pytest
from support import pairs, read

from alsoliked.reading.events import UNIT


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (["17850.0", "17850", "NULL", " 007"], ["17850", "17850", "007"]),
        (["1.0", "1", "1.5"], ["1.0", "1", "1.5"]),
        (["NA", "null", "Nan"], ["NA", "null", "Nan"]),
        (["Zoe\u0308", "Zo\u00eb", "zo\u00eb"], ["Zo\u00eb", "Zo\u00eb", "zo\u00eb"]),
    ],
)
def test_ids(written, kept, write):
    path = write("user,item\n" + "".join(f"{user},x\n" for user in written))
    assert [user for user, _ in pairs(path)] == kept


def test_json_numbers_are_ids_without_rounding(write):
    path = write('{"user": 12345678901234567890, "item": 7.0}\n{"user": "a", "item": 7}\n')
    assert pairs(path) == [("12345678901234567890", "7"), ("a", "7")]


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1,200", "2"], [1200, 2]),
        (["1.200", "0,5"], [1200, 0.5]),
        (["1\u00a0200,5", "1,250"], [1200.5, 1.25]),
        (["(3)", "3-", "\u22123", "n/a", "1e2"], [-3, -3, -3, 1, 100]),
    ],
)
def test_quantities(written, values, write):
    path = write("user;item;qty\n" + "".join(f"u;x;{each}\n" for each in written))
    assert (read(path).events.quantity / UNIT).tolist() == values


@pytest.mark.parametrize(
    ("written", "time_format"),
    [
        ("2024-01-31 15:04:00", None),
        ("2024-01-31T15:04:00.000Z", None),
        ("2024-01-31T17:04+02:00", None),
        ("2024/01/31T15:04:00", None),
        ("31/01/2024 15:04", None),
        ("1/31/24 3:04 PM", None),
        ("31.01.2024 15:04", None),
        ("Wed, 31 Jan 2024 15:04:00 GMT", None),
        ("January 31st, 2024 3:04pm", None),
        ("20240131150400", None),
        ("1706713440", None),
        ("1706713440000000", None),
        ("45322.6277777778", None),
        ("24-31-01 15h04", "%y-%d-%m %Hh%M"),
    ],
)
def test_times(written, time_format, write):
    path = write(f"user;item;date\nu;x;{written}\nu;y;\n")
    assert read(path, time_format=time_format).events.time.tolist() == [1706713440, float("-inf")]


def test_the_whole_column_settles_the_order_of_day_and_month(write):
    early = "user,item,date\n" + "u,x,01/02/2024\n" * 5000
    february = datetime.datetime(2024, 2, 1, tzinfo=datetime.UTC).timestamp()
    assert read(write(early + "u,y,13/02/2024\n")).events.time[0] == february
    assert read(write(early), time_format="day-first").events.time[0] == february
    assert read(write(early), time_format="month-first").events.time[0] == february - 30 * 86400
