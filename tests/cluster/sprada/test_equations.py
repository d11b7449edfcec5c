from itertools import product

import numpy as np
import pytest
from scipy.stats import wasserstein_distance

from lumpsplit.cluster.sprada import ecd, integrity
from lumpsplit.cluster.states.paths import steady_path

POINTS = np.random.default_rng(0).normal(size=(60, 3))


def test_silhouettes_by_hand():
    points, parts = np.array([[0.0], [1], [4], [6]]), [np.arange(2), np.arange(2, 4)]
    means = (4 / 5 + 3 / 4) / 2, (1.5 / 3.5 + 3.5 / 5.5) / 2
    assert np.exp(integrity.log_silhouettes(points, parts)) == pytest.approx(means)


def test_specific_mass_is_rows_over_the_volume_of_their_ball():
    corners = 2 * np.vstack([np.eye(3), -np.eye(3)])
    assert np.exp(integrity.log_specific_mass(corners)) == pytest.approx(6 / (4 / 3 * np.pi * 8))
    assert np.isfinite(integrity.log_specific_mass(np.zeros((2, 900))))
    assert integrity.average_deviation(np.array([[0.0, 0], [2, 6]])) == 2


def test_ecd_and_modified_hausdorff_by_hand():
    assert ecd.ecd(np.array([1.0, 2, 2, 4]), np.array([0.0, 2, 4])).tolist() == [0, 0.75, 1]
    first, second = np.array([[0.0, 0]]), np.array([[0.0, 1], [3, 4]])
    assert ecd.modified_hausdorff(first, second) == pytest.approx(3)


def test_sensor_distance_is_the_area_between_ecds():
    first, second = POINTS[:16], POINTS[16:32] + 1
    areas = [wasserstein_distance(a, b) for a, b in zip(first.T, second.T, strict=True)]
    found = ecd.sensor_distances(ecd.inverse_ecds(first), ecd.inverse_ecds(second))
    assert found == pytest.approx(np.square(areas).sum())


def test_the_steady_path_is_the_best_of_all_paths():
    fits, guess = POINTS[:8, :2], np.array([0, 0, 0, 0, 1, 1, 1, 1])
    moves = np.log([[3.5 / 5, 1.5 / 5], [0.5 / 4, 3.5 / 4]])

    def score(path):
        return fits[range(8), path].sum() + moves[path[:-1], path[1:]].sum()

    assert tuple(steady_path(fits, guess)) == max(product([0, 1], repeat=8), key=score)
