import numpy as np
import polars as pl
import pytest

import lumpsplit as ls


@pytest.fixture(scope="module")
def rows(pumps):
    def first(condition):
        return int(pumps.select(condition).to_series().arg_true()[0])

    speed, state = pl.col("speed"), pl.col("state")
    kinds = speed.is_between(20, 60), speed > 60, state == "off", state == "parked"
    return dict(zip(["slow", "fast", "off", "parked"], map(first, kinds), strict=True))


def test_pairs_steer_the_clusters_and_hold_back_auto(pumps, rows, tmp_path):
    together, apart = (rows["slow"], rows["fast"]), (rows["off"], rows["parked"])
    ls.review(pumps, "state", must_link=[together], cannot_link=[apart]).save(tmp_path)
    review = ls.load(tmp_path)
    assert review.clusters.gather(together).n_unique() == 1
    assert review.clusters.gather(apart).n_unique() == 2
    assert {r.kind: r.breaks for r in review.recommendations} == {
        "merge": (apart,),
        "split": (together,),
    }
    assert all("1 of your pairs" in r.evidence.sentence for r in review.recommendations)
    assert not review.auto().decisions
    assert "break 1 of your pairs" in review.accept(review.recommendations[0]).warnings[0]


def test_pairs_come_from_a_table_by_id(pumps, rows):
    frame = pumps.with_columns(serial=np.arange(900) * 7.5)
    table = pl.DataFrame({"i": [rows["slow"] * 7.5], "j": [rows["fast"] * 7.5], "type": ["CL"]})
    review = ls.review(frame, "state", pairs=table, id="serial", method="cop-kmeans")
    assert "break 1 of your pairs" in review.warnings[0]
    assert not any("pairs" in warning for warning in review.auto().warnings)


def test_pairs_that_contradict_each_other_are_refused(pumps):
    with pytest.raises(ls.LumpsplitError, match="0"):
        ls.review(pumps, "state", must_link=[(0, 1), (1, 2)], cannot_link=[(0, 2)])
