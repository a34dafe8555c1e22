"""What only the command line does: tables, summaries, help, pipes and a quick start."""

import json
import signal
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from support import COMMAND, FIVE_FILE, LIBRARY

from alsoliked.cli.program import COMMANDS


def test_a_table_with_counts_and_a_summary_apart(cli):
    outcome = cli("similar-items", FIVE_FILE, "Dune", "-n", 1)
    assert outcome.out.splitlines()[::2] == [
        "rank  item   score  shared  union",
        "   1  Emma  0.5000       2      4",
    ]
    assert "Read 12 rows." in outcome.err
    assert "user = member (Asha), item = book (Dune)" in outcome.err


def test_reasons_are_put_in_words(cli):
    assert "because you liked Emma and Dune" in cli("recommend", FIVE_FILE, "Asha").out
    assert (
        "because Ben and Cai liked it"
        in cli("recommend", FIVE_FILE, "Asha", "--method", "users").out
    )


def test_titles_do_nothing_to_the_terminal(cli, write):
    path = write("user,item,title\nu,a,\x1b[2J[red]x\x07\u202e\nu,b\x1b]0;t,\n")
    for arguments in (["popular"], ["popular", "--format", "csv"], ["similar-items", "--all"]):
        outcome = cli(arguments[0], path, *arguments[1:])
        assert "[red]x" in outcome.out
        assert not set(outcome.out + outcome.err) & set("\x1b\x07\u202e")


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_help_has_an_example_that_works(command, cli, tmp_path, monkeypatch, write, five):
    assert f"Example: alsoliked {command.name}" in cli(command.name, "--help").out
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("alsoliked.server.main.run", lambda *arguments: None)
    write(FIVE_FILE.read_text() + "".join(f"m{n // 4},b{n % 9}\n" for n in range(80)), "loans.csv")
    write("user,item,rating\nAsha,Dune,4\nBen,Hamlet,5\n", "ratings.csv")
    write("user,item\nFay,Dune\n", "today.csv")
    five.save("library.model")
    write("", "library.model.events")
    outcome = cli(command.name, *command.example.split())
    assert outcome.status == 0, outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["recommend", "MODEL", "Asha", "--similarity", "cosine"],
            "--similarity is already settled",
        ),
        (["recommend", "MODEL"], "Give either"),
        (["similar-items", "MODEL", "Dun"], "Did you mean 'Dune'"),
        (["popular", "missing.csv"], "No such file"),
        (["popular", "MODEL", "-n", "-1"], "-n must be 0 or more"),
        (["popular", "MODEL", "-o", "out.txt"], "End it in .csv"),
        (["popular", FIVE_FILE, "--parameter", "alpha"], "NAME=NUMBER"),
        (["predict", "MODEL", "Asha", "Dune"], "needs ratings"),
        (["evaluate", "MODEL"], "is a saved model"),
        (["fit", FIVE_FILE, "-o", FIVE_FILE], "exists and is not a model"),
        (["fit", FIVE_FILE, "-o", "/no/such/folder/model"], "no folder"),
    ],
)
def test_mistakes_get_the_cause_and_the_cure(arguments, message, cli, five, tmp_path):
    five.save(tmp_path / "model")
    assert message in cli.refusal(*(tmp_path / "model" if a == "MODEL" else a for a in arguments))


def test_an_export_never_replaces_its_own_source(cli, write):
    path = write(FIVE_FILE.read_text())
    assert "is read by this command" in cli.refusal("recommend", path, "--all", "-o", path)


def test_rules_from_files_and_options_together(cli, write):
    found = cli.json("popular", FIVE_FILE, "--only-file", write("Emma\n"), "--only", "Hamlet")
    assert [each["item"] for each in found["results"]] == ["Emma", "Hamlet"]


