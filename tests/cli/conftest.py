import json
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from lumpsplit.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in this process, in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, exits=(0,)):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        result = Result(stopped.value.code, *capsys.readouterr())
        assert result.code in exits, result.err
        return result

    return run


@pytest.fixture
def refused(run):
    """The message of a command that must fail as a user's mistake."""

    def refused(*arguments):
        result = run(*arguments, exits=(2,))
        assert not result.out
        assert result.err.count("Error: ") == 1
        return result.err

    return refused


@pytest.fixture
def table(tmp_path):
    """`table.csv`, in which "wide" hides two groups, and "twin a" and "twin b" are one."""
    rng = np.random.default_rng(0)
    centres = np.repeat([[0, 0], [12, 0], [0, 12], [0, 12], [12, 12]], 100, axis=0)
    x, y = (centres + rng.normal(size=centres.shape)).round(2).T
    kinds = np.repeat(["wide", "wide", "twin a", "twin b", "fine"], 100)
    frame = pl.DataFrame({"x": x, "y": y, "kind": kinds})
    frame.write_csv(tmp_path / "table.csv")
    return frame


@pytest.fixture
def ids(run, table):
    """The id of the split and of the merge, after reviewing the table into the folder `r`."""
    found = run("review", "table.csv", "--labels", "kind", "--out", "r", "--json").json
    return {each["kind"]: each["id"] for each in found["recommendations"]}
