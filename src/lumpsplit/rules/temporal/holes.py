"""Tell the holes in a log from its ordinary steps."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.data.time_index import usual_hole

_STEPS_SAMPLED = 200_000
_STEPS_A_MACHINE = 16  # in each batch, however seldom it logs


@dataclass(frozen=True)
class Holes:
    """The longest step that is no hole, in microseconds or in the units of a column of numbers."""

    usual: float = np.inf
    by_machine: dict[Any, float] = field(default_factory=dict)

    @classmethod
    def among(cls, steps: pl.DataFrame, unit: float) -> "Holes":
        """Each machine has its own, since one may log far less often than the rest."""

        def longest(lengths: Any) -> float:
            return (usual_hole(np.asarray(lengths) / unit) or np.inf) * unit

        medians = steps.group_by("group").agg(pl.median("step")).rows() if "group" in steps else []
        return cls(longest(steps["step"]), {name: longest([step]) for name, step in medians})

    def before(self, steps: pl.Series, machines: pl.Series | None) -> np.ndarray:
        """Which of these steps are holes."""
        shortest = min([self.usual, *self.by_machine.values()])
        if shortest == np.inf:
            return np.zeros(steps.len(), bool)
        found = (steps > shortest).fill_null(False).to_numpy(writable=True)
        if machines is not None and self.by_machine:
            rows = np.flatnonzero(found)
            names = machines[rows].cast(pl.String) if machines.dtype == pl.Enum else machines[rows]
            longest = names.replace_strict(
                self.by_machine, default=self.usual, return_dtype=pl.Float64
            )
            found[rows] = (steps[rows] > longest).to_numpy()
        return found


def sampled_steps(batch: pl.DataFrame, firsts: np.ndarray, rows_in_all: int) -> pl.DataFrame:
    """Some positive `step`s, with their `group`. Machines start at the rows `firsts`."""
    stride, sizes = 1 + rows_in_all // _STEPS_SAMPLED, np.diff(firsts, append=batch.height)
    spread = firsts[:, None] + sizes[:, None] * np.arange(_STEPS_A_MACHINE) // _STEPS_A_MACHINE
    rows = np.setdiff1d(np.append(np.arange(0, batch.height, stride), spread + 1), firsts)
    rows = rows[rows < batch.height]
    steps = (batch["time"][rows] - batch["time"][rows - 1]).to_physical()
    return batch[rows].with_columns(step=steps).drop("time").filter(pl.col("step") > 0)
