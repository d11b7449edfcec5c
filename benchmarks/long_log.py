"""A year of the 148-column shearer, with two states that each hold 0.1% of the rows."""

from datetime import datetime

import numpy as np
import polars as pl

from benchmarks import wide_log
from lumpsplit.demo.shearer import simulate_shift

RARE_SHARE = 0.001
# A jam is one episode, and knocks are single rows. Both come while the machine cuts.
RARE = {
    "jam": {"speed": 2.0, "drum_current": 330.0, "haulage_current": 50.0, "vibration": 6.0},
    "knock": {"speed": 9.5, "drum_current": 185.0, "haulage_current": 135.0, "vibration": 14.0},
}
TRUTHS = ("state", "true_state")  # with the rare states hidden in "fast cutting", and named
_SHIFTS = 24


def long_log(rows: int, seed: int = 0) -> pl.DataFrame:
    """The time, 147 signals and the `TRUTHS`."""
    rng = np.random.default_rng([seed, rows])
    shifts = [simulate_shift(seed * _SHIFTS + day) for day in range(_SHIFTS)]
    days = rng.integers(_SHIFTS, size=1 + rows // shifts[0].truth.len())
    core = pl.concat(shifts[day].readings.drop("timestamp") for day in days)[:rows]
    truth = pl.concat(shifts[day].truth for day in days)[:rows].rechunk()
    count = round(RARE_SHARE * rows)
    jam = rng.integers(rows - count) + np.arange(count)
    knocks = np.setdiff1d(np.flatnonzero(truth == "fast cutting"), jam)
    positions = {"jam": jam, "knock": np.sort(rng.choice(knocks, count, replace=False))}
    columns = {column.name: column.rechunk() for column in core}
    for name in RARE["jam"]:
        values = columns[name].to_numpy() * rng.normal(1, 0.01, rows)  # so that no day repeats
        for state, usual in RARE.items():
            values[positions[state]] = usual[name] * rng.normal(1, 0.05, count)
        columns[name] = pl.Series(values.round(2))
    columns["sprays_on"].scatter(jam, True)
    hidden = truth.clone().scatter(jam, "fast cutting")
    for state in RARE:
        truth.scatter(positions[state], state)

    columns |= {f"{n}_{c}": wide_log._copy(columns[n], rng) for n in list(columns) for c in "bc"}
    kinds = ("gauge", "gauge", "gauge", "noise", "flag", "counter", "setting", "dead")
    for number in range(wide_log.COLUMNS - 1 - len(columns)):
        kind = kinds[number % len(kinds)]
        values = getattr(wide_log, f"_{kind}")(rows, rng)
        columns[f"{kind}_{number}"] = pl.Series(values, nan_to_null=True)
    times = np.datetime64(datetime(2024, 1, 1), "us") + np.arange(rows) * np.timedelta64(5, "s")
    return pl.DataFrame({"timestamp": times, **columns, TRUTHS[0]: hidden, TRUTHS[1]: truth})


def with_gaps(log: pl.DataFrame, share: float = 0.55) -> pl.DataFrame:
    rng = np.random.default_rng(log.height)
    return log.with_columns(
        column.set(pl.Series(rng.random(log.height, np.float32) < share), None)
        for column in log.drop("timestamp", *TRUTHS)
    )
