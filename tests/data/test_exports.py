"""Logs as historians and data loggers export them."""

from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.data.io.writing import write_table

START = datetime(2024, 3, 5, 22)
LONG = """time,pump,tag,value,unit,quality
2024-03-05 08:00:00,A,speed,1.50,m/s,Good
2024-03-05 08:00:00,A,mode,idle,,Good
2024-03-05 08:00:20,A,speed,Bad,m/s,Bad
2024-03-05 08:00:10,A,speed,7.5,m/s,Good
2024-03-05 08:00:30,A,mode,run,,Good
2024-03-05 08:00:30,A,mode,stop,,Good
"""


def ticks(count, seconds=60):
    return [START + timedelta(seconds=seconds * at) for at in range(count)]


def test_long_form_is_pivoted_and_tags_hold_their_value(tmp_path):
    (tmp_path / "a.csv").write_text(LONG)
    book = ls.Rulebook.parse('s = "fast" if speed > 5 and mode == "idle"\ns = "other"')
    assert book.label(tmp_path / "a.csv").to_list() == ["other", "fast", None, "other", "other"]
    written = book.apply(tmp_path / "a.csv")
    assert written["speed"].to_list() == ["1.50", "7.5", "Bad", None, None]
    assert written["speed quality"].to_list() == ["Good", "Good", "Bad", None, None]
    assert written["mode"].to_list() == ["idle", None, None, "run", "stop"]
    assert ls.read_table(tmp_path / "a.csv").columns == ["time", "pump", "speed", "mode"]


def test_long_form_stays_if_rules_read_it_or_the_user_says_so(tmp_path):
    (tmp_path / "a.csv").write_text(LONG)
    assert ls.Rulebook.parse('s = "a" if tag == "mode"').label(tmp_path / "a.csv").len() == 6
    assert ls.Rulebook.parse('s = "a" if pump == "A"').apply(tmp_path / "a.csv").shape == (6, 7)
    assert ls.read_table(tmp_path / "a.csv", long=False).shape == (6, 6)
    (tmp_path / "b.csv").write_text(LONG.replace("tag,value", "what,x"))
    assert ls.read_table(tmp_path / "b.csv").shape == (6, 6)
    assert ls.read_table(tmp_path / "b.csv", long=("what", "x")).shape == (5, 4)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_each_machine_holds_its_own_values(tmp_path, suffix):
    rng = np.random.default_rng(0)
    last, rows, expected = {}, [], []
    for moment in ticks(200):
        pump, tag, value = rng.choice(["A", "B"]), rng.choice(["flow", "amps"]), rng.integers(99)
        rows.append({"time": moment, "pump": str(pump), "tag": str(tag), "value": int(value)})
        last[pump, tag] = value
        expected.append((moment, pump, last.get((pump, "flow")), last.get((pump, "amps"))))
    write_table(pl.DataFrame(rows).sort("tag"), tmp_path / f"a.{suffix}")
    assert (
        ls.read_table(tmp_path / f"a.{suffix}")["time", "pump", "flow", "amps"].rows() == expected
    )


def test_a_review_lets_tags_logged_on_change_hold():
    rng = np.random.default_rng(0)
    on = np.repeat(np.arange(40) % 2, rng.integers(20, 80, 40))
    valve = pl.Series("valve", on).set(pl.Series(np.diff(on, prepend=-1) == 0), None)
    dropping = pl.Series("noise", rng.integers(2, size=len(on))).set(
        pl.Series(rng.random(len(on)) > 0.03), None
    )
    log = pl.DataFrame({"t": ticks(len(on)), "flow": rng.normal(10 * on)}).hstack([valve, dropping])
    book = ls.Rulebook.parse('s = "open" if valve == 1\ns = "shut"')
    mended = ls.review(log, rules=book).mend()
    assert mended.rulebook.fills == {"valve": None}
    assert mended.labels.to_list() == ["open" if each else "shut" for each in on]
    warnings = " ".join(ls.review(log, labels=on).warnings)
    assert "'noise'" in warnings
    assert "'valve': it is more than" not in warnings


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_date_and_a_time_beside_it_are_one_clock(tmp_path, suffix):
    moments = pl.Series(ticks(300))
    log = pl.DataFrame({"Date": moments.dt.date(), "Time": moments.dt.time(), "x": range(300)})
    write_table(log, path := tmp_path / f"a.{suffix}")
    book = ls.Rulebook.parse('s = "any"')
    assert book.events(path)["start", "end"].rows() == [(START, START + timedelta(minutes=299))]
    timer = ls.Rulebook.parse('time Time\ns = "late" if held_for(x >= 0) >= 9000\ns = "early"')
    assert timer.label(path).to_list() == ["early"] * 150 + ["late"] * 150
    assert timer.apply(path)["Date"][-1] == date(2024, 3, 6)


def test_a_time_of_day_alone_runs_on_past_midnight(tmp_path):
    lines = (f"{moment:%I:%M %p},{at}\n" for at, moment in enumerate(ticks(300)))
    (tmp_path / "a.csv").write_text("Time,x\n" + "".join(lines))
    times = ls.read_table(tmp_path / "a.csv")["Time"]
    assert (times[0].time(), times[-1] - times[0]) == (time(22), timedelta(minutes=299))
    hours = ls.Rulebook.parse('s = "late" if hour(Time) >= 22').label(tmp_path / "a.csv")
    assert hours.count() == 120


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("cycle_time", ["01:30:00", "00:00:10.5", "02:00:00"]),
        ("x", ["PT1H30M", "PT10.5S", "PT2H"]),
        ("x", ["0 days 01:30:00", "0 days 00:00:10.500000", "0 days 02:00:00"]),
    ],
)
def test_durations_are_measurements_in_seconds(tmp_path, name, cells):
    write_table(pl.DataFrame({"n": [1, 2, 3], name: cells}), tmp_path / "a.csv")
    assert ls.read_table(tmp_path / "a.csv")[name].to_list() == [5400, 10.5, 7200]
    stored = pl.DataFrame({name: [timedelta(seconds=each) for each in (5400, 10.5, 7200)]})
    book = ls.Rulebook.parse(f's = "long" if {name} > 6000')
    assert book.label(stored).to_list() == [None, None, "long"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_files_name_can_be_the_group(tmp_path, suffix):
    for run, level in (("run1", 5), ("run2", 50)):
        write_table(pl.DataFrame({"t": [0, 1], "v": [level] * 2}), tmp_path / f"{run}.{suffix}")
    book = ls.Rulebook.parse('time t\ngroup file\ns = "steady" if change(v) == 0')
    assert book.apply(tmp_path / f"run*.{suffix}")["file", "s"].rows() == [
        (f"run{run}.{suffix}", label) for run in (1, 2) for label in (None, "steady")
    ]
