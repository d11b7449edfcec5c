"""Time against the number of columns, and a review of many cells beside scanpy's clustering.

    python -m benchmarks.cells columns
    python -m benchmarks.cells cells [--cells 100000] [--peer PYTHON]

`--peer` is an interpreter that has scanpy and igraph (scanpy 1.11 needs pynndescent 0.5). Each
side runs in a process of its own, once on a few cells to compile its code, and is then timed in CPU
seconds.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from benchmarks.measuring import print_table, timed

GENES, TYPES, MARKERS = 20_000, 12, 60
COUNTS_A_CELL = 1_170  # so that 5% of the matrix is filled
WARM_UP = 9_000  # cells; with fewer, scanpy would not compile its approximate neighbours


def simulated_counts(cells: int, seed: int = 0) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Counts at several depths, in types that each raise some genes eightfold; and the types."""
    rng = np.random.default_rng(seed)
    base, blocks = rng.lognormal(0, 1.5, GENES), []
    types = np.sort(rng.integers(TYPES, size=cells))
    for kind in range(TYPES):
        rates = base.copy()
        rates[rng.choice(np.flatnonzero(base > 2), MARKERS, replace=False)] *= 8
        genes = np.repeat(np.arange(GENES, dtype="i4"), rng.multinomial(10**6, rates / rates.sum()))
        depths = (COUNTS_A_CELL * rng.lognormal(0, 0.3, (types == kind).sum())).astype(int)
        drawn, starts = rng.choice(genes, depths.sum()), np.append(0, depths.cumsum())
        block = sparse.csr_matrix((np.ones(len(drawn), "f4"), drawn, starts), (len(depths), GENES))
        blocks.append(block.tocsc().tocsr())
        blocks[-1].sum_duplicates()
    order = rng.permutation(cells)
    return sparse.vstack(blocks, "csr")[order], types[order]


def by_lumpsplit(cells) -> np.ndarray:
    import lumpsplit as ls

    return ls.review(cells, "label").auto().labels.to_numpy()


def by_lumpsplit_as_sparse(cells) -> np.ndarray:
    import lumpsplit as ls

    return ls.review(cells.X, cells.obs["label"]).auto().labels.to_numpy()


def by_scanpy(cells) -> np.ndarray:
    import scanpy as sc

    sc.pp.normalize_total(cells, target_sum=1e4)
    sc.pp.log1p(cells)
    sc.pp.highly_variable_genes(cells, n_top_genes=2_000)
    sc.pp.pca(cells, n_comps=50)
    sc.pp.neighbors(cells)
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2)
    return cells.obs["leiden"].to_numpy()


SIDES = {each.__name__[3:]: each for each in (by_lumpsplit, by_lumpsplit_as_sparse, by_scanpy)}


def one_side(name: str, folder: Path) -> None:
    """Two of the types share a label."""
    from anndata import AnnData
    from sklearn.metrics import adjusted_rand_score

    counts, types = sparse.load_npz(folder / "counts.npz"), np.load(folder / "types.npy")
    cells = AnnData(counts, obs={"label": np.maximum(types, 1).astype(str)})
    SIDES[name](cells[:WARM_UP].copy())
    found, seconds = timed(SIDES[name], cells)
    # Not getrusage, which may carry over the peak of the process that started this one.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(json.dumps([seconds, int(peak) / 1e6, adjusted_rand_score(types, found)]))


def beside_scanpy(count: int, peer: str) -> None:
    with TemporaryDirectory() as folder:
        counts, types = simulated_counts(count)
        print(f"{count:,} cells, {counts.nnz / count / GENES:.1%} filled\n")
        sparse.save_npz(Path(folder, "counts.npz"), counts, compressed=False)
        np.save(Path(folder, "types.npy"), types)
        del counts

        def measured(name: str) -> list:
            python = peer if name == "scanpy" else sys.executable
            command = [python, "-m", "benchmarks.cells", name, "--folder", folder]
            return [name, *json.loads(subprocess.check_output(command))]

        print_table(["", "CPU seconds", "Peak GB", "ARI"], map(measured, SIDES))


def columns() -> None:
    """2,000 rows in six groups that ten columns each mark. Two groups share a label."""
    import lumpsplit as ls

    def measured(form: str, width: int) -> list:
        rng, types = np.random.default_rng(0), np.arange(2_000) % 6
        marks = 4.0 * (np.arange(60) // 10 == types[:, None]) + rng.normal(size=(2_000, 60))
        if form == "dense":
            table = np.hstack([marks, rng.normal(size=(2_000, width - 60))])
        else:
            noise = sparse.random_array((2_000, width - 60), density=0.05, rng=rng)
            table = sparse.hstack([sparse.csr_array(marks * (marks > 2)), noise], "csr")
        review, seconds = timed(ls.review, table, np.maximum(types, 1))
        return [form, width, seconds, [each.title for each in review.recommendations if each.safe]]

    measured("sparse", 400)  # compiles
    sizes = {"dense": (125, 500, 2_000, 8_000), "sparse": (3_750, 15_000, 60_000)}
    rows = (measured(form, width) for form, widths in sizes.items() for width in widths)
    print_table(["", "Columns", "CPU seconds", "Safe advice"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["columns", "cells", *SIDES])
    parser.add_argument("--cells", type=int, default=100_000)
    parser.add_argument("--peer", default=sys.executable)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.suite == "columns":
        columns()
    elif arguments.suite == "cells":
        beside_scanpy(arguments.cells, arguments.peer)
    else:
        one_side(arguments.suite, arguments.folder)
