"""Learn a rulebook that gives rows their labels without reading any label."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.data.sampling import Codes, assign_folds, head_with_all_groups, random_order
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.partition import assign_parts
from lumpsplit.explain.rule_lists import ListLearner, incomplete_columns
from lumpsplit.explain.temporal.lag_features import WORTH_A_LOOK, Line, Log, clearly_helps
from lumpsplit.explain.word_sums import WordSums
from lumpsplit.features.arrays import Mask
from lumpsplit.rules.model import Rule
from lumpsplit.rules.rulebook import Rulebook

_FOLDS = 5
_ENOUGH_HELD_OUT = 600
_ENOUGH_IN_TIME = 6_000
_FEWEST_IN_TIME = 1_000
_ROWS_A_WINDOW = 20
_MOST_ROWS = 100_000
_MOST_TEXTS = 20_000
_KEPT_OF_EACH = 100
_WORTH_THE_LENGTH = 0.02  # the accuracy that sums of words must add to a plain list


class _Listed:
    """A list learned from the `rows` of a frame, with the methods of `WordSums`."""

    def __init__(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, rows: Mask
    ) -> None:
        learner = ListLearner(
            frame.filter(rows), kinds, codes[rows], incomplete_columns(frame, kinds)
        )
        self._frame, self._steps = frame, learner.several()

    def conditions(self) -> list[Line]:
        return [*self._steps]

    def label(self) -> Codes:
        return assign_parts(self._frame, self._steps)


Learner = Callable[[Mask], _Listed | WordSums]


def learn_rulebook(
    frame: pl.DataFrame,
    kinds: Mapping[str, Kind],
    labels: pl.Series,
    target: str,
    random_state: int,
    log: Log | None = None,
) -> tuple[Rulebook, float]:
    """A rulebook learned from the labelled rows, and the accuracy to expect on new rows.

    The accuracy is that of rulebooks learned in the same way without the rows that they are
    tested on, or any copy of those. It is 0 where all rows are the same, so none can be held out.
    If the table is a `log`, the rules look back where that clearly helps on unseen periods.
    """
    labels = as_labels(labels)
    labelled = np.flatnonzero(labels.is_not_null().to_numpy())
    frame, labels = frame.filter(labels.is_not_null()), labels.drop_nulls()
    if labels.is_empty():
        raise LumpsplitError("No row has a label, so there is nothing to learn rules from.")
    kinds = {name: kind for name, kind in kinds.items() if name.casefold() != target.casefold()}
    texts = sorted(name for name, kind in kinds.items() if kind is Kind.TEXT)
    names, codes = label_codes(labels)
    order = random_order(frame, kinds, codes, random_state)
    rows = head_with_all_groups(order, codes, _MOST_TEXTS if texts else _MOST_ROWS, _KEPT_OF_EACH)
    every_code, frame, codes = codes, frame[rows], codes[rows]
    fold_of = assign_folds(frame, kinds, codes, _FOLDS, random_state)

    learner: Learner = partial(_Listed, frame, kinds, codes)
    accuracy = _held_out_accuracy(learner, codes, fold_of)
    to_beat = accuracy + _WORTH_THE_LENGTH
    for name in texts:
        rival = partial(WordSums, frame[name], codes)
        if to_beat < 1 and (rival_accuracy := _held_out_accuracy(rival, codes, fold_of)) > to_beat:
            learner, accuracy, to_beat = rival, rival_accuracy, rival_accuracy
    learnt = learner(np.ones(len(codes), np.bool_))
    conditions = learnt.conditions()
    if log is not None:
        row_codes, wrong = np.full(log.frame.height, -1), np.zeros(log.frame.height, np.bool_)
        row_codes[labelled], wrong[labelled[rows]] = every_code, learnt.label() != codes
        timed = accuracy < 1 - WORTH_A_LOOK and _in_time(
            replace(log, kinds=kinds), row_codes, wrong, labelled[rows], learner
        )
        conditions, accuracy = timed or (conditions, accuracy)
    rules = [Rule(target, str(names[code]), condition) for code, condition in conditions]
    comment = "The first rule that holds gives the label."
    return Rulebook.from_statements(rules, comment, log.ordering if log else None), accuracy


def _in_time(
    log: Log, codes: Codes, wrong: Mask, rows: Codes, plain: Learner
) -> tuple[list[Line], float] | None:
    """A list that looks back and its accuracy, if it beats the `plain` learner of these rows."""
    readings = log.readings(codes, wrong)
    if readings is None:
        return None
    # Neighbours share their windows, and a list that saw them all would learn each one's errors.
    thinned = np.zeros(len(rows), np.bool_)
    size = max(len(rows) // _ROWS_A_WINDOW, _FEWEST_IN_TIME)
    thinned[head_with_all_groups(np.arange(len(rows)), codes[rows], size, _KEPT_OF_EACH)] = True

    def learner(taken: Mask) -> _Listed:
        return _Listed(readings.frame[rows], readings.kinds, codes[rows], taken & thinned)

    folds = log.folds(_FOLDS)[rows].astype(np.intp)
    # Neighbours err together, so a few hundred rows would say little.
    accuracy, before = (
        _held_out_accuracy(each, codes[rows], folds, _ENOUGH_IN_TIME) for each in (learner, plain)
    )
    if not clearly_helps(1 - accuracy, 1 - before):
        return None
    return readings.written_list(learner(np.ones(len(rows), np.bool_)).conditions()), accuracy


def _held_out_accuracy(
    learner: Learner, codes: Codes, fold_of: Codes, enough: int = _ENOUGH_HELD_OUT
) -> float:
    """Hold out fold after fold, until enough rows have been tested."""
    right = tested = 0
    for fold in np.unique(fold_of):
        held = fold_of == fold
        if tested < enough and not held.all():
            right += int(np.count_nonzero(learner(~held).label()[held] == codes[held]))
            tested += int(np.count_nonzero(held))
    return right / max(tested, 1)
