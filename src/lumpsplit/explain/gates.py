"""Gates: thresholds on one to three marker genes, which tell the parts of a label apart."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.partition import PartStep, assign_parts
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.features.arrays import Ints
from lumpsplit.features.markers import best_markers
from lumpsplit.rules.logic import all_of, opposite

_GENES_TRIED, _GENES_A_GATE = (1, 3, 12), 3
# One more gene, or a weaker marker, must remove two fifths of the errors, and this share besides.
_WORTH_ANOTHER = 0.01


def gate_steps(
    frame: pl.DataFrame, genes: Sequence[str], parts: Ints
) -> tuple[list[PartStep], float]:
    """A step for each part, and their mean F1. One part is whatever the others' gates leave.

    Gates read the genes that a part expresses, since a gene that is not seen may have dropped out.
    """
    count, values = int(parts.max()) + 1, frame[list(genes)].to_numpy()
    markers = [
        [genes[at] for at in best_markers(values, parts == part, max(_GENES_TRIED))]
        for part in range(count)
    ]
    best: tuple[list[PartStep], float] = [], 0.0
    smallest_first = np.argsort(np.bincount(parts), kind="stable").tolist()
    for tried, most in product(_GENES_TRIED, range(1, _GENES_A_GATE + 1)):
        gates = {
            part: RuleSearch(frame, dict.fromkeys(markers[part][:tried], Kind.NUMERIC)).best(
                parts == part, max_conditions=most
            )
            for part in smallest_first
        }
        for rest in smallest_first[::-1]:
            marks = {part: gate for part, gate in gates.items() if gate and part != rest}
            if len(marks) < count - 1:
                continue
            steps = [PartStep(part, gate) for part, gate in marks.items()]
            steps.append(PartStep(rest, all_of(map(opposite, marks.values()))))
            assigned = assign_parts(frame, steps)
            sizes = np.bincount(parts) + np.bincount(assigned + 1, minlength=count + 1)[1:]
            fit = float(np.mean(2 * np.bincount(parts, assigned == parts) / sizes))
            if not best[0] or 1 - fit < (1 - best[1]) * 0.6 - _WORTH_ANOTHER:
                best = steps, fit
    return best
