"""Split a log's label where a sensor holds one exact value, run after run, far from its others.

A valley test sees no width in such a part, and dithering blurs it. Its evidence is that it lasts
and comes back, so the confidence follows the number of runs, by Laplace's rule of succession.
"""

from collections.abc import Iterator

import numpy as np

from lumpsplit.compare.guards import SPLIT_GUARDS
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.splits import Split
from lumpsplit.data.kinds import Kind
from lumpsplit.evidence.split_test import FEWEST_ROWS, SplitTest
from lumpsplit.evidence.valley import valley_between
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means
from lumpsplit.features.timeseries.runs import run_lengths, run_starts
from lumpsplit.features.timeseries.signal import numbers_of

PLATEAU_GUARDS = tuple(guard for guard in SPLIT_GUARDS if guard.name in ("despite", "settings"))

_LASTING, _FEWEST_RUNS = 8, 3  # rows a run, and runs
_MOSTLY = 0.8  # of a part's rows are in such runs
_NEAR = 0.25  # of the step from the held value to the label's other rows
_FEW, _TAPERING = 0.05, 0.3  # the most rows near the value, and near zero in its own label
_EXPLAINED = 0.8  # of the column's variance, by the labels once they are split


def plateau_splits(labelled: LabelledSample) -> Iterator[Split]:
    """In the columns that tell the labels apart, of values that no other label has."""
    dataset, clock = labelled.dataset, labelled.dataset.clock
    if clock is None or clock.is_register or labelled.count < 2 or labelled.clusters_are_given:
        return
    own_positions = [labelled.positions([label]) for label in range(labelled.count)]
    for name in (name for name, kind in dataset.kinds.items() if kind is Kind.NUMERIC):
        values = numbers_of(dataset.filled[name])
        for label, positions in enumerate(own_positions):
            positions = positions[~np.isnan(values[labelled.rows[positions]])]
            levels, counts = np.unique(values[labelled.rows[positions]], return_counts=True)
            rows = np.minimum(counts, len(positions) - counts)
            for value in levels[rows >= max(FEWEST_ROWS, _FEW * len(positions))]:
                if split := _split(labelled, label, positions, values - value, value == 0):
                    yield split


def _split(
    labelled: LabelledSample, label: int, positions: Ints, offsets: Floats, is_zero: bool
) -> Split | None:
    """`offsets` (rows,) are from the held value.

    A reading may taper off to zero, which means off. Any other value must be left by a jump, or
    it is only the limit of a valve or a controller.
    """
    clock, distances = labelled.dataset.clock, np.abs(offsets[labelled.rows[positions]])
    assert clock is not None
    upper = distances > 0
    step = np.median(distances[upper])
    if np.mean(distances[upper] < _NEAR * step) > (_TAPERING if is_zero else _FEW):
        return None
    if not (grain := _grain(offsets[labelled.rows] / step, labelled.labels, label)):
        return None
    in_time, labels = np.abs(offsets[clock.rows]) / step, labelled.all_labels[clock.rows]
    known = ~np.isnan(in_time) & (labels >= 0)
    in_time, own, segments = in_time[known], labels[known] == label, clock.segments[known]
    runs = min(_lasting_runs(own & side, segments) for side in (in_time == 0, in_time > 0))
    edges = own[1:] & own[:-1] & np.diff(in_time == 0)
    jumps = np.abs(np.diff(in_time))[edges]
    if runs < _FEWEST_RUNS or not (is_zero or np.sum(jumps < 0.5) <= len(jumps) / 4):
        return None
    scores = distances / step - 0.5
    valley = valley_between(scores, -0.4, 0.1)
    test = SplitTest(upper, scores, valley.strength, valley.ratio)
    return Split(label, positions, upper * 1, test, {"runs": runs}, grain * (runs + 1) / (runs + 2))


def _grain(offsets: Floats, labels: Ints, label: int) -> float:
    """1 if the step is half as large as that to the nearest label, and 0 if it is no evidence.

    `offsets` (sampled rows,) are from the held value, in steps to the label's other rows.
    """
    known = ~np.isnan(offsets)
    offsets, labels, count = offsets[known], labels[known], int(labels.max()) + 1
    parts, others = np.where(offsets == 0, count, labels), np.setdiff1d(labels, label)
    near = group_means((np.abs(offsets) < _NEAR)[:, None] * 1.0, labels, count)[others]
    tamed = np.clip(offsets, *np.quantile(offsets, [0.01, 0.99]))
    means = group_means(tamed[:, None], parts, count + 1)[:, 0]
    if not len(others) or near.max() > _FEW or means[parts].var() < _EXPLAINED * tamed.var():
        return 0.0
    return float((2 / max(np.abs(means[others]).min(), 2)) ** 0.5)


def _lasting_runs(part: Mask, segments: Ints) -> int:
    """Their number, or 0 if the part mostly comes and goes."""
    lengths = run_lengths(part, segments)[part[run_starts(part, segments)]]
    lasting = lengths[lengths >= _LASTING]
    return len(lasting) if lasting.sum() >= _MOSTLY * lengths.sum() else 0
