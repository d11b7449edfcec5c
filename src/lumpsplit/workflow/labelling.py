"""One rulebook applied to the table, and what the evidence says of its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.compare.confusion.model import LabelModel
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.findings import Findings, recommend
from lumpsplit.compare.labelled_sample import MANY_LABELS, GivenClusters, RowLabels
from lumpsplit.compare.many_labels.retesting import retested
from lumpsplit.compare.out_of_core.sample_index import NEIGHBOUR
from lumpsplit.data.kinds import LATENT
from lumpsplit.data.labels import label_codes
from lumpsplit.data.names import find_column
from lumpsplit.data.notes import listed
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.scoring import covered_rows
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.features.timeseries.drift import drifting_columns
from lumpsplit.progress import stage
from lumpsplit.rules.audit.results import LineCount
from lumpsplit.rules.model import Amendment, Expression
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.rules.tree import columns_in
from lumpsplit.workflow import pairs
from lumpsplit.workflow.logs.dropouts import LabelDropouts, find_dropouts
from lumpsplit.workflow.logs.filling import guessed_rows, with_fills
from lumpsplit.workflow.logs.keeping import kept_rows
from lumpsplit.workflow.move_search import threshold_moves
from lumpsplit.workflow.moves import ThresholdMove
from lumpsplit.workflow.out_of_core.full_labels import MAX_LABELS, FullLabels
from lumpsplit.workflow.source import Source

_first_findings: WeakKeyDictionary[Source, Findings] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Labelling:
    """Its `labels`, `names` and `codes` are those of the source's frame, which may be a sample."""

    source: Source
    rulebook: Rulebook
    locked: frozenset[Label] = frozenset()
    _variants: dict[object, "Labelling"] = field(default_factory=dict)

    def seen_with(self, source: Source, locked: frozenset[Label]) -> "Labelling":
        """The same labels, with other options or locks. It is kept, and so are its findings."""
        if source is self.source and locked == self.locked:
            return self
        return self._variants.setdefault((source, locked), Labelling(source, self.rulebook, locked))

    @cached_property
    def full_labels(self) -> FullLabels:
        # A review that starts at the limit must still be able to split.
        most = MAX_LABELS * (1 if self.rulebook == self.source.rulebook else 2)
        return FullLabels.of(self.rulebook, self.source.partitions, most)

    @cached_property
    def labels(self) -> pl.Series:
        return self.full_labels.labels(self.source.sampled).alias(self.rulebook.target)

    @property
    def all_labels(self) -> pl.Series:
        return self.full_labels.labels().alias(self.rulebook.target)

    @cached_property
    def sizes(self) -> dict[Label, int]:
        """The rows of each label in the whole table, with None for the uncovered ones."""
        return dict(zip(self.full_labels.names, self.full_labels.sizes.tolist(), strict=True))

    @property
    def undecidable(self) -> int:
        return self.source.rows - sum(self.sizes.values())

    @cached_property
    def never_wins(self) -> tuple[LineCount, ...]:
        idle = self.rulebook.audit(self.source.frame).never_wins
        # A line that wins in the sample needs no pass over the table.
        if idle and self.source.whole:
            return self.rulebook.audit(self.source.table).never_wins
        return idle

    @property
    def clusters(self) -> pl.Series:
        given = self.source.clusters
        return (pl.Series(self.findings.clusters) if given is None else given).cast(pl.String)

    def labels_where(self, condition: Expression) -> list[Label]:
        """Those of the rows on which it holds."""
        read = {find_column(name, self.source.frame.columns) for name in columns_in(condition)}
        covered = self.source.partitions.map(partial(covered_rows, condition), list(read) or None)
        codes = np.unique(self.full_labels.codes[np.concatenate(list(covered))])
        return [self.full_labels.names[code] for code in codes if code >= 0]

    def rows_moved(self, before: "Labelling") -> int:
        names: list[Label] = [*{*self.sizes, *before.sizes} - {None}]
        now, then = self.full_labels.codes_as(names), before.full_labels.codes_as(names)
        return int(np.count_nonzero(now != then))

    @property
    def names(self) -> list[Label]:
        """The labels in use, sorted, and then None if any row is uncovered."""
        return self._coded[0]

    @property
    def codes(self) -> Ints:
        """Each row's position in `names`, or -1 if it is undecidable."""
        return self._coded[1]

    def rows_of(self, label: Label) -> Mask:
        return self.codes == (self.names.index(label) if label in self.names else -2)

    def amended(self, amendments: Sequence[Amendment], comment: str) -> "Labelling":
        dataset = self.source.prepared(self.rulebook)[0]
        amended = self.rulebook.amended(amendments, comment, dataset.ordering)
        conditional = any(amendment.condition for amendment in amendments)
        return Labelling(self.source, with_fills(amended, dataset) if conditional else amended)

    def following(
        self, advice: Recommendation, names: Sequence[str] | None = None, comment: str = ""
    ) -> "Labelling":
        amendments = advice.amendments(names)
        if isinstance(advice, ThresholdMove):
            return Labelling(self.source, advice.rulebook)
        return self.filled.amended(amendments, comment)

    @cached_property
    def filled(self) -> "Labelling":
        """With the `fill` lines that would decide more rows. Recommendations are about this."""
        dataset = self.source.prepared(self.rulebook)[0]
        book = with_fills(self.rulebook, dataset) if self.undecidable else self.rulebook
        return self if book is self.rulebook else Labelling(self.source, book, self.locked)

    @cached_property
    def drifting(self) -> list[str]:
        """The columns of a log that take no part in the tests of these labels."""
        dataset, important = (
            self.source.prepared(self.rulebook)[0],
            self.source.important(self.rulebook),
        )
        if dataset.clock is None:
            return []
        important = important.union(*(rare_group.columns for rare_group in dataset.rare_groups))
        signals = [name for name, kind in dataset.kinds.items() if kind not in LATENT]
        names = [name for name in signals if name not in important]
        others = [name for name in signals if name in important]
        found = drifting_columns(
            dataset.signals, dataset.filled, names, dataset.clock, self.filled.codes, others
        )
        return found if len(found) < len(dataset.kinds) else []

    @cached_property
    def dropouts(self) -> LabelDropouts | None:
        book = self.rulebook
        if None not in self.names or any(table.keeps for table in book.tables):
            return None
        dataset = self.source.prepared(book)[0].without(self.drifting)
        return find_dropouts(
            dataset, self.codes, self.names.index(None), self.source.important(book)
        )

    @cached_property
    def findings(self) -> Findings:
        if self.filled is not self:
            return self.filled.findings
        findings = self._retested() or self._tested
        moves = threshold_moves(self.source, findings, self.rulebook, self.full_labels)
        first = sorted(moves, key=lambda move: -move.confidence)
        findings = replace(findings, recommendations=(*first, *findings.recommendations))
        if not self.source.options.has_pairs:
            return findings
        already = set(pairs.broken(self.source, self.all_labels))
        checked = (
            pairs.checked(each, self.source, self.following(each).all_labels, already)
            for each in findings.recommendations
        )
        return replace(findings, recommendations=tuple(checked))

    @cached_property
    def _tested(self) -> Findings:
        given, alone = self.source.clusters, not self.source.options.search_too
        clusters = None if given is None else GivenClusters(label_codes(given)[1], alone)
        found = recommend(self._dataset, self._row_labels, clusters, self._ordering)
        if self._is_first and len(self.names) > MANY_LABELS:
            _first_findings[self.source] = found
        return found

    def _retested(self) -> Findings | None:
        if len(self.names) <= MANY_LABELS:
            return None
        first = _first_findings.get(self.source)
        if first is None:
            start = Labelling(self.source, self.source.rulebook)
            if self._is_first or len(start.names) <= MANY_LABELS:
                return None
            first = start._tested
        is_comparable = (
            first.dataset is self._dataset and first.labels.target == self.rulebook.target
        )
        return retested(first, self._row_labels, self._ordering) if is_comparable else None

    @property
    def _is_first(self) -> bool:
        return self.rulebook == self.source.rulebook and not self.locked

    @cached_property
    def _dataset(self) -> Dataset:
        return self.source.prepared(self.rulebook)[0].without(self.drifting).for_labels(self.codes)

    @property
    def _ordering(self) -> Ordering:
        return self.rulebook.order_given(self._dataset.ordering)

    @cached_property
    def _row_labels(self) -> RowLabels:
        book, dataset = self.rulebook, self._dataset
        doubtful = kept_rows(book, dataset.raw) | guessed_rows(book, dataset)
        read = tuple(self.source.important(book))
        labels = RowLabels(
            self.codes, self.names, book.target, doubtful, read=read, locked=self.locked
        )
        if dataset.whole is None:
            return labels
        return labels._replace(
            doubtful=doubtful | (dataset.whole.roles == NEIGHBOUR),
            every=self.full_labels.codes_as(self.names),
            sizes=np.array([self.sizes[name] for name in self.names]),
        )

    @cached_property
    def model(self) -> LabelModel:
        stage("Comparing all labels")
        return LabelModel(self.findings.labelled)

    def check(self) -> None:
        """Refuse a labelling about which the table can say nothing."""
        dataset, left_out = self.source.prepared(self.rulebook)
        if not self.names:
            raise LumpsplitError(
                "No row can be labelled: each lacks a value that the rules read. "
                "Fill the gaps, or add a rule for them with `is missing`."
            )
        for name in dataset.despite:
            reason = left_out.get(name, "")
            if reason.startswith(("it holds labels", "it is an id")):
                raise LumpsplitError(
                    f"{name!r} can't be a `despite` column, since {reason}. "
                    "Name one that many rows share, such as a batch or a site."
                )
        if not dataset.kinds:
            reasons = listed(f"{column!r} ({reason})" for column, reason in left_out.items())
            rows = dataset.frame.height
            cause = "The table has only one row" if rows == 1 else f"Left out: {reasons}"
            raise LumpsplitError(
                f"No column is left to check the labels against. {cause}. "
                "A review needs several rows, and a column besides the labels that varies."
            )

    @cached_property
    def _coded(self) -> tuple[list[Label], Ints]:
        codes, names = self.full_labels.codes[self.source.sampled], self.full_labels.names
        used = np.flatnonzero(np.bincount(codes + 1, minlength=1)[1:])
        renumbered = np.full(len(names) + 1, -1)
        renumbered[used] = range(len(used))
        return [names[code] for code in used], renumbered[codes]
