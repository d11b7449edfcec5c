"""Ask the evidence whether a valley lies between two regions."""

from dataclasses import replace

import numpy as np

from lumpsplit.cluster.sprada.resolution import Resolution, dither
from lumpsplit.evidence.classifiers import contrast
from lumpsplit.evidence.cross_fit import Sample
from lumpsplit.evidence.dithering import DitheredSample
from lumpsplit.evidence.split_test import CLEAR
from lumpsplit.evidence.valley import valley_between
from lumpsplit.features.arrays import Floats, Ints, Mask

_ROWS_AT_MOST = 1_500
_POSITIONS = 9
_DEEP = 0.5  # a valley between states is at most this dense, beside the thinner of them
_LEAST_WORTH = 1 / 3  # of a row in a log, however like its neighbours it is


class Separation:
    """Looks along the regions' discriminant, and along the column in which they differ most."""

    def __init__(self, sample: Sample, resolution: Resolution) -> None:
        exact = sample.features.values
        values = np.where(resolution.switches, exact, resolution.blurred(exact))
        self._sample = replace(sample, features=replace(sample.features, values=values))
        self._cloud = DitheredSample(self._sample, dither(stream=1))
        self._floor = resolution.floor[self._cloud.varying]

    def __call__(self, first: Ints, second: Ints) -> bool:
        stride = 1 + (len(first) + len(second)) // _ROWS_AT_MOST
        first, second = first[::stride], second[::stride]
        rows = np.concatenate([first, second])
        upper = np.arange(len(rows)) >= len(first)
        if min(len(first), len(second)) < 2:
            return False
        return self._has_valley(self._along_column(rows, upper), rows, upper) or self._has_valley(
            self._cloud.discriminant(rows, upper)[1], rows, upper
        )

    def _along_column(self, rows: Ints, upper: Mask) -> Floats:
        values = self._cloud.values[rows]
        shift = contrast(upper) @ values
        spread = values[upper].std(0) + values[~upper].std(0) + 2 * self._floor
        chosen = np.arange(len(shift)) == (np.abs(shift) / spread).argmax()
        return self._cloud.scores(rows, chosen[None] * np.sign(shift))[0]

    def _has_valley(self, scores: Floats, rows: Ints, upper: Mask) -> bool:
        ends = np.linspace(_middle(scores[~upper]), _middle(scores[upper]), _POSITIONS + 2)
        if ends[0] >= ends[-1]:
            return False
        valley = valley_between(scores, ends[1], ends[-2], _POSITIONS)
        if valley.strength < CLEAR or valley.ratio > _DEEP:
            return False
        if self._sample.timeline is None:
            return True
        worth = max(self._sample.take(rows).effective_sample_ratio(scores, upper), _LEAST_WORTH)
        return bool(valley.strength * np.sqrt(worth) > CLEAR)


def _middle(scores: Floats) -> float:
    return float(np.partition(scores, len(scores) // 2)[len(scores) // 2])
