from itertools import groupby, product

import numpy as np
import pytest

from lumpsplit.cluster.states.stays import lasting_path


@pytest.mark.parametrize("seed", range(10))
def test_the_path_is_the_best_of_those_whose_stays_last(seed):
    rng, segments = np.random.default_rng(seed), np.repeat([0, 1], [6, 1])
    scores, lengths = rng.normal(size=(7, 3)), rng.integers(4, size=7)
    totals = np.bincount(segments, lengths)

    def worth(path):
        runs = groupby(zip(segments, path, lengths, strict=True), key=lambda row: row[:2])
        stays = [(segment, sum(row[2] for row in rows)) for (segment, _), rows in runs]
        if any(length < min(3, totals[segment]) for segment, length in stays):
            return -np.inf
        return scores[np.arange(7), path].sum() - 0.2 * len(stays)

    found = lasting_path(scores, np.append(0, np.cumsum(lengths)), segments, 3, 0.2)
    assert worth(found) == pytest.approx(max(map(worth, product(range(3), repeat=7))))
