"""Whole processes, as a user runs them: `python benchmarks/commands.py`."""

import os
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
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


def write_csv(matrix, path):
    """Ids as long as Amazon's, and rows in no order."""
    pairs = matrix.tocoo()
    order = np.random.default_rng(0).permutation(pairs.nnz)

    def ids(numbers, letter, width):
        digits = pc.utf8_lpad(
            pa.array(np.arange(numbers.max() + 1) * 37).cast(pa.string()), width, "0"
        )
        return pc.binary_join_element_wise(letter, digits, "").take(numbers[order])

    table = pa.table({"user_id": ids(pairs.row, "A", 13), "item_id": ids(pairs.col, "B", 9)})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def main(folder):
    data, model = folder / "likes.csv", folder / "model"
    example = Path(__file__).parent.parent / "examples" / "five-members.csv"
    heading("The first run", "job", "seconds")
    for label in ("recommend, compiling", "recommend, the second time"):
        row(
            label,
            timed(COMMAND, "recommend", example, "Asha", NUMBA_CACHE_DIR=str(folder / "cache")),
        )
    timed(COMMAND, "recommend", example, "Asha")

    heading(
        "20M-row CSV to a saved model: seconds",
        "shape",
        "alsoliked",
        "pandas + similaripy",
        "speed-up",
    )
    for label in ("huge-catalogue", "film-like"):
        users, items, _, *spreads = workloads.SYNTHETIC[label]
        write_csv(workloads.synthetic(users, items, 20_100_000, *spreads), data)
        ours = timed(COMMAND, "fit", data, "-o", model, repeats=2)
        theirs = timed(
            sys.executable, "-c", PANDAS_AND_SIMILARIPY, data, folder / "theirs", repeats=2
        )
        row(label, ours, theirs, f"{theirs / ours:.1f}x")

    content = model.read_bytes()
    checksum = best_time(lambda: zlib.crc32(content))
    floor = timed(sys.executable, "-c", "import numpy, pyarrow, typer", repeats=15)
    heading(
        f"Starting up, on that last model ({len(content) / 1e6:.0f} MB)",
        "command",
        "ms",
        "checksum aside, times the imports",
    )
    row("import numpy, pyarrow, typer", 1000 * floor, "1.00")
    for arguments in (["--help"], ["similar-items", model, "B000000370"], ["popular", model]):
        seconds = timed(COMMAND, *arguments, repeats=15)
        row(
            arguments[0],
            1000 * seconds,
            f"{(seconds - checksum * (model in arguments)) / floor:.2f}",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
