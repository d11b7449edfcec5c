import json
import shutil
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from itertools import groupby, pairwise

import numpy as np
import polars as pl
import pytest

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views import style
from lumpsplit.views.report.html import report_html
from lumpsplit.views.timeline.figure import timeline
from tests.views.made_up import overview, recommendation, table

TAGS = "</script><img src=x onerror=ran=1><b>$x$ %{y}"


def messy_log(seed, rows=3_000):
    """Two machines, shuffled, with holes of 1,000, gaps in `x` and rows with no time."""
    rng = np.random.default_rng(seed)
    times = np.cumsum(np.where(rng.random(rows) < 0.002, 1_000.0, rng.choice([1, 2, 2, 3], rows)))
    columns = {
        "t": np.where(rng.random(rows) < 0.01, np.nan, times),
        "unit": np.where(np.arange(rows) < rows // 3, "b", "a"),
        "state": np.array(list("pqr"))[np.cumsum(rng.random(rows) < 0.2) ** 2 % 7 % 3],
        "x": np.where(rng.random(rows) < 0.3, np.nan, rng.standard_cauchy(rows)),
    }
    return pl.DataFrame(columns)[rng.permutation(rows)]


def series_of(log):
    """Each unbroken series as a list of (unit, time, state), by a plain loop."""
    series = []
    for row in sorted(log.filter(pl.col("t").is_not_nan())["unit", "t", "state"].rows()):
        if not series or row[0] != series[-1][-1][0] or row[1] - series[-1][-1][1] > 500:
            series.append([])
        series[-1].append(row)
    return series


def trace(figure, name):
    return next(each for each in figure["data"] if each.get("name") == name)


def pieces(figure, name):
    """The first and last moment of each unbroken piece of a line or a lane."""
    runs = (list(run) for _, run in groupby(trace(figure, name)["x"], lambda x: x is None))
    return [(run[0], run[-1]) for run in runs if run[0] is not None]


@pytest.mark.parametrize("seed", range(4))
def test_visits_durations_and_transitions_equal_a_plain_count(seed):
    log, visits, lasted, moves = messy_log(seed), Counter(), Counter(), Counter()
    for series in series_of(log):
        states = [state for state, _ in groupby(row[2] for row in series)]
        visits.update(states)
        moves.update(pairwise(states))
        for (_, begin, state), (_, end, _) in pairwise([*series, (0, series[-1][1] + 2, 0)]):
            lasted[state] += end - begin
    drawn = timeline(log, "state", time="t", group="unit")
    counted = drawn.time_in_states()["state", "visits", "duration"].rows()
    assert sorted(counted) == [(state, visits[state], lasted[state]) for state in "pqr"]
    assert {(old, new): count for old, new, count in drawn.transitions().rows()} == moves
    assert drawn.untimed == log["t"].is_nan().sum()


@pytest.mark.parametrize("seed", range(6))
def test_each_slice_of_any_view_keeps_its_extremes(seed):
    log, rng = messy_log(seed, 20_000), np.random.default_rng(seed)
    drawn = timeline(log, "state", time="t", group="unit")
    own = log.filter(pl.col("unit") == "a").drop_nans()
    for slices in (3, 20, 150):
        start, end = np.sort(rng.uniform(own["t"].min(), own["t"].max(), 2))
        line = trace(drawn.figure("x", machine="a", start=start, end=end, slices=slices), "x")
        shown = pl.DataFrame({"t": line["x"], "x": line["y"]}).drop_nulls()
        for low, high in pairwise(np.linspace(start, end, slices + 1)):
            real, kept = (
                each.filter(pl.col("t").is_between(low, high))["x"] for each in (own, shown)
            )
            assert (kept.min(), kept.max()) == (real.min(), real.max())


def test_a_state_of_one_row_shows_among_flickering_ones():
    states = np.random.default_rng(0).choice(["on", "off"], 100_000).astype("U5")
    states[61_803] = "fault"
    figure = timeline({"x": np.zeros(len(states))}, states).figure()
    ((begin, end),) = pieces(figure, "fault")
    assert begin <= 61_803 < end <= begin + 300
    assert len(json.dumps(figure)) < 100_000


@pytest.mark.parametrize("slices", [50, 5_000])
def test_nothing_is_drawn_across_a_hole(slices):
    log = messy_log(1).with_columns(x=1.0)
    figure = timeline(log, "unit", time="t", group="unit").figure("x", slices=slices)
    spans = [(rows[0][1], rows[-1][1]) for rows in series_of(log) if rows[0][0] == "a"]
    assert len(spans) > 1
    assert pieces(figure, "x") == spans
    assert pieces(figure, "a") == [(begin, end + 2) for begin, end in spans]


def test_a_zoom_reaches_single_rows_in_the_columns_own_zone():
    when = pl.datetime_range(
        datetime(2024, 3, 30, tzinfo=UTC), datetime(2024, 4, 2, tzinfo=UTC), "1m", eager=True
    ).dt.convert_time_zone("Europe/Warsaw")
    log = pl.DataFrame({"when": when, "x": np.arange(len(when)) / 2})
    drawn = timeline(log.reverse(), (np.arange(len(when)) // 2 % 2)[::-1])
    figure = drawn.figure("x", start="2024-03-30 01:10", end=when[11])
    assert trace(figure, "x")["y"] == [4.5, 5, 5.5, 6]
    assert trace(figure, "x")["x"][1] == "2024-03-30 01:10:00"
    assert figure["layout"]["yaxis"]["ticktext"] == ["0 (0%)", "1 (100%)"]
    assert drawn.time_in_states()["typical_duration"][0] == timedelta(minutes=2)
    assert len(pieces(drawn.figure("x"), "x")) == 1  # the clocks change, which is no hole


@pytest.mark.parametrize(
    "times",
    [
        [date(2024, 1, day) for day in (3, 1, 2)],
        [timedelta(seconds=second) for second in (3, 1, 2)],
        [datetime(2024, 1, 1, hour).time() for hour in (3, 1, 2)],
        ["week 3", "week 1", "week 2"],
        [7, 5, 5],
    ],
)
def test_any_kind_of_time_orders_the_rows(times):
    drawn = timeline(pl.DataFrame({"t": times, "x": [3.0, 1, 2]}), list("aab"), time="t")
    assert [y for y in drawn.plot("x").data[-2].y if y] == [1, 2, 3]
    assert drawn.transitions().rows() == [("a", "b", 1), ("b", "a", 1)]


@pytest.mark.parametrize("view", [{}, {"start": 99}, {"end": -99}, {"start": 0, "end": 0}])
def test_one_row_and_views_beside_it_can_be_drawn(view):
    figure = timeline({"t": [0], "x": [2.0]}, time="t").figure("x", **view)
    json.dumps(figure, allow_nan=False)


def test_a_label_keeps_its_colour_in_every_view_and_lends_it_to_its_clusters():
    log = table().with_columns(t=np.arange(600), unit=np.arange(600) % 3)
    shown = overview(log, labels=("b", "a", None), time="t", group="unit")
    drawn = shown.timeline({"a": 4, "b": 2})
    for machine, label, position in [(0, "b", 2), (1, "a", 4), (2, "(no label)", style.NO_LABEL)]:
        figure = drawn.figure(machine=machine)
        for name in (label, str(machine)):
            assert trace(figure, name)["fillcolor"] == style.colour(position)


def test_shares_are_of_the_time_in_a_log_that_is_written_on_change():
    """Ten rows of rest take 30 s each, and twenty of work take 5 s."""
    log = pl.DataFrame({"t": [*range(0, 300, 30), *range(300, 400, 5)], "x": range(30)})
    found = timeline(log, ["rest"] * 10 + ["work"] * 20, time="t")
    assert dict(found.time_in_states().select("state", "share").rows()) == {
        "rest": 0.75,
        "work": 0.25,
    }
    assert "rest (75%)" in str(found.figure())


def test_many_states_share_the_last_lane():
    figure = timeline({"x": np.zeros(500)}, np.arange(500)).figure()
    assert figure["layout"]["yaxis"]["ticktext"][15:] == ["(485 others) (97%)"]


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"signals": "state"}, "not a signal"),
        ({"signals": "X1"}, "Did you mean 'x'"),
        ({"machine": "c"}, "Choose from 'a', 'b'"),
        ({"start": "noon"}, "Give a number"),
        ({"start": 9, "end": 1}, "after its end"),
    ],
)
def test_a_mistake_is_named(view, message):
    with pytest.raises(LumpsplitError, match=message):
        timeline(messy_log(0, 50), "state", time="t", group="unit").figure(**view)


