"""Whole processes, as a user runs them: `python benchmarks/commands.py`."""

import os
import string
import subprocess
import sys
import tempfile
import zlib
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import workloads
from harness import THREADS, best_time, heading, row

COMMAND = Path(sys.executable).with_name("alsoliked")
PANDAS_AND_SIMILARIPY = f"""
import sys, numpy, pandas, scipy.sparse, similaripy
frame = pandas.read_csv(sys.argv[1])
(user, users), (item, items) = frame.user_id.factorize(), frame.item_id.factorize()
matrix = scipy.sparse.csr_matrix((numpy.ones(len(frame), "f4"), (item, user)))
table = similaripy.jaccard(matrix, k=100, binary=True, verbose=False, num_threads={THREADS})
numpy.savez(sys.argv[2], row=table.row, col=table.col, score=table.data, users=users, items=items)
"""


def timed(*command, repeats=1, **environment):
    def run():
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)

    return best_time(run, repeats, 60)


def write_csv(matrix, path, full):
    """Ids as long as Amazon's, and rows in no order. `full` adds ratings, times and quotes."""
    pairs, random = matrix.tocoo(), np.random.default_rng(0)
    order = random.permutation(pairs.nnz)

    def ids(numbers, width):
        letters = np.frombuffer((string.ascii_uppercase + string.digits).encode(), np.uint8)
        texts = random.choice(letters, (numbers.max() + 1, width)).view(f"S{width}").ravel()
        return pa.array(texts).cast(pa.string()).take(numbers[order])

    columns = {"user_id": ids(pairs.row, 14), "item_id": ids(pairs.col, 10)}
    if full:
        columns["rating"] = random.integers(2, 11, pairs.nnz) / 2
        columns["date"] = pa.array(random.integers(1e9, 1.7e9, pairs.nnz), pa.timestamp("s"))
    options = pyarrow.csv.WriteOptions(quoting_style="needed" if full else "none")
    pyarrow.csv.write_csv(pa.table(columns), path, options)
    return columns["item_id"][0].as_py()


def main(folder):
    data, model = folder / "likes.csv", folder / "model"
    example = Path(__file__).parent.parent / "examples" / "five-members.csv"
    heading("The first run", "job", "seconds")
    for label in ("recommend, compiling", "recommend, the second time"):
        row(
            label,
            timed(COMMAND, "recommend", example, "Asha", NUMBA_CACHE_DIR=str(folder / "cache")),
        )

    heading(
        "20M-row CSV to a saved model: seconds",
        "shape",
        "alsoliked",
        "pandas + similaripy",
        "speed-up",
    )
    for full, shape in product((True, False), ("huge-catalogue", "film-like")):
        users, items, _, *spreads = workloads.SYNTHETIC[shape]
        item = write_csv(workloads.synthetic(users, items, 20_100_000, *spreads), data, full)
        ours = timed(COMMAND, "fit", data, "-o", model, repeats=2)
        theirs = timed(
            sys.executable, "-c", PANDAS_AND_SIMILARIPY, data, folder / "theirs", repeats=2
        )
        label = f"{shape}, with ratings, dates and quotes" if full else shape
        row(label, ours, theirs, f"{theirs / ours:.1f}x")

    content = model.read_bytes()
    checksum = best_time(lambda: zlib.crc32(content))
    floor = timed(sys.executable, "-c", "import click, numpy, pyarrow", repeats=15)
    heading(
        f"Starting up, on that last model ({len(content) / 1e6:.0f} MB)",
        "command",
        "ms",
        "checksum aside, times the imports",
    )
    row("import click, numpy, pyarrow", 1000 * floor, "1.00")
    for arguments in (["--help"], ["similar-items", model, item], ["popular", model]):
        seconds = timed(COMMAND, *arguments, repeats=15)
        row(
            arguments[0],
            1000 * seconds,
            f"{(seconds - checksum * (model in arguments)) / floor:.2f}",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
