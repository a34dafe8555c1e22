"""Feed mangled files to the readers: `python tests/fuzz_reading.py SECONDS`."""

import random
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import get_args

from support import EXPORTS, FIVE, INPUTS

import alsoliked
from alsoliked.options.reading import LayoutName, ReadOptions
from alsoliked.reading.event_reader import read_events

SEEDS = [path.read_bytes() for path in sorted([*INPUTS.iterdir(), *EXPORTS.iterdir()])] + [
    b'{"user": 1, "item": "Dune", "rating": 4.5, "time": "1 Jan 2024 3:04 pm", "x": [1]}\n' * 3,
    b"{'asin': 'Dune', 'title': 'A &amp; B', 'categories': [['x', 'y']]}\n" * 2,
    b'{"a": {"Dune": 5, "Emma": null}, "b": ["Dune"], "c": "Emma"}',
    b"user,item,qty,date,title\n" + b'7.0,Dune,"1,200",2024-01-31T10:00:00.5+01:00,T\n' * 3,
    b"item;name;genres\nDune;One;a|b\nEmma;Two;\n",
]
PIECES = [
    *(bytes([byte]) for byte in b'""\\,,;\t| \n\n\r[]{}:\'-.09eT\x00\x1f\xff\xe9'),
    *[b"::", b"null", b"1e999", b"\\ud800", b"\xef\xbb\xbf", b"user", b"item", b"9" * 30, b"true"],
    *"\u00b2\u0663\u2028\u00a0".encode().split(),
]
OPTIONS = [
    *[{}] * 8,
    {"skip_bad_rows": True},
    {"item_separator": " "},
    {"user_column": 2, "item_column": 1},
    {"time_format": "%d/%m/%Y"},
    {"item_separator": ","},
    {"header": True},
    {"ignore_case": True},
    {"encoding": "cp1250"},
    {"kind_column": 1, "quantity_column": 3},
    *({"layout": layout} for layout in get_args(LayoutName)),
]


def mangled(chance):
    content = bytearray(chance.choice(SEEDS))
    for _ in range(chance.randint(1, 6)):
        place, other = chance.randrange(len(content) + 1), chance.choice(SEEDS)
        start = chance.randrange(len(other))
        insert = chance.choice([b"", other[start : start + 30], *chance.sample(PIECES, 3)])
        content[place : place + chance.choice([0, 0, 1, 1, 5, 500])] = insert
    return bytes(content)


def try_reading(path, chance):
    try:
        if chance.random() < 0.2:
            alsoliked.fit(FIVE, catalogue=path).popular(only=path)
        else:
            data = path if chance.random() < 0.9 else [path, *EXPORTS.glob("*-orders.csv")]
            options = chance.choice(OPTIONS)
            reading = read_events(data, ReadOptions.of(options))
            summary = reading.summary
            assert summary.rows == len(reading.events) + sum(summary.dropped.values())
            alsoliked.fit(data, **options).all_recommendations(reasons=1)
    except alsoliked.Error:
        return "refused"
    return "read"


if __name__ == "__main__":
    warnings.simplefilter("ignore", alsoliked.Notice)
    chance, deadline, runs = random.Random(), time.monotonic() + float(sys.argv[1]), 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        while time.monotonic() < deadline:
            path.write_bytes(mangled(chance))
            try:
                try_reading(path, chance)
            except Exception:
                print(path.read_bytes())
                raise
            runs += 1
    print(f"{runs:,} files, nothing but alsoliked.Error")
