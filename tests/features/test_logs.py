import numpy as np
import pandas as pd
import polars as pl
import pytest

import lumpsplit as ls
from benchmarks.wide_log import wide_shift
from lumpsplit.data.time_index import Clock
from lumpsplit.demo.shearer import simulate_shift
from lumpsplit.features.timeseries.drift import drifting_columns
from lumpsplit.features.timeseries.duplicates import find_copies
from lumpsplit.features.timeseries.interpolation import (
    carrying_length,
    interpolated,
    missing_by_accident,
)


def log_of(**columns):
    frame = pl.DataFrame({name: pl.Series(v, nan_to_null=True) for name, v in columns.items()})
    frame = frame.with_row_index("t")
    return frame, Clock.of(frame, "t", None)


def levels(rng, stays=60, length=40):
    return np.repeat(np.cumsum(rng.integers(1, 3, stays)) % 3, length)


@pytest.mark.parametrize("seed", range(3))
def test_prepare_log_interpolates_as_pandas_does_within_each_series(seed):
    rng = np.random.default_rng(seed)
    times = np.tile(np.r_[0:100, 5000:5100], 2)
    table = pd.DataFrame({"t": times, "m": np.repeat(["a", "b"], 200), "x": rng.normal(size=400)})
    table.loc[rng.random(400) < 0.5, "x"] = np.nan
    series = table.groupby(["m", table.t > 100]).x
    expected = series.transform(lambda x: x.interpolate(limit_area="inside"))
    order = rng.permutation(400)
    prepared = ls.prepare_log(table.iloc[order], time="t", group="m").frame
    np.testing.assert_allclose(prepared["x"], expected.fillna(expected.mean())[order])
    imputed = ls.prepare_log(table, time="t", group="m", impute="x").frame
    np.testing.assert_allclose(imputed["x"], table.x.fillna(table.x.mean()))


def test_a_gap_across_a_change_of_state_is_not_bridged():
    rng = np.random.default_rng(0)
    x = 10.0 * levels(rng) + rng.normal(0, 0.2, 2400)
    frame, clock = log_of(x=np.where(rng.random(2400) < 0.55, np.nan, x))
    filled = interpolated(frame["x"], clock).to_numpy()
    assert np.isnan(filled).mean() < 0.1
    assert np.nanmax(np.abs(filled - x)) < 1.5
    assert frame["x"].null_count() > 1000


def test_a_change_between_quiet_states_is_not_bridged_beside_a_noisy_one():
    rng = np.random.default_rng(0)
    states = np.repeat(np.tile([0, 1, 2, 2, 2], 12), 40)
    x = np.array([0, 30, 130])[states] + np.array([0.5, 1, 14])[states] * rng.normal(size=2400)
    frame, clock = log_of(x=np.where(rng.random(2400) < 0.55, np.nan, x))
    filled = interpolated(frame["x"], clock)
    assert not filled.is_between(4, 25).any()
    assert filled.null_count() < 150


def test_only_short_gaps_in_a_steady_column_may_be_carried():
    rng = np.random.default_rng(0)
    states = levels(rng)
    x, scattered = 10.0 * states + rng.normal(0, 0.2, 2400), rng.random(2400) < 0.5
    frame, clock = log_of(
        steady=np.where(scattered, np.nan, x),
        noise=np.where(scattered, np.nan, rng.normal(size=2400)),
        blank_when_off=np.where(states == 0, np.nan, x),
    )
    lengths = [carrying_length(column, frame["t"], clock) for column in frame.drop("t")]
    assert 5 <= lengths[0] <= 15
    assert lengths[1:] == [None, None]


def test_a_copy_differs_by_noise_alone():
    rng = np.random.default_rng(0)
    states = levels(rng)
    x = 100.0 * states + rng.normal(size=2400)
    frame, clock = log_of(
        x=x,
        in_other_units=-3.6 * x + 5,
        second_sensor=x + rng.normal(size=2400),
        tells_more=x + rng.normal(size=2400) + 8 * np.repeat(rng.random(60) < 0.5, 40),
        failed_once=np.where(np.arange(2400) == 7, x + 60, x),
    )
    names = frame.columns[1:]
    assert find_copies(frame, names, clock, ()) == {"in_other_units": "x", "second_sensor": "x"}
    assert find_copies(frame, names, clock, ["in_other_units"])["x"] == "in_other_units"
    assert set(find_copies(frame, names, clock, (), 0.75)) == set(names) - {"x"}


