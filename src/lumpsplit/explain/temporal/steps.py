"""Steps that assign a log's rows to parts by looking back, where that clearly helps."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lumpsplit.explain.partition import Forms, PartStep, assign_parts, learn_forms
from lumpsplit.explain.search.marker import Preferences, missing_in
from lumpsplit.explain.temporal.lag_features import WORTH_A_LOOK, Log, clearly_helps
from lumpsplit.features.arrays import Ints, Mask


def forms_in_time(
    log: Log,
    row_parts: Ints,
    learnt_from: Ints,
    plain: Sequence[PartStep],
    preferences: Preferences,
) -> tuple[Forms, pl.DataFrame] | None:
    """Steps that beat the `plain` ones, and the table with a column for each call in them."""
    own = row_parts >= 0
    parts, wrong = row_parts[own], np.zeros(len(row_parts), bool)

    def error(mistaken: Mask) -> float:
        return float(np.mean(np.bincount(parts, mistaken) / np.bincount(parts)))

    wrong[own] = assign_parts(log.frame.filter(own), plain) != parts
    plain_error = error(wrong[own])
    readings = log.readings(row_parts, wrong) if plain_error > WORTH_A_LOOK else None
    if readings is None:
        return None
    # The rows that open a series need no stand-ins, and get one step between them.
    known = learnt_from[~missing_in(readings.frame[learnt_from], readings.seldom_missing).any(1)]
    known = known if len(np.unique(row_parts[known])) > parts.max() else learnt_from
    sample = readings.frame[known], readings.kinds, row_parts[known], preferences.of_rows(known)
    forms = [[PartStep(p, readings.written(c)) for p, c in form] for form in learn_forms(*sample)]
    read = readings.read_by(step.condition for steps in forms for step in steps)
    frame = log.frame.hstack(readings.frame[read])
    for steps in forms:
        calls = readings.read_by(step.condition for step in steps)
        if calls and (assign_parts(frame.filter(own), steps) < 0).any():
            steps.append(PartStep(int(np.bincount(parts).argmax()), readings.missing(calls)))
    timed_error = error(assign_parts(frame.filter(own), forms[-1]) != parts)
    return (forms, frame) if read and clearly_helps(timed_error, plain_error) else None
