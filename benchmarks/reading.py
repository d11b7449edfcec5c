"""CPU seconds to read and to label a table of 20 columns: python -m benchmarks.reading [ROWS]"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import lumpsplit as ls

BOOK = ls.Rulebook.parse('s = "a" if x0 > 1 and mode == "idle"\ns = "b" if x1 < 0\ns = "c"')
RUNS = 5


def table(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {f"x{at}": rng.normal(0, 10, rows).round(2) for at in range(13)}
        | {f"n{at}": rng.integers(0, 1000, rows) for at in range(4)}
        | {"mode": rng.choice(["idle", "running", "stopped"], rows)}
        | {"site": rng.choice(["Nord", "Süd"], rows)}
        | {"time": np.datetime64("2024-01-01", "ms") + np.arange(rows) * 1000}
    )


def main(rows: int) -> None:
    with TemporaryDirectory() as folder:
        plain, german, lines = (Path(folder, name) for name in ("a.csv", "b.csv", "c.jsonl"))
        frame = table(rows)
        frame.write_csv(plain, datetime_format="%Y-%m-%d %H:%M:%S")
        frame.write_csv(german, separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %T")
        frame.write_ndjson(lines)
        calls = {
            "pl.read_csv": lambda: pl.read_csv(plain, try_parse_dates=True),
            "read_table": lambda: ls.read_table(plain),
            "read_table, decimal commas": lambda: ls.read_table(german),
            "read_table, JSON Lines": lambda: ls.read_table(lines),
            "label": lambda: BOOK.label(plain),
            "write to CSV": lambda: BOOK.write(plain, Path(folder, "out.csv")),
            "write to Parquet": lambda: BOOK.write(plain, Path(folder, "out.parquet")),
        }
        for name, call in calls.items():
            seconds = []
            for _ in range(RUNS):
                start = time.process_time()
                call()
                seconds.append(time.process_time() - start)
            print(f"{name:<28}{min(seconds):.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500_000)
