"""Gates: thresholds on one to three marker genes, which tell the parts of a label apart."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.partition import PartStep, assign_parts
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.features.arrays import Ints
from lumpsplit.features.markers import best_markers
from lumpsplit.rules.logic import all_of, opposite
from lumpsplit.rules.model import Expression

_PLENTY = 0.95  # the F1 from which no weaker marker, and no gate for the largest part, is tried
_STRONGEST, _GENES_TRIED, _GENES_A_GATE = 3, 12, 3
# One more gene must remove two fifths of the errors, and this share besides.
_WORTH_ANOTHER = 0.01


def gate_steps(
    frame: pl.DataFrame, genes: Sequence[str], parts: Ints
) -> tuple[list[PartStep], float]:
    """A step for each part, and their mean F1. One part is whatever the others' gates leave.

    Gates read the genes that a part expresses, since a gene that is not seen may have dropped out.
    """
    sizes, values = np.bincount(parts), frame[list(genes)].to_numpy()
    smallest_first = np.argsort(sizes, kind="stable").tolist()

    @cache
    def gate(part: int, tried: int, most: int) -> Expression | None:
        markers = (genes[at] for at in best_markers(values, parts == part, tried))
        search = RuleSearch(frame, dict.fromkeys(markers, Kind.NUMERIC))
        return search.best(parts == part, max_conditions=most)

    best: tuple[list[PartStep], float] = [], 0.0
    for tried, rest in product((_STRONGEST, _GENES_TRIED), smallest_first[::-1]):
        for budget in [(1, 1), *((tried, most + 1) for most in range(_GENES_A_GATE))]:
            marks = {n: own for n in smallest_first if n != rest and (own := gate(n, *budget))}
            if len(marks) < len(sizes) - 1:
                continue
            steps = [PartStep(*mark) for mark in marks.items()]
            steps.append(PartStep(rest, all_of(map(opposite, marks.values()))))
            fit = _mean_f1(assign_parts(frame, steps), parts)
            if not best[0] or 1 - fit < (1 - best[1]) * 0.6 - _WORTH_ANOTHER:
                best = steps, fit
        if best[1] >= _PLENTY:
            break
    return best


def _mean_f1(assigned: Ints, parts: Ints) -> float:
    sizes = np.bincount(parts)
    sizes += np.bincount(assigned + 1, minlength=len(sizes) + 1)[1:]
    return float(np.mean(2 * np.bincount(parts, assigned == parts) / sizes))
