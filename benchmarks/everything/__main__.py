"""python -m benchmarks.everything: each feature by the API, the command line and the workbench.

Every figure comes from a process of its own. This one imports nothing heavy until the end, since a
child's peak memory starts from its parent's.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from benchmarks.everything.calls import FEATURES
from benchmarks.measuring import print_table

ROOT = Path(__file__).parents[2]


class Run(NamedTuple):
    seconds: float
    megabytes: int
    output: bytes


def run(folder: Path, *arguments: str) -> Run:
    """Python, with the kernels that were compiled during this benchmark and no others."""
    settings = {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(folder.parent / "compiled")}
    with (folder / "errors").open("w+") as errors:
        start = perf_counter()
        child = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read())
    return Run(perf_counter() - start, usage.ru_maxrss >> 10, output)


def starting(scratch: Path) -> None:
    folder = scratch / "start"
    folder.mkdir()
    lines = {
        "`import polars`": ("-c", "import polars"),
        "`import lumpsplit`": ("-c", "import lumpsplit"),
        "`lumpsplit --help`": ("-m", "lumpsplit", "--help"),
        "`lumpsplit demo`": ("-m", "lumpsplit", "demo"),
    }
    times = {name: [run(folder, *line).seconds for _ in range(4)] for name, line in lines.items()}
    rows = [[name, first, sorted(later)[1]] for name, (first, *later) in times.items()]
    print_table(["Seconds", "First run", "Later"], rows)


def through_both(feature: str, folders: Sequence[Path]) -> list[str]:
    calls = [run(folder, "-m", "benchmarks.everything.calls", feature) for folder in folders]
    seconds = [list(map(float, call.output.split()[-2:])) for call in calls]
    commands = []
    for folder in folders if (line := FEATURES[feature][1]) else ():
        for leftover in ("new", "copy"):
            shutil.rmtree(folder / leftover, ignore_errors=True)
        shutil.copytree(folder / "saved", folder / "copy")
        commands.append(run(folder, "-m", "lumpsplit", *line.split()))
    return [
        feature,
        f"{seconds[0][0]:.1f}",
        " / ".join(f"{later:.2f}" for _, later in seconds),
        " / ".join(f"{command.seconds:.1f}" for command in commands),
        " / ".join(str(each.megabytes) for each in commands or calls),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only", nargs="*", help="words of the features to time, or start, workbench"
    )
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000, 50_000, 500_000])
    arguments = parser.parse_args()

    def is_wanted(name: str) -> bool:
        return not arguments.only or any(word.lower() in name.lower() for word in arguments.only)

    with TemporaryDirectory() as scratch:
        if is_wanted("start"):
            starting(Path(scratch))
        if features := list(filter(is_wanted, FEATURES)):
            folders = [Path(scratch, str(rows)) for rows in arguments.rows]
            for folder in folders:
                folder.mkdir()
                run(folder, "-m", "benchmarks.everything.inputs", folder.name)
            sizes = " / ".join(f"{rows:,}" for rows in arguments.rows)
            header = [f"{sizes} rows", "First call, s", "Later calls, s", "Command, s", "Peak MB"]
            print_table(header, (through_both(feature, folders) for feature in features))
    if is_wanted("workbench"):
        from benchmarks.workbench import print_times

        print_times()


if __name__ == "__main__":
    main()
