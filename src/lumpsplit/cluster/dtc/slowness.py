"""The directions of the latent space in which a window is like its neighbours."""

import numpy as np
from scipy.linalg import eigh

from lumpsplit.features.arrays import Floats


def slow_axes(points: Floats, neighbours: Floats) -> Floats:
    """Slow feature analysis. Solving for it spares most of the steps that training would take.

    Along the slowest axis neighbours differ by about one. The others shrink with the square of
    the correlation between neighbours, so that what hardly lasts hardly counts.
    """
    centred, moves = (points - points.mean(0)).astype(float), (points - neighbours).astype(float)
    spread, noise = centred.T @ centred / len(points), moves.T @ moves / (2 * len(points))
    floor = 1e-4 * np.trace(spread) / len(spread) + 1e-9
    ratios, axes = eigh(spread, noise + floor * np.eye(len(noise)))
    lasting = 1 - 1 / np.maximum(ratios, 1.001)
    return axes * (lasting / lasting.max()) ** 2
