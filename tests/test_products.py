"""What an item counts as: a variant as its parent, and an ignored one as nothing."""

import random

import pytest
from serving import Service
from support import EXPORTS, FIVE, FIVE_FILE, answers, ids, random_events

import alsoliked

ORDERS = """\
customer,sku,style,date
Asha,shirt-s,shirt,2024-01-01
Asha,shirt-m,shirt,2024-01-02
Asha,cap,,2024-01-02
Ben,shirt-m,shirt,2024-01-03
Ben,sock-red,sock,2024-01-03
Cai,,sock,2024-01-04
"""
PRODUCTS = """\
Handle,Title,Vendor,Variant SKU,Size,Variant Inventory Qty,Variant Price
shirt,Linen Shirt,Moss,shirt-s,S,0,20.00
shirt,,,shirt-m,M,4,25.00
shirt,,,shirt-l,L,,15.00
shirt,,,,,,
sock,Wool Sock,Fern,sock-red,M,0,5.00
"""


@pytest.fixture
def shop(write):
    orders = write(ORDERS.replace("Cai,,", "Cai,sock-red,"))
    return alsoliked.fit(
        orders,
        catalogue=write(PRODUCTS, "products.csv"),
        parent_column="Handle",
        catalogue_column="Variant SKU",
    )


def test_parents_in_the_events(write, tmp_path):
    alsoliked.fit(write(ORDERS), parent_column="style").save(tmp_path / "model")
    model = alsoliked.load(tmp_path / "model")
    assert ids(model.popular()) == ["shirt", "sock", "cap"]
    assert model.similar_items("shirt-s") == model.similar_items("shirt")
    assert ids(model.recommend(basket="shirt-m", exclude="sock-red")) == ["cap"]
    later = model.update([{"customer": "Dee", "sku": "shirt-s", "date": "2024-02-01"}])
    assert ids(later.history("Dee")) == ["shirt"]


def test_a_product_is_allowed_if_one_variant_meets_all_conditions(shop):
    def allowed(*where):
        found = shop.popular(where=where, attributes=["Size", "Vendor"])
        return [
            (each.title, *values.values())
            for each, values in zip(found, found.attributes, strict=True)
        ]

    assert allowed("variant inventory qty>0") == [("Linen Shirt", "M", "Moss")]
    assert allowed("variant inventory qty>0", "variant price<21") == []
    assert allowed("vendor=Moss", "size=L") == [("Linen Shirt", "L", "Moss")]


def test_a_stock_list_of_variants_reaches_their_product(shop, write):
    stock = write("Variant SKU,Variant Inventory Qty\nshirt-m,0\nsock-red,9\n", "stock.csv")
    assert ids(shop.update(catalogue=stock).popular(where="variant inventory qty>0")) == ["sock"]


@pytest.mark.parametrize("seed", range(12))
def test_parents_give_the_model_of_the_same_rows_by_parent(seed):
    """Variants and parents are both numbered from 0, as a library's copies and titles may be."""
    chance, events = random.Random(seed), random_events(seed, items=20)
    parent = {str(item): str(chance.randrange(1, 8)) for item in range(20)}
    for event in events:
        del event["title"]
    used = sorted({each["item"] for each in events})
    listed = [{"item": item, "work": parent[item]} for item in used]
    expected = answers(alsoliked.fit([each | {"item": parent[each["item"]]} for each in events]))
    with_column = [each | {"work": parent[each["item"]]} for each in events]
    named, both = {"parent_column": "work"}, {"parent_column": "work", "catalogue": listed}
    for model in (
        alsoliked.fit(with_column, **named),
        alsoliked.fit(with_column[:50], **named).update(with_column[50:], overlap="keep"),
        alsoliked.fit(events, **both),
        alsoliked.fit(events).update(**both).update(catalogue=listed),
        alsoliked.fit(events[:50], **both).update(events[50:], overlap="keep"),
    ):
        assert answers(model) == expected


