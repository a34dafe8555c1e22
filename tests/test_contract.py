"""One suite, through Python, the command line and HTTP, on a saved model and on the raw file."""

from itertools import product

import jsonschema
import pytest
from serving import Service
from support import BOOKS, FIVE_FILE, LIBRARY

import alsoliked
from alsoliked.results.records import as_dict

SUBJECTS = {
    "recommend": ["user"],
    "similar-items": ["item"],
    "similar-users": ["user"],
    "compare-items": ["a", "b"],
    "compare-users": ["a", "b"],
    "predict": ["user", "item"],
    "search": ["q"],
    "explain": ["user", "item"],
    "audience": ["item"],
    "history": ["user"],
}


class Doors:
    def __init__(self, data, folder, **options):
        self.flags = [part for name, value in options.items() for part in (f"--{name}", value)]
        self.data, self.path, self.model = data, folder / "model", alsoliked.fit(data, **options)
        self.model.save(self.path)
        self.service = Service(self.path)

    def ask(self, cli, command, *subjects, **options):
        """The answer, once every door has given the same."""
        found = getattr(self.model, command.replace("-", "_"))(*subjects, **options)
        flags = []
        for name, value in options.items():
            flag = "-n" if name == "n" else f"--{name}"
            if isinstance(value, bool):
                flags.append(flag if value else f"--no-{name}")
            else:
                values = value if isinstance(value, list) else ["all" if value is None else value]
                flags += [part for each in values for part in (flag, each)]
        named = dict(zip(SUBJECTS.get(command, ()), subjects, strict=False))
        answer = self.service.ask(
            command, **named, **{k: "all" if v is None else v for k, v in options.items()}
        )
        self.check_described("get", f"/{command}", 200, answer)
        assert cli.json(command, self.path, *subjects, *flags) == answer
        assert cli.json(command, self.data, *subjects, *flags, *self.flags) == answer
        if command == "predict":
            assert found == answer["results"][0]["rating"]
        elif command.startswith(("compare", "explain")):
            assert [as_dict(found)] == answer["results"]
        else:
            assert (found if command == "info" else found.to_dict()) == answer
        return answer.get("results", answer)

    def check_described(self, method, path, status, answer):
        responses = self.service.ask("/openapi.json")["paths"][path][method]["responses"]
        described = responses.get(str(status)) or responses[f"{status // 100}XX"]
        jsonschema.validate(answer, described["content"]["application/json"]["schema"])


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    doors = Doors(FIVE_FILE, tmp_path_factory.mktemp("members"))
    with doors.service:
        yield doors


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    header, *rows = LIBRARY.read_text().splitlines()
    rated = [
        f"{header},rating",
        *(f"{row},{2 + len(row) * place % 4}" for place, row in enumerate(rows)),
    ]
    (folder / "rated.csv").write_text("\n".join(rated))
    header, *rows = BOOKS.read_text().splitlines()
    books = [f"{row},{1800 + 7 * place % 130},{1 + place % 3}" for place, row in enumerate(rows)]
    (folder / "books.csv").write_text("\n".join([f"{header},year,copies", *books]))
    doors = Doors(
        folder / "rated.csv", folder, catalogue=folder / "books.csv", similarity="learned"
    )
    with doors.service:
        yield doors


@pytest.mark.parametrize(
    ("question", "options", "expected"),
    [
        (["similar-users", "Asha"], {}, {"Ben": 2 / 3, "Eli": 1 / 3, "Cai": 1 / 4}),
        (["similar-items", "Dune"], {}, {"Emma": 1 / 2, "Persuasion": 1 / 4, "Ulysses": 1 / 4}),
        (["recommend", "Asha"], {}, {"Persuasion": 11 / 12, "Hamlet": 1 / 4, "Ulysses": 1 / 4}),
        (
            ["recommend", "Asha"],
            {"method": "users"},
            {"Persuasion": 11 / 12, "Ulysses": 1 / 3, "Hamlet": 1 / 4},
        ),
    ],
)
def test_the_worked_example(members, cli, question, options, expected):
    found = {
        each.get("item") or each["user"]: each["score"]
        for each in members.ask(cli, *question, **options)
    }
    assert list(found) == list(expected)
    assert found == pytest.approx(expected)


def test_the_worked_reasons_comparisons_and_newcomer(members, cli):
    for method, kind, names in (
        ("items", "item", ["Emma", "Dune"]),
        ("users", "user", ["Ben", "Cai"]),
    ):
        because = members.ask(cli, "recommend", "Asha", method=method)[0]["because"]
        assert [each[kind] for each in because] == names
        assert [each["score"] for each in because] == pytest.approx([2 / 3, 1 / 4])
    for question, union in (
        (["compare-users", "Asha", "Dee"], 4),
        (["compare-items", "Dune", "Hamlet"], 5),
    ):
        (record,) = members.ask(cli, *question)
        assert (record["score"], record["shared"], record["union"]) == (0, 0, union)
    assert [
        (each["item"], each["source"]) for each in members.ask(cli, "recommend", "Newcomer")
    ] == [(item, "popular") for item in ("Dune", "Emma", "Hamlet", "Persuasion", "Ulysses")]


