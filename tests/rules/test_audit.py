import csv
from collections import Counter, defaultdict
from itertools import groupby
from random import Random

import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook
from lumpsplit.data.partitions.table import partitioned
from lumpsplit.rules.engine import labelling
from tests.rules.generators import random_statements, random_table
from tests.rules.interpreter import run
from tests.rules.time_interpreter import random_log


def rows_of(finding):
    return [example.row for example in finding.examples]


@pytest.mark.parametrize("seed", range(6))
def test_overlaps_agree_with_the_interpreter(seed, monkeypatch):
    monkeypatch.setattr(labelling, "_ROWS_AT_ONCE", 23)
    random = Random(seed)
    statements, frame = random_statements(random), random_table(random, 50)
    book, expected = Rulebook.from_statements(statements), defaultdict(list)
    for at, row in enumerate(frame.iter_rows(named=True)):
        held = run(statements, row)[1]
        for table in book.tables:
            lines = [
                rule.number
                for rule in table.rules
                if rule.number in held and rule.statement.condition is not None
            ]
            for line in lines[1:]:
                expected[line, lines[0]].append(at)
    audit = book.audit(frame)
    assert {
        (each.line, each.stronger): (each.rows, rows_of(each)) for each in audit.details.overlaps
    } == {pair: (len(rows), rows[:3]) for pair, rows in expected.items()}
    lost = Counter()
    for shadow in audit.details.shadows:
        lost[shadow.line] += shadow.rows
    rules = {rule.number for table in book.tables for rule in table.rules}
    assert all(lost[each.line] == each.holds for each in audit.never_wins if each.line in rules)


@pytest.mark.parametrize("seed", range(3))
def test_flicker_agrees_with_a_walk_through_each_series(seed):
    frame = random_log(Random(seed), 80).with_columns(pl.col("t").rank("dense"))
    book = Rulebook.parse('time t\ngroup m\nhole 5\ns = "a" if on\ns = "b" if n > 0')
    rows = frame.with_row_index().with_columns(book.label(frame)).drop_nulls("t").sort("t", "index")
    stays, short = Counter(), defaultdict(list)
    for machine in rows.partition_by("m"):
        holes = (machine["t"].diff() > 5).fill_null(False).cum_sum()
        for series in machine.with_columns(series=holes).drop_nulls("s").partition_by("series"):
            runs = [list(run) for _, run in groupby(series.rows(named=True), lambda row: row["s"])]
            stays.update(run[0]["s"] for run in runs[:-1])
            for stay in runs[1:-1]:
                if len(stay) <= 2:
                    short[stay[0]["s"]].append(stay[-1]["index"])
    assert short
    for data in (frame, partitioned(frame, rows=17)):
        assert {
            each.label: (each.stays, each.short, rows_of(each))
            for each in book.audit(data).details.flicker
        } == {label: (stays[label], len(rows), sorted(rows)[:3]) for label, rows in short.items()}


def test_missing_inputs_are_traced_through_earlier_targets():
    book = Rulebook.parse(
        'load = "high" if amps > 5\nload = "low" if amps > 0\n'
        's = "a" if load == "high" and 1 / speed > 0 and note is missing\ns = "b"'
    )
    frame = pl.DataFrame(
        {"amps": [None, 9, None, 0, 9, 1], "speed": [1.0, float("nan"), None, 1, 0, None]}
    )
    gaps = book.audit(frame.with_columns(note=None, other=1)).details.gaps
    assert {gap.input: rows_of(gap) for gap in gaps} == {
        "amps": [0, 2],
        "speed": [1, 2],
        "load": [3],
        None: [4],
    }
    assert gaps[0].examples[0].values == {"amps": None, "speed": 1, "note": None}


def test_a_filled_input_is_not_blamed():
    book = Rulebook.parse('s = "a" if last_known(x) > 0 and y > 0')
    gaps = book.audit(pl.DataFrame({"x": [None, 1, None], "y": [1, 1, None]})).details.gaps
    assert {gap.input: rows_of(gap) for gap in gaps} == {"last_known(x)": [0], "y": [2]}


