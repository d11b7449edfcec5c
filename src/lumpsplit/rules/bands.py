"""Cut a signal into load bands from its nominal value, as in section 4.2.1 of the KnAC paper."""

import math
from collections.abc import Iterable
from itertools import pairwise
from numbers import Real

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.model import Call, Column, Compare, Constant, Expression, Rule
from lumpsplit.rules.printing import show_value
from lumpsplit.rules.rulebook import Rulebook

EDGES = (10, 40, 80, 100)
NAMES = ("idle", "low load", "medium load", "high load", "overload")


def load_bands(
    column: str,
    nominal: float,
    *,
    edges: Iterable[float] = EDGES,
    names: Iterable[str] | None = None,
    target: str | None = None,
    signed: bool = False,
) -> Rulebook:
    """Rules that give `target`, by default `COLUMN_load`, the band of each reading.

    `edges` are percentages of `nominal`, and a reading on one is in the band below. A current that
    flows backwards is a load too, so the sign is ignored unless `signed`. A missing reading has no
    band. Put the text before rules that read the target.
    """
    target = f"{column}_load" if target is None else target
    if not all(isinstance(name, str) and name.strip() for name in (column, target)):
        raise LumpsplitError("The column and the target each need a name, such as drum_current.")
    if target.casefold() == column.casefold():
        raise LumpsplitError(f"The bands would replace {column!r}. Name another target.")
    if not _is_number(nominal) or nominal <= 0:
        raise LumpsplitError(f"The nominal value must be a number above 0, not {nominal!r}.")
    percents = _checked_edges(edges, signed)
    bands = _checked_names(names, percents)
    # Twelve digits drop the noise of binary fractions: 10% of 3 is 0.3.
    cuts = [Constant(float(f"{float(nominal) * percent / 100:.12g}")) for percent in percents]
    reading: Expression = Column(column) if signed else Call("abs", (Column(column),))
    tests = [*(Compare("<=", reading, cut) for cut in cuts), Compare(">", reading, cuts[-1])]
    listed = ", ".join(f"{show_value(percent)}%" for percent in percents)
    return Rulebook.from_statements(
        (Rule(target, band, test) for band, test in zip(bands, tests, strict=True)),
        f"Load bands of {column}: cut at {listed} of the nominal {show_value(float(nominal))}.",
    )


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _checked_edges(edges: Iterable[float], signed: bool) -> list[float]:
    given = list(edges) if isinstance(edges, Iterable) else [edges]
    if not given or not all(map(_is_number, given)) or any(a >= b for a, b in pairwise(given)):
        raise LumpsplitError(
            f"The edges must be percentages in rising order, such as 10, 40, 80, 100, not {given}."
        )
    if given[0] < 0 and not signed:
        raise LumpsplitError("An edge below 0 needs signed bands, since these ignore the sign.")
    return list(map(float, given))


def _checked_names(names: Iterable[str] | None, percents: list[float]) -> list[str]:
    if names is None and len(percents) == len(EDGES) and percents[0] >= 0:
        return list(NAMES)
    if names is None:
        edges = [f"{show_value(percent)}%" for percent in percents]
        between = (f"{low} to {high}" for low, high in pairwise(edges))
        return [f"up to {edges[0]}", *between, f"over {edges[-1]}"]
    given = [str(name).strip() for name in ([names] if isinstance(names, str) else names)]
    if len(given) != len(percents) + 1 or not all(given):
        raise LumpsplitError(
            f"These edges make {len(percents) + 1} bands. Give a name for each, not {given}."
        )
    return given
