"""Write the demo's rules, and two simulated shifts from a logger that drops readings."""

from pathlib import Path

import numpy as np
import polars as pl

from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.demo.shearer import simulate_shift

SHARE_LOST = 0.1

for seed, name in enumerate(["monday.csv", "tuesday.csv"]):
    log = simulate_shift(seed).readings
    arrived = np.random.default_rng(seed).random(log.height) > SHARE_LOST
    log = log.with_columns(pl.when(pl.Series(arrived)).then("drum_current"))
    log.write_csv(name, datetime_format="%Y-%m-%d %H:%M:%S")
    print(f"Wrote {log.height:,} simulated rows to {name}.")

Path("shearer.rules").write_text(str(engineers_rulebook()), encoding="utf-8")
print("Wrote the engineer's rules to shearer.rules.")