def test_a_report_has_a_timeline_only_if_rows_have_times():
    log = table().with_columns(t=np.arange(600), never=pl.lit(None, pl.Float64))
    has = ["over time" in report_html(overview(log, time=time)) for time in ("t", "never", None)]
    assert has == [True, False, False]


def test_in_a_browser_machines_can_be_chosen_and_users_text_stays_text(tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    when = (np.arange(600) % 300 * 60_000).astype("datetime64[ms]")
    log = table().rename({"x": TAGS}).with_columns(when=when, unit=np.repeat(["1", TAGS], 300))
    split = recommendation(log, ["y > -2", "y <= -2"])
    book = Rulebook.parse(f'label = "{TAGS}" if y > 0')
    shown = overview(log, [split], (TAGS[:40], "b"), time="when", group="unit", rulebook=book)
    (tmp_path / "report.html").write_text(report_html(shown), "utf-8")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(timezone_id="Asia/Tokyo")
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body.drawn")
        page.select_option("#machine", index=1)
        assert f"unit {TAGS}" in page.locator("#states figcaption").text_content()
        assert TAGS in page.locator("#states .annotation-text").all_text_contents()
        assert f"{TAGS[:40]} (50%)" in page.locator("#states .ytick").all_text_contents()
        assert page.locator("#states .xtick text").first.text_content().startswith("00:00")
        assert page.locator("#rulebook svg").count() == 1
        assert (page.evaluate("window.ran"), page.locator("img").count()) == (None, 0)