def test_an_unlisted_copy_is_not_taken_for_the_title_of_its_number():
    copies = [{"item": 1, "work": 2}, {"item": 2, "work": 3}]
    model = alsoliked.fit({"Asha": [1, 3], "Ben": [2]}, catalogue=copies, parent_column="work")
    assert (ids(model.history("Asha")), model.info()["dropped_because"]) == ([2], {"no parent": 1})


def test_copies_stay_numbered_apart_after_an_erasure(tmp_path):
    copies = [{"item": copy, "work": work} for copy, work in {1: 1, 2: 1, 3: 2, 4: 3, 5: 3}.items()]
    loans = [{"user": 1, "item": copy, "time": 1e9} for copy in (1, 3)]
    model = alsoliked.fit(loans, catalogue=copies, parent_column="work")
    model.forget(items=2).save(tmp_path / "model")
    assert ids(alsoliked.load(tmp_path / "model").update(loans).history(1)) == [1]


def test_a_variant_in_another_case_is_the_same():
    listed = [{"item": "SHIRT-S", "style": "SHIRT", "stock": 1}]
    model = alsoliked.fit(
        {"a": ["SHIRT-S"]}, catalogue=listed, parent_column="style", ignore_case=True
    )
    assert not model.update(catalogue=[{"item": "shirt-s", "stock": 0}]).popular(where="stock>0")


@pytest.mark.filterwarnings("error")
def test_a_variant_and_its_parent_in_another_case_have_not_moved():
    listed = [{"item": "SHIRT-S", "style": "SHIRT", "stock": 1}]
    options = {"catalogue": listed, "parent_column": "style", "ignore_case": True}
    model = alsoliked.fit({"a": ["SHIRT-S"]}, **options)
    newer = model.update(catalogue=[{"item": "shirt-s", "style": "shirt", "stock": 0}])
    assert ids(newer.popular(where="stock=0")) == ["SHIRT"]


def test_whole_numbers_stay_so_where_a_parent_is_blank():
    listed = [{"item": 101, "style": 9}, {"item": 5, "style": None}]
    assert ids(alsoliked.fit({1: [101, 5]}, catalogue=listed, parent_column="style").popular()) == [
        5,
        9,
    ]


def test_a_woocommerce_parent_with_no_sku(write):
    rows = (
        "ID,Type,SKU,Name,Parent,Stock\n105,variable,,Scarf,,\n"
        "106,variation,RED,Scarf - Red,id:105,0\n107,variation,BLUE,Scarf - Blue,id:105,2\n"
    )
    model = alsoliked.fit({"a": ["RED"]}, catalogue=write(rows), parent_column="Parent")
    found = model.popular(where="stock>0", attributes="variant")
    assert (found[0].title, found.attributes) == ("Scarf", [{"variant": "BLUE"}])


def test_one_variants_price_is_not_the_others(write):
    rows = "sku,style,size,Sale price,Vendor\ns,shirt,S,9,Moss\nm,shirt,M,,\n"
    model = alsoliked.fit({"a": ["s"]}, catalogue=write(rows), parent_column="style")
    found = model.popular(where="size=M", attributes=["sale price", "vendor"])
    assert found.attributes == [{"Sale price": None, "Vendor": "Moss"}]


def test_the_parent_0_is_none():
    rows = [(10, 0, "Shirt"), (11, 10, "Shirt - S"), (12, 10, "Shirt - M"), (20, 0, "Cap")]
    listed = [dict(zip(("id", "post_parent", "name"), row, strict=True)) for row in rows]
    model = alsoliked.fit(
        {"Asha": [11, 20], "Ben": [12]}, catalogue=listed, parent_column="post_parent"
    )
    assert [each[:2] for each in model.popular()] == [(10, "Shirt"), (20, "Cap")]


def test_a_missing_column_and_a_moved_variant_are_named(write, shop):
    with pytest.raises(alsoliked.OptionError, match=r"no column 'model' \(`parent_column`"):
        alsoliked.fit(write(ORDERS), parent_column="model")
    with pytest.warns(alsoliked.Notice, match="parent has changed for 1 variant"):
        shop.update(catalogue=[{"Variant SKU": "shirt-s", "Handle": "blouse"}])


