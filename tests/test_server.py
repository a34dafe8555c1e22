"""The live service: events, refreshes, hiding, erasure, replacement, and its guards."""

import os
import resource
import shutil
import socket
import sqlite3
import time
from contextlib import closing

import pytest
from server_crashes import crash_repeatedly
from serving import Service, stored, wait_for
from support import FIVE, FIVE_FILE, ROOT, frame, random_events

import alsoliked

RATED = {user: dict.fromkeys(items, 5) for user, items in FIVE.items()}


@pytest.fixture
def path(tmp_path):
    alsoliked.fit(RATED).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    path = tmp_path_factory.mktemp("shared") / "model"
    alsoliked.fit(RATED).save(path)
    with Service(path) as service:
        yield service


def test_an_event_shapes_the_very_next_request(path):
    with Service(path) as service:
        assert (
            service.tell(("Fay", "Dune"), ("Fay", "Emma"), ("Fay", "Brand new")).json()["accepted"]
            == 3
        )
        assert service.ask("/recommend", user="Fay") == service.ask("/recommend", user="Asha")
        assert service.ids("/similar-users", user="Fay")[0] == "Asha"
        assert service.ask("/compare-users", a="Ben", b="Fay")["results"][0]["shared"] == 2
        service.tell(("Asha", "Emma", 1), ("Asha", "Ulysses"))
        picks = service.ask("/recommend", user="Asha")["results"]
        assert [(each["item"], each["because"][0]["item"]) for each in picks] == [
            ("Hamlet", "Ulysses"),
            ("Persuasion", "Dune"),
        ]
        assert "Asha" not in service.ids("/similar-users", user="Asha")
        assert "alsoliked_pending_events 5.0" in service.get("/metrics").text


def test_a_refresh_and_a_restart_equal_a_fresh_fit(tmp_path):
    old, new = random_events(0), random_events(1, 20, 16, 1500)
    # An hour later than any exported row, so that none is the same purchase.
    new = [
        {name: each[name] for name in ("user", "item", "rating")} | {"time": each["time"] + 3600}
        for each in new
    ]
    alsoliked.fit(frame(old), half_life=5).save(tmp_path / "model")
    fresh = alsoliked.fit(old + new, half_life=5)
    for events in (new, []):
        with Service(tmp_path / "model", refresh=0) as service:
            assert service.post("/events", json=events).status_code == 200
            service.settle()
            for user in map(str, range(20)):
                for repeats in ("include", "only"):
                    expected = fresh.recommend(user, repeats=repeats).to_dict()
                    assert service.ask("/recommend", user=user, repeats=repeats) == expected


def test_a_retry_counts_once(path):
    def purchases():
        return round(service.ask("/recommend", user="Fay", repeats="only")["results"][0]["score"])

    now = time.time()
    for _ in range(2):
        with Service(path) as service:
            service.tell(("Fay", "Dune"), **{"Idempotency-Key": "one"})
            service.tell(("Fay", "Dune", None, now))
            assert purchases() == 2
    with Service(path) as service:
        assert service.tell(("Fay", "Emma"), **{"Idempotency-Key": "one"}).status_code == 409
        service.tell(("Fay", "Dune"))
        service.tell(("Fay", "Dune"))
        assert purchases() == 4


def test_a_hidden_item_is_on_no_route_until_restored(path):
    questions = [
        ("/recommend", {"user": "Cai"}),
        ("/recommend", {"user": "Asha"}),
        ("/recommend", {"user": "Asha", "repeats": "only"}),
        ("/recommend", {"user": "Cai", "method": "users"}),
        ("/recommend", {"user": "stranger", "exclude": "Emma"}),
        ("/recommend", {"basket": "Emma"}),
        ("/similar-items", {"item": "Hamlet", "fill": True}),
        ("/popular", {}),
        ("/search", {"q": "u"}),
    ]

    def shown():
        return {"Dune" in str(service.ask(route, **given)) for route, given in questions}

    with Service(path) as service:
        service.put("/hidden", params={"item": "Dune"})
        assert shown() == {False}
        top = service.ask("/recommend", user="Asha")["results"][0]
        assert top["because"][0]["score"] + top["rest"] == pytest.approx(top["score"])
    with Service(path) as service:
        assert (shown(), service.ids("/hidden")) == ({False}, ["Dune"])
        service.delete("/hidden", params={"item": "Dune"})
        assert shown() == {True}


