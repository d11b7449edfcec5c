"""Exact values that last, flicker, frozen readings, and columns that wrap."""

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.data.kinds import Kind
from lumpsplit.features.circular import find_circle
from lumpsplit.features.encoding import Features
from lumpsplit.features.steps import find_steps


def cycler(tapers=False):
    """Twelve cycles of rest, charge, rest and discharge, with a gauge that says nothing."""
    rng = np.random.default_rng(0)
    charge = np.r_[[4.7] * 70, np.geomspace(4.5, 0.2, 30)] if tapers else [4.7] * 100
    amps = np.tile(np.r_[[0] * 40, charge, [0] * 40, [-4.7] * 100], 12)
    truth = np.select([amps > 0, amps < 0], ["charge", "discharge"], "rest")
    columns = {"amps": amps, "room": rng.normal(size=len(amps)), "truth": truth}
    return pl.DataFrame(columns).with_row_index("time")


def assert_rest_comes_first(log, other):
    folded = log.with_columns(pl.col("truth").replace("rest", other))
    review = ls.review(folded, labels="truth", time="time")
    first = review.recommendations[0]
    assert (first.kind, first.labels, first.confidence >= 0.9) == ("split", (other,), True)
    table = pl.DataFrame({"found": review.accept(first).labels, "truth": log["truth"]})
    assert table.group_by("found", "truth").len()["len"].top_k(3).sum() > 0.99 * log.height


@pytest.mark.parametrize("other", ["charge", "discharge"])
def test_rest_at_exactly_zero_is_found(other):
    assert_rest_comes_first(cycler(tapers=True), other)


@pytest.mark.parametrize("other", ["charge", "discharge"])
def test_the_rest_of_a_real_battery_is_found(shared, other):
    assert_rest_comes_first(ls.read_table(shared / "logs" / "battery.csv.gz"), other)


def test_a_controller_at_its_limit_is_no_sure_split():
    review = ls.review(cycler(tapers=True), labels="truth", time="time")
    assert not [each for each in review.recommendations if each.confidence >= 0.9]


def test_a_flicker_is_no_state_of_a_dishwasher(shared):
    rules = 'state = "heat" if watts > 1000\nstate = "wash" if watts > 20\nstate = "off"'
    review = ls.review(shared / "logs" / "dishwasher.csv.gz", rules=ls.Rulebook.parse(rules))
    assert not [each for each in review.recommendations if each.confidence >= 0.7]


def test_only_the_outside_temperature_of_the_air_handler_is_frozen(shared):
    logs = shared / "logs"
    review = ls.review(logs / "air_handler.csv.gz", rules=logs / "air_handler.rules")
    (warning,) = (each for each in review.warnings if "frozen" in each)
    assert warning.startswith("'OAT (°F)' is frozen at 70 from 2025-01-09")


def test_a_frozen_sensor_is_named_and_splits_nothing_and_a_set_point_is_not_named():
    rng, rows = np.random.default_rng(0), np.arange(4_000)
    on = rows // 100 % 2 == 1
    heat = np.where((rows >= 1_200) & (rows < 2_500), 21.5, rng.normal(20, 1, len(rows)))
    log = pl.DataFrame(
        {
            "time": rows,
            "speed": 10 * on + rng.normal(size=len(rows)),
            "heat": heat,
            "hum": rng.normal(size=len(rows)),
            "set point": np.r_[np.repeat(np.arange(40, 60), 50), [50.5] * 3_000],
            "state": np.where(on, "on", "off"),
        }
    )
    review = ls.review(log, labels="state", time="time")
    (warning,) = (each for each in review.warnings if "frozen" in each)
    assert warning.startswith("'heat' is frozen at 21.5 from 1200 to 2499")
    assert not [each for each in review.recommendations if "heat" in str(each.rules)]


def sure_splits(values, labels, **options):
    table = pl.DataFrame({"x": values, "y": np.random.default_rng(1).normal(size=len(values))})
    table = table.with_row_index("time") if options else table
    found = ls.review(table, labels=labels, **options).recommendations
    return [each.labels for each in found if each.kind == "split" and each.confidence >= 0.7]


@pytest.mark.parametrize("options", [{}, {"time": "time"}])
def test_a_north_wind_is_one_wind(options):
    labels = np.tile(np.repeat(["north", "east", "south"], 100), 5)
    angles = np.random.default_rng(0).normal(np.tile(np.repeat([0, 90, 180], 100), 5), 15) % 360
    assert sure_splits(angles, labels, **options) == []
    assert sure_splits(angles, np.where(labels == "south", "north", labels), **options) == [
        ("north",)
    ]


@pytest.mark.parametrize("whole_hours", [False, True])
def test_a_night_shift_is_one_shift(whole_hours):
    hours = np.random.default_rng(0).uniform(0, 24, 1_500)
    labels = np.array(["early", "late", "night"])[((hours - 6) % 24 // 8).astype(int)]
    assert sure_splits(np.floor(hours) if whole_hours else hours, labels) == []


def test_values_that_only_happen_to_span_a_period_do_not_wrap():
    rng = np.random.default_rng(0)
    supply = np.r_[[0] * 500, rng.normal(23.5, 0.1, 500)]
    bell = rng.normal(size=2_000).clip(-3.1, 3.1)
    decaying = rng.exponential(80, 2_000) % 360
    assert [find_circle("x", values) for values in (supply, bell, decaying)] == [None] * 3
    months = np.tile(np.arange(1.0, 13), 20)
    assert find_circle("grade", months) is None
    assert find_circle("saleMonth", months).period == 12


def test_jitter_in_the_last_digits_hides_no_step_of_a_coarse_sensor():
    flow = np.repeat([30, 31, 32, 33], [150, 250, 550, 50]) * 1.0
    flow[-50:] += np.arange(50) % 25 // 3 / 1e3
    flow[400:500] += np.arange(100) % 20 / 1e4
    features = Features(flow[:, None], flow[:, None] < 0, np.zeros(1, int), {"": Kind.NUMERIC})
    assert find_steps(features, is_log=True)[0] == pytest.approx(1, abs=0.01)


def test_the_states_found_in_a_real_pump_get_no_sure_split(shared):
    pump = ls.read_table(shared / "logs" / "skab.csv")
    review = ls.review(pump, ignore=["anomaly", "changepoint"])
    assert not [each for each in review.recommendations if each.confidence >= 0.9]
