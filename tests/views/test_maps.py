import json

import numpy as np
import pytest

import lumpsplit as ls
from lumpsplit.views.figures.profiles import profile_text
from tests.cluster.exclus import paper


def test_map_has_every_row_the_counts_and_a_panel_for_each_attribute():
    table, points, _ = paper.blobs()
    found = ls.ExClus().fit(table, embedding=points)
    figure = ls.plot(found)
    dots = [len(trace.x) for trace in figure.data if trace.mode == "markers"]
    assert dots == np.bincount(found.labels_).tolist()
    attributes = sum(map(len, found.attributes_))
    assert f"4 clusters  ·  {attributes} attributes" in figure.layout.title.text
    assert len({trace.xaxis for trace in figure.data if trace.mode == "lines"}) == attributes


def test_panels_show_the_groups_own_figures():
    frame, groups = paper.mixed_table()
    selected = ls.profile(frame["flow", "site"], groups == 2)["selected"]
    figure = ls.plot(selected)
    overall, own = (trace for trace in figure.data if trace.type == "scatter")
    assert own.x[np.argmax(own.y)] == pytest.approx(frame["flow"].filter(groups == 2).mean())
    assert np.trapezoid(own.y, own.x) == pytest.approx(np.trapezoid(overall.y, overall.x), rel=0.01)
    bars = [trace.y[0] for trace in figure.data if trace.type == "bar"]
    assert bars == pytest.approx([1, (groups == 2).mean()])


def test_users_text_stays_text():
    odd = "<a href='x'>$1$ %{y}\x1b"
    frame = {odd: [odd, "b"] * 20, f"{odd}2": np.arange(40) % 2 * 9 + np.linspace(0, 1, 40)}
    profiles = ls.profile(frame, frame[odd])
    for result in (profiles, ls.ExClus().fit(frame)):
        drawn = json.dumps(ls.plot(result).to_dict())
        assert not any(part in drawn for part in ("<a href", "$1", "%{y}", "\\u001b"))
    assert "\x1b" not in profile_text(list(profiles.values()))


def test_many_groups_and_groups_with_no_values():
    values = np.where(np.arange(90) < 3, np.nan, np.arange(90) / 7)
    profiles = ls.profile({"value": values}, np.arange(90) // 3)
    assert "first 24 of 30 groups" in ls.plot(profiles).layout.meta["caption"]
    assert "missing values in value: “missing” in 100% (all rows 3%)" in profile_text(
        [profiles["0"]]
    )
