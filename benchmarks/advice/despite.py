"""Does `despite` see through a site effect that is added to every column of a real table?"""

import argparse
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

import lumpsplit as ls
from benchmarks.advice.protocol import Advice, Case, cases, real_tables
from benchmarks.measuring import print_table


def at_sites(case: Case, rng: np.random.Generator) -> Case:
    """Two to five sites of unequal size, each shifting each number by about two deviations."""
    frame = case.table.frame
    count = rng.integers(2, 6)
    sites = rng.choice(count, frame.height, p=rng.dirichlet(np.full(count, 5)))
    shifted = frame.with_columns(
        (column + rng.normal(0, 2 * column.std(), count)[sites]).alias(column.name)
        for column in frame.select(pl.selectors.numeric()).cast(pl.Float64)
    )
    site = pl.Series("site", [f"site {number}" for number in sites])
    return replace(case, table=replace(case.table, frame=shifted.with_columns(site)))


def outcome(case: Case, **options: str) -> tuple[bool, bool]:
    """Whether the fold is the first split, and whether any other advice is sure."""
    found = ls.review(case.frame, case.labels, **options).recommendations
    ranked = [Advice(each.kind, each.labels, each.row_parts, each.confidence) for each in found]
    return case.is_found(ranked), any(a.confidence >= 0.9 and not case.is_right(a) for a in ranked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=2)
    arguments = parser.parse_args()
    rng, found = np.random.default_rng(arguments.seed), []
    for table in real_tables():
        planted = islice(cases(table, arguments.seed, arguments.cases), 1 + arguments.cases)
        for case in (each for each in planted if each.fault == "fold"):
            shifted = at_sites(case, rng)
            ways = outcome(case), outcome(shifted, ignore="site"), outcome(shifted, despite="site")
            found.append(ways)
            if ways[0] != ways[2]:
                print(table.name, case.faulty, "without sites", ways[0], "despite them", ways[2])
    names = ["No site effect", '`ignore="site"`', '`despite="site"`']
    print_table(
        [f"{len(found)} folds", "Fold first", "Other advice sure"],
        ([name, *shares] for name, shares in zip(names, np.mean(found, axis=0), strict=True)),
    )


if __name__ == "__main__":
    main()
