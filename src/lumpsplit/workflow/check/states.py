"""Labels whose share has left the range that the reviewed data shows."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.stats import binom

from lumpsplit.features.arrays import Mask
from lumpsplit.features.timeseries.runs import run_starts
from lumpsplit.workflow.check.period import Period
from lumpsplit.workflow.check.result import Finding

_CHANCE = 1e-4  # that the runs of a steady process give such a share
_SWELLING = 2  # times the largest excess over the usual share in any window
_LEAST_SWELLING = 0.1  # of the time
_LEAST_NEW = 0.01  # of the time, for rows with no label or with a label not seen before


def changed_states(old: Period, new: Period) -> Iterator[Finding]:
    assert old.labels is not None and new.labels is not None
    for label in pl.concat([old.labels, new.labels]).unique().sort():
        was, is_now = (labels.eq_missing(label).to_numpy() for labels in (old.labels, new.labels))
        before, now = old.share(was), new.share(is_now)
        figures = new.against(now, before)
        message = f"“{label}” takes {figures}"
        least = _LEAST_SWELLING if label is not None and was.any() else _LEAST_NEW
        if has_swelled(old, was, new, is_now, least):
            if label is None:
                yield Finding("unlabelled", f"No label for {figures}", before=before, now=now)
            else:
                yield Finding("swelled", message, label=label, before=before, now=now)
        elif label is not None and not is_now.any() and _is_expected(old, was, new):
            yield Finding("vanished", message, label=label, before=before, now=now)


def has_swelled(old: Period, was: Mask, new: Period, is_now: Mask, least: float) -> bool:
    """Whether these rows take clearly more of the time than in any window of the old period."""
    before, now = old.share(was), new.share(is_now)
    if now < before + least:
        return False
    windows = old.windows(new)
    excess = max(old.share(was, window) for window in windows) - before
    if now < before + excess + least / 2:
        return False
    excess *= min((windows[0].stop / len(new)) ** 0.5, 1)  # a longer period varies less
    if now < before + _SWELLING * excess + least and now < 1:
        return False
    draws = _independent_draws(was, new)
    return bool(binom.sf(round(now * draws) - 1, draws, before) < _CHANCE)


def _is_expected(old: Period, was: Mask, new: Period) -> bool:
    """Whether every window of the old period has it, and chance would not leave it out."""
    everywhere = all(was[window].any() for window in old.windows(new))
    return everywhere and _runs(was) * len(new) * new.stride / (len(old) * old.stride) > -np.log(
        _CHANCE
    )


def _runs(chosen: Mask) -> int:
    return int(chosen[run_starts(chosen)].sum())


def _independent_draws(was: Mask, new: Period) -> int:
    """Rows come in runs, which are the draws. The old share is uncertain too, so both count."""
    rows = 1 / (1 / len(new) + 1 / len(was))
    shorter = min(was.sum(), (~was).sum())
    return max(round(rows / max(shorter / max(_runs(was), 1), 1)), 1)