@pytest.mark.parametrize(
    ("question", "options"),
    [
        (["recommend", "M001"], {"n": 4, "offset": 2, "reasons": None}),
        (
            ["recommend", "M002"],
            {"category": ["Drama", "Gothic"], "exclude": ["Hamlet"], "fill": False},
        ),
        (["recommend", "M003"], {"repeats": "only"}),
        (["recommend", "M004"], {"repeats": "include", "method": "users", "reasons": 0}),
        (["recommend"], {"basket": ["Emma", "B13", "nothing"], "only": ["B01", "B14", "B90"]}),
        (["similar-items", "Dracula"], {"n": 95, "fill": True, "recent": False}),
        (["similar-users", "M005"], {"n": 3, "exclude": ["M006"]}),
        (["popular"], {"category": ["Mystery"], "recent": False}),
        (["search", "the war"], {"n": 2}),
        (["search", "the"], {"category": ["Mystery"], "offset": 1}),
        (["predict", "M001", "Emma"], {}),
        (["predict", "nobody", "Emma"], {}),
        (["info"], {}),
        (
            ["recommend", "M001"],
            {"where": ["category!=Drama", "year<1900"], "boost": "copies", "variety": 0.5},
        ),
        (["similar-items", "Emma"], {"where": ["copies>1"], "attributes": ["year", "category"]}),
        (["popular"], {"boost": "copies", "variety": 1, "attributes": ["copies"]}),
        (["explain", "M001", "B77"], {"variety": 0.3}),
        (["explain", "M001", "B77"], {"where": ["copies>9"]}),
        (["audience", "Emma"], {"n": 3, "exclude": ["M006"], "reasons": None}),
        (["history", "M001"], {"attributes": ["year"]}),
    ],
)
def test_options_mean_the_same_everywhere(library, cli, question, options):
    assert library.ask(cli, *question, **options)


def test_a_basket_has_weights_everywhere(members, cli):
    found = members.ask(cli, "recommend", basket=["Dune=4", "Hamlet=0.5"])
    assert found == members.model.recommend(basket={"Dune": 4, "Hamlet": 0.5}).to_dict()["results"]
    assert (found[0]["item"], found[0]["score"]) == ("Emma", 4 / 2 + 0.5 / 4)


def test_everyones_json_and_words_are_those_of_one_answer(members, cli):
    arguments = "recommend", members.path, "--reasons", 3
    rows = cli.json(*arguments, "--all")["results"]
    one = cli.json(*arguments, "Asha")["results"]
    for rank, (row, record) in enumerate(zip(rows[:3], one, strict=True), 1):
        # A table has no column of titles where there are none.
        del record["title"]
        for reason in record["because"]:
            del reason["title"]
        assert row == {"user": "Asha", "rank": rank, **record}
    for who, kind in product(["Asha", "--all"], ["table", "csv"]):
        assert "because you liked Emma and Dune" in cli(*arguments, who, "--format", kind).out


def test_the_services_own_routes_answer_as_they_are_described(tmp_path):
    doors = Doors(FIVE_FILE, tmp_path)
    event = {"user": "Fay", "item": "Dune", "rating": 4, "time": "2024-01-31"}
    requests = [
        ("post", "/events", {"json": [event]}, 200),
        ("post", "/events", {"json": [{"user": "Fay"}]}, 422),
        ("put", "/hidden", {"params": {"item": "Emma"}}, 200),
        ("get", "/hidden", {}, 200),
        ("delete", "/hidden", {"params": {"item": "Emma"}}, 200),
        ("get", "/users", {"params": {"q": "a"}}, 200),
        ("delete", "/users", {"params": {"user": "Eli"}}, 200),
        ("get", "/similar-users", {"params": {"user": "Eli"}}, 404),
        ("get", "/info", {}, 200),
        ("get", "/health", {}, 200),
    ]
    with doors.service as service:
        paths = service.ask("/openapi.json")["paths"]
        body = paths["/events"]["post"]["requestBody"]["content"]["application/json"]
        jsonschema.validate([event], body["schema"])
        for method, path, content, status in requests:
            response = service.request(method, path, **content)
            assert response.status_code == status
            doors.check_described(method, path, status, response.json())
    described = {(method, path) for path, methods in paths.items() for method in methods}
    queries = {("get", f"/{name}") for name in (*SUBJECTS, "popular", "metrics")}
    assert described - queries == {each[:2] for each in requests} - queries
