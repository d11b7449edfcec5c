from datetime import datetime
from pathlib import Path

import polars as pl
import pytest


@pytest.fixture
def log(run):
    times = [datetime(2024, 3, 5, hour) for hour in range(6)]
    Path("log").mkdir()
    frame = pl.DataFrame({"at": times, "x": [1.0, 9, 1, float("nan"), -1, 1], "note": "\x1b[2J"})
    for at, part in enumerate(frame.iter_slices(2)):
        part.write_parquet(f"log/{at}.parquet")
    Path("old.rules").write_text('s = "low" if x > 0\n')
    Path("new.rules").write_text(
        's = "high" if x > 5\ns = "low" if x > 0\ns = "odd" if x > 8 and note != "a"\n'
    )
    return ["audit", "log", "--rules", "new.rules"]


def test_every_finding_is_shown_with_a_row(run, log):
    text = run(*log, "--earlier", "old.rules", "--time", "at", "--changes", "changed.csv").out
    for line in [
        "1  lack x\n                row 3:  at=2024-03-05 03:00:00  x=missing",
        "1  line 2 yields to line 1",
        "1  line 3 is shadowed by line 1",
        "1  of 1 stay in high",
        "1  low -> high",
        'row 4:  at=2024-03-05 04:00:00  x=-1  note="\\x1b[2J"',
    ]:
        assert line in text
    assert pl.read_csv("changed.csv")["row"].to_list() == [1]


def test_json_has_no_nan(run, log):
    (gap,) = run(*log, "--time", "at", "--json").json["details"]["gaps"]
    assert gap["examples"] == [
        {"row": 3, "values": {"at": "2024-03-05 03:00:00", "x": None, "note": "\x1b[2J"}}
    ]


def test_mistakes(refused, log):
    assert "Add --earlier" in refused(*log, "--changes", "a.csv")
    assert "is an input" in refused(*log, "--earlier", "old.rules", "--changes", "old.rules")
    assert "part of log" in refused("label", *log[1:], "--out", "log/0.parquet")
