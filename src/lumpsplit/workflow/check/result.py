"""What a check finds."""

from dataclasses import dataclass
from typing import Literal

from lumpsplit.views.wording import counted, printable

FindingKind = Literal[
    "absent", "dead", "frozen", "scale", "unlabelled", "vanished", "swelled", "new group"
]


@dataclass(frozen=True)
class Finding:
    """One way in which new data differs from the reviewed data by more than ordinary variation.

    Attributes:
        kind: what changed.
        message: the finding in a sentence.
        column: the column concerned, if there is one.
        label: the label concerned, if there is one.
        rule: for a new group, a condition in the rule language that picks its rows.
        before: the figure in the reviewed data: a share, a size or a number of rows.
        now: the same figure in the new data.
    """

    kind: FindingKind
    message: str
    column: str | None = None
    label: str | None = None
    rule: str | None = None
    before: float | None = None
    now: float | None = None


@dataclass(frozen=True, repr=False)
class Check:
    """What `Review.check` gives. Printed, it is a short report.

    Attributes:
        rows: those of the new data.
        findings: what changed, with faulty columns first, since they may explain the rest.
        notes: what could not be checked.
    """

    rows: int
    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not self.findings

    def __repr__(self) -> str:
        rows = counted(self.rows, "row")
        verdict = f"The rules still fit: nothing in {rows} is out of the ordinary."
        if self.findings:
            verdict = (
                f"The rules may no longer fit: {counted(len(self.findings), 'finding')} in {rows}."
            )
        found = [f"  {each.kind:<11} {each.message}" for each in self.findings]
        return "\n".join(map(printable, [verdict, *found, *self.notes]))
