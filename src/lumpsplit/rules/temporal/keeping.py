"""Let rows keep the state of the row before: the value `previous(target)`."""

import numpy as np
import polars as pl

from lumpsplit.rules.engine.outcomes import UNDECIDABLE, TargetOutcome
from lumpsplit.rules.temporal.past import Past
from lumpsplit.rules.temporal.windows import last_known

_UNCOVERED, _UNDECIDABLE, _FIRST_LABEL = 0, 1, 2


def keep_by_rules(decision: TargetOutcome, keeping: np.ndarray, past: Past) -> None:
    """Change the decision for the rows won by a rule whose value is to keep the state."""
    found, outcomes = _earlier(decision, keeping, past, "rules")
    # The strongest of the rules' numbers is that of a rule which can't be decided.
    lost = np.where(past.timeless, decision.outcomes.first_amendment - 1, 0)
    _settle(decision, keeping, np.where(found, outcomes, lost), decision.rows.copy())


def keep_by_amendment(decision: TargetOutcome, matched: np.ndarray, number: int, past: Past) -> int:
    """Change the decision for the rows that an amendment matches; how many change their label."""
    found, outcomes = _earlier(decision, matched, past, number - decision.outcomes.first_amendment)
    ends = _lasting_numbers(decision, past)
    changed = matched & found & (ends[outcomes] != ends[decision.rows])
    _settle(decision, changed, outcomes, np.full(len(matched), number))
    return int(np.count_nonzero(changed))


def _earlier(
    decision: TargetOutcome, keeping: np.ndarray, past: Past, line: object
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each row's series has an earlier row that is not keeping, and an outcome like its."""
    ends = _lasting_numbers(decision, past)
    own = pl.Series(ends[decision.rows]).set(pl.Series(keeping), None)
    earlier = past.look((decision.target, line), last_known, own)
    outcome_of = np.zeros(ends.max() + 1, np.intp)
    outcome_of[ends[::-1]] = np.arange(len(ends))[::-1]
    return earlier.is_not_null().to_numpy(), outcome_of[earlier.fill_null(0).to_numpy()]


def _lasting_numbers(decision: TargetOutcome, past: Past) -> np.ndarray:
    """For each outcome, a number that means the same label in every frame."""
    known = past.memory.labels.setdefault(decision.target, {})
    outcomes = decision.outcomes
    return np.array(
        [
            (_UNDECIDABLE if reason == UNDECIDABLE else _UNCOVERED)
            if label is None
            else known.setdefault(label, _FIRST_LABEL + len(known))
            for label, reason in zip(outcomes.labels, outcomes.reasons, strict=True)
        ]
    )


def _settle(
    decision: TargetOutcome, rows: np.ndarray, outcomes: np.ndarray, lines: np.ndarray
) -> None:
    labelled = decision.outcomes.labels.is_not_null().to_numpy()[outcomes[rows]]
    decision.causes[rows] = np.where(labelled, lines[rows], outcomes[rows])
    decision.rows[rows] = outcomes[rows]
