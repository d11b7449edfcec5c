"""MHR beside CART, one bounding box and itself with other settings, as Markdown tables.

    python -m benchmarks.boxes [shapes] [measures] [speed]

Times are CPU seconds.
"""

import sys
from dataclasses import astuple
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from sklearn import datasets
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.explanations import Task
from benchmarks.measuring import print_table, timed
from lumpsplit.explain.boxes.box import Box
from lumpsplit.explain.boxes.estimator import MHR
from lumpsplit.explain.boxes.quality import Quality, measure

SHAPES = Path(__file__).parents[2] / "shared" / "data" / "shapes"
SETTINGS = {
    "MHR": MHR(),
    "Unpruned": MHR(prune=False),
    '`stop="capped"`': MHR(stop="capped"),
    "Published, with plane hulls": MHR.as_published().set_params(hull="planes"),
    "One bounding box": MHR(prune=False, max_boxes=1, simplify=False),
}


def tasks() -> dict[str, Task]:
    found = {
        "moons": datasets.make_moons(200, noise=0.08, random_state=0),
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
    }
    if not SHAPES.is_dir():
        print("The sets in ../shared/data/shapes are absent, and left out.", file=sys.stderr)
    for path in sorted(SHAPES.glob("*.csv")):
        table = pl.read_csv(path, infer_schema_length=None)
        codes = table["label"].rank("dense").to_numpy().astype(int) - 1
        found[path.stem] = table.drop("label").to_numpy().astype(float), codes
    return found


def compare(seen: Task, scored: Task) -> dict[str, tuple[int, Quality]]:
    """Each method's number of boxes and its measures. CART gets a leaf for each of MHR's boxes."""
    results = {}
    for name, setting in SETTINGS.items():
        mhr = clone(setting).fit(*seen)
        results[name] = sum(map(len, mhr.boxes_.values())), mhr.measures(*scored)
    tree = DecisionTreeClassifier(max_leaf_nodes=results["MHR"][0], random_state=0).fit(*seen)
    leaves, predicted = tree.apply(seen[0]), tree.predict(scored[0])
    boxes = [Box.around(seen[0][leaves == leaf]) for leaf in np.unique(leaves)]
    covers = predicted[:, None] == tree.classes_
    results["CART"] = len(boxes), measure(scored[1], predicted, covers, boxes, scored[0])
    return results


def shapes() -> None:
    """Set by set, on the rows that are explained."""
    trio, rows = ("MHR", "Unpruned", "CART"), []
    for name, task in tasks().items():
        results = compare(task, task)
        found = [results[method][1] for method in trio]
        least = min(score.coverage for score in MHR().fit(*task).scores_.values())
        cells = [
            " / ".join(format(getattr(quality, field), style) for quality in found)
            for field, style in (("accuracy", ".2f"), ("interpretability", ".3g"), ("tpr", ".2f"))
        ]
        rates = " / ".join(f"{quality.fpr:.3f}" for quality in found)
        rows.append(
            [name, results["MHR"][0], least, *cells, rates, results["One bounding box"][1].fpr]
        )
    print("Cells of three are", " / ".join(trio), end=".\n\n")
    header = ["Set", "Boxes", "Least recall", "Accuracy", "IS", "TPR", "FPR", "FPR of one box"]
    print_table(header, rows)


def measures() -> None:
    """Means over the sets. IS depends on units, so it has none."""
    on_all, on_unseen = [], []
    for X, y in tasks().values():
        on_all.append(compare((X, y), (X, y)))
        seen, unseen = train_test_split(range(len(y)), test_size=0.3, stratify=y, random_state=0)
        on_unseen.append(compare((X[seen], y[seen]), (X[unseen], y[unseen])))
    for title, results in (("All rows", on_all), ("Unseen rows", on_unseen)):
        rows = []
        for method in results[0]:
            boxes = np.mean([result[method][0] for result in results])
            mean = Quality(*np.mean([astuple(result[method][1]) for result in results], axis=0))
            figures = mean.accuracy, mean.nmi, mean.fm, mean.tightness, mean.tpr, mean.fpr
            rows.append([method, f"{boxes:.1f}", *figures])
        print_table([title, "Boxes", "Accuracy", "NMI", "FM", "Tightness", "TPR", "FPR"], rows)


def speed() -> None:
    rows = []
    for size, width, spread in (
        (100_000, 20, 1),
        (100_000, 20, 4),
        (100_000, 20, 10),
        (10_000, 100, 4),
    ):
        X, y = datasets.make_blobs(size, width, centers=8, cluster_std=spread, random_state=0)
        pair = MHR(), DecisionTreeClassifier(max_leaf_nodes=32, random_state=0)
        seconds = zip(
            *([timed(model.fit, X, y)[1] for model in pair] for _ in range(5)), strict=True
        )
        per_rule = pair[0].n_conditions_.sum() / sum(map(len, pair[0].rules_.values()))
        accuracies = " / ".join(f"{model.score(X, y):.2f}" for model in pair)
        rows.append(
            [f"{size:,} by {width}", spread, *map(median, seconds), f"{per_rule:.0f}", accuracies]
        )
    header = [
        "Table",
        "Spread",
        "MHR, s",
        "32-leaf tree, s",
        "Bounds a rule",
        "Accuracy, MHR / tree",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shapes, measures, speed)}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
