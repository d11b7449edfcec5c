"""Candidate cuts through a set of rows."""

from typing import NamedTuple

from lumpsplit.features.arrays import Floats, Mask


class Cuts(NamedTuple):
    """One cut a row, and one of the table's rows a column. Each cut is at score zero."""

    strengths: Floats  # of the valley among the rows that proposed it
    blurred: Floats  # the scores in which to look for a valley
    crisp: Floats  # the scores that say on which side a row is

    def only(self, kept: Mask) -> "Cuts":
        return Cuts(self.strengths[kept], self.blurred[kept], self.crisp[kept])
