"""Files in the layouts of real exports, and the choice of columns by their values."""

import json
import random
import sqlite3

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from samples import PAIRS, lines, open_document, workbook
from support import EXPORTS, answers, pairs, read, sizes

import alsoliked

INSTACART = [EXPORTS / "instacart-orders.csv", EXPORTS / "instacart-order-products.csv"]
MIND = {"user_column": 2, "item_column": 4, "item_separator": " "}


@pytest.mark.parametrize(
    ("name", "options", "expected", "columns"),
    [
        ("baskets-padded.csv", {}, (9, 5, 20), {}),
        ("baskets-ragged.csv", {}, (10, 5, 19), {}),
        ("citeulike-counts.dat", {}, (8, 6, 24), {}),
        ("grid-01.csv", {}, (6, 5, 13), {}),
        ("grid-ratings.csv", {"layout": "items-by-users"}, (5, 6, 14), {"rating": "value"}),
        ("shopify-no-skus.csv", {}, (5, 5, 12), {"title": "Lineitem name"}),
        ("shopify-some-skus.csv", {}, (5, 5, 12), {"title": "Lineitem name"}),
        ("etsy-no-skus.csv", {}, (5, 5, 12), {"item": "Listing ID", "title": "Item Name"}),
        ("shopify-refunds.csv", {}, (4, 3, 6), {"kind": "Financial Status"}),
        ("shopify-api-orders.json", {}, (6, 5, 13), {"title": "line_items.title"}),
        ("ga4-events.jsonl", {}, (6, 5, 13), {"time": "event_timestamp"}),
        ("segment-events.jsonl", {}, (5, 5, 12), {"item": "properties.product_id"}),
        ("woo-products-in-a-cell.csv", {"item_separator": ","}, (6, 5, 13), {}),
        ("koha-issues.csv", {}, (5, 5, 12), {"item": "biblionumber"}),
        ("recbole.inter", {}, (5, 5, 12), {"rating": "rating:float", "time": "timestamp:float"}),
        ("hm.csv", {}, (5, 5, 12), {"time": "t_dat"}),
        ("label-01.csv", {}, (5, 5, 12), {"rating": "label"}),
        ("user-event-item.csv", {}, (5, 5, 12), {"kind": 2}),
        ("events-with-types.csv", {}, (5, 5, 10), {"kind": "event_type"}),
        ("mind-behaviors.tsv", MIND, (5, 5, 12), {}),
    ],
)
def test_exports(name, options, expected, columns):
    info = alsoliked.fit(EXPORTS / name, **options).info()
    assert (info["users"], info["items"], info["likes"]) == expected
    assert info["columns"].items() >= columns.items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["grid-ratings.csv"], "--layout"),
        (["grid-01.csv", "--item-column", "2"], "is a grid"),
        (["woo-products-in-a-cell.csv"], "--item-separator"),
        (["mind-behaviors.tsv"], "Its columns are"),
        (["mind-behaviors.tsv", "--user-column", "2", "--item-column", "4"], "--item-separator"),
        (["netflix-blocks.txt"], "blocks of rows"),
        (["netflix-blocks.txt", "--skip-bad-rows"], "blocks of rows"),
        (["instacart-order-products.csv"], "--user-column 'order_id' takes each order"),
        (["instacart-orders.csv"], "is the item"),
        (["hm.csv", "--layout", "sideways"], "one of rows"),
    ],
)
def test_refusals_name_a_cure_that_works(arguments, message, cli):
    said = cli.refusal("info", EXPORTS / arguments[0], *arguments[1:])
    assert message in said and "--skip-bad-rows" not in said


def test_an_item_that_everyone_disliked_is_never_recommended(cli):
    model = alsoliked.fit(EXPORTS / "all-dislike.csv")
    assert [each.item for each in model.recommend("ida")] == ["Oak Tray"]
    assert [each.item for each in model.recommend(basket="Fern Mug")] == ["Oak Tray"]
    assert "Tin Lamp" not in model.all_recommendations()["item"].to_pylist()
    assert model.similar_items("Fern Mug")[0].item == "Tin Lamp"
    assert "7 pairs (like 5, dislike 2)" in cli("info", EXPORTS / "all-dislike.csv").err


