"""Which row is the header, and which column has which role."""

import pytest
from samples import PAIRS, lines
from support import pairs, read

import alsoliked


@pytest.mark.parametrize(
    "text",
    [
        "Asha,Dune/Ben,Dune/Student,Book/Cai,Emma",
        "Asha,The Da Vinci Code/Ben,Dune",
        "Asha,The Mermaid/Ben,Blind Date",
        "Asha,Blind Date/Ben,Dune",
        "Asha,Book/Ben,Book",
        "guest,Dune/u1,Dune/u2,Emma/u3,Emma/u4,Dune",
    ],
)
def test_a_like_is_never_taken_for_a_header(text, write):
    assert pairs(write(text.replace("/", "\n"))) == [
        tuple(row.split(",")) for row in text.split("/")
    ]


def test_the_header_option_settles_a_doubt(write):
    path = write("Asha,Book\nBen,Pen\n")
    assert pairs(path, header=False) == [("Asha", "Book"), ("Ben", "Pen")]
    assert pairs(path, header=True) == [("Ben", "Pen")]


def test_lists_that_spill_over_columns(write):
    path = write("Member,Books,,\nAsha,Dune,Emma,\nBen,Dune,Emma,Persuasion\n")
    assert pairs(path, item_separator=",") == PAIRS[:5]


def test_a_part_with_no_header_has_the_columns_of_the_first(write):
    first, second = write("item,user\nx,A\n"), write("y,B\n", "second.csv")
    assert pairs([first, second]) == [("A", "x"), ("B", "y")]
    assert [each.item for each in alsoliked.fit(first).update(second).popular()] == ["x", "y"]


def test_the_catalogues_id_column_can_be_named(write):
    path = write("ID,SKU,Name\n1,A-1,Mug\n")
    with pytest.raises(alsoliked.DataError, match="catalogue_column"):
        alsoliked.fit({"u": [1]}, catalogue=path)
    assert (
        alsoliked.fit({"u": [1]}, catalogue=path, catalogue_column="ID").popular()[0].title == "Mug"
    )


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("InvoiceNo,StockCode,Description,Customer ID", {"user": 3, "item": 1, "title": 2}),
        ("asin,parent_asin,user_id,title,text", {"user": 2, "item": 1}),
        ("ISBN,Book,Member,Name", {"user": 2, "item": 0, "title": 1}),
        ("userID,artistID,weight", {"user": 0, "item": 1}),
        ("patron,isbn,Due Date,Checkout Date", {"user": 0, "item": 1, "time": 3}),
        ("Customer Name,Customer No,SKU,Qty", {"user": 1, "item": 2, "quantity": 3}),
    ],
)
def test_usual_column_names(header, expected, write):
    names = header.split(",")
    columns = read(write(header + "\n" + ",".join("1" * len(names)))).summary.columns
    assert columns == {role: names[place] for role, place in expected.items()}


def test_columns_by_name_position_or_none(write):
    path = write("ref,who,what,rating\n0,a,x,PG-13\n")
    assert pairs(path, user_column="WHO", item_column=3, rating_column="none") == [("a", "x")]
    assert pairs(write("B00005N7P0,AH2IFH762VY5U,5.0,1005177600\n")) == [
        ("AH2IFH762VY5U", "B00005N7P0")
    ]


@pytest.mark.parametrize(
    "content",
    [
        "1::Me &amp; You::Drama|War\n2::Other::Comedy\n",
        "{'asin': '1', 'title': 'Me &amp; You', 'categories': [['Drama', 'War']]}\n{'asin': '2'}\n",
        "Export\nid\tname\tdepartment\n1.0\t Me  & You\tWar\n",
    ],
)
def test_catalogues(content, write):
    model = alsoliked.fit({"u": [1, 2]}, catalogue=write(content))
    assert [(each.item, each.title) for each in model.popular(category="war")] == [(1, "Me & You")]


@pytest.mark.parametrize(
    "codes",
    [
        ["9780441013593", "9780141439587", "9780141439686", "9780743477123", "9780199535675"],
        ["1400032717", "1594480001", "1565125606", "1416914285", "1573225789"],
        ["4006381333931", "5901234123457", "8711253001202", "4012345678901", "5000112637922"],
        ["9780441013593"] * 5,
    ],
)
def test_product_codes_without_a_header_are_no_times_or_ratings(codes, write):
    code_of = dict(zip(sorted({item for _, item in PAIRS}), codes, strict=True))
    reading = read(write("".join(f"{user},{item},{code_of[item]}\n" for user, item in PAIRS)))
    assert reading.summary.columns == {"user": 1, "item": 2}


def test_times_without_a_header_are_still_times(write):
    rows = (f"{user},{item},{1400032717 + 60 * n}\n" for n, (user, item) in enumerate(PAIRS))
    assert read(write("".join(rows))).summary.columns == {"user": 1, "item": 2, "time": 3}


def test_a_header_in_unknown_words_is_never_quietly_a_like(write):
    path = write(lines("{},{}", "Lukija,Teos\n"))
    with pytest.raises(alsoliked.DataError, match="'Lukija, Teos', could be a header or a like"):
        read(path)
    assert pairs(path, header=False) == [("Lukija", "Teos"), *PAIRS]
    assert pairs(path, user_column="Lukija", item_column="Teos") == PAIRS


def test_a_german_export_has_all_its_columns_read(write):
    header = "Bestell_ID;Kunden-Nr.;Artikel-Nr.;Anzahl;Bestelldatum;Bezeichnung"
    columns = read(write(f"{header}\n1;2;3;-1;31.01.2024;Tasse\n")).summary.columns
    roles = ("user", "item", "quantity", "time", "title")
    assert [columns[role] for role in roles] == header.split(";")[1:]
    assert pairs(write("Bestell_ID,Kunde,Ware\n1,7,Dune\n")) == [("7", "Dune")]
