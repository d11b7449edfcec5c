"""Groups of rows like nothing in the reviewed data.

Each search is first run on every quarter of the reviewed data against the other three, which shows
how far ordinary rows stray. Distances are in standard deviations of the reviewed data.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.features.arrays import Floats, Mask, group_means
from lumpsplit.features.neighbours import nearest
from lumpsplit.workflow.check.period import DRIFTING, Period, evenly

_LEAST_SHARE = 0.01  # of the rows or of the time
_LEAST_IN_A_LOG, _LEAST_IN_A_TABLE = 2, 5  # rows
_FOLDS = 4
_MARGIN = 1.5  # times as far as ordinary rows stray
_TAIL = 0.001  # of a column's values, at each end, that do not count towards its range
_BEYOND_RANGE, _FOR_DRIFT = 1.0, 2.0  # the second for a column that is all drift
_BEYOND_AN_EDGE = 0.3  # at which readings stop short, and do not thin out
_SHOULDER, _SOFT = 0.05, 2  # a share of the values, and the margin in widths of that tail
_BEYOND_DRIFT = 10.0  # how far a column that drifts may wander, if it does not jump
_JUMP = 2  # times a large step in the reviewed data
_VALLEY = 0.5  # the most rows on the way out to a group, for each row in it
_EXPLAINED = 0.6  # of a column's variance, by the labels
_MOST_POINTS, _NEIGHBOUR = 3_000, 3
_LEAST_DISTANCE = 0.5
_COMPACT = 2  # times as far from the reviewed rows as from each other


def new_groups(old: Period, new: Period, kinds: dict[str, Kind]) -> Iterator[Mask]:
    """The rows of each group, some of which may be the same."""
    for name, kind in kinds.items():
        if kind is Kind.NUMERIC:
            yield from _beyond_the_range(name, old, new)
        elif kind is Kind.CATEGORICAL:
            yield from _new_categories(name, old, new)
    measured = [name for name, kind in kinds.items() if kind in (Kind.NUMERIC, Kind.BOOLEAN)]
    yield from _new_combination(measured, old, new)


def _weights(period: Period) -> Floats:
    """A row's share of the rows or of the time, whichever is more. A group needs 1 in all."""
    shares = np.maximum(1 / len(period), period.lasts / period.lasts.sum())
    fewest = _LEAST_IN_A_LOG if period.is_log else _LEAST_IN_A_TABLE
    return np.minimum(shares / _LEAST_SHARE, 1 / fewest + 1e-9)


def _folds(rows: int) -> list[np.ndarray]:
    return np.array_split(np.arange(rows), _FOLDS)


def _beyond_the_range(name: str, old: Period, new: Period) -> Iterator[Mask]:
    """A tail that thins out is more of the same. A state has a valley between it and the rest."""
    was, now, weights = old.readings(name), new.numbers(name), _weights(new)
    if len(was) < 2 * _FOLDS or not np.ptp(was):
        return
    low, high = np.quantile(was, [_TAIL, 1 - _TAIL])
    deviation = was.clip(low, high).std() or was.std()
    is_measured = old.signal(name).is_measured  # a setting may well be turned one step further
    for sign, edge in ((1, high), (-1, low)):
        beyond = np.nan_to_num(sign * (now - edge) / deviation)
        margin = np.clip(_SOFT * _softness(sign * was) / deviation, _BEYOND_AN_EDGE, _BEYOND_RANGE)
        margin = margin if is_measured else _BEYOND_RANGE
        far = np.flatnonzero(beyond > margin)
        if weights[far].sum() < 1:
            continue
        far = far[np.argsort(-beyond[far])]
        reach = beyond[far[np.searchsorted(np.cumsum(weights[far]), 1 - 1e-9)]]
        group, between = beyond > 2 / 3 * reach, (beyond > reach / 3) & (beyond <= 2 / 3 * reach)
        if between.sum() > _VALLEY * group.sum():
            continue
        drift, (usual, largest) = old.drift(name), _steps(was)
        least = max(margin + _FOR_DRIFT * drift, _MARGIN * _strays(sign * was) / deviation)
        may_wander = reach <= _BEYOND_DRIFT * min(drift / DRIFTING, 1)
        is_far = reach > least and (not may_wander or _leap(now, beyond > 0) > _JUMP * usual)
        leaps = new.is_log and is_measured and _leap(now, group | between) > _JUMP * largest
        if is_far or leaps:
            yield group | between