def test_an_erased_product_does_not_come_back_as_its_variants(shop, write, tmp_path):
    erased, listed = shop.forget(items="shirt-l"), write(PRODUCTS, "products.csv")
    for model in (
        erased,
        erased.update(catalogue=listed),
        erased.update(write(ORDERS), catalogue=listed),
    ):
        model.save(tmp_path / "model")
        assert b"shirt" not in (tmp_path / "model").read_bytes().lower()
    assert ids(erased.update(write(ORDERS)).popular()) == ["sock", "cap"]


def test_copies_in_a_librarys_export():
    path = EXPORTS / "koha-issues.csv"
    model = alsoliked.fit(path, parent_column="biblionumber")
    assert answers(model) == answers(alsoliked.fit(path))
    assert model.similar_items("00034010") == model.similar_items("2")


@pytest.mark.parametrize("seed", range(6))
def test_an_ignored_item_is_as_if_it_had_no_rows(seed, tmp_path):
    events = random_events(seed)
    expected = answers(alsoliked.fit([each for each in events if each["item"] not in ("0", "3")]))
    alsoliked.fit(events[:60], ignore=[0, "3.0"]).save(tmp_path / "model")
    for model in (
        alsoliked.load(tmp_path / "model").update(events[60:], overlap="keep"),
        alsoliked.fit(events, ignore="0").update(ignore=3),
    ):
        assert answers(model)[1:] == expected[1:]


def test_an_ignored_item_is_in_no_measurement_and_no_catalogue():
    events = random_events(0, 60, 20, 900)
    kept = [each for each in events if each["item"] != "0"]
    one, other = alsoliked.evaluate(events, ignore="0"), alsoliked.evaluate(kept)
    assert one.results[0]["ndcg"] == pytest.approx(other.results[0]["ndcg"])
    assert "--ignore 0" in repr(alsoliked.tune(events, 0, ignore="0").tuning)
    model = alsoliked.fit(FIVE, catalogue={"Dune": "Sand", "Emma": "Tea"}, ignore="Dune")
    assert not model.search("sand")
    assert model.recommend(basket=["Dune", "Emma"], n=1).notices == []
    with pytest.raises(alsoliked.UnknownIdError, match="`ignore` keeps 'Dune' out"):
        model.similar_items("Dune")


def test_a_file_of_ids_to_ignore(cli, write):
    found = cli.json(
        "info", FIVE_FILE, "--ignore", "Dune", "--ignore-file", write("Emma\nHamlet\n")
    )
    assert (found["items"], sorted(found["settings"]["ignore"])) == (2, ["Dune", "Emma", "Hamlet"])


def test_a_wrong_id_to_ignore_is_named(shop):
    with pytest.warns(alsoliked.Notice, match="leaves out all of 'shirt'"):
        assert "shirt" not in ids(shop.update(ignore="shirt-s").popular())
    with pytest.raises(alsoliked.OptionError, match="none are given"):
        shop.update(ignore="cap", title_column="name")
    with pytest.warns(alsoliked.Notice, match="No row has the item 'post'"):
        alsoliked.fit(FIVE, ignore="post")
    with pytest.raises(alsoliked.OptionError, match="'Sand' is the title of 'Dune'"):
        alsoliked.fit(FIVE, catalogue={"Dune": "Sand"}, ignore="Sand")


def test_posted_events_count_as_parents_and_never_as_ignored_items(shop, tmp_path):
    shop.update(ignore="cap").save(tmp_path / "model")
    with Service(tmp_path / "model") as service:
        service.tell(("Dee", "shirt-l"), ("Dee", "cap"), ("Dee", "hat"))
        assert service.ids("/history", user="Dee") == ["hat", "shirt"]
    assert sorted(
        set(alsoliked.load(tmp_path / "model").all_recommendations()["item"].to_pylist())
    ) == ["hat", "shirt", "sock"]
