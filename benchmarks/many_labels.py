"""How a review's time grows with the number of labels, and what a decision then costs."""

import numpy as np
import polars as pl

import lumpsplit as ls
from benchmarks.measuring import print_table, timed

_ROWS, _COLUMNS = 50, 10


def table(count: int, alike: int) -> tuple[pl.DataFrame, np.ndarray]:
    """Gaussian labels that share a centre in groups of `alike`. The first hides two groups."""
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(count), _ROWS)
    values = rng.normal(0, 6, (count, _COLUMNS))[labels // alike]
    values[: _ROWS // 2] += 9
    return pl.DataFrame(values + rng.normal(size=values.shape)), labels


def main() -> None:
    ls.review(*table(20, 2))  # compiles
    rows = []
    for alike in (1, 20):
        few = timed(ls.review, *table(100, alike))[1]
        review, many = timed(ls.review, *table(1_000, alike))
        step = timed(lambda r: r.accept(r.recommendations[0]).recommendations, review)[1]
        rows.append([alike, few, many, many / few, step, step / many])
    header = [
        "Alike in groups of",
        "100 labels, s",
        "1,000 labels, s",
        "Ratio",
        "Accept, s",
        "Share",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
