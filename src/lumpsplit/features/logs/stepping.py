"""Find the columns of a wide log that mark its states, when no labels say where those change."""

from collections.abc import Sequence

import polars as pl

from lumpsplit.data.series import Clock
from lumpsplit.features.logs.drifting import excerpt, has_jumps, standard_table
from lumpsplit.features.logs.signals import Signal
from lumpsplit.features.logs.steps import BLOCK, partnered

_WIDE = 30


def stepping_columns(frame: pl.DataFrame, names: Sequence[str], clock: Clock) -> list[str]:
    """Those that step when another does, or that jump; all, unless there is a crowd to pick from.

    A change of state moves several columns at once. Gauges, counters and flags that go their own
    ways would outnumber those, and cut the log into stretches of time.
    """
    if len(names) <= _WIDE or frame.height < 50 * BLOCK:
        return list(names)
    some = frame[list(names)][excerpt(clock.rows)]
    linked = partnered(standard_table(some))
    if not linked.any():
        return list(names)
    return [
        name
        for name, has_partner in zip(names, linked, strict=True)
        if has_partner or has_jumps(Signal.of(frame[name], clock))
    ]