def test_the_papers_settings_drop_by_emptiness_and_correlation():
    frame = wide_shift(0).readings.select("timestamp", "^(speed|drum|haul|dead_7$).*$")
    paper = ls.prepare_log(frame, max_missing=0.65, max_correlation=0.75, important="speed_b")
    assert paper.left_out["dead_7"] == "it is more than 65% empty"
    assert paper.left_out["speed"] == "it repeats 'speed_b'"
    assert paper.frame.null_count().sum_horizontal().item() == 0
    with pytest.raises(ls.LumpsplitError, match="max_missing"):
        ls.prepare_log(frame, max_missing=65)
    with pytest.raises(ls.LumpsplitError, match="column of times"):
        ls.prepare_log(frame.drop("timestamp"))


def test_slow_columns_drift_unless_the_states_move_them_or_they_jump():
    frame, truth = simulate_shift(3)
    rng, labels = np.random.default_rng(0), truth.rank("dense").to_numpy().astype(int)
    noise, rows = rng.normal(size=(2, frame.height)), np.arange(frame.height)
    frame = frame.with_columns(
        counter=rows**1.1,
        flag=rows // 700 % 2,
        moved=frame["oil_temperature"] + 3 * (labels == 2),
        new_pump=noise[0] + 12 * (rows > 3000),
        noise=noise[1],
    )
    names = ["oil_temperature", "counter", "flag", "moved", "new_pump", "noise", "speed"]
    clock = Clock.of(frame, "timestamp", None)
    assert drifting_columns(frame, frame, names, clock, labels) == names[:3]


def few_stays(seed):
    """Two machines, five stays each, and what wanders or flips beside their states."""
    rng = np.random.default_rng(seed)
    states = np.repeat(np.arange(10) % 3, rng.integers(300, 500, 10))
    rows, machine = len(states), np.cumsum(np.diff(states, prepend=0) != 0) >= 5
    walks = rng.normal(size=(12, rows)).cumsum(1) + 50 * machine
    flags = (rng.random((12, rows)) < 0.005).cumsum(1) % 2
    frame = pl.DataFrame(
        {f"walk{at}": walk for at, walk in enumerate(walks)}
        | {f"flag{at}": flag for at, flag in enumerate(flags)}
    )
    return frame.with_columns(m=machine).with_row_index("t"), states, rng.normal(size=rows)


@pytest.mark.parametrize("seed", range(3))
def test_wandering_columns_and_lone_flags_drift_in_a_log_of_few_stays(seed):
    frame, states, noise = few_stays(seed)
    nuisance, phase = frame.columns[1:-1], np.arange(frame.height) // 150 % 2
    frame = frame.with_columns(
        level=9 * states + noise, faint=3.5 * phase + noise, valve=phase, pump=1 - phase
    )
    names = [*nuisance, "level", "faint", "valve", "pump"]
    assert drifting_columns(frame, frame, names, Clock.of(frame, "t", "m"), states) == nuisance


def test_the_only_column_that_tells_two_labels_apart_stays():
    frame, states, noise = few_stays(0)
    warm = np.convolve(states == 2, np.hanning(300), "same") + frame["walk0"].to_numpy() / 20
    frame = frame.with_columns(warm=warm, level=9 * (states > 0) + noise)
    clock = Clock.of(frame, "t", "m")
    assert drifting_columns(frame, frame, ["warm"], clock, states, ["level"]) == []


def test_long_gaps_are_accidental_if_other_signals_show_nothing_in_them():
    rng = np.random.default_rng(0)
    states, bursts = levels(rng), np.repeat(rng.random(200) < 0.55, 12)
    x = 10.0 * states + rng.normal(0, 0.2, 2400)
    frame, clock = log_of(
        bursts=np.where(bursts, np.nan, x),
        blank_when_off=np.where(states == 0, np.nan, x),
        witness=x,
    )
    assert missing_by_accident(frame.drop("t"), clock) == {"bursts"}
    assert missing_by_accident(frame[["bursts"]], clock) == set()
    assert carrying_length(frame["bursts"], frame["t"], clock) is None
    assert carrying_length(frame["bursts"], frame["t"], clock, accidental=True) <= 40


def test_prepare_log_keeps_an_important_column_that_never_changes():
    frame, _ = log_of(x=np.sin(np.arange(50)), limit=np.r_[np.nan, np.ones(49)])
    assert ls.prepare_log(frame, time="t", important="limit").frame["limit"].to_list() == [1] * 50
