import numpy as np
import pytest
from scipy.stats import norm

from lumpsplit.evidence.split_test import CLEAR
from lumpsplit.evidence.valley import best_cuts, thinnest

ONE_HUMP = ["normal", "uniform", "exponential", "lognormal", "standard_cauchy"]


@pytest.mark.parametrize("rows", [30, 300, 3_000])
@pytest.mark.parametrize("shape", ONE_HUMP)
def test_one_hump_all_but_never_has_a_clear_valley(shape, rows):
    scores = getattr(np.random.default_rng(0), shape)(size=(200, rows))
    assert (best_cuts(scores)[0] > CLEAR).mean() <= 0.02


@pytest.mark.parametrize("share", [0.5, 0.2, 0.05])
def test_the_cut_lies_where_two_bells_are_thinnest(share):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20, 2_000)) + 7 * (rng.random((20, 2_000)) < share)
    grid = np.linspace(0, 7, 701)
    lowest = grid[np.argmin((1 - share) * norm.pdf(grid) + share * norm.pdf(grid, 7))]
    strengths, cuts = best_cuts(scores)
    assert strengths.min() > CLEAR
    positions = [cut + thinnest(line - cut) for line, cut in zip(scores, cuts, strict=True)]
    assert np.abs(np.array(positions) - lowest).mean() < 0.5
