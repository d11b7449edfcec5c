"""Every row's label, at two bytes a row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.data.labels import label_codes
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints
from lumpsplit.progress import stage
from lumpsplit.rules.engine import streaming
from lumpsplit.rules.engine.outcomes import UNDECIDABLE, TargetOutcome
from lumpsplit.rules.parsed import ParsedRules

MAX_LABELS = 1_000


@dataclass(frozen=True, eq=False)
class FullLabels:
    names: list[Label]  # sorted, and then None if any row is uncovered
    codes: Ints  # each row's position in `names`, or -1 if it is undecidable
    sizes: Ints

    @classmethod
    def of(cls, rulebook: ParsedRules, table: Partitioned, most: int = MAX_LABELS) -> FullLabels:
        """It reads only the columns that the rules read."""
        stage("Labelling every row")
        numbers: dict[Label, int] = {}
        codes = np.empty(table.rows, np.int16)
        pieces = np.split(codes, table.starts[1:])
        for piece, found in zip(pieces, streaming.results(rulebook, table, _ends), strict=True):
            names, own = label_codes(found["label"])
            undecidable = found[UNDECIDABLE].to_numpy()
            used = np.bincount(own[~undecidable], minlength=len(names))
            positions = [
                numbers.setdefault(name, len(numbers)) if rows else -1
                for name, rows in zip(names, used, strict=True)
            ]
            if len(numbers) > most:
                count = "at least " * (len(table) > 1) + f"{len(numbers):,}"
                raise LumpsplitError(
                    f"{rulebook.target!r} has {count} different labels; the limit is "
                    f"{most:,}. Is it an id or a measurement? Name a column of categories."
                )
            piece[:] = np.where(undecidable, -1, np.array(positions, np.int16)[own])
        names = sorted(numbers, key=lambda name: (name is None, name))
        ranks = np.append(np.argsort([numbers[name] for name in names]), -1)
        sizes = np.zeros(len(names) + 1, int)
        for piece in pieces:
            piece[:] = ranks[piece]
            sizes += np.bincount(piece + 1, minlength=len(sizes))
        return cls(names, codes, sizes[1:])

    @cached_property
    def by_label(self) -> dict[Label, int]:
        """The rows of each, with the undecidable ones among those that have none."""
        sizes = dict(zip(self.names, self.sizes.tolist(), strict=True))
        undecidable = len(self.codes) - int(self.sizes.sum())
        return sizes | {None: sizes.get(None, 0) + undecidable} if undecidable else sizes

    def labels(self, rows: Ints | slice = slice(None)) -> pl.Series:
        return pl.Series([*self.names, None], dtype=pl.String).gather(self.codes[rows])

    def codes_as(self, names: list[Label]) -> Ints:
        """Each row's position in these names, or -1."""
        if names == self.names:
            return self.codes
        numbers = {name: number for number, name in enumerate(names)}
        positions = [numbers.get(name, -1) for name in self.names]
        return np.array([*positions, -1], np.int16)[self.codes]


def _ends(book: ParsedRules, decisions: dict[str, TargetOutcome]) -> list[pl.Series]:
    decision = decisions[book.target]
    undecidable = (decision.outcomes.reasons == UNDECIDABLE).to_numpy()[decision.causes]
    return [decision.labels().alias("label"), pl.Series(UNDECIDABLE, undecidable)]
