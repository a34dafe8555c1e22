"""Files as people save them give the same likes as a clean one, or a message with the cause."""

import bz2
import gzip
import io
import json
import random
import re
import uuid
import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from samples import PAIRS, lines, workbook
from support import FIVE, INPUTS, pairs, read

import alsoliked
from alsoliked.reading.formats import streams

CLEAN = "user,item\n" + "".join(f"{user},{item}\n" for user, item in PAIRS)


RECORDS = [{"user": user, "item": item} for user, item in PAIRS]


def zipped(*contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"folder/{number}.csv", content)
    return buffer.getvalue()


def parquet():
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pa.Table.from_pylist(RECORDS), buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("path", sorted(INPUTS.glob("same-*")), ids=lambda path: path.name)
def test_awkward_files_give_the_worked_example(path, five):
    assert alsoliked.fit(path).all_recommendations() == five.all_recommendations()


def test_lists_in_a_cell_are_split_only_when_asked():
    path = INPUTS / "option-list-in-a-cell.tsv"
    assert pairs(path, item_separator=",") == PAIRS
    assert pairs(path, item_separator="none")[0] == ("Asha", "Dune, Emma")
    with pytest.raises(alsoliked.DataError, match="`item_separator`"):
        read(path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cut-short.csv.gz", "damaged or cut short"),
        ("header-only.csv", "no rows"),
        ("short-row.csv", "line 8: 1 value where 3"),
        ("unclosed-quote.csv", "line 5: a quote is opened"),
        ("unknown-columns.csv", r"ref.*code.*who.*what.*--user-column and --item-column"),
    ],
)
def test_broken_files_are_refused_with_the_cause(cli, name, message):
    assert re.search(message, cli.refusal("info", INPUTS / f"refuse-{name}"))


