"""Anchors: the widest conjunction around one row that keeps a precision, with a bound on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from math import log

import numpy as np
import polars as pl
from scipy.special import betaincinv

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.blending import blend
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
    """Anchors among rows that are in random order.

    Rules are searched for on some rows and checked on the others, so that the search can't
    flatter the bound. Where that proves nothing, they come from all sampled rows and, in a
    small table, from blends of them too.
    """

    def __init__(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, seed: int
    ) -> None:
        sample = head_with_all_groups(np.arange(len(codes)), codes, _SAMPLE, _SAMPLED_OF_EACH)
        searched = sample[sample % 2 == 0]
        blended = blend(frame, kinds, codes, seed)
        self._kinds = kinds
        self._searched = frame[searched], codes[searched]
        self._sampled = blended or (frame[sample], codes[sample])
        self._frame, self._codes = blended or (frame, codes)
        self._is_real = np.arange(len(self._codes)) < len(codes)
        self._is_checked = self._is_real.copy()
        self._is_checked[searched] = False

    def around(self, centre: pl.DataFrame, code: int, target: Target) -> Anchor:
        """The anchor of a frame's only row, which is of the group `code`."""
        # The centre is row 0 of every table here.
        thresholds = Thresholds(pl.concat([centre, self._frame], how="vertical_relaxed"))
        inside = np.append(True, self._codes == code)
        checked = Group(inside, np.append(False, self._is_checked))
        risk = (1 - target.confidence) / (len(_BETAS) + 1)  # shared among all the checks
        if checked.n_inside * log(target.precision) <= log(risk):  # or nothing could pass
            attempts = [(beta, _WIDTHS[0]) for beta in _BETAS]
            found = self._formulas(centre, code, self._searched, attempts, target)
            for formula in chain([None], found):
                formula = formula and thresholds.recount(formula)
                bound = lower_bound(
                    *checked.count(formula.rows if formula else checked.among), risk
                )
                if bound >= target.precision:
                    return self._anchor(formula, thresholds, inside, bound)
        attempts = [(_BETAS[-1], width) for width in _WIDTHS]
        for formula in self._formulas(centre, code, self._sampled, attempts, target):
            anchor = self._anchor(formula and thresholds.recount(formula), thresholds, inside, None)
            if anchor.precision >= target.precision:
                break
        return anchor

    def _formulas(
        self,
        centre: pl.DataFrame,
        code: int,
        rows: tuple[pl.DataFrame, Codes],
        attempts: list[tuple[float, int]],
        target: Target,
    ) -> Iterator[Formula | None]:
        """The best conjunction for each beta and width of beam."""
        search = RuleSearch(pl.concat([centre, rows[0]], how="vertical_relaxed"), self._kinds)
        for beta, width in attempts:
            group = Group(np.append(True, rows[1] == code), beta=beta, around=0)
            yield search.best_formula(group, target.max_conditions, width=width)

    def _anchor(
        self, formula: Formula | None, thresholds: Thresholds, inside: Mask, bound: float | None
    ) -> Anchor:
        """The rounded condition, counted on the real rows."""
        data = Group(inside, np.append(False, self._is_real))
        hits, covered = data.count(formula.rows if formula else data.among)
        return Anchor(
            None if formula is None else thresholds.finish(formula, Group(inside)),
            precision=hits / max(covered, 1),
            coverage=hits / max(data.n_inside, 1),
            share=covered / data.n_among,
            lower_bound=bound,
        )
