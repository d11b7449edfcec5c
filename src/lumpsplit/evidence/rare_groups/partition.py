"""Cut a sample into a few tight cells, whose columns may lack values."""

import numpy as np

from lumpsplit.evidence.bisections import otsu
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.numerics import quantiles

_MOST_CELLS = 16
_WORTH_CUTTING = 0.06  # of the rows
_TOO_FEW = 0.025  # a smaller cell may be the rare state that is sought
_BIMODAL = 0.8  # the variance that one cut explains: 0.64 in a Gaussian, and 0.75 in a ramp
_FEWEST_KNOWN = 30
_ROUNDS = 6


def tight_cells(values: Floats, smooth: Mask) -> list[Ints]:
    """The rows of each cell. Those of very small cells are in none.

    Among a hundred gauges, k-means would follow their noise and leave each cell as wide as the
    table. So a valley in one `smooth` column is cut first, and only then the widest axis.
    """
    cells = [np.arange(len(values))]
    valleys = [_valley(values, smooth)]
    for _ in range(_MOST_CELLS - 1):
        sizes = np.array([len(cell) for cell in cells]) / len(values)
        merits = (sizes + [valley is not None for valley in valleys]) * (sizes > _WORTH_CUTTING)
        position = int(merits.argmax())
        cell, valley = cells.pop(position), valleys.pop(position)
        upper = _by_axis(values[cell]) if valley is None else _by_column(values[cell], *valley)
        halves = [half for half in (cell[upper], cell[~upper]) if len(half)]
        cells += halves
        valleys += [_valley(values[half], smooth) for half in halves]
    return [cell for cell in cells if len(cell) >= _TOO_FEW * len(values)]


def _valley(values: Floats, smooth: Mask) -> tuple[int, float] | None:
    """The column that is most clearly bimodal, and Otsu's threshold between them."""
    known = (~np.isnan(values)).sum(0)
    columns = np.flatnonzero(smooth & (known >= _FEWEST_KNOWN))
    if not len(columns):
        return None
    levels = quantiles(values[:2_000, columns], np.linspace(0.01, 0.99, 99).tolist())
    upper = otsu(levels.T).T
    covariances = ((levels - levels.mean(0)) * upper).mean(0)
    explained = covariances**2 / (levels.var(0) * upper.var(0) + 1e-12)
    best = explained.argmax()
    if explained[best] < _BIMODAL:
        return None
    level = upper[:, best].argmax()
    return int(columns[best]), float(levels[level - 1 : level + 1, best].mean())


def _by_column(values: Floats, column: int, cut: float) -> Mask:
    """A row that lacks the column joins the side on which its other values are likelier."""
    lacking, upper = np.isnan(values[:, column]), values[:, column] > cut
    if lacking.any() and 0 < upper.sum() < (~lacking).sum():
        sides = [quantiles(values[~lacking & s], [0.16, 0.5, 0.84]) for s in (~upper, upper)]
        (low, high), spread = (s[1] for s in sides), sum(s[2] - s[0] for s in sides) / 4
        pull = (high - low) / (spread**2 + 1e-4) * (np.abs(high - low) > spread) * (spread > 0)
        upper[lacking] = np.nansum((values[lacking] - (low + high) / 2) * pull, axis=1) > 0
    return upper


def _by_axis(values: Floats) -> Mask:
    filled = np.clip(np.nan_to_num(values - quantiles(values[:500], [0.5])), -4, 4)
    filled -= filled.mean(0)
    scores = filled[:, filled.var(0).argmax()]
    for _ in range(_ROUNDS):
        axis = scores @ filled
        scores = filled @ (axis / (np.linalg.norm(axis) + 1e-30))
    # At the mean, the cut would go through any group that lies there.
    upper = scores > 0
    for _ in range(_ROUNDS if upper.any() else 0):
        upper = otsu((filled @ (upper @ filled))[None])[0]
    return upper
