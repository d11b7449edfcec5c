"""python -m benchmarks.everything.inputs ROWS: write the files that the features read, here."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import lumpsplit as ls
from benchmarks.lanes import simulated_road
from benchmarks.speed import table
from examples.make_catalogue import products
from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.demo.shearer import simulate_shift

TIME_RULES = """time timestamp
state = "steady" if rolling_spread(speed, 30) < 1 and held_for(drum_current > 75) > 20
state = "stopped" if last_known(speed) < 1
state = previous(state)"""


def write_inputs(rows: int) -> None:
    shifts = (simulate_shift(500 + day).readings for day in range(rows // 5_760 + 1))
    log = pl.concat(shifts).head(rows)
    log.write_parquet("log.parquet")
    log.write_csv("log.csv")
    table(rows, seed=500).write_parquet("table.parquet")
    products(rows // 10, 500).write_parquet("texts.parquet")
    simulated_road(500, n_traces=max(rows // 60, 30)).write_parquet("road.parquet")
    Path("plain.rules").write_text(str(engineers_rulebook()))
    Path("time.rules").write_text(TIME_RULES)
    ls.review("log.parquet", rules="plain.rules").save("saved")
    labels, rng = pl.read_parquet("table.parquet")["label"], np.random.default_rng(500)
    first, second = rng.integers(rows, size=(2, rows // 20))
    np.save("apart.npy", np.column_stack([first, second])[labels[first] != labels[second]])


if __name__ == "__main__":
    write_inputs(int(sys.argv[1]))
