"""What can be typed on a recommendation's card, and the step that accepting then takes."""

from dataclasses import dataclass, replace
from typing import Self

from lumpsplit.app.drafts import Drafts, Name
from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.printing import show_value
from lumpsplit.views.figures.charts import line_name
from lumpsplit.views.style import Figure
from lumpsplit.workflow.moves import ThresholdMove
from lumpsplit.workflow.review import Review
from lumpsplit.workflow.thresholds import (
    Entry,
    dragged,
    thresholds_of,
    typed_threshold,
    with_thresholds,
)


@dataclass(frozen=True)
class CardForm:
    """Its boxes are named after the labels concerned, so drafts outlast a change of the id."""

    listed: Recommendation
    is_exact: bool = False
    names: tuple[str, ...] = ()  # as typed, like the next two
    thresholds: tuple[str, ...] = ()
    note: str = ""

    @property
    def advice(self) -> Recommendation:
        return (self.is_exact and self.listed.exact) or self.listed

    @property
    def name_boxes(self) -> dict[Name, str]:
        """Each with its first text. Moving a threshold makes no label, and so has none."""
        names = () if isinstance(self.listed, ThresholdMove) else self.listed.names
        return {(*self._key, position): name for position, name in enumerate(names)}

    @property
    def threshold_boxes(self) -> dict[Name, str]:
        """Exact rules have none: their numbers are many, and only fit one another."""
        cuts = enumerate([] if self.is_exact else thresholds_of(self.listed))
        return {(*self._key, at, subject): show_value(value) for at, (subject, value) in cuts}

    @property
    def note_box(self) -> Name:
        return *self._key, "note"

    @property
    def boxes(self) -> list[Name]:
        """Of both forms, since a decision on either settles the other."""
        return [*self.name_boxes, *replace(self, is_exact=False).threshold_boxes, self.note_box]

    @property
    def entry(self) -> Entry:
        cuts = list(map(typed_threshold, self.thresholds))
        return Entry(self.names or None, cuts or None, self.note)

    @property
    def renamed(self) -> list[tuple[Label, Label]]:
        """Each proposed name, and the one that is given."""
        return list(zip(self.name_boxes.values(), map(str.strip, self.names), strict=True))

    @property
    def recut(self) -> Recommendation:
        """As it was recommended while a threshold is no number, which the preview points out."""
        try:
            cuts = self.entry.thresholds
            return with_thresholds(self.advice, cuts) if cuts else self.advice
        except LumpsplitError:
            return self.advice

    def accept(self, review: Review) -> Review:
        names, cuts, note = self.entry
        return review.accept(self.advice, names, cuts, note=note)

    def drafted(self, drafts: Drafts) -> Self:
        """With what was typed on the card, whether or not that is open."""
        names, thresholds = (
            tuple(drafts.text(*box) for box in own.items())
            for own in (self.name_boxes, self.threshold_boxes)
        )
        return replace(self, names=names, thresholds=thresholds, note=drafts.note(self.note_box))

    def dragged(self, figure: Figure) -> dict[int, str]:
        """The new text of each threshold whose line no longer lies where it was drawn."""
        lines = {line.get("name"): line for line in figure["layout"].get("shapes", [])}
        cuts = thresholds_of(self.advice) if self.thresholds else []
        is_recut = self.recut is not self.advice
        values = map(typed_threshold, self.thresholds) if is_recut else (cut.value for cut in cuts)
        moved = {}
        for position, (cut, was) in enumerate(zip(cuts, values, strict=True)):
            subject = self.listed.shift.subject if self.listed.shift else cut.subject
            if line := lines.get(line_name(subject, was)):
                along = "y" if line["xref"] == "paper" else "x"
                # A line that is taken by one end moves only that end.
                _, end = max((abs(line[along + side] - was), line[along + side]) for side in "01")
                if end != was:
                    moved[position] = show_value(dragged(end, was))
        return moved

    @property
    def _key(self) -> Name:
        each = self.listed
        if isinstance(each, ThresholdMove):  # a label may have several thresholds
            return each.kind, str(each.threshold.subject), show_value(each.threshold.value)
        return each.kind, each.labels, len(each.names)
