import numpy as np
import pytest

from lumpsplit.features.timeseries.windows import Windows


def test_equation_9():
    positions = Windows.sliding(np.zeros(20, int), 10, 5).positions()
    assert positions.tolist() == [list(range(start, start + 10)) for start in (0, 5, 10)]


@pytest.mark.parametrize("seed", range(20))
def test_windows_hold_every_row_stay_in_their_series_and_vote(seed):
    rng = np.random.default_rng(seed)
    segments = np.repeat(np.arange(6), rng.integers(1, 40, 6))
    width = int(rng.integers(1, 15))
    windows = Windows.sliding(segments, width, int(rng.integers(1, width + 1)))
    positions, moved = (
        windows.positions(),
        windows.moved(rng.integers(-50, 50, len(windows))).positions(),
    )
    assert set(positions.ravel()) == set(range(len(segments)))
    for each in (positions, moved):
        assert (segments[each] == segments[positions[:, :1]]).all()

    ballots = rng.random((len(windows), 4))
    votes = [ballots[(positions == position).any(1)].sum(0) for position in range(len(segments))]
    assert windows.vote(ballots).tolist() == np.argmax(votes, axis=1).tolist()


def test_a_vote_is_not_a_median():
    windows = Windows.sliding(np.zeros(9, int), 5, 1)
    assert windows.vote(np.eye(4)[[0, 0, 1, 2, 3]])[4] == 0
