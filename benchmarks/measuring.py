"""What the benchmarks share: a stopwatch and Markdown tables."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from time import process_time
from typing import Any


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result of the work and its CPU seconds, which other processes hardly disturb."""
    start = process_time()
    return work(*arguments), process_time() - start


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
    print(flush=True)
