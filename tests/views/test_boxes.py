import json
from datetime import datetime, timedelta

import numpy as np
import plotly.graph_objects as go
import polars as pl
import pytest
from sklearn.datasets import make_blobs, make_moons

from lumpsplit.explain.boxes.estimator import MHR
from lumpsplit.views.figures.boxes import box_figure


def drawn(X, y):
    mhr = MHR().fit(X, y)
    figure = box_figure(mhr)
    go.Figure(json.loads(json.dumps(figure, allow_nan=False)))  # plain data, and valid for Plotly
    return mhr, figure


def traces(figure, name, mode, panel=None):
    wanted = (name, mode, panel)
    return [t for t in figure["data"] if (t["name"], t["mode"], t.get("xaxis")) == wanted]


def test_moons_show_their_points_boxes_merges_and_stop():
    X, y = make_moons(200, noise=0.08, random_state=0)
    mhr, figure = drawn(X, y)
    (dots,) = traces(figure, "1", "markers")
    assert sorted(zip(dots["x"], dots["y"], strict=True)) == sorted(map(tuple, X[y == 1]))
    for outline, box in zip(traces(figure, "1", "lines"), mhr.boxes_[1], strict=True):
        assert [min(outline["x"]), min(outline["y"])] == list(box.low)
        assert [max(outline["x"]), max(outline["y"])] == list(box.high)
    made, unmade = traces(figure, "1", "lines", "x2")
    assert unmade["x"].count(None) == 2
    assert made["x"].count(None) == len(mhr.dendrograms_[1].heights) - 2
    (curve,) = traces(figure, "1", "lines+markers", "x3")
    assert curve["y"][np.argmax(curve["marker"]["size"])] == 3


def test_of_many_columns_the_two_that_tell_are_shown():
    X = np.random.default_rng(0).random((600, 30))
    _, figure = drawn(X, 2 * (X[:, 17] > 0.5) + (X[:, 4] > 0.5))
    layout = figure["layout"]
    assert {layout[axis]["title"]["text"] for axis in ("xaxis", "yaxis")} == {"x4", "x17"}
    assert "2 of 30 columns" in layout["meta"]["caption"]


def test_many_classes_and_rows_stay_small():
    _, figure = drawn(*make_blobs(20_000, centers=15, random_state=0))
    assert "first 12 of 15" in figure["layout"]["meta"]["caption"]
    assert len(json.dumps(figure)) < 300_000


def test_names_are_never_markup():
    X = pl.DataFrame({"<a href='x'>a</a>": [1.0, 2, 8, 9]})
    _, figure = drawn(X, ["<b>low", "<b>low", "$high$", "$high$"])
    assert not set("<$") & set(json.dumps(figure))


def test_times_are_drawn_as_dates():
    start = datetime(1970, 1, 2)
    X = pl.DataFrame({"at": [start + timedelta(hours=n) for n in range(4)]})
    _, figure = drawn(X, list("aabb"))
    assert figure["layout"]["xaxis"]["type"] == "date"
    assert min(traces(figure, "a", "markers")[0]["x"]) == 86_400_000


@pytest.mark.parametrize(
    "X",
    [
        np.ones((4, 2)),
        np.array([[1, np.nan], [2, np.nan], [np.nan, 5], [4, 6]]),
        pl.DataFrame({"site": list("ppqq")}),
    ],
)
def test_degenerate_tables_have_a_figure(X):
    assert drawn(X, list("aabb"))[1]["data"]
