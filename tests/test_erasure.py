"""An erasure holds, however the model is refitted, saved, moved or restored."""

import os
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest
from serving import Service, stored, wait_for
from support import FIVE, FIVE_FILE, LIBRARY, answers

import alsoliked

pytestmark = pytest.mark.filterwarnings("ignore:There is no .* yet")
WITHOUT_ASHA = {user: items for user, items in FIVE.items() if user != "Asha"}


@pytest.fixture
def path(tmp_path, five):
    five.save(tmp_path / "shop.model")
    return tmp_path / "shop.model"


def assert_without_asha(path):
    assert answers(alsoliked.load(path)) == answers(alsoliked.fit(WITHOUT_ASHA))
    assert b"Asha" not in path.read_bytes()


def test_saving_a_new_or_a_stale_model_keeps_the_erasures_at_that_path(path, cli):
    stale = alsoliked.load(path)
    cli("forget", path, "--user", "Asha")
    for model in (stale, alsoliked.fit(FIVE)):
        model.save(path)
        assert b"Asha" not in path.read_bytes()
        assert_without_asha(path)


@pytest.mark.parametrize("put", [os.replace, shutil.copy])
def test_a_file_that_is_put_in_its_place_is_purged_when_it_is_opened(put, path, cli, tmp_path):
    cli("forget", path, "--user", "Asha")
    cli("fit", FIVE_FILE, "-o", tmp_path / "new.model")
    put(tmp_path / "new.model", path)
    assert "no user 'Asha'" in cli.refusal("similar-users", path, "Asha")
    assert_without_asha(path)


def test_erasures_outlast_deleting_the_file_and_moving_a_link(path, cli, tmp_path, five):
    link = tmp_path / "current.model"
    link.symlink_to(path)
    cli("forget", link, "--user", "Asha")
    path.unlink()
    five.save(path)
    assert_without_asha(path)
    five.save(tmp_path / "next.model")
    link.unlink()
    link.symlink_to(tmp_path / "next.model")
    assert_without_asha(link)


def test_a_shared_record_reaches_every_model_and_every_reader(path, cli, tmp_path, five):
    record, dated = tmp_path / "record", tmp_path / "2027.model"
    five.save(tmp_path / "older.model")
    assert cli("forget", path, "--user", "Asha", "--erasures", record).status == 0
    assert b"Asha" not in record.read_bytes()
    assert "2 (erased)" in cli("fit", FIVE_FILE, "-o", dated, "--erasures", record).err
    assert_without_asha(dated)
    for source in (FIVE_FILE, tmp_path / "older.model"):
        assert cli.json("info", source, "--erasures", record)["users"] == 4
    older = alsoliked.load(tmp_path / "older.model")
    assert older.update({"Fay": ["Dune"]}, erasures=record).info()["users"] == 5
    # The model remembers its record, and so does one that is saved over it.
    cli("fit", FIVE_FILE, "-o", dated)
    cli("forget", dated, "--user", "Ben")
    assert alsoliked.fit(FIVE, erasures=record).info()["users"] == 3
    assert alsoliked.load(path).info()["users"] == 3


def test_tuning_and_evaluating_honour_a_shared_record(tmp_path, cli):
    record = tmp_path / "record"
    alsoliked.fit(LIBRARY).forget("M007", erasures=record)
    assert "(erased)" in cli("evaluate", LIBRARY, "--erasures", record).err
    assert "erased" in alsoliked.tune(LIBRARY, 0, erasures=record).info()["dropped_because"]


