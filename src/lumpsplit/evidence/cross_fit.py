"""The rows that a test looks at, and how some of them are held out."""

from dataclasses import dataclass, replace

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.encoding import Features

_ROWS_FOR_TWO_FOLDS = 600
_BLOCKS_A_FOLD = 4


@dataclass(frozen=True)
class RowTimes:
    times: Ints  # each row's position in time
    visits: Ints  # numbers the runs of one label

    def take(self, rows: Ints | Mask) -> "RowTimes":
        return RowTimes(self.times[rows], self.visits[rows])


@dataclass(frozen=True)
class Sample:
    """Prepared rows in random order."""

    features: Features
    informative: Mask  # the features along which to follow curves
    shared: Floats  # the covariance within labels
    timeline: RowTimes | None = None
    grid: Floats | None = None  # the step of each feature that has many in the whole table

    def __len__(self) -> int:
        return len(self.features.values)

    def take(self, rows: Ints | Mask) -> "Sample":
        timeline = self.timeline and self.timeline.take(rows)
        return replace(self, features=self.features.take(rows), timeline=timeline)

    def folds(self) -> list[tuple[Ints, Ints]]:
        """Training and held-out rows."""
        count = 2 if len(self) >= _ROWS_FOR_TWO_FOLDS else 5
        fold = self.fold_numbers(np.zeros(len(self), bool), count)
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]

    def fold_numbers(self, sides: Mask, count: int) -> Ints:
        """Each row's fold, with each of the two `sides` spread evenly over them.

        Neighbours in time are near copies, so they are held out together.
        """
        fold = np.empty(len(self), int)
        for side in (sides, ~sides):
            position = np.arange(side.sum())
            if self.timeline:
                blocks = min(count * _BLOCKS_A_FOLD, len(position))
                position = (
                    self.timeline.times[side].argsort().argsort() * blocks // max(len(position), 1)
                )
            fold[side] = position % count
        return fold

    def effective_sample_ratio(self, scores: Floats, upper: Mask) -> float:
        """What share of a row each one is worth, given how slowly the scores drift in time."""
        if not self.timeline:
            return 1.0
        order = np.argsort(self.timeline.times)
        drift = (scores - np.where(upper, scores[upper].mean(), scores[~upper].mean()))[order]
        same_side = upper[order][1:] == upper[order][:-1]
        memory = np.clip((drift[1:] * drift[:-1])[same_side].sum() / (drift @ drift + 1e-300), 0, 1)
        runs = 1 + (~same_side).sum()
        return float(max((1 - memory) / (1 + memory), runs / len(scores)))
