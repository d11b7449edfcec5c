"""The choices that make one variant of SPRADA."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.cluster.sprada.decomposition import Tree, decompose
from lumpsplit.cluster.sprada.integrity import MEASURES
from lumpsplit.cluster.sprada.splitters import Splitter, two_means
from lumpsplit.features.arrays import Floats

_LEAVES = (4, 64)
_ROWS_A_LEAF = 8
_MOST_LEAVES_BY_RATIO = 300


@dataclass(frozen=True)
class Method:
    split: Splitter = two_means
    integrity: str = "scatter"
    split_ratio: float | None = None  # with none, the loosest is split until there are enough
    epsilon: float | None = None  # with none, the evidence says what to merge

    def decompose(self, points: Floats, rng: np.random.Generator) -> Tree:
        enough = int(np.clip(len(points) // _ROWS_A_LEAF, *_LEAVES))
        return decompose(
            points,
            self.split,
            MEASURES[self.integrity],
            rng,
            most_leaves=enough if self.split_ratio is None else _MOST_LEAVES_BY_RATIO,
            ratio=self.split_ratio,
        )
