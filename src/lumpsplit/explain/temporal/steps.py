"""Steps that deal a log's rows out among parts by looking back, where that clearly helps."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lumpsplit.explain.partition import PartStep, assign_parts, learn_steps
from lumpsplit.explain.temporal.lag_features import WORTH_A_LOOK, Log, clearly_helps
from lumpsplit.features.arrays import Ints, Mask


def steps_in_time(
    log: Log, row_parts: Ints, learnt_from: Ints, plain: Sequence[PartStep]
) -> tuple[list[PartStep], pl.DataFrame] | None:
    """Steps that beat the `plain` ones, and the table with a column for each call in them."""
    rows = np.flatnonzero(row_parts >= 0)
    parts, wrong = row_parts[rows], np.zeros(len(row_parts), bool)

    def error(mistaken: Mask) -> float:
        return float(np.mean(np.bincount(parts, mistaken) / np.bincount(parts)))

    wrong[rows] = assign_parts(log.frame.filter(row_parts >= 0), plain) != parts
    plain_error = error(wrong[rows])
    readings = log.readings(row_parts, wrong) if plain_error > WORTH_A_LOOK else None
    if readings is None:
        return None
    # The rows that open a series need no stand-ins, and get one step between them.
    sample = readings.frame[learnt_from]
    gaps = (sample[name].is_null().to_numpy() for name in readings.seldom_missing)
    known = learnt_from[~np.any([np.zeros(len(learnt_from), bool), *gaps], axis=0)]
    known = known if len(np.unique(row_parts[known])) > parts.max() else learnt_from
    found = learn_steps(readings.frame[known], readings.kinds, row_parts[known])
    steps = [PartStep(part, readings.written(condition)) for part, condition in found]
    read = readings.read_by(step.condition for step in steps)
    if not read:
        return None
    frame = log.frame.hstack(readings.frame[read])
    own = frame.filter(row_parts >= 0)
    if (assign_parts(own, steps) < 0).any():
        steps.append(PartStep(int(np.bincount(parts).argmax()), readings.missing(read)))
    return (
        (steps, frame)
        if clearly_helps(error(assign_parts(own, steps) != parts), plain_error)
        else None
    )
