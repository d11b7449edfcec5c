import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import nan_euclidean_distances

from lumpsplit.data.kinds import Kind, choose_columns
from lumpsplit.features.encoding import Encoder
from lumpsplit.features.neighbours import nearest
from lumpsplit.features.scaling import standardised


def prepared(frame):
    encoder = Encoder(frame, choose_columns(frame).kinds, np.arange(frame.height))
    return standardised(encoder.encode(frame))


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_nearest_agrees_with_brute_force(gaps):
    rng = np.random.default_rng(0)
    queries, references = rng.normal(size=(2, 700, 6))
    queries[:, 1:][rng.random((700, 5)) < gaps] = np.nan
    between = nan_euclidean_distances(queries, references) if gaps else cdist(queries, references)
    assert (nearest(queries, references, 4)[0] == between.argsort(1)[:, :4]).all()


def test_units_and_column_order_change_nothing():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"a": rng.normal(size=99), "b": rng.random(99), "c": list("xyz") * 33})
    changed = frame.with_columns(pl.col("a") * 1e5 - 7)["c", "b", "a"]
    np.testing.assert_allclose(prepared(changed), prepared(frame), atol=1e-9)


def test_a_filled_value_follows_the_rest_of_its_row():
    rng = np.random.default_rng(0)
    whole = np.outer(rng.normal(size=500), [1, 2, -1, 3]) + rng.normal(0, 0.02, (500, 4))
    gapped = np.where(np.eye(4, dtype=bool)[rng.integers(4, size=500)], np.nan, whole)
    gapped[::2] = whole[::2]
    filled = prepared(pl.from_numpy(gapped))
    assert min(np.corrcoef(filled[:, n], whole[:, n])[0, 1] for n in range(4)) > 0.998


def test_a_filled_value_never_lands_between_two_humps():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 2)) + np.outer(rng.choice([-10, 10], 600), [1, 0])
    values[::4, 0] = np.nan
    filled = prepared(pl.from_numpy(values))[:, 0]
    assert np.diff(np.sort(filled)).max() > 0.3 * np.ptp(filled)


def test_tells_the_kinds_of_column_apart():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "speed": rng.normal(size=60),
            "count": rng.integers(9, size=60),
            "on": rng.integers(2, size=60),
            "site": rng.choice(["north", "south", "east"], 60),
            "note": [f"the pump made noise number {n}" for n in range(60)],
            "timestamp": 1.7e9 + rng.random(60) * 1e5,
            "line": rng.permutation(60),
            "order_id": rng.choice(10**6, 60, replace=False),
            "^odd$": rng.normal(size=60),
        }
    )
    columns = choose_columns(frame)
    assert columns.kinds == {
        "count": Kind.NUMERIC,
        "note": Kind.TEXT,
        "on": Kind.BOOLEAN,
        "site": Kind.CATEGORICAL,
        "speed": Kind.NUMERIC,
    }
    assert set(columns.left_out) == {"timestamp", "line", "order_id", "^odd$"}
