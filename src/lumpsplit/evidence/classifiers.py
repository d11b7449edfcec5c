"""Scores that tell two sets of rows apart, above zero for the `upper` set, and how well they do.

`values` is (rows, features); `upper`, `folds` and scores are (rows,). The sets are weighted alike.
With scikit-learn's regression, AUC and trees, a whole review takes about twice as long.
"""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.numerics import principal_components, typical

_MOST_FEATURES = 128  # beyond these, a linear fit has too few rows for more


def linear_scores(values: Floats, upper: Mask, folds: Ints) -> Floats:
    """Held out, by a logistic regression whose penalty grows with the features a row."""
    components, variances = principal_components(values, _MOST_FEATURES)
    ridge = min(typical(variances), 1) * (0.05 + 2 * len(variances) / len(values))
    whitened = components / np.sqrt(variances + ridge)
    scores = np.zeros(len(upper))
    for test in folds == np.unique(folds)[:, None]:
        weights = logistic_fit(whitened[~test], upper[~test], ridge=1, steps=4)
        scores[test] = whitened[test] @ weights[:-1] + weights[-1]
    return scores


def plane_scores(values: Floats, upper: Mask) -> Floats:
    """Not held out: by a nearly unpenalised fit, which finds an exact plane if there is one."""
    components, variances = principal_components(values, 4 * _MOST_FEATURES)
    whitened = components / np.sqrt(variances + 1e-3)
    weights = logistic_fit(whitened, upper, ridge=1e-3, steps=12)
    return whitened @ weights[:-1] + weights[-1]


def logistic_fit(values: Floats, upper: Mask, *, ridge: float, steps: int) -> Floats:
    """The coefficients and then the intercept (features + 1,), by Newton with step halving."""
    design = np.column_stack([values, np.ones(len(values))])
    weights = len(upper) * np.abs(contrast(upper)) / 2
    penalty = np.append(np.full(values.shape[1], ridge), 1e-6)

    def loss(fit: Floats) -> float:
        return weights @ np.logaddexp(0, (1 - 2 * upper) * (design @ fit)) + penalty @ fit**2 / 2

    fit = np.zeros(len(penalty))
    for _ in range(steps):
        chance = 0.5 + 0.5 * np.tanh(design @ fit / 2)
        curvature = (design.T * (weights * chance * (1 - chance))) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, (weights * (upper - chance)) @ design - penalty * fit)
        before, tried = loss(fit), (fit + step / 2**halved for halved in range(8))
        fit = next((each for each in tried if loss(each) < before), fit)
    return fit


def product_scores(values: Floats, upper: Mask, folds: Ints) -> Floats:
    """Held out, by the one product of two features (or square, or feature) that differs most.

    Among many features, trees would seldom try the two that matter only together.
    """
    padded = np.column_stack([values, np.ones(len(values))]).astype(np.float32)
    scores = np.zeros(len(upper))
    for test in folds == np.unique(folds)[:, None]:
        train, weights = padded[~test], contrast(upper[~test]).astype(np.float32)
        shifts = (train.T * weights) @ train
        errors = np.sqrt((train.T**2 * weights**2) @ train**2) + 1e-9
        first, second = np.unravel_index(np.abs(shifts / errors).argmax(), shifts.shape)
        products = padded[:, first] * padded[:, second] * np.sign(shifts[first, second])
        scores[test] = products[test] - products[~test] @ np.abs(weights) / 2
    return scores


def token_scores(rows: Ints, tokens: Ints, upper: Mask, folds: Ints) -> Floats:
    """Held out, by naive Bayes. Each of `tokens`, a word or a category, occurs in one of `rows`."""
    scores, count = np.zeros(len(upper)), tokens.max(initial=0) + 1
    for test in folds == np.unique(folds)[:, None]:
        seen = [tokens[(side & ~test)[rows]] for side in (~upper, upper)]
        low, high = (np.bincount(each, minlength=count) / max(len(each), 1) for each in seen)
        smoothing = 1 / max(len(rows), 1)
        odds = np.log((high + smoothing) / (low + smoothing))
        scores[test] = np.bincount(rows, odds[tokens], len(upper))[test]
    return scores


def contrast(upper: Mask) -> Floats:
    """Weights that give the upper rows' mean less the others'."""
    return np.where(upper, 1 / max(upper.sum(), 1), -1 / max((~upper).sum(), 1))


def error_rate(scores: Floats, upper: Mask) -> float:
    return float(((scores > 0) != upper) @ np.abs(contrast(upper)) / 2)


def stump_errors(values: Floats, upper: Mask) -> Floats:
    """The error rate of the best threshold on each feature (features,)."""
    order = np.argsort(values, axis=0)
    parted = np.cumsum(contrast(upper)[order], axis=0)[:-1]
    rises = np.diff(np.take_along_axis(values, order, axis=0), axis=0) > 0
    return np.maximum(1 - np.abs(parted * rises).max(0), 0) / 2


def area_under_roc(scores: Floats, upper: Mask) -> float:
    """Mann and Whitney's U over the number of pairs, with ties counted as half."""
    lower = np.sort(scores[~upper])
    beaten = lower.searchsorted(scores[upper], "left") + lower.searchsorted(scores[upper], "right")
    return float(beaten.mean() / 2 / len(lower))
