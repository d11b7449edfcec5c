"""What the benchmarks share: a stopwatch, Markdown tables and a command line."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from time import process_time
from typing import Any

from joblib import Parallel, delayed


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result of the work and its CPU seconds, which other processes hardly disturb."""
    start = process_time()
    return work(*arguments), process_time() - start


def in_parallel(work: Callable[[Any], Any], inputs: Iterable[Any]) -> list[Any]:
    """A process for each core, with one thread each."""
    return Parallel(n_jobs=-1)(map(delayed(work), inputs))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
    print(flush=True)


def run_suites(
    suites: Sequence[Callable[[range], None]],
    description: str | None,
    *,
    first_seed: int,
    runs: int,
) -> None:
    """Run those that the command line names, each on the same seeds."""
    by_name = {suite.__name__: suite for suite in suites}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("suites", nargs="*", help="by default, all of them")
    parser.add_argument("--first-seed", type=int, default=first_seed)
    parser.add_argument("--runs", type=int, default=runs)
    arguments = parser.parse_args()
    for name in arguments.suites or by_name:
        by_name[name](range(arguments.first_seed, arguments.first_seed + arguments.runs))