def test_a_file_that_is_no_record_is_refused_and_left_alone(five, write, tmp_path):
    other = write("user,item\n")
    for use in (
        lambda: five.forget("Asha", erasures=other),
        lambda: alsoliked.fit(FIVE, erasures=other),
    ):
        with pytest.raises(alsoliked.FileError, match="no record of erasures"):
            use()
    assert other.read_text() == "user,item\n"
    with pytest.raises(alsoliked.OptionError, match="folder that exists"):
        alsoliked.fit(FIVE, erasures=tmp_path / "none" / "record")


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y%m%d%H%M", "%d %b %Y %H:%M", "%Y-%m-%d"])
def test_an_order_in_the_local_time_of_the_east_is_erased_too(form, write, path):
    def export(**later):
        return write(
            f"user,item,date\nAsha,Ulysses,{datetime.now(UTC) + timedelta(**later):{form}}\n"
        )

    model = alsoliked.load(path).forget("Asha")
    model.save(path)
    assert model.update(export(hours=14, minutes=-2)).info()["users"] == 4
    assert model.update(export(days=2)).info()["users"] == 5
    alsoliked.fit([FIVE_FILE, export(hours=14, minutes=-2)]).save(path)
    assert_without_asha(path)


def test_a_time_with_a_zone_starts_a_new_history_at_once(five, write):
    soon = (datetime.now(UTC) + timedelta(minutes=1)).isoformat()
    export = write(f"user,item,date\nAsha,Ulysses,{soon}\n")
    assert five.forget("Asha").update(export).info()["users"] == 5


def test_only_the_rows_from_before_an_erasure_are_purged(tmp_path):
    rows = [("u", "a", 1e9), ("u", "a", time.time() + 600), ("v", "a", 1e9)]
    events = [dict(zip(("user", "item", "time"), row, strict=True)) for row in rows]
    alsoliked.fit(events[::2]).forget("u").save(tmp_path / "model")
    alsoliked.fit(events).save(tmp_path / "model")
    assert alsoliked.load(tmp_path / "model").recommend("u", repeats="only")[0].score == 1


def test_an_unknown_id_does_not_stop_the_others_and_is_barred_too(path, cli, five):
    outcome = cli("forget", path, "--user", "Ahsa", "--user", "Ben")
    assert outcome.status == 0 and "no user 'Ahsa'. Did you mean 'Asha'" in outcome.err
    assert alsoliked.load(path).update({"Ahsa": ["Dune"]}).info()["users"] == 4
    with pytest.warns(UserWarning, match="no user 'Zoe'"):
        assert five.forget(["Zoe", "Ben"]).info()["users"] == 4


def test_a_title_is_no_id_to_erase():
    model = alsoliked.fit({"u": [7, 8]}, catalogue={7: "1984"})
    with pytest.raises(alsoliked.DataError, match="that is the title of '7'"):
        model.forget(items=[1984])


def test_an_erasure_holds_for_both_spellings_of_a_number(write):
    numbers, words = "user,item\n7.0,a\n8.0,a\n", "user,item\n7.0,b\nguest,b\n"
    for first, later in ((numbers, words), (words, numbers)):
        both = alsoliked.fit(write(first)).update(write(later))
        assert both.info()["users"] == 3
        assert both.forget(7).update([write(first, "a"), write(later, "b")]).info()["users"] == 2
    apart = alsoliked.fit({"u": ["2", "2.0", "x"]})
    assert [each.item for each in apart.forget(items="2.0").popular()] == ["2", "x"]


@pytest.mark.parametrize("log", [(), ("--log", "other.events")])
def test_forget_purges_the_log_of_a_stopped_service(log, path, cli, monkeypatch):
    monkeypatch.chdir(path.parent)
    with Service(path, *log) as service:
        service.tell(("Zebedee", "Rarity"), ("Asha", "Hamlet"), ("Fay", "Dune"))
    assert cli("forget", path, "--user", "Zebedee").status == 0
    alsoliked.load(path).forget("Asha").save(path)
    assert not [word for word in (b"Zebedee", b"Rarity", b"Asha") if word in stored(path.parent)]
    with Service(path, *log) as service:
        assert sorted(service.ids("/users")) == ["Ben", "Cai", "Dee", "Eli", "Fay"]


