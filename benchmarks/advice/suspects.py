"""Wrong labels: 5% of the rows get another label at random, and a ranking is scored."""

import argparse

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

import lumpsplit as ls
from benchmarks.advice.protocol import Table, real_tables
from benchmarks.measuring import print_table, timed

_PROTOCOL = (
    "beans optdigits letter segment satimage olive numerals-kar spambase hypothyroid dermatology"
)


def by_review(table: Table, labels: np.ndarray) -> np.ndarray:
    """A whole review, with its overlaps. Rows that are not listed share the last place."""
    review, scores = ls.review(table.frame, labels), np.zeros(len(labels))
    review.overlaps  # noqa: B018
    scores[review.suspects["row"]] = review.suspects["score"]
    return scores


def by_boosting(table: Table, labels: np.ndarray) -> np.ndarray:
    """cleanlab's default score, self-confidence, on five folds of its best model here."""
    model = HistGradientBoostingClassifier(max_iter=50, random_state=0)
    chances = cross_val_predict(model, table.numbers, labels, cv=5, method="predict_proba")
    return -chances[np.arange(len(labels)), labels]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--others", action="store_true", help="the other fifteen tables")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    rng, rows = np.random.default_rng(arguments.seed), []
    methods = [by_review] if arguments.no_peers else [by_review, by_boosting]
    tables = [t for t in real_tables() if (t.name in _PROTOCOL.split()) != arguments.others]
    by_review(tables[0], tables[0].classes)  # compiles
    for table in tables:
        names, truth = np.unique(table.classes, return_inverse=True)
        wrong = rng.random(len(truth)) < 0.05
        labels = (truth + wrong * rng.integers(1, len(names), len(truth))) % len(names)
        found = [timed(method, table, labels) for method in methods]
        rows.append(
            [x for s, seconds in found for x in (average_precision_score(wrong, s), seconds)]
        )
    header = ["Table", "Average precision", "Seconds", "Boosting", "Seconds"][: 1 + len(rows[0])]
    names = [table.name for table in tables]
    print_table(
        header, [*([n, *r] for n, r in zip(names, rows, strict=True)), ["Mean", *np.mean(rows, 0)]]
    )


if __name__ == "__main__":
    main()
