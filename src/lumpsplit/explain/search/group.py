"""One group against the other rows, and how well a set of rows marks it."""

from math import log

import numpy as np

from lumpsplit.explain.search.bitsets import pack
from lumpsplit.explain.search.formulas import Formula
from lumpsplit.features.arrays import Mask

_LEAST_GAIN = 0.005  # a condition must put right this share of the smaller side
_NATS_FOR_ANY_RULE = 3.0  # odds of twenty to one against having found it in noise
_NEARLY_EXACT = 0.85


class Group:
    """The rows `inside`, to be told from the other rows of `among`.

    Coverage counts `beta` times as much as precision. Every rule must cover the row `around`.
    Where rows are made from others, `copies` of them are the evidence of one.
    """

    def __init__(
        self,
        inside: Mask,
        among: Mask | None = None,
        *,
        beta: float = 1.0,
        around: int | None = None,
        copies: float = 1,
    ) -> None:
        among = np.ones(len(inside), np.bool_) if among is None else np.asarray(among, np.bool_)
        self.inside_mask = np.asarray(inside, np.bool_) & among
        self.inside, self.among = pack(self.inside_mask), pack(among)
        self.around, self.copies = around, copies
        self.n_inside, self.n_among = self.inside.bit_count(), self.among.bit_count()
        self.smaller_side = min(self.n_inside, self.n_among - self.n_inside)
        self.head_start = max(beta**2 * self.n_inside, 1.0)
        # About what one misplaced row costs.
        self.fit_per_row = 1 / (self.head_start + self.n_inside)
        self.least_gain = _LEAST_GAIN * 2 * self.smaller_side * self.fit_per_row
        self.perfect_fit = self.fit(self.inside)

    def count(self, rows: int) -> tuple[int, int]:
        """How many of the rows are in the group, and how many are in play at all."""
        return (rows & self.inside).bit_count(), (rows & self.among).bit_count()

    def fit(self, rows: int) -> float:
        """F1, or for another `beta` the F-beta score times a constant."""
        hits, covered = self.count(rows)
        return 2 * hits / (self.head_start + covered)

    def merit(self, formula: Formula) -> float:
        """What the search climbs, among formulas of one length."""
        return self.fit(formula.rows) - formula.handicap

    def information(self, rows: int) -> float:
        """The log-likelihood of who is in the group, given only who is in `rows`."""
        hits, covered = self.count(rows)
        missed, uncovered = self.n_inside - hits, self.n_among - covered
        return (_log_likelihood(hits, covered) + _log_likelihood(missed, uncovered)) / self.copies

    def is_worth(self, longer: Formula, shorter: Formula | None) -> bool:
        """Whether the extra conditions gain more than a few rows, and more than chance would."""
        rows, extra, nats = self.among, longer.size, longer.nats + _NATS_FOR_ANY_RULE
        if shorter is not None:
            rows, extra, nats = shorter.rows, extra - shorter.size, longer.nats - shorter.nats
        if self.fit(longer.rows) - self.fit(rows) <= extra * self.least_gain:
            return False
        if self.around is not None:
            return True  # an anchor gives up rows to be pure, which this test would count as a loss
        if self.fit(longer.rows) >= _NEARLY_EXACT * self.perfect_fit:
            # A handful of rows can prove nothing, so there a rule need only fit.
            nats = min(nats, -0.25 * extra * self.information(self.among))
        return self.information(longer.rows) - self.information(rows) > nats


def _log_likelihood(hits: int, rows: int) -> float:
    return sum(count * log(count / rows) for count in (hits, rows - hits) if count)
