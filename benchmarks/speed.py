"""python -m benchmarks.speed: a review, through each interface, against one silhouette score."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

import lumpsplit as ls

ROWS = (300, 30_000, 1_000_000)
ROWS_FOR_SILHOUETTE = 30_000


def table(rows: int, seed: int = 0) -> pl.DataFrame:
    """20 columns and ten labels, of which one hides two classes and two share a class."""
    values, truth = make_blobs(rows, 20, centers=10, cluster_std=2, random_state=seed)
    labels = np.where(truth == 1, 0, truth)
    labels[(truth == 2) & (np.arange(rows) % 2 == 0)] = 1
    return pl.from_numpy(values, [f"x{i}" for i in range(20)]).with_columns(label=labels)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def command(*arguments: object, cache: Path) -> None:
    line = [sys.executable, "-m", "lumpsplit", *map(str, arguments)]
    subprocess.run(
        line, check=True, capture_output=True, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run = partial(command, cache=folder / "compiled")
        demo = partial(run, "demo", "--out", folder / "demo")
        print(f"First demo, compiling: {seconds(demo, 1):.1f} s. Later: {seconds(demo):.1f} s.\n")
        print("| Rows | `ls.review` | `lumpsplit review` | `lumpsplit label` | One silhouette |")
        print("| --- | --- | --- | --- | --- |")
        for rows in ROWS:
            frame, data, out = table(rows), folder / f"{rows}.parquet", folder / str(rows)
            frame.write_parquet(data)
            ls.review(table(rows=300, seed=1), "label")
            api = seconds(partial(ls.review, frame, "label"))
            review = seconds(partial(run, "review", data, "--labels", "label", "--out", out))
            label = seconds(
                partial(run, "label", data, "--rules", out, "--out", folder / "l.parquet")
            )
            peer = ""
            if rows == ROWS_FOR_SILHOUETTE:
                taken = seconds(
                    partial(silhouette_score, frame.drop("label").to_numpy(), frame["label"])
                )
                peer = f"{taken:.1f} s, {taken / api:.0f} times the review"
            print(f"| {rows:,} | {api:.2f} s | {review:.1f} s | {label:.1f} s | {peer} |")


if __name__ == "__main__":
    main()
