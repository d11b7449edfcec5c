"""One rulebook applied to the table, and what the evidence says of its labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.compare.findings import Findings, examine
from lumpsplit.compare.recommendation import Label, listing
from lumpsplit.compare.survey import Given
from lumpsplit.data.labels import label_codes
from lumpsplit.data.notes import listed
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.rules.audit import Audit
from lumpsplit.rules.model import Amendment
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow import pairs
from lumpsplit.workflow.source import Source

MAX_LABELS = 1_000


@dataclass(frozen=True, eq=False)
class Labelling:
    source: Source
    rulebook: Rulebook

    @cached_property
    def labels(self) -> pl.Series:
        return self.rulebook.label(self.source.frame)

    @cached_property
    def audit(self) -> Audit:
        return self.rulebook.audit(self.source.frame)

    @property
    def names(self) -> list[Label]:
        """The labels in use, sorted, and then None if any row is uncovered."""
        return self._coded[0]

    @property
    def codes(self) -> Ints:
        """Each row's place in `names`, or -1 if it is undecidable."""
        return self._coded[1]

    def rows_of(self, label: Label) -> Mask:
        return self.codes == (self.names.index(label) if label in self.names else -2)

    def amended(self, amendments: Sequence[Amendment], comment: str) -> "Labelling":
        return Labelling(self.source, self.rulebook.amended(amendments, comment))

    @cached_property
    def findings(self) -> Findings:
        dataset = self.source.prepared(self.rulebook)[0]
        given = self.source.clusters
        options = self.source.options
        clusters = None if given is None else Given(label_codes(given)[1], not options.search_too)
        findings = examine(dataset, self.codes, self.names, self.rulebook.target, clusters)
        if not options.has_pairs:
            return findings
        already = set(pairs.broken(self.source, self.labels))
        checked = (
            pairs.checked(r, self.source, self.rulebook, already) for r in findings.recommendations
        )
        return replace(findings, recommendations=tuple(checked))

    def check(self) -> None:
        """Refuse a labelling about which the table can say nothing."""
        dataset, left_out = self.source.prepared(self.rulebook)
        if not self.names:
            raise LumpsplitError(
                "No row can be labelled: each lacks a value that the rules read. "
                "Fill the gaps, or add a rule for them with `is missing`."
            )
        if len(self.names) > MAX_LABELS:
            raise LumpsplitError(
                f"{self.rulebook.target!r} has {len(self.names):,} different labels; the limit is "
                f"{MAX_LABELS:,}. Is it an id or a measurement? Name a column of categories."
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
    def warnings(self) -> tuple[str, ...]:
        audit, rows = self.audit, self.source.frame.height
        warnings = []
        if audit.uncovered:
            how = "no rule covers them" if self.rulebook.rules else "their label is blank"
            warnings.append(f"{_share(audit.uncovered, rows)} uncovered: {how}.")
        if audit.undecidable:
            warnings.append(
                f"{_share(audit.undecidable, rows)} undecidable, and not reviewed: "
                "they lack a value that a rule reads."
            )
        for line in audit.never_wins:
            why = (
                f"other lines take all {line.holds:,} of its rows" if line.holds else "no row fits"
            )
            warnings.append(f"Line {line.line} never wins, since {why}: {line.text}")
        if self.source.options.has_pairs and (broken := pairs.broken(self.source, self.labels)):
            warnings.append(f"The labels break {pairs.counted_pairs(broken)}.")
        if self.findings.too_small:
            few = listed(listing([label]) for label in self.findings.too_small)
            warnings.append(f"There are too few rows to tell whether to split {few}.")
        for column, code in self.source.prepared(self.rulebook)[0].encoder.missing_codes.items():
            warnings.append(
                f"{column!r} holds {code:g}, which looks like a code for no reading. The tests "
                "take it as missing, but rules read it as a number; blank it to be safe."
            )
        by_reason = defaultdict(list)
        for column, reason in self.source.prepared(self.rulebook)[1].items():
            by_reason[reason].append(repr(column))
        by_reason.pop("it holds labels", None)
        warnings += [
            f"Left out {', '.join(columns)}: {'each because ' * (len(columns) > 1)}{reason}."
            for reason, columns in by_reason.items()
        ]
        return tuple(warnings)

    @cached_property
    def _coded(self) -> tuple[list[Label], Ints]:
        names, codes = label_codes(self.labels)
        if self.audit.undecidable:
            undecidable = (self.rulebook.why(self.source.frame) == "undecidable").to_numpy()
            codes = np.where(undecidable, -1, codes)
        return [name for name in names if name is not None or self.audit.uncovered], codes


def _share(count: int, rows: int) -> str:
    return f"{count:,} of {rows:,} rows ({count / rows:.1%}) {'is' if count == 1 else 'are'}"
