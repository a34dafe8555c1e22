"""Posted events beside exports, ratings off the scale, and commands that read the log."""

import json
import shutil
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from serving import Service, stored, wait_for
from support import FIVE, random_kinds, scored

import alsoliked
from alsoliked.likes.rating_scale import scale_of_most
from alsoliked.server.batches import read_batch
from alsoliked.server.live import Live


@pytest.fixture
def path(tmp_path, five):
    five.save(tmp_path / "model")
    return tmp_path / "model"


def purchases(service, user):
    picks = service.ask("/recommend", user=user, repeats="only")["results"]
    return {each["item"]: round(each["score"]) for each in picks}


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"])
def test_a_purchase_that_is_posted_and_exported_counts_once(form, write, tmp_path, cli):
    def rows(*purchases):
        lines = (f"{user},{item},{when:{form}},{n}\n" for user, item, when, n in purchases)
        return write("user,item,date,quantity\n" + "".join(lines))

    now, path = datetime.now(UTC), tmp_path / "model"
    earlier, local = now - timedelta(days=3), now + timedelta(hours=9)
    cli("fit", rows(("u", "a", earlier, 1), ("u", "b", earlier, 1), ("u", "c", now, 1)), "-o", path)
    with Service(path) as service:
        service.tell(("u", "a", None, earlier.isoformat()), ("u", "b"), ("u", "c"))
        service.tell(("v", "a", None, now.isoformat()), ("v", "b", None, now.isoformat()))
        assert purchases(service, "u") == {"a": 1, "b": 2, "c": 2}
        bought = ("u", "b", local, 3), ("v", "a", now, 2), ("v", "b", now, 1), ("v", "b", now, -1)
        cli("update", path, rows(*bought))
        wait_for(lambda: "b" not in purchases(service, "v"))
        assert purchases(service, "u") == {"a": 1, "b": 2, "c": 2}
        assert purchases(service, "v") == {"a": 1}


def test_without_times_an_export_accounts_for_the_events_that_came_before_it(path, cli, write):
    with Service(path) as service:
        service.tell(("Fay", "Dune"), ("Asha", "Dune"))
        cli("update", path, write("user,item\nFay,Dune\nGus,Emma\n"))
        wait_for(lambda: "Gus" in service.ids("/users"))
        assert purchases(service, "Fay") == {"Dune": 1}
        assert purchases(service, "Asha") == {"Dune": 2, "Emma": 1}


def test_a_logged_rating_off_a_new_scale_blocks_nothing(path, cli):
    with Service(path) as service:
        assert service.tell(("Fay", "Dune", 8), ("Gus", "Dune", -3)).status_code == 200
        alsoliked.fit({user: dict.fromkeys(items, 4) for user, items in FIVE.items()}).save(path)
        assert cli("forget", path, "--user", "Asha").status == 0
        wait_for(lambda: "Asha" not in service.ids("/users"))
    with Service(path) as service:
        assert service.ask("/info")["scale"] == [0, 5]
        assert (purchases(service, "Fay"), purchases(service, "Gus")) == ({"Dune": 1}, {})


def test_an_erasure_takes_hold_though_the_model_file_is_rubbish(path, write, five):
    with Service(path) as service:
        five.forget("Asha").save(path)
        path.write_bytes(b"rubbish")
        wait_for(lambda: "Asha" not in service.ids("/users"))
        wait_for(lambda: service.ask("/health")["status"] == "degraded")


@pytest.mark.parametrize("stray", [[45], [4500], [8], [-1], [1], [1] * 9])
def test_a_stray_rating_does_not_turn_other_peoples_dislikes_into_likes(stray, path):
    with Service(path, refresh=0) as service:
        service.tell(("Fay", "Dune", 1), ("Fay", "Emma", 5), ("Gus", "Emma", 4))
        service.tell(*(("Hal", f"other {n}", rating) for n, rating in enumerate(stray)))
        service.settle()
        assert purchases(service, "Fay") == {"Emma": 1}