def _softness(values: Floats) -> float:
    """The width of the upper tail: next to nothing at a limit, such as a standby load."""
    return float(np.ptp(np.quantile(values, [1 - _SHOULDER, 1 - _TAIL])))


def _steps(values: Floats) -> Floats:
    """A large step from one reading to the next, and one of the very largest."""
    steps = np.abs(np.diff(values))
    return np.quantile(steps[steps > 0], [1 - _LEAST_SHARE, 1 - _TAIL])


def _leap(values: Floats, chosen: Mask) -> float:
    """The largest step to, from or among these rows."""
    known = ~np.isnan(values)
    steps, chosen = np.abs(np.diff(values[known])), chosen[known]
    return float(steps[chosen[1:] | chosen[:-1]].max(initial=0))


def _strays(values: Floats) -> float:
    """How far a fold reaches above the range of the others."""
    return max(
        float(
            np.quantile(values[fold], 1 - _LEAST_SHARE)
            - np.quantile(np.delete(values, fold), 1 - _TAIL)
        )
        for fold in _folds(len(values))
    )


def _new_categories(name: str, old: Period, new: Period) -> Iterator[Mask]:
    """Not in a column whose values keep changing, such as a batch's name."""
    was, now = (as_labels(each.frame[name]) for each in (old, new))
    unseen = (~now.is_in(was.drop_nulls().unique().implode())).fill_null(False).to_numpy()
    if _weights(new)[unseen].sum() < 1:
        return
    folds = pl.DataFrame({"value": was, "fold": np.arange(len(old)) * _FOLDS // len(old)})
    in_one_fold = folds.drop_nulls().select(pl.n_unique("fold").over("value") == 1).to_series()
    if new.share(unseen) > 2 * _FOLDS * in_one_fold.sum() / len(old):
        yield unseen


def _new_combination(names: list[str], old: Period, new: Period) -> Iterator[Mask]:
    """Ordinary readings that never came together, in the columns that tell the states apart."""
    known_rows, rows = evenly(len(old), _MOST_POINTS), evenly(len(new), _MOST_POINTS)
    names = [
        name for name in names if _explained(name, old) > _EXPLAINED and old.drift(name) < DRIFTING
    ]
    if not names:
        return
    known, points = (
        np.column_stack([each.numbers(name)[some] / old.readings(name).std() for name in names])
        for each, some in ((old, known_rows), (new, rows))
    )
    known, is_whole = known[~np.isnan(known).any(1)], ~np.isnan(points).any(1)
    points, rows = points[is_whole], rows[is_whole]
    fewest = max(int(_LEAST_SHARE * len(points)), _LEAST_IN_A_TABLE)
    if min(len(known), len(points)) < _FOLDS * fewest:
        return
    strays = [_distance(known[fold], np.delete(known, fold, 0)) for fold in _folds(len(known))]
    usual = np.quantile(np.concatenate(strays), 1 - _LEAST_SHARE)
    distances = _distance(points, known)
    far = np.flatnonzero(distances > max(_MARGIN * usual, _LEAST_DISTANCE))
    if len(far) < fewest:
        return
    core = far[distances[far] > _COMPACT * _distance(points[far], points, fewest)]
    if len(core) >= fewest:
        members = rows[far[_distance(points[far], points[core], 1) < distances[far]]]
        # Each row that was not drawn goes with the last that was.
        drawn = evenly(len(new), _MOST_POINTS)
        yield np.repeat(np.isin(drawn, members), np.diff(drawn, append=len(new)))


def _distance(points: Floats, known: Floats, neighbour: int = _NEIGHBOUR) -> Floats:
    return nearest(points, known, neighbour)[1][:, -1]


def _explained(name: str, period: Period) -> float:
    assert period.labels is not None
    values, (labels, codes) = period.numbers(name), label_codes(period.labels)
    values, codes = values[~np.isnan(values)], codes[~np.isnan(values)]
    if not len(values) or not values.var():
        return 0.0
    return float(group_means(values[:, None], codes, len(labels))[codes].var() / values.var())
