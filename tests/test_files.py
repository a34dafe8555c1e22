"""Model files and exports: whole, checked, and safe to open."""

import csv
import json
import os
import random
import shutil
import signal
import struct
import subprocess
import sys

import pyarrow.parquet
import pytest
from support import (
    BOOKS,
    COMMAND,
    FIVE_FILE,
    LIBRARY,
    ROOT,
    answers,
    assert_same,
    frame,
    random_events,
)

import alsoliked


@pytest.mark.parametrize("similarity", ["jaccard", "pearson", "learned"])
def test_a_saved_model_gives_the_same_answers(similarity, tmp_path):
    model = alsoliked.fit(frame(random_events(0)), similarity=similarity, half_life=3)
    model.save(tmp_path / "model")
    loaded = alsoliked.load(tmp_path / "model")
    assert (answers(loaded), loaded.info()) == (answers(model), model.info())
    assert os.listdir(tmp_path) == ["model"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_format_opens_whole(version, tmp_path):
    """Every later version must pass this with the same files."""
    fixture = ROOT / "tests" / "fixtures" / f"format-{version}.model"
    model = alsoliked.load(shutil.copy(fixture, tmp_path))
    assert_same(model.similar_items("Dune"), [("b2", 1 / 2), ("b3", 1 / 4), ("b5", 1 / 4)])
    assert model.similar_users("Asha")[0] == pytest.approx(("Ben", None, 2 / 3, "users", 2, 3))
    assert model.recommend("Asha")[0].title == "Persuasion"
    assert [each.title for each in model.popular(category="Plays")] == ["Hamlet"]
    assert_same(model.recommend("Ben", 1, repeats="only"), [("b1", 2)])
    assert model.info()["settings"]["half_life"] == 30
    later = model.update({"Fay": ["b1"], "Gus": ["b1"]})
    assert (later.info()["users"], later.info()["dropped_because"]) == (6, {"erased": 1})


def test_any_damage_gets_a_clear_error(tmp_path):
    path, chance = tmp_path / "model", random.Random(0)
    alsoliked.fit(FIVE_FILE).save(path)
    whole = path.read_bytes()
    damaged = [whole[: chance.randrange(1, len(whole))] for _ in range(400)] + [whole + b"x"]
    for place in [*range(100), *(chance.randrange(len(whole)) for _ in range(500))]:
        damaged.append(
            whole[:place] + bytes([whole[place] ^ chance.randrange(1, 256)]) + whole[place + 1 :]
        )
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(alsoliked.FileError, match="damaged or cut short"):
            alsoliked.load(path)


def test_a_newer_format_and_other_files_are_named_as_such(five, tmp_path):
    path = tmp_path / "model"
    five.save(path)
    whole = path.read_bytes()
    path.write_bytes(whole[:12] + struct.pack("<HH", 99, 99 ^ 0xFFFF) + whole[16:])
    for other, message in (
        (path, "newer"),
        (FIVE_FILE, "not an alsoliked"),
        (tmp_path / "x", "No such"),
    ):
        with pytest.raises(alsoliked.FileError, match=message):
            alsoliked.load(other)


def test_a_loaded_model_outlives_the_replacement_of_its_file(five, tmp_path):
    path = tmp_path / "model"
    five.save(path)
    path.chmod(0o600)
    loaded = alsoliked.load(path)
    alsoliked.fit(LIBRARY).save(path)
    assert answers(loaded) == answers(five)
    assert path.stat().st_mode & 0o777 == 0o600


JOBS = {
    "fit": ("out.model", ["fit", LIBRARY, "-o", "out.model"]),
    "update": ("out.model", ["update", "out.model", LIBRARY]),
    "export": ("out.csv", ["recommend", LIBRARY, "--all", "-o", "out.csv"]),
}
FAULTS = {
    "full disk": ("resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))", 1),
    "killed": ("os.fsync = lambda _: os.kill(os.getpid(), 9)", -signal.SIGKILL),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("job", JOBS)
def test_a_fault_while_writing_leaves_the_earlier_file_and_a_rerun_clears_up(
    job, fault, five, tmp_path
):
    (name, arguments), (sabotage, status) = JOBS[job], FAULTS[fault]
    five.save(tmp_path / name)
    five.all_recommendations()  # Compiled now, since the fault would stop Numba's cache too.
    before = (tmp_path / name).read_bytes()
    script = f"import os, resource; {sabotage}; from alsoliked.cli.main import main; main()"
    broken = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True
    )
    assert broken.returncode == status
    assert fault == "killed" or b"Any earlier file is unchanged" in broken.stderr
    assert (tmp_path / name).read_bytes() == before
    subprocess.run([*COMMAND, *arguments], cwd=tmp_path, check=True, capture_output=True)
    assert os.listdir(tmp_path) == [name]
    assert (tmp_path / name).read_bytes() != before


def test_json_lines_keep_awkward_text(cli, tmp_path):
    titles = {"a": 'say "x" \\', "b": "\u00e9\x1b", "c": None}
    alsoliked.fit({"u": list(titles), "v": ["a"]}, catalogue=titles).save(tmp_path / "model")
    for n, expected in ((1, titles), (0, {})):
        cli("similar-items", tmp_path / "model", "--all", "-n", n, "-o", tmp_path / "out.jsonl")
        lines = map(json.loads, (tmp_path / "out.jsonl").read_text("ascii").splitlines())
        assert {line["item"]: line["title"] for line in lines} == expected


def test_every_export_format_holds_the_table(cli, tmp_path):
    expected = alsoliked.fit(LIBRARY, catalogue=BOOKS).all_recommendations(2, reasons=1).to_pylist()
    for name in ("out.csv", "out.jsonl", "out.parquet"):
        arguments = "recommend", LIBRARY, "--catalogue", BOOKS, "--all", "-n", 2, "--reasons", 1
        assert cli(*arguments, "-o", tmp_path / name).status == 0
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == expected
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    with open(tmp_path / "out.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for line, row, wanted in zip(lines, rows, expected, strict=True):
        assert line["title"] == row["title"] == wanted["title"]
        assert line["score"] == wanted["score"] == pytest.approx(float(row["score"]))
        assert line["because"] == wanted["because"]
        assert row["because"] == f"because you liked {wanted['because'][0]['title']}"


@pytest.mark.parametrize("which", [["--all"], ["v"]])
def test_formulas_stay_text_in_a_spreadsheet(cli, write, which, tmp_path):
    data = write('user,item,title\nu,-5,=1+1\nu,@x,"+a,""b"""\nv,-5,=1+1\n')
    cli("recommend", data, *which, "--reasons", 1, "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["item"], row["title"]) == ("'@x", '\'+a,"b"')
    assert row["because"] == "because you liked =1+1"
