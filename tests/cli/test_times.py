from pathlib import Path

import polars as pl
import pytest

LOG = """\
time,m,x
2024-01-01 23:00:00,p,0
2024-01-01 23:30:00,p,5
2024-01-02 00:30:00,p,5
2024-01-02 01:00:00,p,0
"""


@pytest.fixture(autouse=True)
def files(run):
    Path("log.csv").write_text(LOG)
    Path("a.rules").write_text('state = "on" if x > 1\nstate = "off"\n')


def test_times_by_day(run):
    assert run("times", "log.csv", "--rules", "a.rules", "--every", "1d").out.splitlines() == [
        "period               label  duration  share",
        "2024-01-01 00:00:00  off     0:30:00    50%",
        "2024-01-01 00:00:00  on      0:30:00    50%",
        "2024-01-02 00:00:00  on      1:00:00   100%",
    ]


def test_files_and_json_have_seconds(run):
    run("times", "log.csv", "--rules", "a.rules", "--events", "--out", "events.csv")
    assert pl.read_csv("events.csv")["duration"].to_list() == [1800, 5400, 0]
    found = run("times", "log.csv", "--rules", "a.rules", "--hole", 1800, "--json").json["times"]
    assert [(each["label"], each["duration"]) for each in found] == [("off", 1800), ("on", 1800)]


def test_a_review_folder_supplies_its_machines(run):
    Path("log.csv").write_text(LOG + LOG.partition("\n")[2].replace("p", "q"))
    run("review", "log.csv", "--rules", "a.rules", "--group", "m", "--out", "r")
    found = run("times", "log.csv", "--rules", "r", "--json").json["times"]
    assert [(each["group"], each["share"]) for each in found] == [
        (machine, share) for machine in "pq" for share in (0.25, 0.75)
    ]


def test_timers_carry_over_from_the_day_before(run, refused):
    Path("a.rules").write_text('time time\ns = "long" if held_for(x > 1) >= 3600\ns = "short"\n')
    header, *rows = LOG.splitlines()
    options = "--rules", "a.rules", "--carry", "carry.parquet", "--out", "out.csv"
    for day in (rows[:2], rows[2:]):
        Path("day.csv").write_text("\n".join([header, *day]))
        run("label", "day.csv", *options)
    assert pl.read_csv("out.csv")["s"].to_list() == ["long", "short"]
    assert "each file once" in refused("label", "day.csv", *options)
