"""Find the clearest valley among numbers on a line."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit

# A valley counts in so far as it is emptier than this share of the thinner side.
_SHALLOWEST = 0.85
# How far a valley reaches towards each side's median, and what each reach must make up for:
# the narrower a window, the more positions there are at which it is empty by chance.
_REACHES = np.array([[0.7, 0.0], [0.5, 0.0], [0.3, 0.4], [0.12, 1.0]])
_CORE = 0.7
_POSITIONS = 40


@dataclass(frozen=True)
class Valley:
    strength: float  # in standard errors
    position: float
    ratio: float  # its density over that of the thinner side's core


def fewest_rows(rows: int) -> int:
    """The smallest part worth telling from the rest of so many rows."""
    return max(5, rows // 100)


def valley_between(scores: Floats, low: float, high: float, positions: int = 5) -> Valley:
    """The clearest valley whose middle lies from `low` to `high`."""
    found = _valleys(np.sort(scores)[None], np.linspace(low, high, positions)[None])
    return Valley(*found[0].tolist())


def clearest_valley(scores: Floats) -> Valley:
    """The clearest valley anywhere."""
    return Valley(*_anywhere(scores[None])[0].tolist())


def kernel_density(
    scores: Floats, positions: Floats, bandwidth: float, weights: Floats | float = 1.0
) -> Floats:
    """The Gaussian kernel sum of `scores` (rows,) at each of the `positions`. It is never zero."""
    return (np.exp(-(((scores - positions[:, None]) / bandwidth) ** 2) / 2) * weights).sum(1) + 1e-9


def valley_ratio(scores: Floats, low: float, high: float) -> float:
    """The least density between two groups' centres, over that of the thinner group."""
    density = kernel_density(scores, np.linspace(low, high, 9), 0.1 * (high - low) or 1)
    return float(density[2:-2].min() / min(density[:3].max(), density[-3:].max()))


def best_cuts(scores: Floats) -> tuple[Floats, Floats]:
    """For each row of scores, the strength of its clearest valley and where that lies."""
    found = _anywhere(scores)
    return found[:, 0], found[:, 1]


def _anywhere(scores: Floats) -> Floats:
    ordered = np.sort(scores, axis=1)
    edge = fewest_rows(ordered.shape[1]) - 1
    low, high = ordered[:, edge, None], ordered[:, -1 - edge, None]
    return _valleys(ordered, low + (high - low) * (np.arange(_POSITIONS) + 0.5) / _POSITIONS)


def thinnest(scores: Floats) -> float:
    """The emptiest point in the valley around zero."""
    reach = _REACHES[0, 0] * np.array(
        [np.median(scores[scores <= 0]), np.median(scores[scores > 0])]
    )
    inside = np.sort(np.concatenate([reach, scores[(scores > reach[0]) & (scores < reach[1])]]))
    stride = max(1, int(np.sqrt(len(inside)) * 1.5) - 1)
    start = (inside[stride:] - inside[:-stride]).argmax()
    emptiest = inside[start : start + stride + 1]
    widest = np.diff(emptiest).argmax()
    return float(emptiest[widest : widest + 2].mean())


def _valleys(ordered: Floats, positions: Floats) -> Floats:
    found = np.empty((len(ordered), 3))
    _scan(ordered, positions, fewest_rows(ordered.shape[1]), _REACHES, found)
    return found


@njit(cache=True, nogil=True)
def _scan(lines: Floats, positions: Floats, fewest: int, reaches: Floats, found: Floats) -> None:
    """Compare the density around each position with that of the core of each side of it."""
    count = lines.shape[1]
    firsts = np.empty(count, np.int64)
    for line in range(len(lines)):
        scores = lines[line]
        start, stop = scores[count // 50], scores[count - 1 - count // 50]
        grid = firsts, start, _index(scores, start, stop, firsts)
        best, best_position, best_ratio = -99.0, scores[count // 2], 1.0
        for position in positions[line]:
            left = _count_below(scores, position, *grid)
            if left < fewest or count - left < fewest:
                continue
            left_rows, left_width = _core(scores, 0, left)
            right_rows, right_width = _core(scores, left, count)
            for step in range(len(reaches)):
                low = position + reaches[step, 0] * (scores[(left - 1) // 2] - position)
                high = position + reaches[step, 0] * (scores[(left + count) // 2] - position)
                inside = _count_below(scores, high, *grid) - _count_below(scores, low, *grid)
                width = high - low
                sparser = max(left_width / left_rows, right_width / right_rows)
                ratio = inside / (width + 1e-300) * sparser
                if ratio > 1 and best > -1:
                    continue
                strength = -reaches[step, 1] + min(
                    _shortfall(inside, width, left_rows, left_width),
                    _shortfall(inside, width, right_rows, right_width),
                )
                if strength > best:
                    best, best_position = strength, (low + high) / 2 if inside == 0 else position
                    best_ratio = ratio
        found[line, 0], found[line, 1], found[line, 2] = best, best_position, best_ratio


@njit(cache=True, nogil=True)
def _index(scores: Floats, start: float, stop: float, firsts: Ints) -> float:
    """Note how many scores lie below each of some equal cells; returns the cells in one unit."""
    scale = len(firsts) / max(stop - start, 1e-300)
    firsts[:] = 0
    for score in scores:
        firsts[_cell(score, start, scale, len(firsts))] += 1
    total = 0
    for cell in range(len(firsts)):
        firsts[cell], total = total, total + firsts[cell]
    return scale


@njit(cache=True, nogil=True)
def _cell(score: float, start: float, scale: float, cells: int) -> int:
    return int(min(max((score - start) * scale, 0.0), cells - 1.0))


@njit(cache=True, nogil=True)
def _count_below(scores: Floats, limit: float, firsts: Ints, start: float, scale: float) -> int:
    count = firsts[_cell(limit, start, scale, len(firsts))]
    while count < len(scores) and scores[count] < limit:
        count += 1
    return count


@njit(cache=True, nogil=True)
def _core(scores: Floats, start: int, stop: int) -> tuple[int, float]:
    """The number of steps between a side's central rows, and the width that they span."""
    trimmed = int((stop - start) * (1 - _CORE) / 2)
    first, last = start + trimmed, stop - 1 - trimmed
    return last - first, scores[last] - scores[first]


@njit(cache=True, nogil=True)
def _shortfall(inside: int, width: float, core_rows: int, core_width: float) -> float:
    """By how many standard errors a window has too few rows: a signed binomial deviance."""
    room = _SHALLOWEST * width + 1e-300
    share = min(room / (room + core_width), 0.99)
    # A window that was placed between two rows spans one step even when it is empty.
    steps = inside + 0.5
    total = steps + core_rows
    deviance = steps * np.log(steps / (total * share))
    deviance += core_rows * np.log(core_rows / (total * (1 - share)))
    return np.sqrt(2 * max(deviance, 0.0)) * (1 if steps < total * share else -1)
