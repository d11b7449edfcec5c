"""What a table's usual rows look like, and one quick pass for the rows that are far from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.data.sampling import first_of_each, lots
from lumpsplit.evidence.rare_groups.partition import tight_cells
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.encoding import MissingCodes, readings
from lumpsplit.features.numerics import quantiles
from lumpsplit.features.scaling import Scale
from lumpsplit.jit import njit
from lumpsplit.progress import stage

_ORDINARY = 4.0  # a squared distance in one column, in spreads, that counts for nothing
_FAR_SHARE, _LEAST_THRESHOLD = 0.01, 6.0
_FEW_LEVELS = 12
_KEPT_OF_A_KIND = 100
_MOST_KEPT = 1 << 23  # numbers
_ROWS_AT_ONCE, _BLOCK = 1 << 16, 256


class FarRows(NamedTuple):
    """An even draw from each kind of far row, so that no wild column can crowd out the others."""

    values: Floats
    kinds: Ints  # by how far, in which column and in which direction; the farthest are greatest
    draws: Floats
    weights: Floats  # how many rows of the table each stands for

    def thinned(self, most: int) -> FarRows:
        order = np.argsort(self.draws, kind="stable")
        kept = order[first_of_each(self.kinds[order], most)]
        totals, counts = np.bincount(self.kinds, self.weights), np.bincount(self.kinds[kept])
        kinds = self.kinds[kept]
        return FarRows(self.values[kept], kinds, self.draws[kept], totals[kinds] / counts[kinds])


@dataclass(frozen=True)
class BackgroundModel:
    names: Sequence[str]
    scale: Scale
    no_readings: MissingCodes
    centres: Floats  # of the cells
    spreads: Floats  # of each column in each cell
    is_switch: Mask
    threshold: float = 0.0  # the outlier score above which a row is far

    @classmethod
    def of(cls, sample: pl.DataFrame, no_readings: MissingCodes) -> BackgroundModel:
        """From rows in random order, whose columns are numbers or booleans."""
        numbers = np.column_stack([readings(column, no_readings) for column in sample])
        low, middles, high = np.nan_to_num(quantiles(numbers, [0.02, 0.5, 0.98]))
        rises = np.diff(np.sort(numbers, axis=0), axis=0)
        rises[~(rises > 0)] = np.nan
        levels, steps = 1 + (rises > 0).sum(0), np.nan_to_num(quantiles(rises, [0.5])[0], nan=1)
        spreads = np.maximum((high - low) / 4, steps / 2)
        scale = Scale(middles, spreads)
        values = np.ascontiguousarray(scale.of_columns(sample, no_readings).T)

        members = tight_cells(values, levels > _FEW_LEVELS)
        tamed = np.clip(values, *quantiles(values, [0.01, 0.99]))
        cells = np.array([quantiles(tamed[m], [0.02, 0.16, 0.5, 0.84, 0.98]) for m in members])
        # The tails widen a cell only so far, since a rare state may be all in one of them.
        core, tails = (cells[:, 3] - cells[:, 1]) / 2, (cells[:, 4] - cells[:, 0]) / 4.1
        # But a column that rests on one value and now and then leaves it is a kind of switch.
        widths = np.where(core < 0.05 * tails, tails, np.clip(tails, core, 1.5 * core))
        least = np.maximum(np.where(levels > 2, 0.7, 0.3) * steps / spreads, 0.02)
        centres, widths = np.nan_to_num(cells[:, 2]), np.fmax(np.nan_to_num(widths, nan=1), least)
        usual = cls(
            sample.columns, scale, no_readings, centres, widths.astype(np.float32), levels <= 2
        )
        # If many rows are wild, the farthest hundredth would be none but those.
        common, far = np.quantile(usual.outlier_score(values.T)[0], [0.8, 1 - _FAR_SHARE])
        return replace(
            usual, threshold=float(np.clip(far, _LEAST_THRESHOLD, 2 * (common + _LEAST_THRESHOLD)))
        )

    def measure(self, frame: pl.DataFrame, columns: Ints | slice = slice(None)) -> Floats:
        """These of its columns, scaled, as (columns, rows)."""
        scale = Scale(self.scale.middle[columns], self.scale.spread[columns])
        return scale.of_columns(frame[np.array(self.names)[columns].tolist()], self.no_readings)

    def outlier_score(self, columns: Floats) -> tuple[Floats, Ints]:
        """How far each row lies outside the cell that suits it best, and that cell."""
        count = columns.shape[1]
        scores, cells = np.full(count, np.inf, np.float32), np.zeros(count, np.int32)
        _outlier_score(np.ascontiguousarray(columns), self.centres, 1 / self.spreads, scores, cells)
        return scores, cells

    def far_rows(self, table: Partitioned) -> FarRows:
        most, found = _KEPT_OF_A_KIND, list[FarRows]()
        results = table.map(self._far_in, self.names, table.starts)
        for start, more in zip(table.starts, results, strict=True):
            stage(f"Looking for rare states, from row {start:,}")
            found += more
            if sum(each.values.size for each in found) > 2 * _MOST_KEPT:
                found = [_joined(found).thinned(most)]
                most = max(most * _MOST_KEPT // max(found[0].values.size, _MOST_KEPT), 10)
        return _joined(found).thinned(most)

    def _far_in(self, partition: pl.DataFrame, start: int) -> list[FarRows]:
        found = []
        for first in range(0, max(partition.height, 1), _ROWS_AT_ONCE):
            columns = self.measure(partition.slice(first, _ROWS_AT_ONCE))
            scores, cells = self.outlier_score(columns)
            far = np.flatnonzero(scores > self.threshold)
            values = columns[:, far].T
            away = np.nan_to_num((values - self.centres[cells[far]]) / self.spreads[cells[far]])
            reasons = np.hstack([away, -away]).argmax(1)
            kinds = np.log2(scores[far]).astype(int) * 2 * len(columns) + reasons
            every = FarRows(values, kinds, lots(start + first + far), np.ones(len(far)))
            found.append(every.thinned(_KEPT_OF_A_KIND))
        return found


def _joined(several: list[FarRows]) -> FarRows:
    return FarRows(*map(np.concatenate, zip(*several, strict=True)))


@njit(cache=True, nogil=True, fastmath={"contract"})
def _outlier_score(
    columns: Floats, centres: Floats, scales: Floats, scores: Floats, cells: Ints
) -> None:
    """The excess over what is ordinary, in single columns and in all of them together.

    A missing value fails the comparisons, and so counts for nothing.
    """
    sums = np.empty((len(centres), _BLOCK), np.float32)
    squares = np.empty_like(sums)
    ordinary_in_all = np.float32(len(columns) + 6 * np.sqrt(2 * len(columns)))
    ordinary, nothing = np.float32(_ORDINARY), np.float32(0)
    for start in range(0, columns.shape[1], _BLOCK):
        sums[:], squares[:] = 0, 0
        for column in range(len(columns)):
            values = columns[column, start : start + _BLOCK]
            for cell in range(len(centres)):
                centre, scale, total = centres[cell, column], scales[cell, column], sums[cell]
                in_all = squares[cell]
                for row in range(len(values)):
                    away = (values[row] - centre) * scale
                    excess = away * away - ordinary
                    total[row] += excess if excess > nothing else nothing
                    in_all[row] += away * away if excess > -ordinary else nothing
        for cell in range(len(centres)):
            for row in range(min(_BLOCK, len(scores) - start)):
                score = max(sums[cell, row], squares[cell, row] - ordinary_in_all)
                if score < scores[start + row]:
                    scores[start + row], cells[start + row] = score, cell