def test_standard_input():
    done = subprocess.run(
        [*COMMAND, "popular", "-", "-n", "1"], input=FIVE_FILE.read_bytes(), capture_output=True
    )
    assert b"Dune" in done.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["similar-items", "model", "Emma", "-n", "3", "--exclude", "B1", "--format", "json"],
        ["similar-items", "model", "Emma", "--format", "csv"],
        ["popular", "model"],
        ["popular", "model", "--format", "csv"],
        ["popular", "model", "-o", "popular.parquet"],
        ["similar-items", "model", "Emma", "-o", "similar.json"],
        ["compare-items", "model", "Emma", "Dracula", "--format", "csv"],
        ["info", "model"],
    ],
)
def test_stored_answers_load_nothing_heavy(arguments, cli, tmp_path):
    cli("fit", LIBRARY, "-o", tmp_path / "model")
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numba", "pandas"}
    assert "pyarrow.compute" not in loaded or {"csv", "-o"} & set(arguments)


def test_nanoseconds_are_read_without_pandas(tmp_path):
    times = pa.array([1_700_000_000_123_456_789] * 2, pa.timestamp("ns"))
    table = pa.table({"user": ["a", "b"], "item": ["x", "x"], "time": times})
    pyarrow.parquet.write_table(table, tmp_path / "likes.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")
    command = [*COMMAND, "info", "likes.parquet"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert b"(2023-11-14 22:13:20.123456789)" in done.stderr
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("option", "message"),
    [("-n", "-n takes a whole number, not 'x'"), ("--trend", "--trend takes a number, not 'x'")],
)
def test_a_number_that_is_none_is_named(option, message):
    done = subprocess.run(
        [*COMMAND, "popular", LIBRARY, option, "x"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert message in done.stderr


def test_ctrl_c_ends_a_long_job_without_a_traceback(write, tmp_path):
    rows = "".join(
        f"{u},{i}\n" for u, i in np.random.default_rng(0).integers(0, 9000, (300_000, 2))
    )
    arguments = ["recommend", write("user,item\n" + rows), "--all", "-n", "9000", "-o", "out.csv"]
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as job:
        while b"likes" not in job.stderr.readline():
            assert job.poll() is None
        job.send_signal(signal.SIGINT)
        assert b"Traceback" not in job.stderr.read()
    assert job.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_a_narrow_table_wraps_and_loses_nothing(five):
    lines = five.recommend("Asha", 1).to_text(45).splitlines()
    assert max(map(len, lines)) <= 45
    assert " ".join(line[26:] for line in lines[2:]) == "because you liked Emma and Dune"


def test_results_are_never_written_over_what_is_read(cli, write, tmp_path):
    data, listed = write(FIVE_FILE.read_text()), write("Dune\n", "list.csv")
    assert "is read by this command" in cli.refusal("popular", tmp_path, "-o", data)
    rules = "--exclude", "Emma", "--exclude-file", listed
    assert "is read by this command" in cli.refusal("popular", FIVE_FILE, *rules, "-o", listed)
    assert (data.read_text(), listed.read_text()) == (FIVE_FILE.read_text(), "Dune\n")


def test_every_file_of_a_repeated_option_counts(cli, write):
    found = cli.json(
        "popular", FIVE_FILE,
        *("--only-file", write("Dune\nEmma\n", "a"), "--only-file", write("Hamlet\nUlysses", "b")),
        *("--exclude-file", write("Emma\n", "c"), "--exclude-file", write("Ulysses\n", "d")),
        *("--catalogue", write("book,title\nDune,One\n", "e")),
        *("--catalogue", write("book,title\nHamlet,Two\n", "f")),
    )  # fmt: skip
    assert [each["title"] for each in found["results"]] == ["One", "Two"]


def test_a_json_file_is_one_object_with_the_notices(cli, tmp_path):
    arguments = "recommend", FIVE_FILE, "--all", "--exclude", "Emma", "--exclude", "nosuch"
    cli(*arguments, "-o", tmp_path / "all.json")
    saved = json.loads((tmp_path / "all.json").read_text())
    assert saved == cli.json(*arguments)
    assert (len(saved["results"]), saved["notices"][0]) == (
        11,
        "Not known, in `exclude`: 'nosuch'.",
    )
    assert saved["notices"][1] == "Merely popular, with no score: 0 of 11 rows (0%)."


def test_search_takes_its_words_unquoted(cli):
    found = cli.json("search", LIBRARY, "hound", "the")["results"]
    assert [each["title"] for each in found] == ["The Hound of the Baskervilles"]
