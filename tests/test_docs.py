"""The examples in the README and the manual run, and print what they show."""

import csv
import random
import re
import shlex
import sqlite3
from contextlib import closing

import pytest
from support import FIVE, ROOT

import alsoliked
from alsoliked.cli.program import COMMANDS
from alsoliked.options.evaluation import CUT_OPTIONS, SPLIT_OPTIONS
from alsoliked.options.queries import QUERY_OPTIONS
from alsoliked.options.reading import READ_OPTIONS
from alsoliked.options.settings import SETTINGS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(console|python)\n(.*?)^```", re.M | re.S)


def text(name):
    return (ROOT / "docs" / name).read_text()


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A folder with the bundled examples, and the made-up export that the recipes speak of."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    chance, header = (
        random.Random(0),
        ["InvoiceNo", "StockCode", "Quantity", "InvoiceDate", "CustomerID"],
    )
    rows = [
        [
            n // 4,
            chance.choice([22423, 22697, "POST", "M", *range(30)]),
            1,
            1.3e9 + n * 9999,
            17850 + n // 4 % 40,
        ]
        for n in range(640)
    ]
    codes = sorted({row[1] for row in rows}, key=str)
    loans = [
        [row[4], f"000340{n % 90:02}", n % 30, f"Book {n % 30}", row[3]]
        for n, row in enumerate(rows)
    ]
    tables = {
        "orders.csv": [header, *rows[:580]],
        "last-week.csv": [header, *rows[580:620]],
        "yesterday.csv": [header, *rows[620:]],
        "products.csv": [
            ["StockCode", "Description", "price", "stock", "url"],
            *([code, f"Mug {code}", 2.5, n % 4, f"/p/{code}"] for n, code in enumerate(codes)),
        ],
        "stock.csv": [["StockCode", "stock"], *([code, 1] for code in codes)],
        "loans.csv": [["borrowernumber", "barcode", "biblionumber", "title", "issuedate"], *loans],
    }
    (tmp_path / "fees.txt").write_text("POST\nM\n")
    for name, table in tables.items():
        with open(name, "w", newline="") as file:
            csv.writer(file).writerows(table)
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute(f"CREATE TABLE orders ({', '.join(header)})")
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", rows)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text()) and page.name != "spark.md"],
    ids=lambda page: page.name,
)
def test_examples(page, shop, cli):
    names = {}
    for kind, block in EXAMPLE.findall(page.read_text()):
        if kind == "python":
            exec(block, names)
            continue
        for command, shown in re.findall(r"^\$ alsoliked (.*)\n((?:[^$].*\n)*)", block, re.M):
            outcome = cli(*shlex.split(command))
            assert outcome.status == 0, outcome.err
            assert not shown or outcome.out == shown


def test_the_values_worked_by_hand():
    rated = {
        "Asha": {"Emma": 5},
        "Ben": {"Emma": 4, "Persuasion": 5},
        "Cai": {"Emma": 3, "Persuasion": 3},
    }
    worked = re.findall(r"^\| `([\w-]+)` \|.*\| (\d\.\d{4}) \|$", text("how-it-works.md"), re.M)
    assert len(worked) == 9
    for name, value in worked:
        model = alsoliked.fit(
            rated if name in ("pearson", "weighted-jaccard") else FIVE, similarity=name
        )
        assert f"{model.compare_items('Emma', 'Persuasion').score:.4f}" == value
    parameters = {"penalty": 1, "activity": 0, "dropout": 0, "popularity": 0}
    model = alsoliked.fit(FIVE, similarity="learned", parameters=parameters)
    because = model.recommend(basket=["Dune", "Hamlet"], only="Ulysses")[0].because
    assert [each.score for each in because] == pytest.approx([1 / 3, 1 / 4])


def test_the_terms_worked_by_hand():
    def score(item, *ashas, repeats="exclude", **settings):
        others = [(user, book) for user in FIVE if user != "Asha" for book in FIVE[user]]
        rows = [(*pair, "loan", 100) for pair in others] + [("Asha", *each) for each in ashas]
        events = [
            {"user": user, "item": book, "event": kind, "time": 1e9 + day * 86400}
            for user, book, kind, day in [*rows, ("Asha", "Emma", "loan", 100)]
        ]
        return (
            alsoliked.fit(events, **settings).recommend("Asha", only=item, repeats=repeats)[0].score
        )

    loan, view = ("Dune", "loan", 100), ("Dune", "view", 100)
    assert [
        score("Persuasion", view),
        score("Persuasion", ("Dune", "loan", 70), half_life=30),
        score("Persuasion", *[loan] * 9, frequency=0.5),
        score("Persuasion", loan, trend=1),
        score("Dune", view) - 1 / 2,
        score("Dune", loan, ("Dune", "loan", 40), repeats="include") - 1 / 2,
    ] == pytest.approx([2 / 3 + 0.2 / 4, 2 / 3 + 1 / 8, 2 / 3 + 3 / 4, 3 * 11 / 12, 2.4, 30])


def names_in(*pages):
    """The whole name that starts each piece of code in the text."""
    prose = re.sub(r"```.*?```", "", "".join(map(text, pages)), flags=re.S)
    return set(re.findall(r"`-{0,2}([\w-]+)[^`]*`", prose))


def test_every_command_method_and_option_is_in_the_manual():
    assert {each.name for each in COMMANDS} <= names_in("command-line.md")
    public = {name for name in vars(alsoliked.Model) if not name.startswith("_")}
    assert public | {*SETTINGS, *QUERY_OPTIONS, *alsoliked.__all__} <= names_in("python.md")
    assert set(READ_OPTIONS) <= names_in("input.md", "python.md")
    assert {*SPLIT_OPTIONS, *CUT_OPTIONS, "seconds"} <= names_in("evaluation.md")


def test_the_architecture_names_each_part_of_the_source_and_no_other():
    package, page = ROOT / "src" / "alsoliked", text("architecture.md")
    parts = {path.stem for path in package.iterdir() if not path.name.startswith("_")} - {"py"}
    table = page[page.index("| in `src/alsoliked`") :].split("\n\n")[0]
    first_cells = " ".join(line.split("|")[1] for line in table.splitlines()[2:])
    assert set(re.findall(r"`(\w+)", first_cells)) == parts


@pytest.mark.parametrize("page", ["architecture.md", "maintaining.md"])
def test_the_files_named_for_maintainers_exist(page):
    names = re.findall(r"`([\w/]+\.py)`", text(page))
    missing = [
        name
        for name in names
        if not any((ROOT / top / name).exists() for top in ("src/alsoliked", "."))
    ]
    assert names and not missing


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
