"""Plain baselines and the published KnAC, each as a ranked list of advice."""

from itertools import combinations

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

import lumpsplit as ls
from benchmarks.advice.protocol import Advice, Case


def plain(case: Case) -> list[Advice]:
    """2-means in the most spread-out label, or a logistic regression's most confused pair."""
    points, (names, sizes) = _points(case), np.unique(case.labels, return_counts=True)
    names = names[sizes >= 20]
    if case.remedy == "split":
        widest = max(names, key=lambda name: points[case.labels == name].var(0).sum())
        parts, own = np.full(len(points), -1), case.labels == widest
        parts[own] = KMeans(2, n_init=3, random_state=0).fit_predict(points[own])
        return [Advice("split", (widest,), parts)]
    kept = np.isin(case.labels, names)
    guesses = cross_val_predict(LogisticRegression(), points[kept], case.labels[kept], cv=3)
    confused = confusion_matrix(case.labels[kept], guesses, labels=names, normalize="true")
    pair = max(combinations(range(len(names)), 2), key=lambda p: confused[p] + confused[p[::-1]])
    return [Advice("merge", tuple(names[list(pair)]))]


def knac(case: Case) -> list[Advice]:
    """On k-means, told the true number of classes."""
    points = _points(case)
    clusters = KMeans(len(set(case.classes)), n_init=3, random_state=0).fit_predict(points)
    found = ls.KnAC(min_share=0).fit(points, case.labels, clusters=clusters).recommendations_
    return [
        Advice(
            each.kind,
            each.labels,
            np.where(np.isin(clusters, each.clusters), clusters, -1)
            if each.kind == "split"
            else None,
        )
        for each in found
    ]


def _points(case: Case) -> np.ndarray:
    return scale(case.table.numbers[case.rows])
