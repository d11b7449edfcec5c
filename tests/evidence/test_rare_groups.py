"""States of 0.1% in tables that fit in memory, and what must not pass for one."""

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.kinds import choose_columns
from lumpsplit.data.time_index import Clock

ROWS, RARE = 80_000, 80


def classes(rng, draw=None):
    labels = rng.integers(3, size=ROWS)
    centres = np.array([[0, 0, 0, 0], [20, 0, 20, 0], [0, 20, 20, 0]])
    return centres[labels] + (draw or rng.normal)(size=(ROWS, 4)), labels


def rare_groups(frame, time=None):
    kinds = choose_columns(frame, skip={time: ""} if time else None).kinds
    return Dataset(
        frame, kinds, kinds, frame, frame, time, clock=Clock.of(frame, time, None)
    ).rare_groups


@pytest.mark.parametrize("position", [[0, 0, 0, 10], [20, 20, 20, 0], [10, 0, 10, 0]])
def test_a_rare_state_is_split_off_its_label(position):
    """Beyond the others, in a new mix of usual readings, or between two states."""
    rng = np.random.default_rng(sum(position))
    values, labels = classes(rng)
    rare = np.flatnonzero(labels == 0)[:RARE]
    values[rare] += position
    [found] = ls.review(values, labels).recommendations
    small = min(found.parts, key=lambda part: part.rows)
    assert found.labels == ("0",)
    assert found.confidence >= 0.9
    assert found.rows().filter(part=small.name)["row"].to_list() == rare.tolist()


@pytest.mark.parametrize("fault", ["tails", "skew", "outliers", "spikes", "sentinel", "dropout"])
def test_wild_readings_are_no_state(fault):
    rng = np.random.default_rng(len(fault))
    draws = {"tails": lambda size: rng.standard_t(2, size), "skew": rng.lognormal}
    values, _ = classes(rng, draws.get(fault))
    wild = 5 * RARE
    if fault == "outliers":
        values[:wild] += rng.uniform(-60, 60, (wild, 4))
    elif fault == "spikes":
        values[:wild, 3] += rng.uniform(30, 90, wild)
    elif fault == "sentinel":
        values[:wild, 3] = -77
    elif fault == "dropout":
        values[:wild] = -77
    assert not rare_groups(pl.DataFrame(values))


def test_the_moment_between_two_states_of_a_log_is_no_state():
    rng = np.random.default_rng(0)
    level = np.arange(ROWS) // 400 % 2 * 40.0
    level[400::400] = 20
    frame = pl.DataFrame(level[:, None] + rng.normal(size=(ROWS, 3)))
    assert [rare_group.size for rare_group in rare_groups(frame)] == [ROWS // 400 - 1]
    assert not rare_groups(frame.with_columns(at=np.arange(ROWS)), "at")


def test_an_episode_keeps_its_rows_that_have_gaps():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, 3))
    values[5_000:5_200, 0] += 15
    values[rng.random(values.shape) < 0.5] = np.nan
    [rare_group] = rare_groups(pl.DataFrame(values).with_columns(at=np.arange(ROWS)), "at")
    assert len(rare_group.rows) > 190
    assert 5_000 <= rare_group.rows.min() < rare_group.rows.max() < 5_200
