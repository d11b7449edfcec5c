"""Commands write the cells that they were given, and a review reads later files as its own."""

import csv
import shutil
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.app.session import downloads
from lumpsplit.workflow.out_of_core import open_table


def cells(path, **dialect):
    with Path(path).open(newline="") as file:
        return list(csv.reader(file, **dialect))


@pytest.fixture
def export(run):
    """`week.csv`, in which the label "1.1" hides two groups. Its days show that they come first."""
    rng = np.random.default_rng(0)
    centres = np.repeat([0, 20, 40], 100)
    rows = [
        [
            f"{x:.2f}".replace(".", ","),
            "1.10" if x > 30 else "1.1",
            f"{1 + at % 28:02}/03/2024",
            f"+49{at:010}",
        ]
        for at, x in enumerate(rng.normal(rng.permutation(centres)))
    ]
    lines = [["x", "version", "day", "phone"], *rows]
    Path("week.csv").write_text("".join(";".join(row) + "\n" for row in lines))
    return lines


@pytest.mark.parametrize("large", [False, True])
def test_a_moved_review_writes_the_cells_as_they_came(run, export, monkeypatch, large):
    if large:
        monkeypatch.setattr(open_table, "FEWEST_ROWS", 10)
        monkeypatch.setattr(open_table, "MOST_CELLS", 10)
        monkeypatch.setattr(open_table, "_ROWS_AT_ONCE", 128)
    found = run("review", "week.csv", "--labels", "version", "--out", "first", "--json").json
    shutil.move("first", "r")
    Path("week.csv").unlink()
    run("rows", "r", found["recommendations"][0]["id"], "--out", "rows.csv")
    written = cells("rows.csv")[1:]
    assert [row[:4] for row in written] == [row for row in export if row[1] == "1.1"]
    assert all(export[1 + int(row[4])] == row[:4] for row in written)
    Path("all.csv").write_bytes(downloads.labelled(ls.load("r"), Path("r"), "csv").content)
    assert cells("all.csv")[1:] == [[*row, row[1]] for row in export[1:]]


def test_cluster_writes_the_cells_as_they_came(run, export):
    run("cluster", "week.csv", "--method", "kmeans", "--states", "3", "--out", "out.csv")
    assert [row[:-1] for row in cells("out.csv")] == export


def test_a_column_that_nothing_reads_is_no_reason_to_refuse(run, refused):
    Path("a.csv").write_text("d,v\n01/02/2024,1\n02/02/2024,2\n")
    Path("v.rules").write_text('s = "a" if v > 1')
    Path("d.rules").write_text('s = "a" if month(d) == 2')
    run("label", "a.csv", "--rules", "v.rules", "--out", "out.csv")
    assert Path("out.csv").read_text() == "d,v,s\n01/02/2024,1,\n02/02/2024,2,a\n"
    assert "--date-order" in refused("label", "a.csv", "--rules", "d.rules", "--out", "out.csv")
    run("label", "a.csv", "--rules", "d.rules", "--out", "out.csv", "--date-order", "mdy")
    assert [row[-1] for row in cells("out.csv")] == ["s", "", "a"]


def test_next_weeks_file_is_read_alike(run, export):
    Path("a.rules").write_text('s = "march" if month(day) == 3 and x < 2000\ns = "other"')
    options = ["--encoding", "cp1250", "--group", "version"]
    run("review", "week.csv", "--rules", "a.rules", *options, "--out", "r")
    Path("next.csv").write_bytes(b"x;day;to\n1.234;08/03/2024;\xa3\n2.345;08/03/2024;\xa3\n")
    run("label", "next.csv", "--rules", "r", "--out", "out.parquet")
    assert pl.read_parquet("out.parquet")["to", "s"].rows() == [("Ł", "march"), ("Ł", "other")]
    assert ls.load("r").rulebook.label("next.csv").to_list() == ["march", "other"]


def test_the_header_option(run, refused):
    Path("a.csv").write_text("a,b\nc,d\ne,f\n")
    Path("a.rules").write_text('s = "x"')
    command = ["label", "a.csv", "--rules", "a.rules", "--out", "out.csv"]
    assert "--header" in refused(*command)
    assert "'maybe'" in refused(*command, "--header", "maybe")
    for answer, rows in [("no", 3), ("yes", 2), ("2", 1)]:
        assert run(*command, "--header", answer, "--json").json["rows"] == rows


def test_decimal_ids_are_told_apart_as_groups_and_written_whole(table):
    ids = pl.Series("id", [Decimal(10**19 + at % 2) for at in range(table.height)])
    counts = pl.Series("count", [Decimal(at % 7) for at in range(table.height)])
    reviewed = ls.review(table.with_columns(ids, counts), labels="kind", group="id")
    assert reviewed.data["id"].n_unique() == 2
    written = reviewed.rulebook.apply(reviewed.table)
    assert written["id", "count"].equals(pl.DataFrame([ids, counts]))


def test_a_historians_export_is_reviewed_and_labelled(run, table):
    moments = pl.datetime(2024, 3, 5) + pl.duration(seconds=pl.int_range(pl.len()))
    long = table.with_columns(at=moments).unpivot(["x", "y"], index=["at", "kind"])
    long.rename({"variable": "what"}).with_columns(unit="what").write_csv("long.csv")
    run("review", "long.csv", "--labels", "kind", "--long", "what,value", "--out", "r")
    assert ls.load("r").data["x", "y", "kind"].equals(table)
    run("label", "long.csv", "--rules", "r", "--out", "out.csv")
    assert pl.read_csv("out.csv")["x", "y", "kind"].equals(table)


def test_labelled_parquet_is_reviewed_as_its_csv_was(run, export):
    Path("a.rules").write_text('s = "a"')
    run("label", "week.csv", "--rules", "a.rules", "--out", "out.parquet")
    assert pl.read_parquet("out.parquet")["x"].to_list() == [row[0] for row in export[1:]]
    first, second = (ls.review(each, labels="version").data for each in ("week.csv", "out.parquet"))
    assert second["x", "day", "phone"].equals(first["x", "day", "phone"])
