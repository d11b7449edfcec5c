"""Anchors: the widest conjunction around one row that keeps a precision, with a bound on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log

import numpy as np
import polars as pl
from scipy.special import betaincinv

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.formulas import Formula
from lumpsplit.explain.group import Group
from lumpsplit.explain.sampling import Codes, head_with_all_groups
from lumpsplit.explain.search import RuleSearch
from lumpsplit.explain.thresholds import Thresholds
from lumpsplit.features.arrays import Mask
from lumpsplit.rules.model import Expression

# From wide rules to pure ones: the weight of coverage against precision in each search.
_BETAS = (1.0, 0.6, 0.36, 0.22, 0.13, 0.06)
_WIDTHS = (3, 24)
_SAMPLE = 6_000
_SAMPLED_OF_EACH = 600


@dataclass(frozen=True)
class Anchor:
    """A condition that holds for the row; None where the row's class needs none, or has none."""

    condition: Expression | None
    precision: float  # on all the rows
    coverage: float  # the share of the class's rows that it covers
    share: float  # the share of all rows that it covers
    # The precision is at least this, with the confidence asked for. It is None where the rows
    # are too few or too mixed to prove the target; the condition is then the purest found.
    lower_bound: float | None


@dataclass(frozen=True)
class Target:
    precision: float
    confidence: float
    max_conditions: int


def lower_bound(hits: int, rows: int, risk: float) -> float:
    """Clopper and Pearson's exact bound: the true share is lower with probability `risk`."""
    return float(betaincinv(hits, rows - hits + 1, risk)) if hits else 0.0


class AnchorSearch:
    """Anchors for the rows of `centres`, among rows that are in random order.

    Rules are searched for on some rows and checked on the others, so that the search can't
    flatter the bound.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        kinds: Mapping[str, Kind],
        codes: Codes,
        centres: pl.DataFrame,
        centre_codes: Codes,
    ) -> None:
        self._n_centres = centres.height
        self._codes = np.concatenate([centre_codes, codes])
        sample = head_with_all_groups(np.arange(len(codes)), codes, _SAMPLE, _SAMPLED_OF_EACH)
        self._is_searched = sample % 2 == 0  # the rest are kept back for the check
        self._is_checked = np.ones(len(self._codes), np.bool_)
        self._is_checked[: self._n_centres] = False
        self._is_checked[self._n_centres + sample[self._is_searched]] = False
        self._sample_codes = np.concatenate([centre_codes, codes[sample]])
        everything = pl.concat([centres, frame], how="vertical_relaxed")
        searched = everything[np.concatenate([np.arange(centres.height), centres.height + sample])]
        self._search, self._thresholds = RuleSearch(searched, kinds), Thresholds(everything)

    def around(self, centre: int, target: Target) -> Anchor:
        inside = self._codes == self._codes[centre]
        checked = Group(inside, self._is_checked)
        risk = (1 - target.confidence) / (len(_BETAS) + 1)  # shared among all the checks
        formula: Formula | None = None
        bound = lower_bound(*checked.count(checked.among), risk)
        if checked.n_inside * log(target.precision) <= log(risk):  # or nothing could pass
            for beta in _BETAS:
                if bound >= target.precision:
                    break
                formula = self._best(centre, self._is_searched, beta, target)
                if formula is not None:
                    bound = lower_bound(*checked.count(formula.rows), risk)
        if bound < target.precision:
            return self._unproved(centre, target)
        return self._anchor(centre, formula, bound)

    def _unproved(self, centre: int, target: Target) -> Anchor:
        """The purest rule, from every sampled row; a wider beam tries again if it falls short."""
        rows = np.ones_like(self._is_searched)
        for width in _WIDTHS:
            anchor = self._anchor(centre, self._best(centre, rows, _BETAS[-1], target, width), None)
            if anchor.precision >= target.precision:
                break
        return anchor

    def _best(
        self, centre: int, rows: Mask, beta: float, target: Target, width: int = 0
    ) -> Formula | None:
        among = np.concatenate([np.arange(self._n_centres) == centre, rows])
        group = Group(self._sample_codes == self._codes[centre], among, beta=beta, around=centre)
        formula = self._search.best_formula(group, target.max_conditions, width=width)
        return None if formula is None else self._thresholds.recount(formula)

    def _anchor(self, centre: int, formula: Formula | None, bound: float | None) -> Anchor:
        places = np.arange(len(self._codes))
        inside, is_data = self._codes == self._codes[centre], places >= self._n_centres
        data = Group(inside, is_data)
        hits, covered = data.count(data.among if formula is None else formula.rows)
        with_centre = Group(inside, is_data | (places == centre))
        return Anchor(
            None if formula is None else self._thresholds.finish(formula, with_centre),
            precision=hits / max(covered, 1),
            coverage=hits / max(data.n_inside, 1),
            share=covered / data.n_among,
            lower_bound=bound,
        )
