"""All that a step would change, and the check that this is what the user was shown."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import polars as pl

from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.errors import LumpsplitError
from lumpsplit.workflow.review import Review


class Move(NamedTuple):
    old: Label
    new: Label
    rows: int


@dataclass(frozen=True, eq=False)
class Preview:
    """It compares the labels themselves, so it counts a step's side effects too."""

    before: Review
    after: Review

    @cached_property
    def changes(self) -> pl.DataFrame:
        """Each `row` whose label changes, with its `old_label` and `new_label`."""
        both = pl.DataFrame({"old_label": self.before.labels, "new_label": self.after.labels})
        return both.with_row_index("row").filter(both["old_label"].ne_missing(both["new_label"]))

    def left_in(self, label: Label, rows: pl.Series) -> pl.DataFrame:
        """Each `row` among these that would have this `label`."""
        kept = pl.DataFrame({"row": rows, "label": self.after.labels.gather(rows)})
        return kept.filter(pl.col("label").is_in([label], nulls_equal=True))

    @cached_property
    def moves(self) -> list[Move]:
        """The largest first."""
        counts = self.changes.group_by("old_label", "new_label", maintain_order=True).len()
        return sorted(map(Move._make, counts.rows()), key=lambda move: -move.rows)

    @property
    def summaries(self) -> list[str]:
        """Of the decisions that it takes or takes back."""
        before, after = self.before.decisions, self.after.decisions
        taken = [each.summary for each in after[len(before) :]]
        return taken + [f"Undid: {each.summary}" for each in before[len(after) :]]

    @property
    def filled(self) -> list[str]:
        """The columns that gain a `fill` line."""
        return [
            name for name in self.after.rulebook.fills if name not in self.before.rulebook.fills
        ]

    @property
    def digest(self) -> str:
        """Of the moves. A new label's name is left out, since it changes no count."""
        known = {None, *self.before.labels.unique()}
        moves = [(old, new if new in known else "", rows) for old, new, rows in self.moves]
        return sha256(repr(moves).encode()).hexdigest()[:16]


class Unseen(LumpsplitError):
    def __init__(self, preview: Preview) -> None:
        super().__init__(
            "Nothing was saved, because the page had not yet counted your last change. "
            "Check the counts that it shows now, and try again."
        )
        self.preview = preview


def as_shown(step: Callable[[Review], Review], digest: str | None) -> Callable[[Review], Review]:
    """The step, refused unless it moves the rows that the preview with this digest counted."""

    def checked(review: Review) -> Review:
        preview = Preview(review, step(review))
        if preview.digest != digest:
            raise Unseen(preview)
        return preview.after

    return checked
