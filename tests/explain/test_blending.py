import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.search.blending import blend


def test_blends_invent_no_value_and_leap_no_gap():
    rng = np.random.default_rng(0)
    codes = np.arange(80) % 2
    frame = pl.DataFrame(
        {
            "apart": rng.random(80) + 2.5 * codes,
            "count": rng.integers(9, size=80),
            "gappy": np.where(rng.random(80) < 0.3, np.nan, rng.random(80)),
            "empty": np.full(80, np.nan),
        }
    )
    blended, groups = blend(frame, dict.fromkeys(frame.columns, Kind.NUMERIC), codes, 0, shake=1.0)
    assert blended.head(80).equals(frame)
    assert all(column.is_in(frame[column.name].to_list()).all() for column in blended)
    assert ((blended["apart"] > 2).to_numpy() == groups).all()
