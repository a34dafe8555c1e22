"""Numba's cache: never stale, and never required."""

import os
import shutil
import subprocess
import sys

from support import ROOT

SCRIPT = "from alsoliked.likes.numbering import numbers_as_text; print(*numbers_as_text(11))"
ANSWER = "0 1 10 2 3 4 5 6 7 8 9\n"


def compiles(folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(folder), **variables}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True
    )
    assert done.stdout == ANSWER, done.stderr
    return "Compiling" in done.stderr


def copy_package(folder):
    skipped = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "src" / "alsoliked", folder / "alsoliked", ignore=skipped)


def test_an_edit_to_any_kernel_file_compiles_again(tmp_path):
    other = copy_package(tmp_path) / "kernels" / "best.py"
    assert [compiles(tmp_path), compiles(tmp_path)] == [True, False]
    other.write_text(other.read_text() + "\n")
    assert compiles(tmp_path)


def test_it_works_where_no_cache_can_be_written(tmp_path):
    obstacle = copy_package(tmp_path) / "kernels" / "__pycache__"
    obstacle.touch()
    homeless = {"HOME": str(obstacle), "XDG_CACHE_HOME": str(obstacle)}
    assert [compiles(tmp_path, **homeless), compiles(tmp_path, **homeless)] == [True, True]