@pytest.mark.parametrize(
    ("header", "row", "item"),
    [
        ("user,sku,product name", "{0},,{1}", "product name"),
        ("user,item_id,product_id", "{0},L{2},{1}", "product_id"),
        ("user,sku,product_id", "{0},{1}-{3},{1}", "product_id"),
        ("user,item_id,product", "{0},{2},{1}", "product"),
        ("patron,barcode,title", "{0},{1}-{3},{1}", "title"),
        ("user,item,product name", "{0},{4},{1}", "product name"),
        ("user,entry_id,wine_id", "{0},{2},{1}", "wine_id"),
    ],
)
def test_the_item_is_chosen_by_its_values_too(header, row, item, write):
    rows = [row.format(*pair, n, n % 2, ["view", "buy"][n % 2]) for n, pair in enumerate(PAIRS)]
    path = write("\n".join([header, *rows]))
    assert (read(path).summary.columns["item"], pairs(path)) == (item, PAIRS)


def test_later_files_keep_the_item_column_of_the_first(write):
    header = "user,sku,product name\n"
    files = write(f"{header}a,,Mug\nb,,Mug\n"), write(f"{header}c,M-1,Mug\n", "later.csv")
    assert sizes(files) == (3, 1, 3)
    assert alsoliked.fit(files[0]).update(files[1]).popular()[0][:3] == ("Mug", "Mug", 3)


@pytest.mark.parametrize("form", ["{}", "[{}]"])
@pytest.mark.parametrize("separator", [", ", ";", "|"])
def test_lists_in_cells_stop_the_read_until_they_are_split(form, separator, write):
    quote = repr if form == "[{}]" else str
    lists = {user: [quote(item) for other, item in PAIRS if other == user] for user, _ in PAIRS}
    path = write(
        "user\titem\n"
        + "".join(f"{u}\t{form.format(separator.join(i))}\n" for u, i in lists.items())
    )
    with pytest.raises(alsoliked.DataError, match=f'`item_separator` "[{separator}]"'):
        read(path)
    assert pairs(path, item_separator=separator.strip()) == PAIRS
    assert len(pairs(path, item_separator="none")) == 5


@pytest.mark.parametrize(
    "titles",
    [
        ["Matrix, The", "Godfather, The", "Dune", "Piano, The", "Good, the Bad and the Ugly, The"],
        [f"{thing}, {colour}" for thing in ("Mug", "Cap") for colour in ("red", "blue")] + ["Mug"],
    ],
)
def test_titles_with_commas_are_no_lists(titles):
    assert sizes([{"user": "a", "item": title} for title in titles]) == (1, 5, 5)


@pytest.mark.parametrize(
    "rows", ["Ala,Lalka\nOla,Lalka\n", "Ala,Lalka\nOla,Potop\nEla,Ferdydurke\n"]
)
def test_a_header_in_unknown_words_above_few_rows(rows, write):
    path = write("Czytelnik,Ksiazka\n" + rows)
    with pytest.raises(alsoliked.DataError, match="could be a header"):
        read(path)
    assert pairs(path, header=True) == [tuple(row.split(",")) for row in rows.split()]


ORDERS = """Order ID,Customer,Order Status,Product
1,ida,paid,Mug
{},,,Tray
2,,paid,Mug
{},,,Lamp
3,jon,refunded,Mug
{},,,Tray
4,jon,paid,Mug
"""


@pytest.mark.parametrize("numbers", ["123", ["", "", ""]])
def test_an_orders_first_line_holds_for_its_other_lines(numbers, write):
    model = alsoliked.fit(write(ORDERS.format(*numbers)))
    assert [(each.item, each.score) for each in model.popular()] == [("Mug", 2), ("Tray", 1)]
    assert model.info()["dropped_because"] == {"no user": 2}


def test_the_lines_of_an_order_may_lie_anywhere(write):
    header, *rows = (EXPORTS / "shopify-refunds.csv").read_text().splitlines()
    random.Random(0).shuffle(rows)
    assert sizes(write("\n".join([header, *rows]))) == (4, 3, 6)


