"""Anchors: the widest conjunction around one row that keeps a precision, with a bound on it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import betaincinv

from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import Codes, head_with_all_groups
from lumpsplit.explain.search.blending import blend
from lumpsplit.explain.search.formulas import Formula, join, leaves
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.search.thresholds import Thresholds
from lumpsplit.rules.model import Expression

# From wide rules to pure ones: the weight of coverage against precision in each search.
_BETAS = (1.0, 0.6, 0.36, 0.22, 0.13, 0.06)
_WIDTHS = (3, 24)
# A second rule backs up the first only if it is good by itself, and is about the same rows.
_PRECISION_OF_A_SECOND = 0.8
_KEPT_BY_A_SECOND = 0.25
_SHAKE = 0.65  # enough to spread each class beyond its rows, so that rules keep their distance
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

    @property
    def meets_target(self) -> bool:
        """Whether the target is proved. `precision` can't say: the rule was fitted to its rows."""
        return self.lower_bound is not None


@dataclass(frozen=True)
class PrecisionTarget:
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
        blended = blend(frame, kinds, codes, seed, _SHAKE)
        self._kinds = kinds
        self._searched = frame[searched], codes[searched]
        self._sampled = blended or (frame[sample], codes[sample])
        self._frame, self._codes = blended or (frame, codes)
        self._is_real = np.arange(len(self._codes)) < len(codes)
        self._is_checked = self._is_real.copy()
        self._is_checked[searched] = False

    def around(self, centre: pl.DataFrame, code: int, target: PrecisionTarget) -> Anchor:
        """The anchor of a frame's only row, which is of the group `code`."""
        thresholds = Thresholds(_centre_first(centre, self._frame))
        inside = np.append(True, self._codes == code)
        real = Group(inside, np.append(False, self._is_real))
        formula, bound = self._proved(centre, code, target, thresholds) or (
            self._purest(centre, code, target, thresholds, real),
            None,
        )
        hits, covered = real.count(formula.rows if formula else real.among)
        return Anchor(
            None if formula is None else thresholds.finish(formula, Group(inside)),
            precision=hits / max(covered, 1),
            coverage=hits / max(real.n_inside, 1),
            share=covered / real.n_among,
            lower_bound=bound,
        )

    def _proved(
        self, centre: pl.DataFrame, code: int, target: PrecisionTarget, thresholds: Thresholds
    ) -> tuple[Formula | None, float] | None:
        """The widest rule whose bound reaches the target, with that bound."""
        checked = Group(np.append(True, self._codes == code), np.append(False, self._is_checked))
        risk = (1 - target.confidence) / (len(_BETAS) + 1)  # shared among all the checks
        if lower_bound(checked.n_inside, checked.n_inside, risk) < target.precision:
            return None
        if (bound := lower_bound(checked.n_inside, checked.n_among, risk)) >= target.precision:
            return None, bound
        frame, codes = self._searched
        search = RuleSearch(_centre_first(centre, frame), self._kinds)
        for beta in _BETAS:
            group = Group(np.append(True, codes == code), beta=beta, around=0)
            if found := search.best_formula(group, target.max_conditions):
                found = thresholds.recount(found)
                hits, covered = checked.count(found.rows)
                if (bound := lower_bound(hits, covered, risk)) >= target.precision:
                    return found, bound
                if lower_bound(hits, hits, risk) < target.precision:
                    break  # too narrow to be proved even if pure, and the next is narrower
        return None

    def _purest(
        self,
        centre: pl.DataFrame,
        code: int,
        target: PrecisionTarget,
        thresholds: Thresholds,
        real: Group,
    ) -> Formula | None:
        """The purest rule; where it rests on few rows, joined by a second on other columns."""
        frame, codes = self._sampled
        search = RuleSearch(_centre_first(centre, frame), self._kinds)
        group = Group(np.append(True, codes == code), beta=_BETAS[-1], around=0)
        for width in _WIDTHS:
            if (first := search.best_formula(group, target.max_conditions, width=width)) is None:
                return None
            found = thresholds.recount(first)
            hits, covered = real.count(found.rows)
            if hits >= target.precision * covered:
                break
        if lower_bound(hits, covered, 1 - target.confidence) >= target.precision:
            return found
        used = {leaf.column for _, leaf in leaves(found)}
        if (second := search.best_formula(group, target.max_conditions - found.size, used)) is None:
            return found
        second = thresholds.recount(second)
        both, (own_hits, own) = join(True, found, second), real.count(second.rows)
        agrees = real.count(both.rows)[0] >= _KEPT_BY_A_SECOND * hits
        return both if agrees and own_hits >= _PRECISION_OF_A_SECOND * own else found


def _centre_first(centre: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
    if centre.schema == frame.schema:
        return centre.vstack(frame)
    return pl.concat([centre, frame], how="vertical_relaxed")