def test_writes_take_ids_and_not_titles(tmp_path):
    alsoliked.fit({"a": [7, 8]}, catalogue={7: "1984"}).save(tmp_path / "model")
    with Service(tmp_path / "model") as service:
        for answer in (service.tell(("b", 1984)), service.put("/hidden", params={"item": "1984"})):
            assert answer.status_code == 422 and "the title of '7'" in answer.json()["detail"]
        assert service.ids("/similar-items", item="1984") == ["8"]


def test_a_posted_time_does_not_depend_on_its_batch(path):
    times = [20240131, 1706659200, "1706659200000", "2024-01-31", 20240131000000, 1706659200.0]
    with Service(path) as service:
        service.tell(*(("Fay", "Dune", None, each) for each in times[1::2] * 3 + times[:1]))
        service.tell(
            *(
                ("Fay", f"{item}", None, t)
                for item, t in zip(["Emma", "Hamlet"], times[::4], strict=True)
            )
        )
        service.tell(("Fay", "Ulysses", None, times[0]), *[("Gus", "Emma", None, times[1])] * 3)
        picks = service.ask("/recommend", user="Fay", repeats="only")["results"]
        assert [each["score"] for each in picks] == [10, 1, 1, 1]
        assert service.tell(("Fay", "Emma", None, 31012024)).status_code == 422


@pytest.mark.parametrize("running", [True, False])
def test_commands_and_programs_see_hidden_items_and_logged_events(running, path, cli):
    with Service(path, "--log", path.with_name("elsewhere")) as service:
        service.put("/hidden", params={"item": "Emma"})
        service.tell(("Asha", "Persuasion"), ("Fay", "Dune"))
        assert "Emma" not in service.get("/similar-items", params={"item": "Emme"}).text
        if not running:
            service.process.kill()
            service.process.wait()
        for arguments in (
            ["recommend", path, "--all", "--reasons", "all"],
            ["recommend", path, "Cai"],
            ["recommend", path, "Dee", "--method", "users"],
            ["similar-items", path, "Dune"],
            ["similar-items", path, "Emme"],
            ["popular", path],
            ["search", path, "m"],
        ):
            outcome = cli(*arguments)
            assert "Emma" not in outcome.out + outcome.err
        model = alsoliked.load(path)
        everyone = model.all_recommendations(reasons=None).to_pylist()
        assert "Persuasion" not in [each.item for each in model.recommend("Asha")]
        assert model.recommend("Fay")[0].because[0].item == "Dune"
    fresh = alsoliked.fit(FIVE | {"Asha": [*FIVE["Asha"], "Persuasion"], "Fay": ["Dune"]})
    expected = fresh.all_recommendations(exclude="Emma").to_pylist()
    assert [{name: row[name] for name in expected[0]} for row in everyone] == expected
    for row in filter(lambda row: row["score"], everyone):
        parts = sum(reason["score"] for reason in row["because"]) + row["rest"]
        assert parts == pytest.approx(row["score"])


@pytest.mark.parametrize("running", [True, False])
def test_a_backup_of_the_log_is_whole(running, path, cli, tmp_path):
    copy = tmp_path / "backups" / "copy"
    copy.parent.mkdir()
    with Service(path) as service:
        service.tell(("Fay", "Dune", None, time.time()))
        service.put("/hidden", params={"item": "Emma"})
        if not running:
            service.process.kill()
            service.process.wait()
        assert cli("backup", path, "-o", copy).status == 0
        assert "is no event log" in cli.refusal("backup", path, "-o", path)
        assert "the log itself" in cli.refusal("backup", path, "-o", f"{path}.events")
    assert [each.name for each in copy.parent.iterdir()] == ["copy"]
    assert b"Fay" in stored(copy.parent) and copy.stat().st_mode & 0o777 == 0o600
    with Service(shutil.copy(path, copy.parent), "--log", copy) as service:
        assert (purchases(service, "Fay"), service.ids("/hidden")) == ({"Dune": 1}, ["Emma"])