def test_two_shops_orders_of_one_number_are_kept_apart(write):
    other = write("Order ID,Customer,Product\n2,kit,Mat\n2,,Pot\n", "other.csv")
    assert ("kit", "Lamp") not in pairs([write(ORDERS.format(*"123")), other])


def test_orders_and_their_lines_are_joined(write):
    for files in (INSTACART, INSTACART[::-1], [pd.read_csv(each) for each in INSTACART]):
        info = alsoliked.fit(files).info()
        assert [info[name] for name in ("users", "items", "likes", "rows")] == [5, 5, 12, 15]
    assert sizes(INSTACART, user_column="user_id", item_column="product_id") == (5, 5, 12)
    assert sizes(INSTACART[1], user_column="order_id") == (6, 5, 15)
    orders = write(
        "id,email,status,created_at\n1,a@b.org,paid,2024-01-31\n2,a@b.org,cancelled,2024-02-01\n",
        "orders.csv",
    )
    items = write("id,order_id,sku\n1,1,Mug\n2,2,Tray\n3,9,Lamp\n", "lines.csv")
    assert sizes([orders, items], half_life=9) == (1, 1, 1)


NESTED = [
    {
        "customer": {"id": user, "address": {"title": "Ms"}},
        "created_at": "2024-01-31",
        "shipping_lines": [{"title": "Post", "code": "P"}],
        "line_items": [
            {"sku": item, "name": item.upper(), "quantity": 2, "tax_lines": [{"title": "VAT"}]}
            for other, item in PAIRS
            if other == user
        ],
    }
    for user in dict(PAIRS)
]


@pytest.mark.parametrize("form", ["list", "lines", "wrapped", "parquet", "pandas", "polars"])
def test_nested_records_give_a_row_for_each_line_item(form, write, tmp_path):
    pyarrow.parquet.write_table(pa.Table.from_pylist(NESTED), tmp_path / "orders")
    data = {
        "list": NESTED,
        "lines": write("\n".join(map(json.dumps, NESTED)), "lines"),
        "wrapped": write(json.dumps({"orders": NESTED, "errors": []}), "wrapped"),
        "parquet": tmp_path / "orders",
        "pandas": pd.DataFrame(NESTED),
        "polars": pl.DataFrame(NESTED),
    }[form]
    flat = [
        {"user": u, "item": i, "title": i.upper(), "quantity": 2, "date": "2024-01-31"}
        for u, i in PAIRS
    ]
    assert answers(alsoliked.fit(data)) == answers(alsoliked.fit(flat))
    assert pairs(data, item_column="line_items.name")[0] == ("Asha", "DUNE")
    with pytest.raises(alsoliked.DataError, match="do not go with those of the items"):
        read(data, title_column="shipping_lines.title")


def test_lists_within_lists():
    orders = [
        {"date": "2024-01-31", "items": [{"sku": "a"}, {"sku": "b"}]},
        {"date": "2024-02-01", "items": [{"sku": "c"}]},
    ]
    events = read([{"user": "ida", "orders": orders}]).events
    assert events.time.tolist() == [1706659200, 1706659200, 1706745600]


def test_generators_and_cursors(write, tmp_path):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE loans (book, member)")
    database.executemany("INSERT INTO loans (member, book) VALUES (?, ?)", PAIRS)
    write(lines("{},{}", "user,item\n"))
    expected = answers(alsoliked.fit(PAIRS))
    for data in (iter(PAIRS), database.execute("SELECT * FROM loans"), tmp_path.glob("*.csv")):
        assert answers(alsoliked.fit(data)) == expected
    assert answers(alsoliked.fit(PAIRS[:5]).update(iter(PAIRS[5:]))) == expected
    database.close()


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        ("cp1251", ["Война и мир", "Идиот"]),
        ("cp932", ["吾輩は猫である", "ノルウェイの森"]),
        ("koi8-r", ["Война и мир", "Идиот"]),
        ("cp1252", ["£5", "À la carte"]),
        ("cp1252", ["Les Misérables", "Größe"]),
    ],
)  # fmt: skip
def test_the_encoding_is_found_and_named(encoding, titles, write, cli):
    text = "user,item\n" + "ann,Plain title\n" * 900 + "".join(f"bo,{each}\n" for each in titles)
    path = write(text.encode(encoding))
    assert [item for _, item in pairs(path)[-2:]] == titles
    assert f"of text in {encoding}" in cli("info", path).err


