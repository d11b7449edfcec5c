"""python -m benchmarks.large_review FOLDER [kmeans] [year] [decade]: reviews of a long, wide log.

The logs are written to FOLDER once. Each review is a whole `lumpsplit review --out` process, so
start-up, the report and saving count. KMeans is timed on the ready matrix alone. For like
against like, set OMP_NUM_THREADS, OPENBLAS_NUM_THREADS and POLARS_MAX_THREADS to one number.
"""

import argparse
import shutil
import subprocess
import sys
from datetime import timedelta
from importlib.resources import files
from pathlib import Path

import polars as pl

import lumpsplit as ls
from benchmarks.long_log import RARE, TRUTHS, long_log, with_gaps
from benchmarks.measuring import print_table, timed

ROWS, YEARS = 2_000_000, 10
LOGS = ("full", "gaps")
WAYS = {
    "hidden in a label": ["--labels", TRUTHS[0], "--ignore", TRUTHS[1]],
    "their own labels": ["--labels", TRUTHS[1], "--ignore", TRUTHS[0]],
    "rules": ["--rules", str(files("lumpsplit.demo") / "shearer.rules"), "--ignore", TRUTHS[1]],
    "no labels": ["--ignore", TRUTHS[0], "--ignore", TRUTHS[1]],
}
HEADER = ("Log", "Rare states", "CPU s", "Peak MB", *(f"F1 of {name}" for name in RARE))


def kmeans(folder: Path) -> None:
    from sklearn.cluster import KMeans

    rows = []
    for name in LOGS:
        log = pl.read_parquet(folder / f"{name}.parquet").drop(TRUTHS)
        log = log.with_columns(pl.col(pl.String) == "left").cast(pl.Float64)
        values = log.fill_null(strategy="mean").to_numpy(order="c")
        values -= values.mean(0)
        values /= values.std(0)
        fitted, seconds = timed(KMeans(16, n_init=1, random_state=0).fit, values)
        rows.append((name, fitted.n_iter_, seconds))
    print_table(["Log", "KMeans' rounds", "CPU s"], rows)


def year(folder: Path) -> None:
    runs = ((name, way) for name in LOGS for way in WAYS)
    print_table(HEADER, (reviewed(folder / f"{name}.parquet", way) for name, way in runs))


def decade(folder: Path) -> None:
    """The year with gaps, ten times over."""
    (folder / "decade").mkdir(exist_ok=True)
    for number in range(YEARS):
        if not (file := folder / "decade" / f"{number}.parquet").exists():
            later = pl.col("timestamp") + timedelta(seconds=5 * ROWS * number)
            pl.scan_parquet(folder / "gaps.parquet").with_columns(later).sink_parquet(file)
    print_table(HEADER, [reviewed(folder / "decade", "hidden in a label")])


def reviewed(data: Path, way: str) -> tuple[object, ...]:
    out = data.with_name(f"review of {data.stem}, {way}")
    shutil.rmtree(out, ignore_errors=True)
    # A child's peak starts from its parent's, so a small process stands between them.
    command = [sys.executable, "-m", "lumpsplit", "review", data, *WAYS[way], "--out", out]
    timer = [sys.executable, "-c", _TIMER, *command]
    seconds, peak = subprocess.run(timer, check=True, capture_output=True).stdout.split()[-2:]
    return data.stem, way, f"{float(seconds):.1f}", int(peak) >> 10, *found(ls.load(out), data)


_TIMER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)"""


def found(review: ls.Review, data: Path) -> list[float]:
    """For each rare state, how well the best label matches it once the first split is accepted."""
    splits = [r for r in review.recommendations if r.kind == "split" and r.confidence >= 0.9]
    review = review.accept(splits[0]) if splits else review
    truth = pl.scan_parquet(data).select(TRUTHS[1]).collect().to_series()
    both = pl.DataFrame({"label": review.labels, "truth": truth}).group_by("label", "truth").len()
    scores = both.with_columns(
        f1=2 * pl.col("len") / (pl.sum("len").over("label") + pl.sum("len").over("truth"))
    )
    return [scores.filter(truth=name).drop_nulls("label")["f1"].max() for name in RARE]


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (kmeans, year, decade)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("suites", nargs="*", help="by default, all of them")
    arguments = parser.parse_args()
    if not (arguments.folder / "gaps.parquet").exists():
        arguments.folder.mkdir(parents=True, exist_ok=True)
        (log := long_log(ROWS)).write_parquet(arguments.folder / "full.parquet")
        with_gaps(log).write_parquet(arguments.folder / "gaps.parquet")
    for suite in arguments.suites or suites:
        suites[suite](arguments.folder)
