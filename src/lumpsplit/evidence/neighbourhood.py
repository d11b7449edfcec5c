"""Which labels each row lives among."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.data.kinds import LATENT, Kind
from lumpsplit.data.sampling import first_of_each
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means, members
from lumpsplit.features.encoding import Features
from lumpsplit.features.neighbours import nearest

_NEIGHBOURS = 12
_REFERENCES = 2_500
_CELLS_SEARCHED = 25
_STRAY_SHARE = 0.1


@dataclass(frozen=True)
class Neighbourhood:
    labels: Ints  # of each row's neighbours
    weights: Floats  # the share of the neighbourhood that each of them stands for
    remote: Mask  # rows that lie far from everything

    @classmethod
    def of(cls, points: Floats, labels: Ints, sizes: Ints) -> "Neighbourhood":
        """`sizes` counts each label in the whole table, of which `points` is a sample."""
        references = first_of_each(labels, max(_REFERENCES // len(sizes), 50))
        small = points.astype(np.float32)
        found, lengths = _neighbours(small, references, labels, len(sizes))
        stands_for = sizes / np.maximum(np.bincount(labels[references], minlength=len(sizes)), 1)
        weights = stands_for[labels[found]] * (found != np.arange(len(points))[:, None])
        weights /= np.maximum(weights.sum(1, keepdims=True), 1e-12)
        remote = lengths[:, -1] > 2 * np.median(lengths[found, -1], axis=1)
        return cls(labels[found], weights, remote)

    def homes(self, rows: Ints) -> Ints:
        """The label that most of each row's neighbourhood has."""
        same = self.labels[rows, :, None] == self.labels[rows, None, :]
        return self.labels[rows, np.einsum("rij,rj->ri", same, self.weights[rows]).argmax(1)]

    def at_home(self, rows: Ints, *labels: int) -> Ints:
        """The `rows` less the strays: those deep among other labels, as a wrong label is."""
        share = (self.weights[rows] * np.isin(self.labels[rows], labels)).sum(1)
        return rows[(share > _STRAY_SHARE) | self.remote[rows]]


def _neighbours(points: Floats, references: Ints, labels: Ints, count: int) -> tuple[Ints, Floats]:
    """With many labels, the search keeps to the cells around the nearest labels' centres."""
    if count <= 4 * _CELLS_SEARCHED:
        positions, lengths = nearest(points, points[references], _NEIGHBOURS + 1)
        return references[positions], lengths
    centres = group_means(points, labels, count).astype(np.float32)
    cells = nearest(points, centres, 1)[0][:, 0]
    used, held = np.unique(cells[references]), members(cells[references], count)
    around = used[nearest(centres, centres[used], _CELLS_SEARCHED)[0]]
    shape = len(points), _NEIGHBOURS + 1
    found, lengths = np.zeros(shape, np.intp), np.zeros(shape)
    for own, near in zip(members(cells, count), around, strict=True):
        tried = references[np.concatenate([held[cell] for cell in near])]
        tried = tried if len(tried) > _NEIGHBOURS else references
        positions, lengths[own] = nearest(points[own], points[tried], _NEIGHBOURS + 1)
        found[own] = tried[positions]
    return found, lengths


def informative_features(features: Features, labels: Ints) -> Mask:
    """The measurements whose level or spread follows the labels; all of them if few do."""
    values, measured = features.values, features.of_kind(Kind.NUMERIC, *LATENT)
    count = int(labels.max()) + 1
    deviations = np.abs(values - group_means(values, labels, count)[labels])
    informative = _follows(np.clip(values, -10, 10), labels, count) | _follows(
        deviations, labels, count
    )
    return informative & measured if (informative & measured).sum() >= 2 else measured


def _follows(values: Floats, labels: Ints, count: int) -> Mask:
    explained = group_means(values, labels, count)[labels].var(0)
    return len(values) * explained > (count + 4 * np.sqrt(2 * count)) * values.var(0)