def test_an_encoding_can_be_named_and_a_catalogue_may_still_be_utf_8(write):
    path = write("user,item\nAla,Żółć\n".encode("cp1250"))
    catalogue = write("item,title\nŻółć,Łódź\n", "catalogue.csv")
    assert alsoliked.fit(path, encoding="cp1250", catalogue=catalogue).popular()[0].title == "Łódź"
    with pytest.raises(alsoliked.DataError, match="not all in utf-8"):
        read(path, encoding="utf-8")
    for data, encoding in ((path, "klingon"), (path, "base64"), (PAIRS, "cp1250")):
        with pytest.raises(alsoliked.OptionError, match="`encoding`"):
            read(data, encoding=encoding)


def test_an_open_document_sheet_is_read(write):
    assert pairs(write(open_document([("user", "item"), *PAIRS]), "loans.ods")) == PAIRS


def test_what_windows_leaves_in_a_folder_is_passed_over(write, tmp_path):
    write("[.ShellClassInfo]\nIconResource=x\n".encode("utf-16"), "desktop.ini")
    write(workbook([["user", "item"], *PAIRS]), "loans.xlsx")
    assert pairs(tmp_path) == PAIRS


def test_data_with_no_likes_names_its_columns(write):
    with pytest.raises(alsoliked.DataError, match=r"no likes.*user = Customer, item = SKU"):
        alsoliked.fit(write("Customer,SKU\nida,\n"))


@pytest.mark.parametrize(
    "others", [lambda n: 0 if n % 3 else n + 1, lambda n: 1 + n % 2], ids=["guests", "staff"]
)
def test_an_id_that_many_customers_share_is_not_the_user(others):
    rows = [{"user_id": others(n), "email": f"p{n}@example.org", "sku": n % 4} for n in range(12)]
    assert sizes(rows) == (12, 4, 12)


def test_an_item_column_that_is_empty_further_down_stops_the_read(write):
    rows = "".join(f"u{n % 9},{'' if n > 300 else f'S{n % 7}'},Thing {n % 7}\n" for n in range(900))
    path = write("user,sku,product name\n" + rows)
    with pytest.raises(alsoliked.DataError, match=r"mostly empty.*'product name'"):
        read(path)
    assert len(pairs(path, item_column="product name")) == 900
    assert len(pairs(path, item_column="sku")) == 301


def test_events_that_have_no_item_at_all_stop_nothing(write):
    path = write("user,event,sku,product name\n" + "a,page_view,,\n" * 9 + "a,purchase,M-1,Mug\n")
    assert pairs(path) == [("a", "M-1")]


def test_events_that_name_one_item_beside_orders_that_list_several():
    view = {"event": "Product Viewed", "userId": "ida", "properties": {"product_id": "Mug"}}
    products = [{"product_id": "Tray"}, {"product_id": "Lamp"}]
    order = {"event": "Order Completed", "userId": "ida", "properties": {"products": products}}
    assert [item for _, item in pairs([view] * 9 + [order])][-3:] == ["Mug", "Tray", "Lamp"]


def test_records_deep_in_an_answer_and_quantities_in_a_list():
    assert len(pairs({"data": {"orders": {"edges": NESTED, "pageInfo": {"more": False}}}})) == 12
    assert pairs({"ida": "2x Mug, 1\u00d7 Tray"}, item_separator=",") == [
        ("ida", "Mug"),
        ("ida", "Tray"),
    ]


def test_an_orders_own_number_is_not_its_item(write):
    orders = write(
        "entity_id,increment_id,customer_id\n" + "".join(f"{n},10{n},{n % 2}\n" for n in range(6)),
        "orders.csv",
    )
    assert sizes([orders, write("order_id,sku\n0,Mug\n1,Mug\n1,Tray\n")]) == (2, 2, 3)


def test_a_half_with_no_rows_is_named(write):
    with pytest.raises(alsoliked.DataError, match=r"no rows of data in .*empty\.csv"):
        read([write("order_id,product_id\n", "empty.csv"), INSTACART[0]])
