"""The case for a recommendation: the figure that shows it best, in the user's own columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.compare.advice.decision import histogram_of
from lumpsplit.compare.advice.recommendation import Part, Recommendation
from lumpsplit.data.kinds import Kind, kind_of
from lumpsplit.data.sampling import first_of_each
from lumpsplit.data.vectors import summarised
from lumpsplit.features.arrays import Ints
from lumpsplit.rules.engine.evaluation import readings_in
from lumpsplit.rules.model import Column, Expression, Has
from lumpsplit.rules.tree import walk
from lumpsplit.views.figures import charts, dots, histograms, texts
from lumpsplit.views.figures.charts import Groups
from lumpsplit.views.figures.quantities import (
    Quantity,
    categories_of,
    most_different,
    quantities_in,
)
from lumpsplit.views.palette import Palette, names_drawn
from lumpsplit.views.style import MOST_PARTS, Figure

_MOST_ROWS = 20_000
_MOST_TEXTS = 400
_MOST_PANELS = 4
_MOST_COLUMNS = 200
_FOLLOWS = 0.2  # the share of a column's spread that the parts must explain


@dataclass(frozen=True)
class Case:
    recommendation: Recommendation
    kinds: Mapping[str, Kind] | None = None  # the columns that the review used, if known
    palette: Palette | None = None  # without one, parts take the colours in turn

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that can be drawn."""
        return self.recommendation.parts[:MOST_PARTS]

    @cached_property
    def colours(self) -> list[int]:
        names = names_drawn(self.recommendation)[:MOST_PARTS]
        return [self.palette[name] if self.palette else at for at, name in enumerate(names)]

    @cached_property
    def columns(self) -> list[str]:
        """Those that the rules read."""
        return list(dict.fromkeys(name for each in self._conditions for name in readings_in(each)))

    @cached_property
    def text_column(self) -> str | None:
        """The one in which the rules look for words, or else the first that was read as text."""
        searched = [
            test.operand.name for test in self._word_tests if isinstance(test.operand, Column)
        ]
        known = [name for name, kind in (self.kinds or {}).items() if kind is Kind.TEXT]
        if Kind.EMBEDDING in (self.kinds or {}).values():  # it may be of a text that is no evidence
            some = self.recommendation.frame.head(_MOST_TEXTS)
            known += [column.name for column in some if kind_of(column) is Kind.TEXT]
        return next(iter(searched + known), None)

    @cached_property
    def weights(self) -> list[texts.Weights]:
        return texts.part_weights(*self._texts)

    @cached_property
    def markers(self) -> list[str]:
        """The genes that best mark each part, if the rows are cells."""
        frame = self.recommendation.frame
        genes = [name for name in summarised(frame) if name != self.recommendation.target]
        if not genes or len(self.parts) < 2:
            return []
        return dots.genes_to_draw(frame[genes][self._rows], self._groups, self.columns)

    def figure(self) -> Figure:
        if self.recommendation.shift and (counts := histogram_of(self.recommendation)):
            return histograms.move_figure(counts, self.palette)
        if self.markers:
            return self._dot_plot()
        return self._merge_figure() if self.recommendation.kind == "merge" else self._split_figure()

    def _dot_plot(self) -> Figure:
        which = "The best markers of each part; the rules read those in bold."
        if self.recommendation.kind == "merge":
            which = "The markers in which the labels differ most, of the many that were tried."
        caption = f"{which} A dot's area is the share of rows above zero, and its shade the mean."
        genes = self.recommendation.frame[self.markers][self._rows]
        return dots.dot_plot(genes, self._groups, self.columns, caption)

    def _split_figure(self) -> Figure:
        if self._word_tests:
            words = [test.words.lower() for test in self._word_tests]
            caption = "The words that best tell the parts apart, and how often each part uses them."
            return texts.word_figure(*self._texts, self.weights, words, caption)
        quantities, groups = self._quantities, self._groups
        lines = any(each.thresholds for each in quantities[:_MOST_PANELS])
        dashes = " The rules cut at the dashes." * lines
        if len(quantities) == 1 and lines:
            caption = f"The rows{self._sampled}, counted by {quantities[0].name}.{dashes}"
            return charts.histogram(quantities[0], groups, caption)
        if len(quantities) == 2:
            caption = f"Each dot is a row, placed by what the rules read.{dashes}"
            return charts.scatter(quantities[0], quantities[1], groups, caption)
        # A switch always looks like a gap. The case for it is that something else follows it.
        if len(quantities) == 1 and self._follower:
            caption = "Each dot is a row, placed by what the rules read and by what follows it."
            return charts.scatter(self._follower, quantities[0], groups, caption)
        if quantities and len(self.parts) > 2:
            which = "the first columns" if len(quantities) > _MOST_PANELS else "each column"
            caption = f"Rows of each part, as dots on {which} that the rules read.{dashes}"
            return charts.strips(quantities[:_MOST_PANELS], groups, caption)
        if len(self.parts) == 1:
            return self._scores("The nearest label, which is not drawn, lies below zero.")
        return self._scores("A valley in the middle is the gap between the groups.")

    def _merge_figure(self) -> Figure:
        alike = self.recommendation.evidence.basis == "alike"
        no_valley = "Separate groups would have a valley between them."
        quantities, groups = [] if alike or self._word_tests else self._quantities, self._groups
        if len(quantities) == 1 and quantities[0].thresholds:
            caption = f"The rows{self._sampled}, counted by what best tells the labels apart."
            return charts.histogram(quantities[0], groups, f"{caption} {no_valley}")
        if len(quantities) == 2 and all(each.thresholds for each in quantities):
            caption = f"Each dot is a row, placed by what best tells the labels apart. {no_valley}"
            return charts.scatter(quantities[0], quantities[1], groups, caption)
        if not (self.text_column or any(q.thresholds for q in quantities)) and self._measurements:
            caption = "Rows of each label, as dots on the measurements on which they differ most."
            return charts.strips(self._measurements[:_MOST_PANELS], groups, caption)
        if alike:
            return self._scores("Labels that differed would lie apart.", stacked=False)
        return self._scores(no_valley)

    def _scores(self, reading: str, *, stacked: bool = True) -> Figure:
        evidence = self.recommendation.evidence
        groups = replace(self._groups, of_rows=evidence.parts)
        sides = "labels" if self.recommendation.kind == "merge" else "groups"
        scores = Quantity(f"score that best tells the {sides} apart", evidence.scores.astype(float))
        unit = "stretch" if evidence.basis == "dynamics" else "row"
        caption = f"Each {unit} is scored by a model that was fitted without it. {reading}"
        return charts.histogram(scores, groups, caption, stacked=stacked)

    @cached_property
    def _conditions(self) -> list[Expression]:
        return [part.condition for part in self.parts if part.condition]

    @cached_property
    def _word_tests(self) -> list[Has]:
        return [node for each in self._conditions for node in walk(each) if isinstance(node, Has)]

    @cached_property
    def _quantities(self) -> list[Quantity]:
        if not self.columns:
            return []
        return quantities_in(self._conditions, self.recommendation.frame[self.columns][self._rows])

    @cached_property
    def _measurements(self) -> list[Quantity]:
        """The review's columns of numbers, those on which the parts differ most first."""
        return most_different(self._sample_of(Kind.NUMERIC), self._groups.of_rows)

    @cached_property
    def _follower(self) -> Quantity | None:
        """The measurement or switch that best follows the parts, of those that no rule reads."""
        rows = self._sample_of(Kind.NUMERIC, Kind.BOOLEAN)
        found = most_different(rows, self._groups.of_rows, _FOLLOWS)
        best = next((each for each in found if each.name not in self.columns), None)
        if best and self.kinds and self.kinds[best.name] is Kind.BOOLEAN:
            return categories_of(rows[best.name])
        return best

    def _sample_of(self, *kinds: Kind) -> pl.DataFrame:
        """Empty if the columns are too many to compare quickly."""
        names = [name for name, kind in (self.kinds or {}).items() if kind in kinds]
        if not 0 < len(names) <= _MOST_COLUMNS:
            return pl.DataFrame()
        return self.recommendation.frame[names][self._rows]

    @cached_property
    def _rows(self) -> Ints:
        """A sample in random order, in which even the smallest part has rows."""
        row_parts = self.recommendation.row_parts
        rows = np.flatnonzero((row_parts >= 0) & (row_parts < len(self.parts)))
        drawn = np.random.default_rng(0).choice(rows, min(len(rows), _MOST_ROWS), replace=False)
        examples = np.array([row for part in self.parts for row in part.typical], int)
        return np.append(drawn, np.setdiff1d(examples, drawn))

    @property
    def _sampled(self) -> str:
        is_whole = len(self._rows) >= sum(part.rows for part in self.parts)
        return "" if is_whole else f" of a sample of {len(self._rows):,}"

    @cached_property
    def _groups(self) -> Groups:
        names = [part.name for part in self.parts]
        return Groups(names, self.recommendation.row_parts[self._rows], self.colours)

    @cached_property
    def _texts(self) -> tuple[pl.Series, Groups]:
        assert self.text_column is not None
        kept = first_of_each(self._groups.of_rows, _MOST_TEXTS // len(self.parts))
        column = self.recommendation.frame[self.text_column].gather(self._rows[kept])
        return texts.trimmed(column), replace(self._groups, of_rows=self._groups.of_rows[kept])
