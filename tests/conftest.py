import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from support import FIVE

import alsoliked
from alsoliked.cli.program import run


@pytest.fixture(scope="session")
def five():
    return alsoliked.fit(FIVE)


@pytest.fixture(scope="session")
def public():
    """The folder of public data sets, which are not part of this project."""
    if "ALSOLIKED_DATA" not in os.environ:
        pytest.skip("ALSOLIKED_DATA does not name the folder of public data")
    return Path(os.environ["ALSOLIKED_DATA"])


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class CommandLine:
    def __init__(self, capture):
        self.capture = capture

    def __call__(self, *arguments):
        self.capture.readouterr()
        return Outcome(run([str(each) for each in arguments]), *self.capture.readouterr())

    def json(self, *arguments):
        outcome = self(*arguments, "--format", "json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    def refusal(self, *arguments):
        outcome = self(*arguments)
        assert outcome.status != 0
        assert not outcome.out
        return outcome.err


@pytest.fixture
def cli(capsys):
    return CommandLine(capsys)


@pytest.fixture
def write(tmp_path):
    def written(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written