def test_a_new_log_and_commands_keep_the_erasures_of_served_data(write, tmp_path, cli):
    (tmp_path / "data").mkdir()
    data = write(FIVE_FILE.read_text(), "data/loans.csv")
    with Service(data) as service:
        service.delete("/users", params={"user": "Asha"})
    with Service(data, "--log", tmp_path / "new.events") as service:
        assert "Asha" not in service.ids("/users")
    assert cli.json("info", data)["users"] == alsoliked.fit(data.parent).info()["users"] == 4


def test_the_service_adds_to_a_shared_record_and_follows_it(path, tmp_path, five):
    record = tmp_path / "record"
    with Service(path, "--erasures", record) as service:
        service.tell(("Ben", "Ulysses"))
        service.delete("/users", params={"user": "Asha"})
        assert alsoliked.fit(FIVE, erasures=record).info()["users"] == 4
        five.forget("Ben", erasures=record)
        wait_for(lambda: "Ben" not in service.ids("/users"))
        assert b"Ben" not in stored(tmp_path)


def test_an_id_that_was_posted_and_exported_with_a_point_is_one_user(write, tmp_path, cli):
    path = tmp_path / "model"
    cli("fit", write("user,item\n17850.0,a\n17850.0,b\n"), "-o", path)
    with Service(path, refresh=0) as service:
        service.tell(("19001.0", "a"))
        cli("update", path, write("user,item\n19001.0,b\n"))
        wait_for(lambda: len(service.ids("/recommend", user="19001.0", repeats="only")) == 2)
        assert sorted(service.ids("/users")) == ["17850", "19001"]
        assert service.delete("/users", params={"user": "19001.0"}).json()["found"]
        assert service.ids("/users") == ["17850"]
        assert service.tell(("NULL", "a")).status_code == 422


def test_a_stale_model_saved_under_another_name_lacks_the_erased(path, cli, tmp_path):
    stale = alsoliked.load(path)
    cli("forget", path, "--user", "Asha")
    stale.save(tmp_path / "copy")
    assert_without_asha(tmp_path / "copy")


def test_a_model_keeps_every_record_that_it_was_given(five, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    model = alsoliked.fit(FIVE, erasures=first)
    model.save(tmp_path / "model")
    five.forget("Asha", erasures=first)
    five.forget("Ben", erasures=second)
    assert model.update({"Fay": ["Dune"]}).info()["users"] == 5
    assert alsoliked.load(tmp_path / "model", erasures=second).info()["users"] == 3


def test_a_copy_of_a_folder_uses_its_own_record(cli, tmp_path):
    (tmp_path / "live").mkdir()
    outcome = cli(
        "fit", FIVE_FILE, "-o", tmp_path / "live/model", "--erasures", tmp_path / "live/record"
    )
    assert "this is a new record" in outcome.err
    shutil.copytree(tmp_path / "live", tmp_path / "trial")
    cli("forget", tmp_path / "trial/model", "--user", "Asha")
    users = [
        alsoliked.fit(FIVE, erasures=tmp_path / name / "record").info()["users"]
        for name in ("live", "trial")
    ]
    assert users == [5, 4]
    (tmp_path / "live/model").rename(tmp_path / "alone")
    shutil.rmtree(tmp_path / "live")
    assert "out of reach" in cli("forget", tmp_path / "alone", "--user", "Ben").err


def test_erasures_inside_a_model_outlast_it_once_it_has_been_opened(path, five, tmp_path, cli):
    five.forget("Asha").save(tmp_path / "elsewhere")
    os.replace(tmp_path / "elsewhere", path)
    cli("info", path)
    five.save(tmp_path / "new")
    os.replace(tmp_path / "new", path)
    assert_without_asha(path)


def test_nothing_is_answered_while_a_record_is_damaged(path, cli, write):
    write('{"format": 1, "eras', "shop.model.erasures")
    assert "is damaged" in cli.refusal("popular", path)
    with pytest.raises(AssertionError, match="is damaged"):
        Service(path)
