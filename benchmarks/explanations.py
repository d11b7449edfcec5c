"""Rules, anchors and standalone rulebooks beside their peers, as Markdown tables.

    python -m benchmarks.explanations [quality] [speed] [anchors] [standalone]

Times are CPU seconds. Anchors are compared with `anchor-exp` if it is installed.
"""

import re
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import polars as pl
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table, timed
from lumpsplit.data.frames import as_frame
from lumpsplit.data.kinds import Kind
from lumpsplit.explain.anchors.estimator import AnchorExplainer
from lumpsplit.explain.rule_explainer import RuleExplainer
from lumpsplit.explain.scoring import score
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.standalone import learn_rulebook
from lumpsplit.rules.rulebook import Rulebook

CATALOGUE = Path(__file__).parents[2] / "shared" / "data" / "catalogue"
BUDGET = 4
TARGET = 0.95
ANCHORED_ROWS = 200
ROWS_FOR_THE_PEER = 5
PEER_CONDITION = re.compile(r"(?:(\S+) < )?(x\d+) (<=|>) (\S+)")

Task = tuple[np.ndarray, np.ndarray]


def clustered(X: np.ndarray, k: int) -> Task:
    return X, KMeans(k, n_init=10, random_state=0).fit_predict(X)


def blobs(rows: int) -> Task:
    return datasets.make_blobs(rows, 20, centers=8, cluster_std=4, random_state=0)


def tasks() -> dict[str, Task]:
    return {
        "iris": clustered(datasets.load_iris().data, 3),
        "wine": clustered(scale(datasets.load_wine().data), 3),
        "cancer": clustered(scale(datasets.load_breast_cancer().data), 2),
        "digits": clustered(datasets.load_digits().data, 10),
        "moons": datasets.make_moons(1000, noise=0.08, random_state=0),
        "blobs": clustered(blobs(20_000)[0], 8),
    }


def split(X: Any, y: Any, seed: int) -> list[Any]:
    return train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)


def conditions_in(tree: DecisionTreeClassifier) -> int:
    """The tests on the paths to the leaves that say yes."""
    nodes = tree.tree_
    says_yes = (nodes.children_left < 0) & (nodes.value[:, 0].argmax(axis=1) == 1)
    return int((nodes.compute_node_depths()[says_yes] - 1).sum())


