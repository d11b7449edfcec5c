"""A threshold on a short weighted sum of columns, for groups that no box can part."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.rules.model import Arithmetic, Column, Compare, Constant, Expression

_MOST_TERMS = 12
_ROWS_A_TERM = 10


def weighted_rule(
    frame: pl.DataFrame, kinds: Mapping[str, Kind], inside: Mask
) -> Expression | None:
    """The fewest columns whose weighted sum marks `inside` about as well as any."""
    names = [name for name in kinds if frame[name].dtype.is_numeric() and kinds[name] != Kind.TEXT]
    if len(names) < 2:
        return None
    values = frame[names].cast(pl.Float64).to_numpy()
    values = np.where(np.isfinite(values), values, np.nan)
    fits = []
    for chosen, weights in _forward_fits(values, inside):
        sums = values[:, chosen] @ weights
        fits.append((_errors(sums, inside), chosen, weights, sums))
    if not fits:
        return None
    enough = min(fit[0] for fit in fits) + 0.005 * min(inside.sum(), (~inside).sum())
    _, chosen, weights, sums = next(fit for fit in fits if fit[0] <= enough)

    known = ~np.isnan(sums)
    # Rounded, so that equal sums are equal however they were added up.
    rounded = pl.Series("sum", sums[known]).round_sig_figs(12)
    search = RuleSearch(rounded.to_frame(), {"sum": Kind.NUMERIC})
    threshold = search.best(inside[known], max_conditions=1)
    if not isinstance(threshold, Compare):
        return None
    return replace(threshold, left=_sum([names[position] for position in chosen], weights))


def _forward_fits(values: Floats, inside: Mask) -> Iterator[tuple[list[int], Floats]]:
    """Discriminants on more and more columns, with round weights of which the first is one."""
    known = ~np.isnan(values)
    chosen: list[int] = []
    for _ in range(1 + min(_MOST_TERMS, len(values) // _ROWS_A_TERM)):
        rows = known[:, chosen].all(1)
        if min(inside[rows].sum(), (~inside[rows]).sum()) < 3:
            return
        seen = known[rows]
        centred = np.where(seen, values[rows], 0)
        centred = (centred - centred.sum(0) / np.maximum(seen.sum(0), 1)) * seen
        spreads = np.where(centred.std(0) > 0, centred.std(0), np.inf)
        centred, target = centred / spreads, inside[rows] - inside[rows].mean()
        if len(chosen) > 1:
            slopes = np.linalg.lstsq(centred[:, chosen], target)[0]
            weights, residuals = slopes / spreads[chosen], target - centred[:, chosen] @ slopes
            # Among many columns some fit by chance (Foster and George's risk inflation criterion).
            by_chance = values.shape[1] ** (-2 * len(chosen) / len(target))
            if weights[0] and residuals.var() < by_chance * target.var():
                yield chosen, np.array([float(f"{weight:.3g}") for weight in weights / weights[0]])
        # What each column adds to those chosen; a filled value would blur it, so none is.
        basis = np.linalg.qr(centred[:, chosen])[0]
        unexplained = centred - basis @ (basis.T @ centred)
        unexplained *= seen
        gains = (target @ unexplained) ** 2 / ((unexplained**2).sum(0) + 1e-6 * len(target))
        gains[chosen] = 0
        if gains.max() <= 1e-9:
            return
        chosen = [*chosen, int(gains.argmax())]


def _errors(sums: Floats, inside: Mask) -> float:
    """The rows on the wrong side of the best threshold; one with no sum is a tenth of an error."""
    known = ~np.isnan(sums)
    ordered = inside[known][np.argsort(sums[known])]
    wrong = np.cumsum(np.where(ordered, 1, -1)) + (~ordered).sum()
    return min(wrong.min(), len(ordered) - wrong.max()) + 0.1 * (~known).sum()


def _sum(names: list[str], weights: Floats) -> Expression:
    total: Expression = Column(names[0])
    for name, weight in zip(names[1:], weights[1:].tolist(), strict=True):
        term: Expression = Column(name)
        if abs(weight) != 1:
            term = Arithmetic("*", Constant(abs(weight)), term)
        total = Arithmetic("+" if weight > 0 else "-", total, term)
    return total
