"""ExClus: the quality of its solutions, its speed and its memory.

Run `python -m benchmarks.maps [quality] [defaults] [speed] [refine] [memory]`.
`speed` needs fastcluster; `quality` and `refine` need the data beside the checkout.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from sklearn import datasets
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

from benchmarks.measuring import print_table, timed
from lumpsplit import ExClus
from lumpsplit.cluster.exclus.linkage import LINKAGES

EMBEDDINGS = Path(__file__).parents[2] / "shared" / "data" / "embeddings"
PUBLISHED = {"alpha": 250, "beta": 1.6, "epsilon": 1e-5, "min_cluster_size": 1}
# The authors' code with those settings and single linkage, scored by equations 1 to 3.
AUTHORS = {"german": 3.13, "cytometry2500": 20.44, "adult2500": 11.79, "adult30000": 35.24}
SETTINGS = {"defaults": {}, **{name: {**PUBLISHED, "linkage": name} for name in LINKAGES}}


def read_set(name: str) -> list[pl.DataFrame]:
    files = (EMBEDDINGS / f"{name}_{part}.csv" for part in ("data", "embedding"))
    return [pl.read_csv(file, infer_schema_length=None) for file in files]


def made_up(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Eight blobs, and a map on which some of them touch."""
    rng = np.random.default_rng(0)
    groups = rng.integers(8, size=rows)
    table = rng.normal(size=(rows, columns))
    table += rng.normal(0, 3, (8, columns))[groups]
    return table, rng.normal(0, 10, (8, 2))[groups] + rng.normal(size=(rows, 2))


def fit(setting: str, table: object, points: object) -> ExClus:
    return ExClus(**SETTINGS[setting]).fit(table, embedding=points)


def quality() -> None:
    rows = []
    for name, authors in AUTHORS.items():
        fits = [timed(fit, linkage, *read_set(name)) for linkage in LINKAGES]
        cells = [f"{found.interestingness_:.3f} ({seconds:.2f} s)" for found, seconds in fits]
        rows.append([name, f"{authors:.2f}", *cells])
    print_table(["Interestingness", "authors' code, single", *LINKAGES], rows)


def defaults() -> None:
    sets = {
        f"{count} blobs, {columns} columns": datasets.make_blobs(
            2_000, columns, centers=count, random_state=7
        )
        for count, columns in ((2, 20), (5, 10), (8, 20), (12, 100))
    }
    for name in ("iris", "wine", "breast_cancer", "digits"):
        sets[name] = getattr(datasets, f"load_{name}")(return_X_y=True)
    rows = []
    for name, (table, truth) in sets.items():
        found = ExClus().fit(table)
        peer = HDBSCAN(max(5, len(table) // 50), copy=True).fit(found.embedding_)
        fits = found, ExClus(mapper="pca").fit(table), fit("single", table, found.embedding_), peer
        scores = [(adjusted_rand_score(truth, f.labels_), f.labels_.max() + 1) for f in fits]
        rows.append([name, *(f"{score:.2f} ({count})" for score, count in scores)])
    print_table(
        ["ARI (clusters)", "defaults", "defaults, PCA", "paper's settings", "HDBSCAN"], rows
    )


def speed() -> None:
    from fastcluster import linkage_vector

    table, points = made_up(100_000, 20)
    trees = {name: timed(linkage_vector, points, name)[1] for name in ("single", "ward")}
    rows = [[name, timed(fit, name, table, points)[1], trees.get(name, "")] for name in SETTINGS]
    print_table(["100,000 x 20, CPU seconds", "whole fit", "fastcluster's tree"], rows)


def refine() -> None:
    steps = [(500, 1.6), (1000, 1.4), (100, 1.8), (250, 1.2), (250, 1.6), (50, 2), (1000, 1.6)]
    rows = []
    for name, data in (
        ("adult30000", read_set("adult30000")),
        ("30,000 x 20", made_up(30_000, 20)),
    ):
        for setting in ("defaults", "single", "ward"):
            found = fit(setting, *data)
            times = [1000 * timed(found.refine, *step)[1] for step in steps]
            rows.append([name, setting, round(median(times)), round(max(times))])
    print_table(["refine", "setting", "median ms", "slowest ms"], rows)


def _alone(rows: int, columns: int, setting: str, mapper: str | None) -> list[object]:
    table, points = made_up(rows, columns)
    exclus = ExClus(**SETTINGS[setting], mapper=mapper or "auto")
    seconds = timed(partial(exclus.fit, embedding=None if mapper else points), table)[1]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return [f"{rows:,} x {columns:,}", setting, mapper or "given", f"{seconds:.1f}", f"{peak:.2f}"]


def memory() -> None:
    runs = [*((setting, None) for setting in SETTINGS), ("defaults", "pca"), ("defaults", "auto")]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        rows = [
            processes.submit(_alone, *shape, *run).result()
            for shape in ((1_000_000, 20), (20_000, 1_000))
            for run in runs
        ]
    print_table(["Table", "setting", "map", "CPU seconds", "peak GB, table included"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, defaults, speed, refine, memory)}
    fit("defaults", *made_up(300, 3))  # loads the compiled kernels
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