def cart_covers(X: np.ndarray, y: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """For each class, the best of twelve one-against-rest trees that keeps within the budget."""
    covers = []
    for inside in (y == label for label in np.unique(y)):
        trees = [
            DecisionTreeClassifier(max_leaf_nodes=leaves, class_weight={0: 1, 1: weight})
            .set_params(random_state=0)
            .fit(X, inside.astype(int))
            for leaves in (2, 3, 4, 5)
            for weight in (1, 2, 4)
        ]
        allowed = [tree for tree in trees if conditions_in(tree) <= BUDGET]
        best = max(allowed, key=lambda tree: f1_score(inside, tree.predict(X)))
        covers.append(best.predict(unseen))
    return np.transpose(covers)


def rule_covers(X: np.ndarray, y: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    explainer = RuleExplainer(BUDGET).fit(X, y)
    assert explainer.n_conditions_.max() <= BUDGET
    return explainer.covers(unseen)


def held_out_f1(learn: Callable[..., np.ndarray], task: Task, seed: int) -> float:
    X, unseen, y, truth = split(*task, seed)
    return f1_score(truth[:, None] == np.unique(y), learn(X, y, unseen), average="macro")


def quality() -> None:
    sets, rows = tasks(), []
    for seeds in (range(3), range(3, 13)):
        for name, learn in (("RuleExplainer", rule_covers), ("CART", cart_covers)):
            # Thousands of held-out rows leave little to chance, so three splits do for blobs.
            means = [
                np.mean(
                    [held_out_f1(learn, task, s) for s in (seeds[:3] if key == "blobs" else seeds)]
                )
                for key, task in sets.items()
            ]
            rows.append([name, f"{seeds[0]} to {seeds[-1]}", *means, np.mean(means)])
    print_table(["Held-out F1, four conditions", "Seeds", *sets, "Mean"], rows)


def speed() -> None:
    X, y = blobs(200_000)
    RuleExplainer().fit(X[:100], y[:100])  # loads the compiled kernels
    ours = median(timed(RuleExplainer().fit, X, y)[1] for _ in range(3))
    tree = timed(DecisionTreeClassifier(max_leaf_nodes=32, random_state=0).fit, X, y)[1]
    header = ["200,000 x 20, eight groups", "RuleExplainer", "32-leaf tree", "Ratio"]
    print_table(header, [["seconds", ours, tree, f"{tree / ours:.1f}"]])

    frame = as_frame(X[:2_000])
    kinds = dict.fromkeys(frame.columns, Kind.NUMERIC)
    prepare = median(timed(RuleSearch, frame, kinds)[1] for _ in range(9))
    search = RuleSearch(frame, kinds)
    call = median(timed(search.best, y[:2_000] == label)[1] for label in range(8))
    rows = [["milliseconds", f"{prepare * 1e3:.1f}", f"{call * 1e3:.1f}"]]
    print_table(["A review's search, 2,000 x 20", "Preparing", "One group"], rows)


def peer_anchors(
    X: np.ndarray, model: Any, rows: np.ndarray, unseen: np.ndarray
) -> Iterator[tuple[float, float, float]]:
    """For each row, the seconds that `anchor-exp` takes, and its unseen precision and coverage."""
    from anchor.anchor_tabular import AnchorTabularExplainer

    np.random.seed(0)  # noqa: NPY002  (the peer draws from the global generator)
    names = [f"x{index}" for index in range(X.shape[1])]
    peer = AnchorTabularExplainer(list(model.classes_), names, X)
    answers = model.predict(unseen)
    for row, answer in zip(rows, model.predict(rows), strict=True):
        found, seconds = timed(peer.explain_instance, row, model.predict, TARGET)
        covered = np.ones(len(unseen), bool)
        for text in found.names():
            low, name, symbol, limit = PEER_CONDITION.fullmatch(text).groups()
            values = unseen[:, names.index(name)]
            covered &= values > float(limit) if symbol == ">" else values <= float(limit)
            covered &= values > float(low or "-inf")
        hits = np.count_nonzero(covered & (answers == answer))
        yield seconds, hits / max(covered.sum(), 1), hits / np.count_nonzero(answers == answer)


def anchors() -> None:
    AnchorExplainer().fit(*blobs(100))  # loads the compiled kernels
    sets, qualities, times = {**tasks(), "blobs": blobs(30_000)}, [], []
    for name, task in sets.items():
        X, unseen, y, _ = split(*task, seed=0)
        model = RandomForestClassifier(random_state=0).fit(X, y)
        frame, answers, rows = as_frame(unseen), model.predict(unseen), unseen[:ROWS_FOR_THE_PEER]
        explainer, fitting = timed(AnchorExplainer(model=model).fit, X)
        found, together = timed(explainer.explain, unseen[:ANCHORED_ROWS])
        scores = [
            score(anchor.condition, frame, answers == answer)
            for anchor, answer in zip(found, answers, strict=False)
        ]
        precisions, coverages = np.transpose([(each.precision, each.coverage) for each in scores])
        proved, met = np.array([anchor.meets_target for anchor in found]), precisions >= TARGET
        counts = len(found), met.sum(), proved.sum(), (proved & ~met).sum()
        first = precisions[: len(rows)].mean(), coverages[: len(rows)].mean()
        qualities.append([name, precisions.mean(), coverages.mean(), *counts, *first])
        alone = np.mean([timed(explainer.explain, row[None])[1] for row in rows])
        asking, each = timed(model.predict, rows[:1])[1], together / len(found)
        times.append([name, *(f"{1e3 * took:.2f}" for took in (fitting, alone, asking, each))])
        if find_spec("anchor"):
            seconds, *figures = np.mean(list(peer_anchors(X, model, rows, unseen)), axis=0)
            qualities[-1] += figures
            times[-1] += [f"{seconds / unit:.0f}" for unit in (1e-3, alone, each)]
    header = ["Anchors", "Precision", "Coverage", "Rows", "Met", "Proved", "Proved, not met"]
    header += ["First five: precision", "coverage", "anchor-exp: precision", "coverage"]
    print_table(header[: len(qualities[0])], qualities)
    header = ["Milliseconds", "Fit", "One row", "Of which the model", "Each of many rows"]
    header += ["anchor-exp", "Ratio, one row", "Ratio, many rows"]
    print_table(header[: len(times[0])], times)


def standalone() -> None:
    rows = []
    for name, task in tasks().items():
        X, unseen, y, truth = split(*task, seed=0)
        frame = as_frame(X)
        kinds = dict.fromkeys(frame.columns, Kind.NUMERIC)
        tree = DecisionTreeClassifier(random_state=0).fit(X, y)
        figures = standalone_figures(frame, kinds, y, as_frame(unseen), truth)
        rows.append([name, *figures, f"{tree.score(unseen, truth):.3f} (full tree)"])
    if CATALOGUE.is_dir():
        texts = pl.read_csv(CATALOGUE / "amazon.csv").select("description")
        labels = pl.read_csv(CATALOGUE / "amazon_truth.csv")["category"].to_numpy()
        for seed in range(3):
            frame, unseen, y, truth = split(texts, labels, seed)
            linear = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
            linear.fit(frame["description"].fill_null(""), y)
            accuracy = linear.score(unseen["description"].fill_null(""), truth)
            figures = standalone_figures(frame, {"description": Kind.TEXT}, y, unseen, truth)
            rows.append([f"catalogue, seed {seed}", *figures, f"{accuracy:.3f} (linear SVM)"])
    header = ["Standalone", "Rules", "KB", "Learning, s", "Parsing and labelling, s"]
    print_table([*header, "Reported", "Unseen rows", "Peer"], rows)


def standalone_figures(
    frame: pl.DataFrame, kinds: dict[str, Kind], y: Any, unseen: pl.DataFrame, truth: Any
) -> list[object]:
    (book, reported), seconds = timed(learn_rulebook, frame, kinds, pl.Series(y), "label", 0)
    labels, using = timed(lambda: Rulebook.parse(str(book)).label(unseen))
    accuracy = (labels.to_numpy() == truth.astype(str)).mean()
    size = f"{len(str(book)) / 1e3:.1f}"
    return [len(book.rules), size, f"{seconds:.1f}", f"{using:.2f}", reported, accuracy]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, speed, anchors, standalone)}
    with threadpool_limits(1):
        for chosen in sys.argv[1:] or parts:
            parts[chosen]()
