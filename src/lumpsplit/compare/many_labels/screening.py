"""Which of very many labels are worth a search for groups within them."""

import numpy as np

from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.features.arrays import Floats

_MOST_TESTED, _PEERS = 200, 30


def labels_to_test(labelled: LabelledSample) -> tuple[list[int], set[int]]:
    """The widest by any measure, and also a fair sample of all, which shows what is usual."""
    every = range(labelled.count)
    if labelled.count <= _MOST_TESTED + _PEERS:
        return list(every), set(every)
    spaces = labelled.spaces
    widths = [space.spreads for space in spaces]
    for space in (spaces.plain, spaces.whitened):
        widths.append(np.array([_longest(space.points[own]) for own in labelled.all_positions]))
    ranks = np.argsort(np.argsort(-np.array(widths), axis=1), axis=1).min(0)
    peers = set(every[:: labelled.count // _PEERS])
    widest = np.argsort(ranks, kind="stable")[:_MOST_TESTED].tolist()
    return sorted({*widest, *peers, labelled.unlabelled or 0}), peers


def _longest(points: Floats) -> float:
    """The standard deviation along the first principal axis."""
    return float(np.linalg.norm(points - points.mean(0), 2) / np.sqrt(len(points)))