def test_an_erasure_purges_the_files_and_outlasts_restarts_and_replacements(path):
    with Service(path) as service:
        service.tell(("Asha", "Rarity"), ("Fay", "Dune"))
        assert service.delete("/users", params={"user": "Asha"}).json()["found"]
        assert b"Asha" not in stored(path.parent) and b"Rarity" not in stored(path.parent)
        assert service.get("/similar-users", params={"user": "Asha"}).status_code == 404
        assert service.tell(("Asha", "Dune", 5, "2020-01-01")).json()["erased"] == 1
        alsoliked.fit(RATED | {"Gus": {"Dune": 5}}).save(path)
        wait_for(lambda: "Gus" in service.ids("/users"))
        assert "Asha" not in service.ids("/users") and b"Asha" not in stored(path.parent)
    alsoliked.fit(RATED).save(path)
    with Service(path) as service:
        assert sorted(service.ids("/users")) == ["Ben", "Cai", "Dee", "Eli", "Fay"]


def test_forgetting_in_the_model_file_purges_the_log_too(path, cli):
    with Service(path) as service:
        service.tell(("Asha", "Hamlet"))
        assert cli("forget", path, "--user", "Asha").status == 0
        wait_for(lambda: "Asha" not in service.ids("/users"))
        assert service.ask("/recommend", user="Asha")["results"][0]["source"] == "popular"
        assert b"Asha" not in stored(path.parent)


def test_events_dated_ahead_are_erased_too(path, cli):
    soon = time.time() + 3600
    with Service(path) as service:
        service.tell(("Asha", "Hamlet", 5, soon), ("Ben", "Hamlet", 5, soon))
        service.delete("/users", params={"user": "Ben"})
        assert service.tell(("Ben", "Hamlet", 5, soon)).json()["erased"] == 1
        cli("forget", path, "--user", "Asha")
        wait_for(lambda: sorted(service.ids("/users")) == ["Cai", "Dee", "Eli"])


def test_a_replacement_that_has_only_just_come_is_purged_too(path):
    alsoliked.fit({"Asha": {"Dune": 1, "Emma": 0}, "Gus": {"Dune": 1}}).save(path.with_name("new"))
    with Service(path) as service:
        service.tell(("Fay", "Dune", 5))
        os.replace(path.with_name("new"), path)
        assert service.delete("/users", params={"user": "Asha"}).status_code == 200
        assert b"Asha" not in stored(path.parent)
        assert sorted(service.ids("/users")) == ["Fay", "Gus"]


def test_a_model_that_cannot_be_written_stops_neither_refreshes_nor_restarts(path):
    obstacle = path.with_name(".model.part")
    obstacle.mkdir()
    with Service(path) as service:
        assert service.delete("/users", params={"user": "Asha"}).status_code == 507
    with Service(path, refresh=0) as service:
        service.tell(("Fay", "Dune"))
        service.settle()
        assert sorted(service.ids("/users")) == ["Ben", "Cai", "Dee", "Eli", "Fay"]
        obstacle.rmdir()
        wait_for(lambda: b"Asha" not in path.read_bytes())


def test_a_data_file_is_never_written_and_erasures_still_hold(write):
    data = write(FIVE_FILE.read_text())
    with Service(data) as service:
        service.delete("/users", params={"user": "Asha"})
    with Service(data) as service:
        assert "Asha" not in service.ids("/users")
    assert data.read_text() == FIVE_FILE.read_text()


