"""Does a threshold cut through a group of readings, with a natural break elsewhere?

Sparseness is measured by the width that a fixed number of sorted readings spans (their
m-spacings), so that a break of 5 W and one of 2 kW show alike, with no bandwidth to choose.
"""

from typing import NamedTuple

import numpy as np

from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit

_WINDOW, _FEWEST = 0.002, 8  # the readings in a window: a share of all, and the least
_SMALLEST_GROUP = 0.01
_DEEP = 4.0  # times as sparse as the densest place on either side
_RIVALS = 2  # of valleys up to so many times narrower than the widest, the nearest is taken
_AROUND = 10  # windows on each side of the threshold
_RESTING = 0.1  # the share of the readings that makes a value one at which a signal rests


class Break(NamedTuple):
    low: float  # its emptiest stretch
    high: float
    step: float  # between the medians of its two sides
    density: float  # there, as a share of that at the threshold
    strength: float  # of that difference, in standard errors


def better_break(readings: Floats, threshold: float) -> Break | None:
    """A wide valley among `readings`, unless the threshold lies at a break of its own."""
    size = max(int(_WINDOW * len(readings)), _FEWEST)
    values, counts = np.unique(readings, return_counts=True)
    if len(values) < 3 or len(readings) < 6 * size:
        return None
    smooth = _untied(values, counts)
    widths = smooth[size:] - smooth[:-size] + 1e-12 * np.abs(values).max()
    rank, edge = int(np.searchsorted(smooth, threshold)), max(_SMALLEST_GROUP * len(smooth), size)
    if not edge <= rank <= len(smooth) - edge:
        return None  # a limit for rare events, such as an alarm
    middles = np.arange(len(widths)) + size / 2
    deep = _DEEP * np.exp(2 / np.sqrt(size))  # with room for chance
    is_valley = (_depths(widths) > deep) & (middles >= edge) & (middles <= len(smooth) - edge)
    # A signal that sticks makes thin peaks, between which any ordinary stretch looks deep.
    around = np.median(widths[np.abs(middles - rank) < _AROUND * size])
    in_valley = (is_valley & (widths > deep * around))[np.abs(middles - rank) <= 1.5 * size].any()
    ends, resting = np.cumsum(counts), counts >= _RESTING * len(smooth)
    beside_rest = resting & (ends - counts - 2 * size <= rank) & (rank <= ends + 2 * size)
    # A far level, such as a start-up current, must not hide a clear break that lies much nearer.
    reach = np.maximum(smooth[:-size] - threshold, threshold - smooth[size:])
    is_clear = (widths > deep**2 * around) & (widths > reach / 2)
    is_wide = is_valley & (is_clear | (widths >= np.max(widths * is_valley) / _RIVALS))
    best = int(np.argmin(np.where(is_wide, np.abs(middles - rank), np.inf)))
    sparser = widths[best] / np.median(widths[np.abs(middles - rank) <= size])
    if in_valley or beside_rest.any() or not is_valley.any() or sparser < _DEEP:
        return None
    window, stride = np.sort(readings)[best : best + size + 1], max(size // 4, 1)
    first = int(np.argmax(window[stride:] - window[:-stride]))
    stretch = window[first : first + stride + 1]
    widest = int(np.argmax(np.diff(stretch)))
    is_empty = np.diff(stretch)[widest] > np.ptp(stretch) / 4
    low, high = stretch[widest : widest + 2] if is_empty else stretch[[0, -1]]
    step = np.median(smooth[best + size // 2 :]) - np.median(smooth[: best + size // 2])
    return Break(
        float(low), float(high), float(step), 1 / sparser, np.log(sparser) * np.sqrt(size / 2)
    )


def _untied(values: Floats, counts: Ints) -> Floats:
    """Equal readings spread over one step of the sensor, so that no step looks like a break."""
    step = np.median(np.diff(values))
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    offsets = (within + 0.5) / np.repeat(counts, counts) - 0.5
    return np.sort(np.repeat(values, counts) + step * offsets)


@njit(cache=True, nogil=True)
def _depths(widths: Floats) -> Floats:
    """Each peak's topographic prominence, as a ratio of widths; one where there is no peak.

    SciPy has this, but importing `scipy.signal` takes as long as a whole review.
    """
    depths = np.ones(len(widths))
    for peak in range(1, len(widths) - 1):
        if widths[peak - 1] < widths[peak] >= widths[peak + 1]:
            base = 0.0
            for step in (-1, 1):
                at, least = peak, widths[peak]
                while 0 <= at < len(widths) and widths[at] <= widths[peak]:
                    least = min(least, widths[at])
                    at += step
                base = max(base, least)
            depths[peak] = widths[peak] / base
    return depths
