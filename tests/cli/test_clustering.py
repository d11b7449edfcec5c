from pathlib import Path

import polars as pl
import pytest


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ((), [200, 100, 100, 100]),
        (("--method", "kmeans"), [200, 100, 100, 100]),
        (("--states", 1), [500]),
    ],
)
def test_cluster_writes_each_rows_group(run, table, options, sizes):
    found = run("cluster", "table.csv", "--ignore", "kind", "--out", "o.csv", "--json", *options)
    written = pl.read_csv("o.csv")
    assert written.drop("cluster").equals(table)
    assert sorted(written["cluster"].value_counts()["count"], reverse=True) == sizes
    assert [each["rows"] for each in found.json["clusters"]] == sizes


def test_a_shortest_stay_takes_in_the_blips(run):
    load = [20 * (row // 100 % 2 != (row % 100 == 50)) + row * 7 % 10 / 5 for row in range(600)]
    pl.DataFrame({"t": range(600), "load": load}).write_csv("log.csv")
    run("cluster", "log.csv", "--time", "t", "--shortest-stay", 10, "--out", "o.csv")
    assert pl.read_csv("o.csv")["cluster"].rle().struct.field("len").to_list() == [100] * 6


def test_rows_alike_are_one_group(run):
    Path("alike.csv").write_text("a,cluster\n" + "1,x\n" * 9)
    assert "all" in run("cluster", "alike.csv", "--out", "o.csv").out
    assert pl.read_csv("o.csv").columns == ["a", "cluster_before", "cluster"]


def test_mistakes(refused, table):
    command = "cluster", "table.csv", "--out", "o.csv", "--method"
    assert "no method" in refused(*command, "magic")
    assert "own number" in refused(*command, "exclus", "--states", 2)
