from itertools import groupby

import numpy as np
import pytest

from lumpsplit.features.timeseries import runs


@pytest.mark.parametrize("rows", [1, 2, 300])
def test_runs_equal_a_plain_loops(rows):
    rng = np.random.default_rng(rows)
    labels, segments = rng.choice(3, rows, p=[0.7, 0.2, 0.1]), np.sort(rng.integers(4, size=rows))
    found = [(key[0], len([*run])) for key, run in groupby(zip(labels, segments, strict=True))]
    lengths = [length for _, length in found]
    assert runs.run_lengths(labels, segments).tolist() == lengths
    assert runs.run_starts(labels, segments).tolist() == np.cumsum([0, *lengths[:-1]]).tolist()
    assert runs.run_ages(labels, segments).tolist() == [n for each in lengths for n in range(each)]
    of_rows = np.array(lengths)[runs.run_numbers(labels, segments)]
    assert of_rows.tolist() == np.repeat(lengths, lengths).tolist()
    assert runs.median_run(labels, segments) == np.quantile(of_rows, 0.5, method="lower")
    for label in np.unique(labels):
        assert runs.mean_runs(labels, segments)[label] == of_rows[labels == label].mean()


def test_an_excerpt_has_unbroken_pieces_from_all_parts():
    chosen = runs.excerpt(np.arange(1_000), 80)
    assert chosen.tolist() == [start + n for start in range(0, 1_000, 125) for n in range(10)]
