"""Numba's cache: never stale, and never required."""

import os
import shutil
import subprocess
import sys

import pytest
from support import FIVE_FILE, ROOT

SCRIPT = """
import sys
from alsoliked.kernels.sorting import decimal_order
from alsoliked.likes.tie_order import numbers_as_text
print(*numbers_as_text(11))
print(bool(decimal_order.stats.cache_misses), "numba.np.linalg" in sys.modules)
"""


def run(folder, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(folder), **variables}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=True
    )


def compiles(folder, **variables):
    answer, facts = run(folder, "-c", SCRIPT, **variables).stdout.splitlines()
    assert answer == "0 1 10 2 3 4 5 6 7 8 9"
    compiled, loaded_the_compiler = facts.split()
    assert compiled == loaded_the_compiler
    return compiled == "True"


def copy_package(folder):
    skipped = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "src" / "alsoliked", folder / "alsoliked", ignore=skipped)


def test_an_edit_to_any_kernel_file_compiles_again(tmp_path):
    other = copy_package(tmp_path) / "kernels" / "best.py"
    assert [compiles(tmp_path), compiles(tmp_path)] == [True, False]
    other.write_text(other.read_text() + "\n")
    assert compiles(tmp_path)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("size", [0, 100])
def test_a_damaged_cache_is_made_again(ending, size, tmp_path):
    package = copy_package(tmp_path)
    assert compiles(tmp_path)
    for path in package.rglob(f"*.{ending}"):
        os.truncate(path, size)
    assert [compiles(tmp_path), compiles(tmp_path)] == [True, False]


def test_the_first_run_says_why_it_is_slow(tmp_path):
    copy_package(tmp_path)
    command = "-m", "alsoliked", "recommend", FIVE_FILE, "Asha"
    assert [run(tmp_path, *command).stderr.count("Compiling") for _ in range(2)] == [1, 0]


def test_it_works_where_no_cache_can_be_written(tmp_path):
    obstacle = copy_package(tmp_path) / "kernels" / "__pycache__"
    obstacle.touch()
    homeless = {"HOME": str(obstacle), "XDG_CACHE_HOME": str(obstacle)}
    assert [compiles(tmp_path, **homeless), compiles(tmp_path, **homeless)] == [True, True]
