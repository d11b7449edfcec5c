"""python -m benchmarks.rare_states [--runs N]: states of 0.1%, and what only looks like one."""

import argparse
from collections.abc import Callable

import numpy as np
import polars as pl

from benchmarks.faults.tables import SHAPES, synthetic_table
from benchmarks.measuring import print_table
from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.kinds import choose_columns

ROWS, SHARE = 100_000, 0.001
Change = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def state(rows: np.ndarray, spreads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A tight group, a little beyond every class in two columns."""
    moved = rows[0] + 0.1 * spreads * rng.normal(size=rows.shape)
    moved[:, :2] += spreads[:2] * 8
    return moved


def outliers(rows: np.ndarray, spreads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rows + spreads * rng.uniform(-10, 10, rows.shape)


def spikes(rows: np.ndarray, spreads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rows + spreads * np.eye(len(spreads))[0] * rng.uniform(5, 30, (len(rows), 1))


def sentinels(rows: np.ndarray, spreads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In one column or in all, and of a value that no list of usual codes has."""
    return np.where(np.arange(len(spreads)) < rng.choice([1, len(spreads)]), -12345.0, rows)


def nothing(rows: np.ndarray, spreads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rows


def rare_groups_with(change: Change, seed: int) -> tuple[bool, bool]:
    """Whether the changed rows of one class are a rare group, and whether any other rows are."""
    table, rng = synthetic_table(seed, ROWS), np.random.default_rng(seed)
    names = [name for name in table.frame.columns if name.startswith("x")]
    values = table.frame[names].to_numpy(writable=True)
    own = np.flatnonzero((table.truth == table.truth[0]) & ~np.isnan(values).any(1))
    chosen = own[: int(SHARE * len(values))]
    values[chosen] = change(values[chosen], np.nanstd(values, 0), rng)
    frame = table.frame.with_columns(pl.DataFrame(values, names))
    sizes = np.bincount(table.truth)
    found = [
        np.isin(rare_group.rows, chosen).mean() > 0.8
        for rare_group in Dataset(frame, choose_columns(frame).kinds, {}, frame, frame).rare_groups
        # A small class is a rare group too, but hides in no label.
        if rare_group.size < 0.2 * sizes[np.bincount(table.truth[rare_group.rows]).argmax()]
    ]
    return any(found), not all(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4 * len(SHAPES))
    parser.add_argument("--first-seed", type=int, default=90_000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    print_table(
        ["0.1% of the rows are", "Runs", "Taken for a state", "Other rows taken for one"],
        (
            (each.__name__, len(seeds), *np.sum([rare_groups_with(each, s) for s in seeds], 0))
            for each in (state, outliers, spikes, sentinels, nothing)
        ),
    )
