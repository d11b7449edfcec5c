"""The paper's measures of an explanation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.metrics import accuracy_score, fowlkes_mallows_score, normalized_mutual_info_score

from lumpsplit.explain.boxes.box import Box, log_density
from lumpsplit.features.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Quality:
    accuracy: float  # equation 14
    nmi: float
    fm: float  # equation 15
    interpretability: float  # IS, equation 17: unbounded, and in rows per unit of volume
    tightness: float  # IS between 0 and 1 and free of units
    tpr: float  # equation 18, the mean over the clusters
    fpr: float  # equation 19, likewise


def measure(
    truth: Ints, predicted: Ints, covers: Mask, boxes: Sequence[Box], points: Floats
) -> Quality:
    """All the measures. `covers` is rows by clusters, which `truth` and `predicted` number."""
    inside = truth[:, None] == np.arange(covers.shape[1])
    table, held = Box.around(points), np.array([box.holds(points) for box in boxes])
    alone = share_held_alone(held)
    counts = np.maximum(held.sum(axis=1), 1)  # an empty box scores nothing through `alone`
    logs = np.array([log_density(box, n, table) for box, n in zip(boxes, counts, strict=True)])
    return Quality(
        accuracy=float(accuracy_score(truth, predicted)),
        nmi=float(normalized_mutual_info_score(truth, predicted)),
        fm=float(fowlkes_mallows_score(truth, predicted)),
        interpretability=interpretability_score(alone, logs, table),
        tightness=tightness(alone, logs - np.log(len(points)), table),
        tpr=mean_rate(covers, inside),
        fpr=mean_rate(covers, ~inside),
    )


def share_held_alone(held: Mask) -> Floats:
    """Equation 16, as a mean for each box: the share of its rows that no other box holds."""
    return (held & (held.sum(axis=0) == 1)).sum(axis=1) / np.maximum(held.sum(axis=1), 1)


def interpretability_score(alone: Floats, log_densities: Floats, table: Box) -> float:
    """Equation 17, from densities that have the table's volume as their unit."""
    log_volume = np.log(table.widths[table.widths > 0]).sum()
    with np.errstate(over="ignore", divide="ignore"):
        return float(np.exp(np.log(alone) + log_densities - log_volume).mean())


def tightness(alone: Floats, log_ratios: Floats, table: Box) -> float:
    """Equation 17 with r / (1 + r) for a density, if rows are r times closer than the table's."""
    n_columns = max(int(np.count_nonzero(table.widths)), 1)
    return float((alone * expit(log_ratios / n_columns)).mean())


def mean_rate(covers: Mask, among: Mask) -> float:
    """Equations 18 and 19: the share of the rows `among` that each cluster's boxes cover."""
    sizes = among.sum(axis=0)
    rates = (covers & among).sum(axis=0)[sizes > 0] / sizes[sizes > 0]
    return float(rates.mean()) if len(rates) else 0.0