def test_a_replacement_keeps_logged_events_and_a_bad_one_changes_nothing(path, cli, write):
    with Service(path) as service:
        service.tell(("Fay", "Dune"))
        assert cli("update", path, write("user,item\nGus,Emma\n")).status == 0
        wait_for(lambda: {"Fay", "Gus"} <= set(service.ids("/users")))
        before = service.ask("/recommend", user="Fay")
        os.replace(write(b"rubbish"), path)
        wait_for(lambda: "Keeping the earlier model" in service.messages.read_text())
        assert service.ask("/recommend", user="Fay") == before


def test_a_model_overwritten_in_place_does_not_bring_the_service_down(path):
    with Service(path) as service:
        before = service.ask("/recommend", user="Asha")
        path.write_bytes(b"")
        assert service.ask("/recommend", user="Asha") == before


def test_kills_amid_writes_lose_and_double_nothing(tmp_path):
    assert crash_repeatedly(tmp_path, kills=4) > 0


def test_a_full_disk_is_an_error_and_loses_nothing(path):
    with Service(path) as service:
        service.tell(("Fay", "Dune"))
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (2000, -1))
        assert service.tell(("Fay", "Emma")).status_code == 507
        assert service.ids("/recommend", user="Fay", repeats="only") == ["Dune"]
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
        assert service.tell(("Fay", "Hamlet")).status_code == 200
    with Service(path) as service:
        assert sorted(service.ids("/recommend", user="Fay", repeats="only")) == ["Dune", "Hamlet"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_log_of_each_format_opens_whole(version, path, cli):
    """Every later version must pass this with the same files."""
    shutil.copy(ROOT / "tests" / "fixtures" / f"format-{version}.events", f"{path}.events")
    again = cli.json("recommend", path, "--all", "--repeats", "only")["results"]
    assert [(each["item"], each["score"]) for each in again if each["user"] == "Gus"] == [
        ("Dune", 2)
    ]
    with Service(path) as service:
        assert sorted(service.ids("/users")) == ["Asha", "Ben", "Cai", "Dee", "Gus"]
        assert service.ids("/hidden") == ["Ulysses"]
        picks = service.ask("/recommend", user="Gus", repeats="only")["results"]
        assert [(each["item"], each["score"]) for each in picks] == [("Dune", 2)]
        assert service.tell(("Gus", "Emma", 1, 1704067200), **{"Idempotency-Key": "first"}).json()[
            "repeated"
        ]


def test_refusals_to_start(path, cli, monkeypatch):
    monkeypatch.delenv("ALSOLIKED_API_KEY", raising=False)
    assert "needs a key" in cli.refusal("serve", path, "--host", "0.0.0.0")
    assert "needs a key" in cli.refusal("serve", path, "--cors", "*")
    with Service(path):
        assert "Another service" in cli.refusal("serve", path, "--port", 0)
    with closing(sqlite3.connect(f"{path}.events")) as log:
        log.execute("PRAGMA user_version = 99")
    assert "newer alsoliked" in cli.refusal("serve", path, "--port", 0)
    assert "not a database" in cli.refusal("serve", path, "--log", path)


def test_with_a_key_only_health_and_the_page_are_open(path):
    with Service(path, "--cors", "http://shop.test", key="secret") as service:
        right = {"Authorization": "Bearer secret"}
        routes = service.get("/openapi.json", headers=right).json()["paths"]
        for route, methods in [*routes.items(), ("/openapi.json", ["get"])]:
            for method in methods:
                for headers in ({}, {"Authorization": "Bearer secre"}):
                    status = service.request(method, route, headers=headers).status_code
                    assert status == (200 if route == "/health" else 401)
        assert service.get("/").status_code == service.get("/page.js").status_code == 200
        answer = service.get("/popular", headers=right | {"Origin": "http://shop.test"})
        assert answer.headers["access-control-allow-origin"] == "http://shop.test"


def test_without_a_key_other_hosts_and_origins_are_refused(shared):
    for host in ("shop.test", "localhost.shop.test", "127.0.0.1.shop.test:80"):
        assert shared.get("/popular", headers={"Host": host}).status_code == 403
    for origin in ("http://shop.test", "null", "http://127.0.0.1:1"):
        assert shared.tell(("Fay", "Dune"), Origin=origin).status_code == 403
    assert shared.tell(Origin=str(shared.base_url).rstrip("/")).status_code == 200
    assert (
        "access-control-allow-origin"
        not in shared.get("/popular", headers={"Origin": "http://shop.test"}).headers
    )


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"])
def test_without_a_key_forwarded_requests_are_refused(shared, header):
    answer = shared.get("/recommend", params={"user": "Asha"}, headers={header: "192.0.2.1"})
    assert answer.status_code == 403 and "needs a key" in answer.json()["detail"]


def test_without_a_key_a_request_as_a_bare_nginx_sends_it_is_refused(shared):
    with socket.create_connection(("127.0.0.1", shared.base_url.port)) as connection:
        connection.sendall(b"GET /popular HTTP/1.0\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")
        assert connection.recv(12).endswith(b"403")


def test_without_a_key_a_named_origin_may_read_but_not_write(path):
    origin = {"Origin": "http://shop.test"}
    with Service(path, "--cors", "http://shop.test") as service:
        assert "access-control-allow-origin" in service.get("/popular", headers=origin).headers
        assert service.delete("/users", params={"user": "Asha"}, headers=origin).status_code == 403
        assert service.put("/hidden", params={"item": "Dune"}, headers=origin).status_code == 403
        assert service.tell(("Fay", "Dune"), **origin).status_code == 403


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (("Fay", "Emma", 6), "outside the fitted scale"),
        (("Fay", "Emma", "5"), "is a number"),
        (("Fay", "Emma", 10**400), "must be from"),
        (("Fay", "Emma", 5, "2999-01-01"), "more than a day ahead"),
        (("Fay", "Emma", 5, "01/02/2024"), "not ISO"),
        (("Fay", "Emma", 5, [1]), "not ISO"),
        (("Fay", " "), "Event 2: The item must be"),
        (("Fay", "x" * 1001), "limit of 1,000"),
        ((None, "Emma"), "The user must be"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_event_rejects_its_whole_batch(shared, event, cause):
    response = shared.tell(("Fay", "Dune"), event)
    assert response.status_code == 422 and cause in response.json()["detail"]
    assert shared.ask("/health")["pending"] == 0


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"[" * 100_000, 422),
        (b'[{"user": "\\ud800", "item": "a"}]', 422),
        (b'[{"user": "a", "item": "b", "rating": NaN}]', 422),
        (b'[{"user": "a", "item": "b", "\\ud800": 1}]', 422),
        (b"\xff", 422),
        (b"[" + b'{"user": 1, "item": 2},' * 5000 + b"{}]", 413),
        (b" " * (2**20 + 1), 413),
    ],
    ids=lambda value: str(value)[:30],
)
def test_odd_bodies(shared, body, status):
    assert shared.post("/events", content=body).status_code == status


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/recommend", 422, "either"),
        ("/recommend?user=a&n=1001", 422, "limit of 1,000"),
        ("/recommend?" + "basket=a&" * 501, 422, "up to 500"),
        ("/recommend?user=a&reason=1", 422, "Did you mean reasons"),
        ("/popular?category=x", 422, "catalogue"),
        ("/similar-items?item=Dun%ff", 404, "Did you mean 'Dune'"),
        ("/compare-users?a=Asha", 422, "missing"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_odd_queries(shared, address, status, cause):
    response = shared.get(address)
    assert response.status_code == status and cause in response.json()["detail"]
