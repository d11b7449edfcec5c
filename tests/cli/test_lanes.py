import polars as pl
import pytest

import lumpsplit as ls

COMMAND = ("lanes", "road.csv", "--along", "x", "--offset", "y", "--trace", "car")


@pytest.fixture(autouse=True)
def road(tmp_path):
    rows = [(x, 12 * (car % 2), car, "old") for car in range(8) for x in range(0, 500, 50)]
    pl.DataFrame(rows, ["x", "y", "car", "Lane"], orient="row").write_csv(tmp_path / "road.csv")


def test_writes_a_lane_for_each_row_and_a_picture(run, tmp_path):
    found = run(*COMMAND, "--units", "feet", "--out", "o.csv", "--picture", "p.html", "--json").json
    assert [lane["offset"] for lane in found["lanes"]] == pytest.approx([0, 12])
    table = pl.read_csv(tmp_path / "o.csv")
    assert table.columns == ["x", "y", "car", "Lane_before", "lane"]
    assert (table["lane"] == 1 + table["car"] % 2).all()
    assert "offset (feet)" in (tmp_path / "p.html").read_text("utf-8")


def test_prints_the_lanes(run):
    last = run(*COMMAND, "--out", "o.csv").out.splitlines()[-1]
    assert last.split() == ["2", "12.00", "0.0", "450.0", "40", "4"]


def test_the_picture_has_a_segment_for_each_lane(tmp_path):
    figure = ls.plot(ls.find_lanes(tmp_path / "road.csv", along="x", offset="y", trace="car"))
    segments = [(*trace.x, *trace.y) for trace in figure.data if trace.mode == "lines"]
    assert segments == [(0, 450, 0, 0), (0, 450, 12, 12)]


def test_refuses_bad_outputs(refused):
    assert "is an input" in refused(*COMMAND, "--out", "road.csv")
    assert ".html" in refused(*COMMAND, "--out", "o.csv", "--picture", "p.png")
