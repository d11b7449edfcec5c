"""Write the demo's rules, and three simulated shifts from a logger that drops readings."""

from pathlib import Path

import numpy as np
import polars as pl

from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.demo.shearer import simulate_shift

SHARE_LOST = 0.1


def with_faults(log: pl.DataFrame) -> pl.DataFrame:
    """The drum jams for ten minutes, and later the vibration sensor sticks."""
    row = pl.int_range(pl.len())
    jammed = pl.Series(np.random.default_rng(0).normal(380, 10, log.height).round(1))
    return log.with_columns(
        drum_current=pl.when(row.is_between(1200, 1319)).then(jammed).otherwise("drum_current"),
        vibration=pl.when(row < 4400).then("vibration").forward_fill(),
    )


for seed, name in enumerate(["monday.csv", "tuesday.csv", "wednesday.csv"]):
    log = simulate_shift(seed).readings
    log = with_faults(log) if name == "wednesday.csv" else log
    arrived = np.random.default_rng(seed).random(log.height) > SHARE_LOST
    log = log.with_columns(pl.when(pl.Series(arrived)).then("drum_current"))
    log.write_csv(name, datetime_format="%Y-%m-%d %H:%M:%S")
    print(f"Wrote {log.height:,} simulated rows to {name}.")

Path("shearer.rules").write_text(str(engineers_rulebook()), encoding="utf-8")
print("Wrote the engineer's rules to shearer.rules.")