FORMS = {
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "  "),
    "no header, and spaces in the first row": lines("{},{}").replace("Asha,Dune", "Asha , Dune "),
    "spaces, no header": lines("{} {}"),
    "spaces and stars": lines("{} {} 4"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN.strip(),
    "empty rows": CLEAN.replace("\nBen", '\n\n  \n,\n"",""\nBen'),
    "all quoted": lines('"{}", "{}"', '"User ID", "Item ID"\n'),
    "spare separators in rows": lines("{},{},", "user,item\n"),
    "spare separators in the header": lines("{},{}", "user,item,,\n"),
    "Excel's hint": lines("{};{}", "sep=;\n"),
    "title": "Customer product report, March\n\n" + CLEAN.replace(",", ";"),
    "header again": CLEAN.replace("Cai,Emma", "user,item\nCai,Emma"),
    "totals": CLEAN + "Total,\n",
    "backslashes": lines(r'"{}";"{}";"say \"a;b\""', "user;item;note\n"),
    "quote inside": lines('{},{},"A" side', "user,item,note\n"),
    "one other id": lines("1,{},{}", "order_id,user,wine_id\n"),
    "titles for ids": lines("{},{},4", "Borrower,Title,Stars\n"),
    "a user per line": "".join(f"{user},{','.join(items)}\n" for user, items in FIVE.items()),
    "BOM": b"\xef\xbb\xbf" + CLEAN.encode(),
    "UTF-16 BE": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "bz2": bz2.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(CLEAN),
    "Parquet": parquet(),
    "zipped Parquet": zipped(parquet()),
    "xlsx": workbook(
        [["Loans"], [], ["Member", "Book"], *PAIRS[:5], []], [["Member", "Book"], *PAIRS[5:]]
    ),
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)),
    "JSON Lines with gaps": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "Python literals": "\n".join(map(repr, RECORDS)),
    "indented JSON": json.dumps(RECORDS, indent=1),
    "wrapped JSON": json.dumps({"count": 12, "data": RECORDS}),
    "JSON columns": json.dumps({"user": [p[0] for p in PAIRS], "item": [p[1] for p in PAIRS]}),
    "a comment above JSON": "// Exported today\n" + json.dumps(FIVE, indent=1),
    "no-break spaces": "".join(f"{user}\u00a0{' '.join(items)} \n" for user, items in FIVE.items()),
    "a user, a colon and a list": "".join(f"{u}: {', '.join(i)}\n" for u, i in FIVE.items()),
    "names and likes": CLEAN.replace("user,item", "Name,Likes"),
    "German": CLEAN.replace("user,item", "Kunde,Artikel"),
    "a comment, no header": lines("{},{}", "# likes, exported by hand\n"),
    "a Markdown table": lines("| {} | {} |", "| user | item |\n|---|---|\n"),
    "a code that is not the item's": lines("{},{},USD", "Customer,Product Name,Currency Code\n"),
    "sheets in another case": workbook(
        [["user", "item"], *PAIRS[:5]], [["User", "Item", "Note"], *PAIRS[5:]]
    ),
    "sheets with no header": workbook(PAIRS[:5], PAIRS[5:]),
    "lists in a sheet": workbook([[user, *items] for user, items in FIVE.items()]),
    "lists under a header": "Member,Books,,\n"
    + "".join(f"{u},{','.join(i)}\n" for u, i in FIVE.items()),
    "JSON rows": json.dumps([["user", "item"], *PAIRS]),
    "pandas' JSON": pd.DataFrame(RECORDS).to_json(),
    "pandas' split JSON": pd.DataFrame(RECORDS).to_json(orient="split"),
    "JSON users": json.dumps(FIVE),
    "JSON lists in records": "\n".join(
        json.dumps({"user": u, "items": i}) for u, i in FIVE.items()
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_file(form, write):
    assert pairs(write(FORMS[form], "data")) == PAIRS


@pytest.mark.parametrize(
    "data",
    [
        PAIRS,
        RECORDS,
        {user: iter(items) for user, items in FIVE.items()},
        pa.Table.from_pylist(RECORDS),
        pd.DataFrame(PAIRS),
        pd.DataFrame(RECORDS).astype("category").set_index("user"),
        pd.DataFrame(RECORDS).assign(other=[{"a": 1}, "x", object()] * 4),
        pl.DataFrame(RECORDS),
        pl.DataFrame(RECORDS).cast(pl.Categorical).lazy(),
        pl.DataFrame({"user": list(FIVE), "items": list(FIVE.values())}),
    ],
    ids=lambda data: type(data).__name__,
)
def test_frames_and_objects(data):
    assert pairs(data) == PAIRS


def test_what_is_left_unread_is_named(write, cli):
    path = write(
        workbook([["Loans"], ["user", "item"], *PAIRS], [["item", "price"], ["Dune", 5]]), "w.xlsx"
    )
    said = cli("info", path).err
    assert "Passed over 1 line above" in said and "Did not read" in said


def test_uuids_small_floats_and_periods():
    user = uuid.UUID(int=7)
    times = pd.period_range("2024-01-31", periods=1)
    data = pd.DataFrame({"user": [user], "item": pd.Series([3], dtype="float16"), "time": times})
    assert pairs(data) == [(str(user), 3)]
    assert read(data).events.time[0] == 1706659200


def test_a_folder_of_parts_with_their_own_layouts(tmp_path, write):
    write(CLEAN[: CLEAN.index("Cai")], "part-0.csv")
    write("item\tuser\n" + "".join(f"{item}\t{user}\n" for user, item in PAIRS[5:]), "part-1.tsv")
    write("done", "_SUCCESS")
    assert pairs(tmp_path) == pairs([tmp_path / "part-0.csv", tmp_path / "part-1.tsv"]) == PAIRS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("chunk", [2000, 2001, 2077])
def test_rows_and_letters_survive_the_ends_of_blocks(chunk, encoding, write, monkeypatch):
    monkeypatch.setattr(streams, "_CHUNK", chunk)
    chance = random.Random(chunk)
    notes = ["", "plain", '"two\r\nlines"', '"a ""b"",\r\n\r\nc"']
    expected = [(f"u{n}", "é€" * (n > 300) + str(n % 7) + "x") for n in range(900)]
    text = "user,item,note\r\n" + "".join(
        f"{u},{i},{chance.choice(notes)}\r\n" for u, i in expected
    )
    assert pairs(write(text.encode(encoding))) == expected
    with pytest.raises(alsoliked.DataError, match=f"line {text.count(chr(10)) + 1}:"):
        read(write((text + "short").encode(encoding)))
    listed = json.dumps([{"user": u, "item": i} for u, i in expected], ensure_ascii=False)
    assert pairs(write(listed.encode(encoding))) == expected


def test_ids_of_a_long_file_are_numbered_block_by_block(write, monkeypatch):
    monkeypatch.setattr(streams, "_CHUNK", 3000)
    monkeypatch.setattr("alsoliked.reading.raw_columns._FEW_ROWS", 100)
    chance = random.Random(0)
    names = ["".join(chance.choices("ab\u00e9", k=chance.randint(1, 20))) for _ in range(3000)]
    expected = [(chance.choice(names), chance.choice(names[:50])) for _ in range(9000)]
    path = write("user,item\n" + "".join(f"{user},{item} \n" for user, item in expected) + ",a\n")
    assert pairs([path, {7: [8]}]) == [*expected, ("7", "8")]
    assert len(read(path).events.users) == len(dict(expected))


def test_bad_rows_are_skipped_one_by_one_and_every_row_is_accounted_for(write):
    path = write('user,item,rating\na,x,5\nb\nc,"x,5\nd,x,five\n,x,5\ne,,5\nf,x,5,6\ng,x,\n')
    summary = read(path, skip_bad_rows=True).summary
    assert pairs(path, skip_bad_rows=True) == [("a", "x"), ("g", "x")]
    assert (summary.rows, summary.dropped) == (8, {"malformed": 4, "no user": 1, "no item": 1})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user,item,rating\na,x,5\n\nb,x,five\n", "line 4: the rating 'five'"),
        ("user,item,date\na,x,2024-02-30\n", "line 2: the time '2024-02-30'"),
        ('user,item,note\na,x,"oops\nb,x,ok\nc,x,12"\n', "line 2: a quote"),
        ('{"user": "a", "item": "x"}\n{"user": "b", "item"\n', "line 2: not a JSON record"),
        ('[{"user": "a", "item": "x"},\n{"user"', "line 2: not valid JSON"),
        ("user_id,customer_id,item\n1,2,3\n", "'user_id' or 'customer_id'.*user_column"),
        ("user,sku,product_id\n1,2,3\n", "'sku' or 'product_id'.*item_column"),
        ("user,order_id\n1,2\n", "which column.*is the item"),
        ("a,x,y\nb,y,z\n", "one like.*a user's list.*`layout`"),
        ("a,x,4,2\na,y,5,1\n", "more than one column could be the rating"),
        ("user,item,date\na,x,01/02/2024\n", "time_format"),
        ("user,item,date\na,x,13/02/2024\na,y,02/13/2024\n", "both day-first and month-first"),
        ("user,item,qty\na,x,1.200\na,x,-2\n", "1.2 or 1200"),
        ("user,isbn\na,9.78014E+12\nb,9.78015E+12\n", "spreadsheet has rounded"),
        ("Asha,Book\nBen,Pen\nBen,Ink\n", "could be a header or a like"),
        ("user,Maker ID,Title\na,1,x\nb,1,y\n", "'Maker ID' or 'Title'"),
        ("01/22/2024,Asha,Dune\n01/23/2024,Ben,Dune\n", "which column.*is the user"),
        (",0,1\n0,Asha,Dune\n1,Ben,Dune\n", "which column.*is the user"),
        ("", "no rows"),
        (bytes(range(256)) * 4, "not a model, Parquet, xlsx, or text"),
        (zipped(CLEAN, CLEAN), "holds 2 files"),
        (parquet()[:-20], "damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_one_way_is_refused(content, message, write):
    with pytest.raises(alsoliked.DataError, match=message):
        read(write(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: "user,item\na,b\n" + "x" * 2**25, "line 3: longer than the limit of 16 MB"),
        (lambda: "user,item\na," + "x" * 1001, "limit for an id is 1,000"),
        (lambda: '{"user": "a", "item": "b", "x": ' + "[" * 99 + "]" * 99 + "}", "deeper than"),
        (lambda: "[" * 100_000, "deeper than"),
        (lambda: "user,item" + ",x" * 2000 + "\n", "the limit is 1,000"),
    ],
)
def test_limits(content, message, write):
    with pytest.raises(alsoliked.LimitError, match=message):
        read(write(content()))


@pytest.mark.filterwarnings("ignore:Some")
def test_mangled_files_raise_only_our_errors(write):
    from fuzz_reading import mangled, try_reading

    chance = random.Random(0)
    outcomes = {try_reading(write(mangled(chance)), chance) for _ in range(600)}
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("seed", range(40))
def test_the_shortcut_for_plain_blocks_changes_no_row_and_no_message(seed, write, monkeypatch):
    chance = random.Random(seed)
    usual = ["a", '"b"', '"c,d"', '"e""f"', '"g h"']
    odd = ['""', '"', '"i', 'j"', '"k"l', ' "m"', '"n\no"', '"\\""', "", "p,q", '"r" ']
    cells = chance.choices(usual, k=16)
    for _ in range(seed % 4):
        cells[chance.randrange(16)] = chance.choice(odd)
    rows = [",".join(cells[at : at + 2]) for at in range(0, 16, 2)] + ['"",""'] * (seed % 5 == 0)
    rows += ["\x1a,\x1a"] * (seed % 8 == 4)
    path = write("user,item\n" + "\n".join(rows) + "\n")

    def outcome():
        try:
            return pairs(path), read(path).summary
        except alsoliked.DataError as error:
            return str(error)

    quick = outcome()
    monkeypatch.setattr(
        "alsoliked.reading.formats.delimited._Reader._looks_plain", lambda *_: False
    )
    assert quick == outcome()


def test_ids_that_a_workbook_has_rounded_are_refused(write):
    ids = [1234567890123456789, 1234567890123456999]
    with pytest.raises(alsoliked.DataError, match="spreadsheet has rounded"):
        read(write(workbook([["user", "item"], *([each, "x"] for each in ids)])))
    as_text = workbook([["user", "item"], *([str(each), "x"] for each in ids)])
    assert pairs(write(as_text)) == [(str(each), "x") for each in ids]


def test_one_file_given_twice_does_not_double_quantities(write):
    path = str(write("user,item,quantity\nu,x,2\n"))
    with pytest.raises(alsoliked.DataError, match="came before"):
        alsoliked.fit([path, path])
