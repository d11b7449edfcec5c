"""The bins of a histogram of readings."""

from collections.abc import Sequence

import numpy as np

from lumpsplit.features.arrays import Floats

_STRAYS = 0.002


def round_edges(values: Floats, marks: Sequence[float], most: int) -> Floats:
    """Bins of a round width, so that rounded readings don't fill every other bin.

    They reach all the `marks`, but not the farthest few values.
    """
    known = values[np.isfinite(values)]
    ends = [*(np.quantile(known, [_STRAYS, 1 - _STRAYS]) if len(known) else [0])]
    low, high = min([*ends, *marks]), max([*ends, *marks])
    rough = (high - low) / np.clip(1.5 * np.sqrt(len(known)), 8, max(most, 8)) or 1.0
    steps = 10.0 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    distinct = np.unique(known)
    grain = np.diff(distinct).min() if len(distinct) > 2 else 0.0
    width = max(steps[np.abs(np.log(steps / rough)).argmin()], grain)
    return np.arange(np.floor(low / width), np.floor(high / width) + 3) * width - grain / 2
