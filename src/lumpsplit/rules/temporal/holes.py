"""Tell the holes in a log from its ordinary steps."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.data.time_index import usual_hole


@dataclass(frozen=True)
class Holes:
    """The longest step that is no hole, in microseconds or in the units of a column of numbers."""

    usual: float = np.inf
    by_machine: dict[str | None, float] = field(default_factory=dict)

    @classmethod
    def among(cls, steps: pl.DataFrame, unit: float) -> "Holes":
        """Each machine has its own, since one may log far less often than the rest."""

        def longest(lengths: Any) -> float:
            return (usual_hole(np.asarray(lengths) / unit) or np.inf) * unit

        medians = steps.group_by("group").agg(pl.median("step")).rows()
        return cls(longest(steps["step"]), {name: longest([step]) for name, step in medians})

    def of(self, machines: pl.Series) -> np.ndarray:
        return np.array([self.by_machine.get(name, self.usual) for name in machines], float)
