"""Ids, numbers and times, however they are written."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from support import pairs, read

import alsoliked
from alsoliked.likes.fields import UNIT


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
    assert (read(path).events.values["quantity"] / UNIT).tolist() == values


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
        ("202401311504", None),
        ("20240131150400123", None),
        ("20240131T150400Z", None),
        ("01.31.2024 15:04", "month-first"),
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


@pytest.mark.parametrize("day", ["20240131", "45322"])
def test_a_zero_among_dates_is_a_gap(day, write):
    times = read(write(f"user,item,date\nu,x,{day}\nu,y,0\nu,z,00000000\n")).events.time
    assert times.tolist() == [1706659200, float("-inf"), float("-inf")]


@pytest.mark.parametrize(
    ("name", "written", "cause"),
    [
        ("date", ["20240131", "20240201", "99999999"], "line 4: the time '99999999' is not a date"),
        ("date", ["240125", "240203"], "too small for seconds"),
        ("date", ["2019", "2024"], "too small for seconds"),
        ("time", ["25012024", "01022024"], "too small for seconds"),
        ("date", ["24/01/25", "24/02/03", "24/12/31"], "may start with the year"),
        ("date", ["2024-01-31 10:00 +99:99"], "is not a date"),
        ("date", ["2024-01-31 13:00 am"], "is not a date"),
        ("quantity", ["1.5", "1,200", "2,5"], "both decimal points and commas"),
    ],
)
def test_a_column_that_would_be_misread_is_refused(name, written, cause, write):
    with pytest.raises(alsoliked.DataError, match=cause):
        read(write(f"user;item;{name}\n" + "".join(f"u;x;{each}\n" for each in written)))


def test_the_time_format_settles_digits_and_short_years(write):
    for written, form in (("31012024", "%d%m%Y"), ("24/01/31", "%y/%m/%d")):
        path = write(f"user,item,date\nu,x,{written}\n")
        assert read(path, time_format=form).events.time.tolist() == [1706659200]
    path = write("user,item,date\nu,x,31/01/24\nu,x,01/02/24\nu,x,15/03/09\n")
    assert read(path).events.time[0] == 1706659200


def test_an_id_is_the_same_in_every_type_of_number():
    columns = [[9780441013593.0, None], [9780441013593, 0], ["9780441013593", "0"]]
    tables = [pa.table({"user": ["u", "u"], "item": column}) for column in columns]
    decimals = pa.array([Decimal(9780441013593), Decimal(0)], pa.decimal128(38, 10))
    tables.append(pa.table({"user": ["u", "u"], "item": decimals}))
    assert read(tables).events.items.to_pylist() == ["9780441013593", "0"]


def test_a_title_that_is_a_long_number_keeps_its_digits(write):
    path = write('{"user": "u", "item": "x", "title": 9780441013593}\n')
    assert read(path).titles.to_pylist() == ["9780441013593"]
