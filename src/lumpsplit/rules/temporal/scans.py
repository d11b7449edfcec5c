"""Single passes over a batch whose rows are in order of time, with its machines interleaved.

Sorting by machine and grouping in Polars made time in state three to ten times as slow.
Numba is slow to import, so import this module late.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lumpsplit.jit import njit

Array = NDArray[Any]

_SLOTS = 2**12  # totals that are being added to at one time
_FIRST_STEPS = 16  # of each machine, however seldom it logs


@njit(cache=True, nogil=True)
def number_hashes(hashes: Array, codes: Array, size: int) -> Array:
    """Fill `codes` (rows,) in order of appearance, and give each code's first row.

    `size` is a power of two. It gives no rows if there are more than half as many codes.
    """
    keys, numbers, firsts = np.zeros(size, np.uint64), np.full(size, -1), np.empty(size, np.int64)
    count, mask = 0, np.uint64(size - 1)
    for row in range(len(hashes)):
        slot = hashes[row] & mask
        while keys[slot] != hashes[row] and numbers[slot] >= 0:
            slot = (slot + np.uint64(1)) & mask
        if numbers[slot] < 0:
            if 2 * count >= size:
                return firsts[:0]
            keys[slot], numbers[slot], firsts[count] = hashes[row], count, row
            count += 1
        codes[row] = numbers[slot]
    return firsts[:count]


@njit(cache=True, nogil=True)
def skim(times: Array, machines: Array, count: int, stride: int) -> tuple[Array, Array, Array]:
    """Each machine's last row, and the rows after and before one positive step in `stride`."""
    lasts, waits, taken = np.full(count, -1), np.zeros(count, np.int64), np.zeros(count, np.int64)
    pairs, found = np.empty((2, len(times) // stride + (_FIRST_STEPS + 1) * count), np.int64), 0
    for row in range(len(times)):
        machine = machines[row]
        last = lasts[machine]
        if last >= 0 and times[row] > times[last]:
            if waits[machine] == 0:
                pairs[0, found], pairs[1, found] = row, last
                found += 1
                taken[machine] += 1
                waits[machine] = 1 if taken[machine] < _FIRST_STEPS else stride
            waits[machine] -= 1
        lasts[machine] = row
    return lasts, pairs[0, :found], pairs[1, :found]


@njit(cache=True, nogil=True)
def add_up(
    times: Array, machines: Array, keys: Array, holes: Array, edges: Array
) -> tuple[Array, Array, Array, Array]:
    """Partial totals of the time until a machine's next row, by machine, key and period.

    `holes` (machines,) are the longest steps, and `edges` the periods' starts from before the
    first time. Returns each total's row, period and length, and each machine's last row.
    """
    lasts, periods = np.full(len(holes), -1), np.zeros(len(holes), np.int64)
    cells, rows, whens = np.full(_SLOTS, -1), np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.int64)
    sums = np.zeros(_SLOTS, times.dtype)
    done = [(0, 0, times[0]) for _ in range(0)]
    for row in range(len(times)):
        machine, end = machines[row], times[row]
        last, lasts[machine] = lasts[machine], row
        if last < 0 or end - times[last] > holes[machine]:
            periods[machine] = np.searchsorted(edges, end, "right") - 1
            continue
        start, period, cell = times[last], periods[machine], keys[last] * len(holes) + machine
        slot = np.uint64(cell & (_SLOTS - 1))  # unsigned, or each use tests for a negative index
        while True:
            if cells[slot] != cell or whens[slot] != period:
                if sums[slot]:
                    done.append((rows[slot], whens[slot], sums[slot]))
                cells[slot], rows[slot], whens[slot], sums[slot] = cell, last, period, 0
            if period + 1 == len(edges) or end < edges[period + 1]:
                break
            period += 1
            sums[slot] += edges[period] - start
            start = edges[period]
        sums[slot] += end - start
        periods[machine] = period
    done += [(rows[at], whens[at], sums[at]) for at in np.flatnonzero(sums)]
    found = np.array([each[0] for each in done]), np.array([each[1] for each in done])
    return found[0], found[1], np.array([each[2] for each in done]), lasts