def test_lines_that_never_win_name_the_lines_that_take_their_rows():
    book = Rulebook.parse(
        's = "a" if y > 0\ns = "b" if x > 0\ns = "c" if x > 1\ns = "d" if x > 9\n'
        's: "b" -> "e"\ns: "b" -> "f" if x > 2'
    )
    audit = book.audit(pl.DataFrame({"x": [2, 2, 3, 1], "y": [None, 1, 0, 0]}))
    assert [each.line for each in audit.never_wins] == [3, 4, 6]
    assert [(each.line, each.by, rows_of(each)) for each in audit.details.shadows] == [
        (3, 1, [0, 1]),
        (3, 2, [2]),
        (6, 5, [2]),
    ]


def test_changes_are_counted_and_written(tmp_path):
    earlier = Rulebook.parse('old = "a" if x < 3\nold = "b" if x < 8')
    book = Rulebook.parse('s = "a" if x < 5\ns = "b"')
    table = partitioned(pl.DataFrame({"x": range(9), "note": "n"}), rows=4)
    changes = book.audit(table, earlier=earlier).details.changes
    assert [(each.old, each.new, rows_of(each)) for each in changes] == [
        ("b", "a", [3, 4]),
        (None, "b", [8]),
    ]
    assert book.write_changes(table, tmp_path / "a.csv", earlier=earlier) == 3
    assert (tmp_path / "a.csv").read_text() == (
        "x,note,row,old_label,new_label\n3,n,3,b,a\n4,n,4,b,a\n8,n,8,,b\n"
    )


def test_the_order_for_flicker():
    frame = pl.DataFrame({"t": [0, 2, 1], "x": [0, 0, 1], "word": ["a", "b", "c"]})
    rules = 's = "on" if x > 0\ns = "off"'
    assert Rulebook.parse(rules).audit(frame).details.flicker == ()
    assert rows_of(Rulebook.parse(rules).audit(frame, time="t").details.flicker[0]) == [2]
    assert Rulebook.parse(f"time gone\n{rules}").audit(frame).details.flicker is None
    with pytest.raises(LumpsplitError, match="neither dates nor numbers"):
        Rulebook.parse(rules).audit(frame, time="word")
    with pytest.raises(LumpsplitError, match="its own `time`"):
        Rulebook.parse("s = previous(s)").audit(frame, time="t")


def test_a_table_without_rows_or_a_rulebook_that_reads_nothing():
    assert Rulebook.parse('s = "a" if x > 0').audit(pl.DataFrame({"x": []})).details.uncovered == ()
    (overlap,) = Rulebook.parse('s = "a" if true\ns = "b" if true').audit([1, 2]).details.overlaps
    assert (overlap.rows, rows_of(overlap)) == (2, [0, 1])


def test_the_genesis_rig_against_a_plain_loop(shared):
    uncovered, overlapping = [], []
    with (shared / "logs" / "genesis.csv").open() as file:
        for at, row in enumerate(csv.DictReader(file)):
            speed, gripper = float(row["MotorData.ActSpeed"]), float(row["PLC_PRG.Gripper"])
            holding = (
                (abs(speed) < 1000 and gripper == 0)
                + (speed < -1000 and gripper == 0)
                + (abs(speed) > 1000 and gripper == 1)
                + (float(row["NVL_Send_Storage.ActivateStorage"]) == 1)
            )
            uncovered += [at] * (holding == 0)
            overlapping += [at] * (holding > 1)
    book = Rulebook.load(shared / "logs" / "genesis_rough.rules")
    table = partitioned(shared / "logs" / "genesis.csv")
    audit = book.audit(table)
    assert (audit.uncovered, audit.overlapping) == (len(uncovered), len(overlapping))
    assert (book.why(table) == "uncovered").arg_true().to_list() == uncovered
    assert [example.row for example in audit.details.uncovered] == uncovered[:3]
    assert [(each.rows, rows_of(each)) for each in audit.details.overlaps] == [
        (len(overlapping), overlapping[:3])
    ]
