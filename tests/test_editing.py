"""`update` and `forget` equal a fresh fit, and keep their promises about files."""

import subprocess
import time

import pandas as pd
import pytest
from support import COMMAND, FIVE, FIVE_FILE, answers, frame, random_events

import alsoliked

SETTINGS = [
    {},
    {"similarity": "pearson", "neighbours": 3, "min_rating": 2},
    {"similarity": "learned", "half_life": 4, "trend": 0.5},
]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("seed", range(8))
def test_updates_and_erasures_equal_a_fresh_fit(seed, settings, tmp_path):
    events = random_events(seed, rows=150)
    alsoliked.fit(frame(events[:60]), **settings).save(tmp_path / "model")
    model = (
        alsoliked.load(tmp_path / "model").update(frame(events[60:90])).update(frame(events[90:]))
    )
    assert answers(model) == answers(alsoliked.fit(frame(events), **settings))
    left = [each for each in events if each["user"] not in ("0", "3") and each["item"] != "1"]
    assert answers(model.forget(["0", 3], "1")) == answers(alsoliked.fit(frame(left), **settings))


@pytest.mark.parametrize(
    "absent", [("rating",), ("time",), ("quantity", "title"), ("time", "quantity")]
)
@pytest.mark.parametrize("first", [True, False])
def test_either_side_of_an_update_may_lack_a_column(absent, first):
    early, late = random_events(1), random_events(2)
    bare, full = (early, late) if first else (late, early)
    bare = [{name: value for name, value in each.items() if name not in absent} for each in bare]
    both = [bare, full] if first else [full, bare]
    updated = alsoliked.fit(both[0]).update(both[1], overlap="keep")
    assert answers(updated) == answers(alsoliked.fit(full + bare))


def test_a_model_never_changes(five):
    before = answers(five)
    five.update({"Fay": ["Dune"]}).forget("Asha")
    assert answers(five) == before


def test_integer_ids_stay_integers_while_they_can(write):
    model = alsoliked.fit(pd.DataFrame({"user": [1, 1], "item": [10, 20]}))
    assert model.update(write("user,item\n2,10\n")).recommend(2)[0].item == 20
    assert model.update(write("user,item\n2,10\n2,X\n")).recommend(2)[0].item == "20"


def test_later_data_is_read_as_the_first_was(write):
    header = "InvoiceNo,CustomerID,StockCode,Date\n"
    model = alsoliked.fit(write(header + "i1,c,a,13/01/2024\n"), user_column="InvoiceNo")
    assert model.update(write(header + "i2,c,a,01/02/2024\n")).similar_users("i1")[0].user == "i2"
    with pytest.raises(alsoliked.DataError, match="fitted with 'InvoiceNo'"):
        model.update(write("CustomerID,StockCode\nc,a\n"))


def test_a_rating_off_the_scale_is_refused():
    with pytest.raises(alsoliked.DataError, match="8 is outside the fitted scale of 0 to 5"):
        alsoliked.fit({"u": {"a": 4}}).update({"v": {"a": 8}})


def test_a_newer_catalogue_renames_and_the_old_one_still_names_new_items():
    model = alsoliked.fit({"u": ["a"]}, catalogue={"a": "Old", "b": "Waiting"})
    model = model.update({"u": ["b"]}, catalogue={"a": "New"})
    assert [each.title for each in model.popular()] == ["New", "Waiting"]


def test_the_erased_leave_no_trace_and_an_old_export_cannot_bring_them_back(write, tmp_path, cli):
    header, path = "user,item,time,title\n", tmp_path / "shop.model"
    old = "Zebedee,rarity,17e8,Private Title\nZebedee,a,17e8,Odd Name\nAnn,a,17e8,A\n"
    export = write(header + old, "Zebedee.csv")
    assert (
        cli("fit", export, "-o", path).status
        == cli("forget", path, "--user", "Zebedee").status
        == 0
    )
    assert not [
        w for w in (b"Zebedee", b"rarity", b"Private", b"Odd Name") if w in path.read_bytes()
    ]
    model = alsoliked.load(path).update(write(header + old + "Bo,a,1700000000,A\n"))
    assert (model.info()["users"], model.info()["dropped_because"]) == (
        2,
        {"already read": 1, "erased": 2},
    )
    assert cli("fit", export, "-o", path).status == 0
    assert b"Zebedee" not in path.read_bytes()
    back = model.update(write(f"{header}Zebedee,a,{time.time() + 60},A\n"))
    assert [each.item for each in back.recommend("Zebedee", repeats="only")] == ["a"]


def test_forgetting_a_stranger_is_an_error_but_forgetting_twice_is_not(five):
    with pytest.raises(alsoliked.UnknownIdError, match="Did you mean 'Asha'"):
        five.forget("Ahsa")
    assert five.forget("Asha").forget("Asha").info()["users"] == 4


@pytest.mark.parametrize("similarity", ["jaccard", "learned"])
def test_everyone_can_be_forgotten(similarity, tmp_path):
    alsoliked.fit(FIVE, similarity=similarity).forget(list(FIVE)).save(tmp_path / "model")
    model = alsoliked.load(tmp_path / "model")
    assert (
        model.recommend("Asha") == model.recommend("Asha", method="users") == model.popular() == []
    )
    assert len(model.all_recommendations()) == len(model.all_similar_items()) == 0
    assert model.update({"Fay": ["Dune"]}).info()["likes"] == 1


def test_a_failed_update_leaves_the_file_as_it_was(five, tmp_path, cli, write):
    five.save(tmp_path / "model")
    before = (tmp_path / "model").read_bytes()
    assert "line 3" in cli.refusal("update", tmp_path / "model", write("user,item\na,b\nc\n"))
    assert (tmp_path / "model").read_bytes() == before


def test_updates_at_once_lose_nothing(five, tmp_path, write):
    path = tmp_path / "model"
    five.save(path)
    files = [write(f"user,item\nnew{n},Dune\n", f"{n}.csv") for n in range(3)]
    running = [subprocess.Popen([*COMMAND, "update", path, file]) for file in files]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert alsoliked.load(path).info()["users"] == 8


def test_saving_over_somebody_elses_update_is_refused(five, tmp_path):
    path = tmp_path / "model"
    five.save(path)
    mine, theirs = alsoliked.load(path), alsoliked.load(path)
    for user in ("Fay", "Gus"):
        theirs = theirs.update({user: ["Dune"]})
        theirs.save(path)
    with pytest.raises(alsoliked.FileError, match="has changed"):
        mine.update({"Hal": ["Dune"]}).save(path)


def test_a_sibling_of_an_erasure_cannot_be_saved_over_it(five, tmp_path):
    path = tmp_path / "model"
    five.save(path)
    model = alsoliked.load(path)
    model.forget("Asha").save(path)
    with pytest.raises(alsoliked.FileError, match="has changed"):
        model.update({"Hal": ["Dune"]}).save(path)


def test_erasures_outlast_damage_to_the_file_that_a_fit_replaces(five, tmp_path, cli):
    path = tmp_path / "model"
    five.forget("Asha").save(path)
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    (tmp_path / "model.erasures").unlink()
    assert cli("fit", FIVE_FILE, "-o", path).status == 0
    assert b"Asha" not in path.read_bytes()
    path.write_bytes(whole[:100])
    assert "erasures cannot be read" in cli.refusal("fit", FIVE_FILE, "-o", path)


def test_an_update_with_words_does_not_split_a_numbered_user(write):
    model = alsoliked.fit(write("user,item\n7.0,x\n8.0,y\n")).update(
        write("user,item\n7.0,z\nB,z\n")
    )
    assert model.info()["users"] == 3
