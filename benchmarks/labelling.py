"""Labelling beside `numpy.select`, and how streaming grows with the rows.

python -m benchmarks.labelling speed
python -m benchmarks.labelling scale [ROWS]
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl

from benchmarks.measuring import print_table, timed
from lumpsplit import Rulebook
from lumpsplit.data.io.writing import write_batches

TESTS = [(at % 5, 0.9 - at / 50, (at + 1) % 5, 0.3 + at / 50) for at in range(20)]
NAMES = [f"state{at}" for at in range(20)]
RULES = "".join(
    f'state = "{name}" if x{one} > {low} and x{other} <= {high}\n'
    for name, (one, low, other, high) in zip(NAMES, TESTS, strict=True)
)
ABOUT_TIME = (
    'time t\ngroup machine\nstate = "surge" if rolling_mean(x0, 30) > 0.6\n'
    f"{RULES}state = previous(state)\n"
)
BATCH = 250_000
# The command, the rulebook, the input and the output.
CASES = {
    "`label`, Parquet": ("label", "plain", "log.parquet", "out.parquet"),
    "`label`, CSV": ("label", "plain", "log.csv", "out.csv"),
    "`label`, rules about time": ("label", "time", "log.parquet", "out.parquet"),
    "`label`, rules about time, shuffled": ("label", "time", "shuffled.parquet", "out.parquet"),
    "`audit`, Parquet": ("audit", "plain", "log.parquet", None),
}


def speed(rows: int = 10_000_000) -> None:
    x = np.random.default_rng(0).random((5, rows))
    frame = pl.DataFrame({f"x{at}": column for at, column in enumerate(x)})

    def by_hand() -> np.ndarray:
        return np.select([(x[a] > low) & (x[b] <= high) for a, low, b, high in TESTS], NAMES, "")

    def by_rulebook() -> pl.Series:
        return Rulebook.parse(RULES).label(frame)

    assert (by_rulebook().fill_null("") == pl.Series(by_hand())).all()
    runs: dict[object, list[tuple[float, float]]] = {by_hand: [], by_rulebook: []}
    for _ in range(7):
        for work, times in runs.items():
            start = perf_counter()
            times.append((timed(work)[1], perf_counter() - start))
    theirs, ours = (np.min(times, axis=0) for times in runs.values())
    print_table(
        ["Seconds", "`numpy.select`", "`book.label`", "Ratio"],
        zip(["CPU", "Elapsed"], theirs, ours, theirs / ours, strict=True),
    )


def log(rows: int, *, shuffled: bool) -> Iterator[pl.DataFrame]:
    rng = np.random.default_rng(0)
    for start in range(0, rows, BATCH):
        size = min(BATCH, rows - start)
        times = rng.integers(rows, size=size) if shuffled else np.arange(start, start + size)
        signals = {f"x{at}": rng.random(size).round(3) for at in range(5)}
        yield pl.DataFrame({"t": times, "machine": rng.integers(8, size=size), **signals})


def measured(folder: Path, command: str, rules: str, data: str, out: str | None) -> list[float]:
    """The CPU seconds and peak megabytes of the command, in a process of its own."""
    arguments = [command, data, "--rules", rules, *(["--out", out] if out else [])]
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        [sys.executable, "-m", "lumpsplit", *arguments], cwd=folder, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return [usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]


def prepare(folder: str, rows: str) -> None:
    Path(folder, "plain").write_text(RULES)
    Path(folder, "time").write_text(ABOUT_TIME)
    for name in {data for _, _, data, _ in CASES.values()}:
        write_batches(log(int(rows), shuffled="shuffled" in name), Path(folder, name))


def scale(rows: str = "3000000") -> None:
    sizes, found = [int(rows), 10 * int(rows)], []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak memory starts from its parent's, so this process stays small.
            making = [sys.executable, "-m", "benchmarks.labelling", "prepare", folder, str(size)]
            subprocess.run(making, check=True)
            found.append([measured(Path(folder), *case) for case in CASES.values()])
    print_table(
        ["Command", *(f"CPU s, {size:,} rows" for size in sizes), "Ratio", "Peak MB", "Peak MB"],
        (
            [name, few[0], many[0], many[0] / few[0], round(few[1]), round(many[1])]
            for name, few, many in zip(CASES, *found, strict=True)
        ),
    )


if __name__ == "__main__":
    {"speed": speed, "scale": scale, "prepare": prepare}[sys.argv[1]](*sys.argv[2:])
