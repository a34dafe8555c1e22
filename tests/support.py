"""Small data and comparisons that many tests use."""

import os
import random
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import alsoliked
from alsoliked.options.reading import ReadOptions
from alsoliked.reading.event_reader import read_events

ROOT = Path(__file__).parent.parent
INPUTS = ROOT / "tests" / "inputs"
EXPORTS = ROOT / "tests" / "exports"
FIVE_FILE = ROOT / "examples" / "five-members.csv"
LIBRARY = ROOT / "examples" / "library.csv"
BOOKS = ROOT / "examples" / "books.csv"
COMMAND = [sys.executable, "-m", "alsoliked"]
FIVE = {
    "Asha": ["Dune", "Emma"],
    "Ben": ["Dune", "Emma", "Persuasion"],
    "Cai": ["Emma", "Persuasion", "Hamlet"],
    "Dee": ["Hamlet", "Ulysses"],
    "Eli": ["Dune", "Ulysses"],
}
DAY = 86400
SIMILARITIES = [
    {"similarity": "jaccard"},
    {"similarity": "cosine"},
    {"similarity": "tversky", "parameters": {"alpha": 0.25, "beta": 0.5}},
    {"similarity": "tversky", "parameters": {"alpha": 2, "beta": 0}},
    {"similarity": "count"},
    {"similarity": "lift"},
    {"similarity": "rp3beta", "parameters": {"alpha": 0.75, "beta": 0.25}},
    {"similarity": "bm25", "parameters": {"k1": 2, "b": 0.5}},
    {"similarity": "weighted-jaccard"},
    {"similarity": "pearson"},
]


def needs(present, reason):
    """Skip without something that a machine may lack. In CI, which installs it, fail."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def random_events(seed, users=14, items=12, rows=110):
    """Events with repeats, returns, re-ratings, equal times, gaps and disputed titles."""
    chance = random.Random(seed)
    return [
        {
            "user": str(int(users * chance.random() ** 1.5)),
            "item": str(int(items * chance.random() ** 1.5)),
            "rating": chance.choice([1, 2, 3, 3.5, 4, 4, 5, 5, None]),
            "time": 1_700_000_000 + DAY * chance.randrange(20),
            "quantity": chance.choice([1, 1, 1, 2, 3, -1, 0]),
            "title": chance.choice(["one", "two", "three", None]),
        }
        for _ in range(rows)
    ]


def random_kinds(seed, **sizes):
    """The same with kinds, and with fewer ratings."""
    chance = random.Random(seed)
    words = ["view"] * 4 + ["purchase"] * 3 + ["cart", "like"] * 2
    words += ["remove from cart", "refund", "unlike", "dislike"]
    return [
        event | {"event": chance.choice(words), "rating": event["rating"] if n % 5 == 0 else None}
        for n, event in enumerate(random_events(seed, **sizes))
    ]


def random_catalogue(seed, items=12):
    """For the same items and two new ones, with a few words and with gaps among its attributes."""
    chance = random.Random(seed)
    words = ["red", "blue", "bag", "mug", "tin", "large", "spotty"]
    return [
        {
            "item": str(item),
            "title": " ".join(chance.sample(words, chance.randint(1, 3))),
            "category": chance.choice(["Home", "Gifts", "Home|Gifts", ""]),
            "price": chance.choice([1, 2.5, 4, 9.95, 20, None]),
            "brand": chance.choice(["Acme", "Bolt", "Cord", None]),
        }
        for item in range(items + 2)
    ]


def random_model(seed, users=14, items=12, rows=110):
    """With or without kinds of event, words, a trend and settings for similar items."""
    chance = random.Random(seed)
    events = chance.choice([random_events, random_kinds])(seed, users=users, items=items, rows=rows)
    settings = {
        "similarity": chance.choice(["jaccard", "rp3beta", "learned"]),
        "neighbours": chance.choice([3, 100]),
        "text": chance.choice([0, 0.3]),
        "trend": chance.choice([0, 0.5]),
        "related": chance.choice([None, {"similarity": "cosine"}]),
    }
    return alsoliked.fit(events, catalogue=random_catalogue(seed, items), **settings)


def ids(results):
    return [record[0] for record in results]


def frame(events):
    kinds = {"rating": pa.float64(), "title": pa.string()}
    return pa.table(
        {name: pa.array([each[name] for each in events], kinds.get(name)) for name in events[0]}
    )


def scored(results):
    return [(record[0], record.score) for record in results]


def assert_same(results, expected):
    """The same ids in the same order, with the same scores."""
    assert [record[0] for record in results] == [each[0] for each in expected]
    wanted = [each[1] and pytest.approx(each[1], rel=1e-6) for each in expected]
    assert [record.score for record in results] == wanted


def answers(model):
    """Everything that a model says, for comparing two models."""
    facts = {name: model.info()[name] for name in ("users", "items", "likes", "settings")}
    tables = [
        model.all_similar_items(50),
        model.all_recommendations(50, reasons=None),
        model.all_recommendations(50, method="users", reasons=2),
        model.all_recommendations(50, repeats="only"),
        model.all_recommendations(50, repeats="include", reasons=2),
    ]
    return facts, [table.to_pylist() for table in tables], list(model.popular(50))


def read(data, **options):
    return read_events(data, ReadOptions.of(options))


def sizes(data, **options):
    info = alsoliked.fit(data, **options).info()
    return info["users"], info["items"], info["likes"]


def pairs(data, **options):
    events = read(data, **options).events
    users, items = events.users.take(events.user), events.items.take(events.item)
    return list(zip(users.to_pylist(), items.to_pylist(), strict=True))
