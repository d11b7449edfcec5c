"""python -m benchmarks.times: time in state beside labelling, on ten million rows."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import print_table, run_suites, timed
from lumpsplit import Rulebook

ROWS = 10_000_000
RULES = 'time t\nstate = "low" if x < -0.5\nstate = "high" if x > 0.5 and y > -2\nstate = "mid"\n'
# The machines, whose rows are interleaved, and the rows for which a level lasts.
LOGS = {"One machine": (1, 100), "Eight machines": (8, 100), "Flicker on every row": (1, 1)}


def log(seed: int, machines: int, lasts: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    steps = rng.integers(500_000, 1_500_000, ROWS)
    return pl.DataFrame(
        {
            "t": pl.Series(1_700_000_000_000_000 + np.cumsum(steps)).cast(pl.Datetime("us")),
            "machine": pl.Series([f"pump {at}" for at in range(machines)])[
                np.arange(ROWS) % machines
            ],
            "x": np.repeat(rng.normal(size=ROWS // lasts), lasts) + rng.normal(0, 0.05, ROWS),
            "y": rng.normal(size=ROWS),
        }
    )


def speed(seeds: range) -> None:
    rows = []
    for name, (machines, lasts) in LOGS.items():
        book = Rulebook.parse("group machine\n" * (machines > 1) + RULES)
        frame = log(seeds[0], machines, lasts)
        with tempfile.TemporaryDirectory() as folder:
            file, out = Path(folder, "log.parquet"), Path(folder, "out.parquet")
            frame.write_parquet(file)
            for source, data, labelling in (
                ("Parquet", file, (book.write, file, out)),
                ("Memory", frame, (book.label, frame)),
            ):
                label, times = (
                    min(timed(*call)[1] for _ in seeds)
                    for call in (labelling, (book.time_in_states, data, "1d"))
                )
                rows.append([name, source, label, times, times / label])
    print_table(["Log", "From", "Labelling, CPU s", "Times by day, CPU s", "Ratio"], rows)


if __name__ == "__main__":
    run_suites([speed], __doc__, first_seed=0, runs=3)
