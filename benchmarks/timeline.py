"""The timeline's speed on long logs: `python -m benchmarks.timeline [ROWS ...]`.

The peers, Plotly with every row and Polars grouping by time, draw only the four signals.
"""

import json
import sys

import numpy as np
import plotly.graph_objects as go
import polars as pl

from benchmarks.measuring import print_table, timed
from lumpsplit.views.timeline.figure import SLICES, timeline

SIGNALS = list("abcd")


def long_log(rows: int, visit: int, states: int) -> pl.DataFrame:
    """A reading a second, with holes, in shuffled order."""
    rng = np.random.default_rng(0)
    seconds = np.cumsum(np.where(rng.random(rows) < 10 / rows, rows // 100, 1))
    state, cluster = rng.integers(states, size=(2, rows // visit + 1)).repeat(visit, 1)[:, :rows]
    readings = {name: state + rng.normal(size=rows) for name in SIGNALS}
    when = (1_700_000_000_000 + seconds * 1000).astype("datetime64[ms]")
    table = pl.DataFrame({"when": when, "state": state, "cluster": cluster, **readings})
    return table[rng.permutation(rows)]


def prepare(log: pl.DataFrame):
    prepared = timeline(log, "state", clusters="cluster", time="when")
    prepared.figure(SIGNALS)
    return prepared


def zoom(prepared, start, end) -> str:
    return json.dumps(prepared.figure(SIGNALS, start=start, end=end))


def grouped(in_order: pl.DataFrame) -> pl.DataFrame:
    every = (in_order["when"].max() - in_order["when"].min()) / SLICES
    extremes = pl.col(SIGNALS).min().name.suffix(" low"), pl.col(SIGNALS).max()
    return in_order.group_by_dynamic("when", every=f"{every.total_seconds():.0f}s").agg(extremes)


def every_row(in_order: pl.DataFrame) -> str:
    when = in_order["when"].to_numpy()
    return go.Figure([go.Scattergl(x=when, y=in_order[name]) for name in SIGNALS]).to_json()


def measure(rows: int, visit: int, states: int) -> list[object]:
    log, rng = long_log(rows, visit, states), np.random.default_rng(1)
    prepared, preparing = timed(prepare, log)
    in_order = log.sort("when")
    widths = np.geomspace(5, rows - 1, 40).astype(int)
    firsts = rng.integers(rows - widths)
    spans = [in_order["when"].gather([at, at + n]) for at, n in zip(firsts, widths, strict=True)]
    texts, seconds = zip(*(timed(zoom, prepared, *span) for span in spans), strict=True)
    peers = [
        f"{1000 * timed(grouped, in_order)[1]:.0f}",
        f"{1000 * timed(every_row, in_order)[1]:.0f}" if rows <= 1_000_000 else "not run",
    ]
    zooms = (f"{1000 * each:.0f}" for each in (np.median(seconds), max(seconds), seconds[-1]))
    size = f"{max(map(len, texts)) / 1e6:.1f}"
    return [f"{rows:,}", f"{states}, of {visit:,} rows", f"{preparing:.1f}", *zooms, size, *peers]


if __name__ == "__main__":
    sizes = [int(each) for each in sys.argv[1:]] or [1_000_000, 10_000_000]
    own = ["Prepare (s)", "Median zoom (ms)", "Slowest (ms)", "Whole log (ms)", "Largest (MB)"]
    print_table(
        ["Rows", "States and visits", *own, "Polars (ms)", "Plotly (ms)"],
        (measure(rows, *kind) for rows in sizes for kind in ((600, 5), (1, 16))),
    )
