"""Living in other people's programs and on their machines. Windows, Macs and control groups are
simulated here: nothing in this file runs on one."""

import os
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from support import FIVE_FILE, LIBRARY, ROOT, answers

import alsoliked
from alsoliked import machine
from alsoliked.queries.engine import Engine
from alsoliked.server import main

NEIGHBOURLY = """
import csv, gc, os, sys, warnings
import numba, numpy, pandas, pyarrow.compute
from numba.core import event
from numba.experimental import jitclass

def state():
    listeners = {kind: len(each) for kind, each in event._registered.items() if each}
    return csv.field_size_limit(), listeners, dict(os.environ), gc.get_threshold(), numpy.geterr()

csv.field_size_limit(1000)
before = state()
import alsoliked
assert alsoliked.fit(sys.argv[1]).recommend("u")[0].item == "b"
assert state() == before

@jitclass([("x", numba.int64)])
class Point:
    def __init__(self):
        self.x = 7

assert Point().x == 7
"""


def test_a_fit_changes_nothing_for_the_rest_of_the_program(write):
    path = write(f'user,item,note\nu,a,"{"long " * 100_000}\nnote"\nv,a,\nv,b,\n')
    done = subprocess.run([sys.executable, "-c", NEIGHBOURLY, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_loaded_model_outlives_a_copy_over_its_file(five, tmp_path):
    five.save(tmp_path / "model")
    alsoliked.fit(LIBRARY).save(tmp_path / "other")
    loaded = alsoliked.load(tmp_path / "model")
    shutil.copyfile(tmp_path / "other", tmp_path / "model")
    assert answers(loaded) == answers(five)


def test_a_command_gives_no_answer_from_a_file_that_changed_under_it(
    five, tmp_path, cli, monkeypatch
):
    path, popular = tmp_path / "model", Engine.popular
    five.save(path)

    def overwritten(*arguments):
        with open(path, "ab") as file:
            file.write(b"more")
        return popular(*arguments)

    monkeypatch.setattr(Engine, "popular", overwritten)
    assert "overwritten while" in cli.refusal("popular", path)


def test_no_file_is_replaced_while_it_is_open_or_mapped(five, tmp_path, cli, write, monkeypatch):
    def replace_as_windows_does(draft, target):
        held = [os.path.realpath(each) for each in Path("/proc/self/fd").iterdir()]
        mapped = Path("/proc/self/maps").read_text().split()
        if {os.fspath(draft), os.fspath(target)} & {*held, *mapped}:
            raise PermissionError(13, "The process cannot access the file")
        os.rename(draft, target)

    path = tmp_path / "model"
    five.save(path)
    monkeypatch.setattr(os, "replace", replace_as_windows_does)
    assert cli("update", path, write("user,item\nFay,Dune\n")).status == 0
    assert cli("forget", path, "--user", "Asha").status == 0
    alsoliked.load(path).forget("Ben").save(path)
    assert cli("fit", FIVE_FILE, "-o", path).status == 0
    assert alsoliked.load(path).info()["users"] == 3


def test_a_pattern_is_expanded_where_the_shell_leaves_it(write, tmp_path, cli):
    for name in ("a.csv", "b[1].csv", "~$a.csv", "c.txt"):
        write(f"user,item\n{name},Dune\n", name)
    assert cli("fit", tmp_path / "*.csv", "-o", tmp_path / "model").status == 0
    assert alsoliked.load(tmp_path / "model").info()["users"] == 2
    assert "is read by" in cli.refusal("popular", tmp_path / "*.csv", "-o", tmp_path / "a.csv")
    assert "No such file" in cli.refusal("popular", tmp_path / "*.none")


def test_connections_send_at_once_without_uvloop():
    with (
        main._listening("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_memory_is_known_on_windows(monkeypatch):
    usual = machine.memory.__wrapped__()
    monkeypatch.setattr(sys, "platform", "win32")
    assert usual <= machine.memory.__wrapped__() < float("inf")


@pytest.mark.parametrize(
    ("own", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/jobs/nightly", "jobs/memory.max"),
        ("4:memory:/docker/abc", "memory/memory.limit_in_bytes"),
        ("5:cpu:/\n4:memory:/slurm/job", "memory/slurm/job/memory.limit_in_bytes"),
    ],
)
def test_the_cap_of_a_control_group_counts(own, file, tmp_path, monkeypatch, write):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    write("123456789\n", file)
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUPS", write(own, "own"))
    assert machine.memory.__wrapped__() == 123456789


@pytest.mark.parametrize(
    ("name", "version", "platform", "allowed"),
    [
        ("pyarrow", "19.0.0", "linux", False),
        ("filelock", "3.29.0", "linux", False),
        ("numba", "0.63.0", "linux", True),
        ("numba", "0.63.0", "darwin", False),
        ("numba", "0.62.1", "darwin", True),
    ],
)
def test_versions_that_do_not_work_are_ruled_out(name, version, platform, allowed):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    computer = {"sys_platform": platform, "platform_machine": "x86_64"}
    ranges = [
        each.specifier
        for each in map(Requirement, project["dependencies"])
        if each.name == name and (not each.marker or each.marker.evaluate(computer))
    ]
    assert all(version in each for each in ranges) == allowed
