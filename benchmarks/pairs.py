"""COP-KMeans beside its peers: `python -m benchmarks.pairs [PART]...`.

The parts are published, curves, speed and million. Peers that are not installed are left out.
"""

import resource
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score, rand_score

from benchmarks.measuring import print_table, timed
from lumpsplit.cluster.cop_kmeans.estimator import COPKMeans
from lumpsplit.cluster.cop_kmeans.model import UnsolvedPairs, broken_pairs
from lumpsplit.cluster.cop_kmeans.sources import read_pairs

DATA = Path(__file__).parents[2] / "shared" / "data"
SEEDS = range(3)
TRIALS, FOLDS = 5, 10
# Rows, the numbers of pairs, and the text's Rand index: with no pairs, and with the most.
CURVES = {
    "soybean": (47, (0, 10, 25, 50, 100), "0.87", "0.99 / 0.98"),
    "mushroom": (50, (0, 10, 25, 50, 100), "0.69", "0.96 / 0.82"),
    "tic-tac-toe": (100, (0, 50, 100, 250, 500), "0.51", "0.92 / 0.56"),
    "iris": (150, (0, 50, 100, 200, 400), "0.84", "0.98 / +0.07"),
    "wine": (178, (0, 50, 100, 200, 400), "0.71", "0.94 / marginal gain"),
}


def random_pairs(truth, rows, count, rng):
    """Section 5: two rows at random are a must-link if their labels agree."""
    first = rng.integers(len(rows), size=count)
    second = (first + rng.integers(1, len(rows), size=count)) % len(rows)
    pairs = rows[np.column_stack([first, second])]
    same = np.equal(*truth[pairs].T)
    return {"must_link": pairs[same], "cannot_link": pairs[~same]}


def published():
    rows = []
    for case in pl.read_csv(DATA / "constraints" / "published.csv").iter_rows(named=True):
        name, best = case["dataset"], case["inertia_min_PCCC-R"]
        table = pl.read_csv(DATA / "constraints" / f"{name}.csv")
        pairs = read_pairs(DATA / "constraints" / f"{name}_constraints_{case['level']}.csv", table)
        models = [COPKMeans(case["k"], random_state=seed) for seed in SEEDS]
        fits = [partial(model.fit, table.drop("class"), **vars(pairs)) for model in models]
        seconds = min(timed(fit)[1] for fit in fits)
        inertia = min(model.inertia_ for model in models)
        ari = np.mean([adjusted_rand_score(table["class"], model.labels_) for model in models])
        broken = sum(len(broken_pairs(pairs, model.labels_)) for model in models)
        theirs = case["ari_mean_PCCC-R"], case["ari_mean_COPKM"] or "none"
        rows.append([f"{name} {case['level']}", broken, inertia / best, ari, *theirs, seconds])
    header = ["Instance", "Broken", "Inertia / PCCC's", "ARI", "PCCC", "Paper's method", "Seconds"]
    print_table(header, rows)
    near, ari = sum(row[2] <= 1.005 for row in rows), np.mean([row[3] for row in rows])
    print(f"Within 0.5% of PCCC or better: {near} of {len(rows)}. Mean ARI: {ari:.3f}.\n")


def _paper_table(name):
    if name in ("iris", "wine"):
        values, truth = (load_iris if name == "iris" else load_wine)(return_X_y=True)
        return pl.DataFrame(values), truth
    file = DATA / "symbolic" / f"{name.replace('soybean', 'soybean-small')}.csv"
    table = pl.read_csv(file, infer_schema=False)
    return table.drop("class"), table["class"].to_numpy()


def _curve_point(table, labels, size, count, settings):
    """Overall and held-out Rand index, and the share of fits that gave up."""
    rng, scores = np.random.default_rng(count), []
    for _ in range(TRIALS):
        sample = rng.permutation(len(labels))[:size]
        X, truth = table[sample], labels[sample]
        for held_out in np.array_split(np.arange(size), FOLDS):
            pairs = random_pairs(truth, np.setdiff1d(np.arange(size), held_out), count, rng)
            model = COPKMeans(len(set(truth)), 1, random_state=rng.integers(2**31), **settings)
            try:
                found = model.fit(X, **pairs).labels_
            except UnsolvedPairs:
                continue
            scores.append([rand_score(truth, found), rand_score(truth[held_out], found[held_out])])
    failed = 1 - len(scores) / (TRIALS * FOLDS)
    text = "{:.2f} / {:.2f}".format(*np.mean(scores, axis=0)) if scores else "none"
    return f"{text} ({failed:.0%} fail)" if failed else text


def curves():
    rows = []
    for name, (size, counts, first, last) in CURVES.items():
        point = partial(_curve_point, *_paper_table(name), size)
        for count in counts:
            ours = [
                point(count, each) for each in ({"assignment": "greedy"}, {}, {"metric": "learned"})
            ]
            rows.append([name, count, {0: first, counts[-1]: last}.get(count, ""), *ours])
    print_table(["Data", "Pairs", "Paper's text", "Greedy", "Default", "Learned metric"], rows)


def _blobs(n_rows, n_pairs, spread):
    X, truth = make_blobs(n_rows, 16, centers=10, cluster_std=spread, random_state=0)
    return X, truth, random_pairs(truth, np.arange(n_rows), n_pairs, np.random.default_rng(0))


def speed():
    try:
        peer = import_module("copkmeans.cop_kmeans").cop_kmeans
    except ImportError:
        peer = None
    rows = []
    for spread in (1, 4, 8):
        X, truth, pairs = _blobs(20_000, 10_000, spread)
        ours = [timed(partial(COPKMeans(10, 1, random_state=s).fit, X, **pairs)) for s in range(9)]
        plain = [timed(KMeans(10, n_init=1, random_state=s).fit, X) for s in range(9)]
        seconds = [np.median([each for _, each in runs]) for runs in (ours, plain)]
        aris = [
            np.mean([adjusted_rand_score(truth, model.labels_) for model, _ in runs])
            for runs in (ours, plain)
        ]
        lists = [list(map(tuple, each.tolist())) for each in pairs.values()]
        theirs = timed(peer, X.tolist(), 10, *lists)[1] if peer else "not installed"
        rows.append([spread, *seconds, seconds[0] / seconds[1], theirs, *aris])
    header = ["Spread", "Seconds", "KMeans", "Ratio", "copkmeans", "ARI", "ARI of KMeans"]
    print_table(header, rows)


def million():
    X, truth, pairs = _blobs(1_000_000, 1_000_000, 4)
    model, seconds = timed(partial(COPKMeans(10, 1).fit, X, **pairs))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    row = [len(X), seconds, peak, adjusted_rand_score(truth, model.labels_)]
    print_table(["Rows and pairs", "Seconds", "Peak GB of the process", "ARI"], [row])


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (published, curves, speed, million)}
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
