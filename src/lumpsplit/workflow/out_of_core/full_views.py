"""What the views show of all the rows of a large table, from few of its columns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lumpsplit.cluster.states.summary import NO_LABEL, StateLog
from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.compare.out_of_core.assign import assign_to_prototypes
from lumpsplit.compare.out_of_core.sample_index import SampleIndex
from lumpsplit.data.kinds import present
from lumpsplit.data.labels import label_codes
from lumpsplit.data.sampling import lots
from lumpsplit.progress import stage
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.figures.contingency import heat_map
from lumpsplit.views.palette import Palette
from lumpsplit.views.style import Figure
from lumpsplit.views.timeline.signals import informative_sensors
from lumpsplit.views.wording import label_name
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.out_of_core.full_labels import FullLabels

if TYPE_CHECKING:
    from lumpsplit.views.timeline.figure import Timeline

MOST_ROWS_DRAWN = 2_500_000
_SIGNALS = 4


@dataclass(frozen=True, eq=False)
class _Log(StateLog):
    """Its rows may be thinned, but each state's size is that in the whole table."""

    whole_sizes: tuple[int, ...] = ()

    def sizes(self) -> np.ndarray:
        return np.array(self.whole_sizes)


@dataclass(frozen=True, eq=False)
class FullTableViews:
    """The `Extent` of an overview."""

    now: Labelling
    whole: SampleIndex
    full_labels: FullLabels

    @property
    def rows(self) -> int:
        return self.whole.table.rows

    @property
    def searched(self) -> int:
        return len(self.whole.rows)

    @property
    def sizes(self) -> dict[Label, int]:
        return self.full_labels.by_label

    @property
    def share_drawn(self) -> float:
        return min(MOST_ROWS_DRAWN / self.rows, 1)

    @property
    def has_times(self) -> bool:
        time = self.now.findings.dataset.time
        return time is not None and len(present(self._frame[time])) > 0

    @property
    def warnings(self) -> tuple[str, ...]:
        if self.share_drawn == 1 or self.now.findings.dataset.time is None:
            return ()
        return (
            f"The timeline and the visits are from {self.share_drawn:.1%} of the rows, drawn at "
            "random from the whole log, so brief visits may be missed.",
        )

    @cached_property
    def clusters(self) -> FullLabels:
        if column := self.now.source.options.cluster_column:
            return FullLabels.of(Rulebook.of_column(column), self.whole.table)
        if self.now.source.options.discovered and self.now.source.rulebook.looks_back:
            return FullLabels.of(
                self.now.source.rulebook, self.whole.table
            )  # levels can't place rows
        stage("Clustering every row")
        names, groups = label_codes(self.now.clusters)
        found = assign_to_prototypes(self.now.findings.dataset, groups)
        codes = [piece.astype(np.min_scalar_type(-len(names))) for piece in found]
        sizes = np.sum([np.bincount(piece, minlength=len(names)) for piece in codes], 0)
        return FullLabels(names, np.concatenate(codes), sizes)

    def heat_map(self) -> Figure:
        labels, clusters = list(self.sizes), self.clusters
        counts = np.zeros((len(labels), len(clusters.names)), int)
        pieces = map(self.whole.pieces, (self.full_labels.codes, clusters.codes))
        for down, across in zip(*pieces, strict=True):
            # Undecidable rows are -1, and so join the last label, which is None.
            cells = down.astype(int) % len(labels) * counts.shape[1] + across
            counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
        return heat_map(counts, [*map(label_name, labels)], [*map(label_name, clusters.names)])

    def timeline(self, palette: Palette) -> Timeline:
        from lumpsplit.views.timeline.figure import CLUSTERS, LABELS, Timeline

        logs = {LABELS: self.states}
        if not self.now.source.options.discovered:
            logs[CLUSTERS] = self._log(self.clusters)
        hole = self.now.rulebook.hole if self.share_drawn == 1 else None
        return Timeline(logs, hole, palette)

    @cached_property
    def states(self) -> StateLog:
        return self._log(self.full_labels)

    def _log(self, full_labels: FullLabels) -> StateLog:
        """With the largest state first."""
        dataset = self.now.source.prepared(self.now.rulebook)[0]
        names, sizes = list(full_labels.by_label), np.array(list(full_labels.by_label.values()))
        by_size = np.argsort(-sizes, kind="stable")
        return _Log(
            frame=self._frame,
            kinds={name: kind for name, kind in dataset.kinds.items() if name in self._frame},
            states=np.argsort(by_size)[full_labels.codes[self._drawn]],
            names=[names[position] or NO_LABEL for position in by_size],
            time=dataset.time,
            group=dataset.group,
            whole_sizes=tuple(sizes[by_size].tolist()),
        )

    @cached_property
    def _drawn(self) -> np.ndarray:
        """Which rows are drawn. Every so-manieth could be all of one machine's, or none."""
        table, share = self.whole.table, self.share_drawn
        spans = zip(table.starts, table.sizes, strict=True)
        return np.concatenate([lots(start + np.arange(size)) < share for start, size in spans])

    @cached_property
    def _frame(self) -> pl.DataFrame:
        """The order of the rows, and the signals that best tell labels and clusters apart."""
        dataset = self.now.findings.dataset
        log = StateLog.of_labels(dataset.raw, dataset.kinds, self.now.labels, None, None)
        names, groups = label_codes(self.now.clusters)
        clusters = replace(log, states=groups, names=[*map(str, names)])
        ranked = chain(*zip_longest(informative_sensors(log), informative_sensors(clusters)))
        signals = list(dict.fromkeys(filter(None, ranked)))[:_SIGNALS]
        columns = list(dict.fromkeys([*dataset.ordering.columns, *signals]))
        return self.whole.columns(columns or dataset.raw.columns[:1], self._drawn)
