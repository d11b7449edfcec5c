from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import rand_score

import lumpsplit as ls
from benchmarks.lanes import RECEIVERS, simulated_road

find = partial(ls.find_lanes, along="along", offset="offset", trace="trace")


def straight(*traces):
    """Traces given as (offset, start, end), with a point every ten metres."""
    return pl.concat(
        pl.DataFrame({"along": range(start, end + 1, 10), "offset": float(offset), "trace": trace})
        for trace, (offset, start, end) in enumerate(traces)
    )


@pytest.mark.parametrize("receiver", ["precise", "differential, 1% wild fixes"])
@pytest.mark.parametrize("seed", range(100, 104))
def test_simulated_roads(receiver, seed):
    table = simulated_road(seed, RECEIVERS[receiver])
    road = find(table)
    assert road.lanes.height == table["truth"].n_unique()
    assert rand_score(table["truth"], road.labels) >= 0.986
    changes = table.select(pl.col("truth").diff().over("trace").ne(0).sum()).item()
    assert road.lane_changes == pytest.approx(changes, rel=0.25)


def test_row_order_and_units_change_nothing():
    table = simulated_road(0).with_row_index()
    other = table.sample(fraction=1, shuffle=True, seed=0)
    feet = find(other.with_columns(pl.col("along", "offset") / 0.3048), units="feet")
    metres = find(table)
    assert feet.labels.equals(metres.labels.gather(other["index"]))
    assert feet.lanes["offset"].to_numpy() * 0.3048 == pytest.approx(metres.lanes["offset"])


def test_a_quiet_lane_has_its_own_offset_and_extent():
    busy = [(lane + lean, 0, 900) for lane in (0, 3.5) for lean in np.linspace(-0.6, 0.6, 150)]
    lanes = find(straight(*busy, (6.9, 600, 800), (7.1, 650, 900))).lanes
    assert lanes["offset"].to_list() == pytest.approx([0, 3.5, 7], abs=0.05)
    assert lanes.select("start", "end", "traces").rows() == [(0, 900, 150)] * 2 + [(600, 900, 2)]


def test_minimum_spacing():
    table = straight(*[(0, 0, 300), (1.5, 0, 300)] * 10)
    assert find(table).lanes.height == 1
    assert find(table, min_spacing=1).lanes.height == 2


def test_maximum_separation_gives_a_lone_trace_its_lane_or_warns():
    table = straight(*[(lean, 0, 300) for lean in np.linspace(-0.9, 0.9, 200)], (3.2, 0, 300))
    assert find(table).lanes["traces"].to_list() == [200, 1]
    assert find(table, max_separation=10).lanes.height == 1
    assert "4.1 metres apart share a lane" in find(table, min_spacing=5).warnings[0]


def test_incomplete_rows_get_no_lane():
    table = {"along": [0, 1, None, 3], "offset": [0, np.nan, 0, 0], "trace": ["a", "a", "a", None]}
    road = find(table)
    assert road.labels.to_list() == [1, None, None, None]
    assert road.warnings[0].startswith("3 of the rows")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"units": "yards"}, "'metres' or 'feet'"),
        ({"offset": "ofset"}, "Did you mean 'offset'"),
        ({"offset": "along"}, "named twice"),
        ({"offset": "text"}, "column of distances"),
        ({"offset": "along", "along": "offset"}, "too wide"),
        ({"trace": "blank"}, "No row"),
        ({"min_spacing": 0}, "minimum spacing"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(ls.LumpsplitError, match=message):
        find(straight((0, 0, 3_000)).with_columns(text=pl.lit("x"), blank=None), **settings)


def test_peachtree(shared):
    table = pl.read_csv(shared / "lanes" / "peachtree.csv")
    truth = (100 * table["Direction"] + table["Lane_ID"]).to_numpy()
    found = find(table, along="Local_Y", offset="Local_X", trace="Trace_ID", units="feet").labels
    assert rand_score(truth, found) >= 0.986
    counts = np.array(
        [np.bincount(found.filter(truth == lane), minlength=6) for lane in set(truth)]
    )
    assert sorted(counts.argmax(1)) == [1, 2, 3, 4, 5]
    assert (counts.max(1) >= 0.9 * counts.sum(1)).all()


def test_us101_has_five_main_lanes_twelve_feet_wide(shared):
    file = shared / "lanes" / "us101.csv"
    lanes = find(file, along="Local_Y", offset="Local_X", trace="Vehicle_ID", units="feet").lanes
    main = lanes.filter(pl.col("start") < 100)
    assert main["offset"].to_list() == pytest.approx([6, 18, 30, 42, 54], abs=2)