@pytest.mark.parametrize(
    ("posted", "exported", "count"),
    [
        ("2024-06-01T23:30:12+02:00", "2024-06-01 23:30:12", 1),
        ("2024-06-01T23:30:12-05:30", "2024-06-01 23:30:12", 1),
        ("2024-06-01T10:30:12Z", "2024-06-01", 1),
        ("2024-06-01", "2024-06-01 10:30:12", 1),
        ("2024-06-01T10:30:12Z", "2024-06-01 11:31:12", 2),
        ("2024-06-01T10:00:00Z", "2024-06-01 11:00:00", 2),
    ],
)
def test_an_export_may_write_a_posted_time_another_way(posted, exported, count, write, tmp_path):
    path, model = (
        tmp_path / "model",
        alsoliked.fit(write("user,item,date\nv,a,2024-01-01 10:00:01")),
    )
    model.save(path)
    with closing(Live(str(path), {}, f"{path}.events", print)) as live:
        live.add(
            read_batch(json.dumps([{"user": "u", "item": "a", "time": posted}]).encode(), None)
        )
    model.update(write(f"user,item,date\nu,a,{exported}\n")).save(path)
    assert alsoliked.load(path).recommend("u", repeats="only")[0].score == count


def test_one_users_answer_goes_by_everyones_posted_ratings(path):
    with Service(path) as service:
        service.tell(("Fay", "Dune", 1), ("Gus", "Emma", 5))
    assert alsoliked.load(path).recommend("Fay", repeats="only") == []


def test_a_log_is_found_through_a_link_and_missed_when_it_is_gone(path, cli, tmp_path):
    (tmp_path / "link").symlink_to(path)
    with Service(tmp_path / "link") as service:
        service.put("/hidden", params={"item": "Emma"})
    assert "Emma" not in cli("popular", path).out
    with Service(path) as service:
        assert "link.events no longer count" in service.messages.read_text()
    (tmp_path / "model.events").unlink()
    assert "is gone" in cli("popular", path).err


@pytest.mark.parametrize("stray", [-1, 0, 1, 45])
def test_one_stray_user_does_not_outvote_one_other(stray):
    scale = scale_of_most(np.array([1.0, 5.0, stray]), np.array([0, 0, 1]))
    assert (scale.high, scale.dislike_below) == (5, 2.5)


@pytest.mark.parametrize("seed", range(2))
def test_posted_kinds_count_as_exported_ones_do(seed, tmp_path):
    events, path = random_kinds(seed), tmp_path / "model"
    for n, event in enumerate(events):
        event |= {"time": event["time"] + n + 0.5, "rating": None, "quantity": 1, "title": None}
    alsoliked.fit(events[:80]).save(path)
    whole = alsoliked.fit(events)
    with Service(path) as service:
        posted = [
            (each["user"], each["item"], None, each["time"], each["event"]) for each in events[80:]
        ]
        refusal = service.tell(*posted, ("0", "0", None, None, "sniff"))
        assert refusal.status_code == 422 and "'sniff' is not known" in refusal.text
        assert service.tell(*posted).json()["accepted"] == 30
        for user in {each["user"] for each in events[80:]}:
            again = service.ask("/recommend", user=user, repeats="only")["results"]
            expected = whole.recommend(user, repeats="only")
            assert {each["item"]: each["score"] for each in again} == dict(scored(expected))
    expected = whole.all_recommendations(reasons=2)
    assert alsoliked.load(path).all_recommendations(reasons=2) == expected
    alsoliked.load(path).update(events[80:]).save(path)
    assert alsoliked.load(path).all_recommendations(reasons=2) == expected


def test_a_posted_view_is_a_reason_at_once_and_an_address_is_one_user(path):
    with Service(path) as service:
        service.tell(("Fay@Example.org", "Dune", None, None, "view"))
        service.tell(("fay@example.org", "Hamlet", None, None, "add_to_cart"))
        carted, viewed, best, *_ = service.ask("/recommend", user="FAY@example.org")["results"]
        assert [(each["item"], each["source"]) for each in (carted, viewed)] == [
            ("Hamlet", "own"),
            ("Dune", "own"),
        ]
        assert [(each["item"], each["kind"]) for each in best["because"]] == [
            ("Hamlet", "cart"),
            ("Dune", "view"),
        ]
        assert alsoliked.load(path).recommend("Fay@example.org")[2].item == best["item"]
        assert service.delete("/users", params={"user": "fAy@example.org"}).json()["found"]
        assert b"fay@" not in stored(path.parent).lower()
