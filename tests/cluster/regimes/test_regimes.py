from itertools import product

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks import motions
from lumpsplit.cluster.regimes.cuts import _RELUCTANCE, _path
from lumpsplit.cluster.regimes.search import find_regimes
from lumpsplit.cluster.regimes.signals import LazySignals
from lumpsplit.cluster.regimes.states import with_regimes
from lumpsplit.data.kinds import Kind
from lumpsplit.data.time_index import Clock


def signals(frame):
    kinds = {name: Kind.NUMERIC for name in frame.columns if name not in ("time", "machine")}
    return LazySignals.of(
        frame, kinds, Clock.of(frame, "time", "machine" if "machine" in frame else None)
    )


def found(frame, states=None):
    return with_regimes(signals(frame), np.zeros(frame.height, int) if states is None else states)


def test_the_path_is_the_likeliest_of_all():
    rng, runs = np.random.default_rng(0), np.repeat([0, 1], [6, 3])
    paths = np.array(list(product([False, True], repeat=9)))
    switches = ((paths[:, 1:] != paths[:, :-1]) & (np.diff(runs) == 0)).sum(1)
    for odds in rng.normal(0, 3, (50, 9)):
        best = (paths @ odds - (np.log(4) + _RELUCTANCE) * switches).argmax()
        assert _path(odds, runs, 4).tolist() == paths[best].tolist()


@pytest.mark.parametrize("kind", motions.KINDS)
def test_regimes_are_found_across_machines_holes_and_gaps(kind):
    frame, truth = motions.roughened(motions.regime_log(kind, seed=1), seed=1)
    assert ari(truth, found(frame)) > 0.85


@pytest.mark.parametrize("settings", [{"visit": 100}, {"visit": 2_000}, {"others": 18}])
def test_no_window_needs_setting(settings):
    frame, truth = motions.regime_log("frequency", seed=2, **settings)
    assert ari(truth, found(frame)) > 0.9


@pytest.mark.parametrize("kind", motions.STEADY)
def test_a_steady_log_has_none(kind):
    assert not any(find_regimes(signals(motions.steady_log(kind, seed))) for seed in range(3))


def test_settling_after_a_step_is_no_regime():
    for frame, truth in map(motions.settling_log, range(3)):
        assert ari(truth, found(frame, truth)) == 1


def test_a_signal_at_the_end_of_its_scale_is_no_regime_but_a_stuck_one_is():
    rng = np.random.default_rng(0)
    truth = motions.visits(rng, 2, 400, 6_000)
    noise = truth * rng.normal(size=len(truth))
    assert not found(motions.as_log(noise + 3 * truth)).any()
    assert ari(truth, found(motions.as_log(noise))) > 0.95


def test_the_levels_of_a_pulse_give_way_to_its_rhythms():
    frame, truth = motions.regime_log("pulses", seed=3, others=0)
    assert ari(truth, found(frame, (frame["s0"] > 0.5).to_numpy() * 1)) > 0.9


def test_no_change_is_taken_across_a_hole():
    frame = pl.DataFrame({"time": [0, 1, 2, 3, 500, 501], "x": [0.0, 1, 2, 3, 90, 91]})
    moves = signals(frame).read(np.arange(6)).changes(0, 1)
    assert np.isnan(moves).tolist() == [True, False, False, False, True, False]


def test_units_and_useless_columns_change_nothing():
    frame, truth = motions.regime_log("autocorrelation", seed=4)
    odd = frame.with_columns(
        pl.col("signal_0") * 1e-200,
        pl.col("signal_1") + 1e9,
        constant=1.0,
        empty=pl.lit(None, pl.Float64),
        endless=pl.when(pl.col("time") % 7 == 0).then(np.inf).otherwise(pl.col("other_0")),
    )
    assert ari(truth, found(odd)) > 0.95
