"""A review: the recommendations for a table's labels, and the decisions taken so far."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from numbers import Number
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.compare.advice.decision import Action, AdviceRecord, Decision, Roles
from lumpsplit.compare.advice.naming import merged_name
from lumpsplit.compare.advice.recommendation import (
    Label,
    Recommendation,
    Withheld,
    listing,
    relabel,
)
from lumpsplit.compare.confusion.overlaps import overlaps
from lumpsplit.compare.confusion.suspects import suspects
from lumpsplit.data.frames import as_series
from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import Names, as_names, find_columns, suggest
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.data.vectors import summary_name
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.rules.model import Expression
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.parsing import parse_condition
from lumpsplit.views.overview import Overview, Searched
from lumpsplit.workflow.auto import next_step
from lumpsplit.workflow.decisions import Step
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.logs.filling import with_fills
from lumpsplit.workflow.logs.mending import next_mend
from lumpsplit.workflow.moves import ThresholdMove
from lumpsplit.workflow.pairs import one_more_pair
from lumpsplit.workflow.reclustering import with_pairs
from lumpsplit.workflow.review_state import ReviewState
from lumpsplit.workflow.storage import folder
from lumpsplit.workflow.thresholds import Entry, with_thresholds

if TYPE_CHECKING:
    from lumpsplit.views.timeline.figure import Timeline
    from lumpsplit.workflow.check.result import Check

_MOST_AUTOMATIC_STEPS = 200
_OVERLAPS_SHOWN = 10
_ACCEPTED = {
    "split": "Split {} into {}",
    "merge": "Merged {} as {}",
    "move": "Moved rows from {} to {}",
}


@dataclass(frozen=True, eq=False, repr=False)
class Review(ReviewState):
    """A table, its rulebook, what is recommended and what has been decided.

    `review` starts one and `load` opens one. It never changes: each step returns the next review.
    """

    @property
    def data(self) -> pl.DataFrame:
        """Every row and column. A large table is read into memory only for this."""
        return self._now.source.data

    @property
    def table(self) -> Partitioned:
        """The data for `rulebook.write` and `apply`, which then give its cells as they came."""
        return self._now.source.with_cells

    @cached_property
    def rulebook(self) -> Rulebook:
        """The rules in force. They read a file as this review read its own."""
        book, reading = self._now.rulebook, self._now.source.options.reading
        return book if book.reading == reading else replace(book, reading=reading)

    @property
    def labels(self) -> pl.Series:
        """Exactly what the rulebook gives, for each row."""
        return self._now.all_labels.clone()

    @property
    def clusters(self) -> pl.Series:
        """The user's clustering or the states found, or else k-means as the evidence supports."""
        found = self._extent.clusters.labels() if self._extent else self._examined.clusters
        return found.alias("cluster")

    @property
    def warnings(self) -> list[str]:
        """Rows with no label, rules that never win, and columns that were left out."""
        return list(self._warnings)

    @property
    def withheld(self) -> list[Withheld]:
        """Advice that the statistics favour and a guard keeps back, each with its reason."""
        return list(self._examined.findings.withheld)

    @property
    def decisions(self) -> list[Decision]:
        """The steps taken so far, the earliest first."""
        return [step.decision for step in self._steps]

    @property
    def recommendations(self) -> list[Recommendation]:
        """Best first, less those that were rejected or that would undo a decision."""
        return list(self._open)

    @cached_property
    def overlaps(self) -> pl.DataFrame:
        """The pairs of labels that are hard to tell apart, most alike first.

        `first` and `second` have a held-out, balanced `accuracy` under 0.95. Of the `rows` that
        were compared, `confused` look more like the other label. `rule` best marks the `first`.
        """
        return overlaps(self._examined.model, self._examined.filled.names)

    @cached_property
    def suspects(self) -> pl.DataFrame:
        """The rows that look more like another label than their own, most doubtful first.

        Each has its `row` from zero, its `label`, the `likely` one, and a `score` from 0.5 to 1.
        """
        return suspects(self._examined.model, self._examined.filled.names, everywhere=True)

    @property
    def locked(self) -> list[Label]:
        """The labels that no advice touches."""
        return [label for label in self._now.sizes if label in self._locked]

    @property
    def roles(self) -> Roles:
        """The columns now given as `ignore`, `despite`, `judge_by` and `explain_by`."""
        return Roles.model_validate(self._examined.source.options, from_attributes=True)

    def recommendation(self, id: str | Recommendation) -> Recommendation:
        """The open recommendation with this id, or the exact form of one."""
        id = id.id if isinstance(id, Recommendation) else str(id).strip().lower()
        by_id = {recommendation.id: recommendation for recommendation in self._open}
        if id not in by_id:
            by_id |= {each.exact.id: each.exact for each in self._open if each.exact}
        if id not in by_id:
            choice = f"The open ones are {', '.join(by_id)}." if by_id else "None is open."
            raise LumpsplitError(
                f"There is no open recommendation {id!r}; ids change with the labels. {choice}"
            )
        return by_id[id]

    def accept(
        self,
        id: str | Recommendation,
        names: Iterable[Any] | None = None,
        thresholds: Sequence[float] | None = None,
        *,
        exact: bool = False,
        note: str | None = None,
    ) -> Review:
        """Follow a recommendation. A split takes a name for each part, and a merge takes one.

        `thresholds` replace the numbers at which a split's rules cut, in the rules' order. With
        `exact`, a split that has an `exact` form is followed in that form. Here and below, a `note`
        is kept with the decision.
        """
        chosen = self.recommendation(id)
        chosen = (exact and chosen.exact) or chosen
        chosen = chosen if thresholds is None else with_thresholds(chosen, thresholds)
        return self._accept(chosen, None if names is None else _names(names), note=note)

    def reject(self, id: str | Recommendation, *, note: str | None = None) -> Review:
        """Set a recommendation aside for as long as its labels keep their rows."""
        rejected = self.recommendation(id)
        summary = f"Rejected: {rejected.title}"
        return self._after(self._now, "reject", summary, note=note, **_about(rejected))

    def lock(self, labels: Any, *more: Any, note: str | None = None) -> Review:
        """Keep all advice away from one label or several. Your own steps can still change them."""
        chosen = self._known([*_as_labels(labels), *more])
        return self._after(self._now, "lock", f"Locked {listing(chosen)}", labels=chosen, note=note)

    def unlock(self, labels: Any, *more: Any, note: str | None = None) -> Review:
        """Open locked labels to advice again."""
        chosen = self._known([*_as_labels(labels), *more])
        if free := [label for label in chosen if label not in self._locked]:
            raise LumpsplitError(f"There is no lock on {listing(free)}.")
        summary = f"Unlocked {listing(chosen)}"
        return self._after(self._now, "unlock", summary, labels=chosen, note=note)

    def with_roles(
        self,
        *,
        ignore: Names = None,
        despite: Names = None,
        judge_by: Names = None,
        explain_by: Names = None,
        note: str | None = None,
    ) -> Review:
        """Change what columns are for, as in `review`. An empty list clears a role."""
        given = {
            "ignore": ignore,
            "despite": despite,
            "judge_by": judge_by,
            "explain_by": explain_by,
        }
        columns, old = self._now.source.frame.columns, dict(self.roles)
        # Cells' embeddings are kept under a longer name than the one in `obsm`.
        new = {
            role: find_columns(
                [summary_name(n) if summary_name(n) in columns else n for n in as_names(names)],
                columns,
            )
            for role, names in given.items()
            if names is not None
        }
        if not (changed := {role: names for role, names in new.items() if names != old[role]}):
            return self
        summary = "Set " + "; ".join(
            f"{role} to {listing(names)}" if names else f"{role} to its default"
            for role, names in changed.items()
        )
        after = self._after(self._now, "roles", summary, roles=Roles(**old | new), note=note)
        after._examined.check()
        return after

    def merge(self, labels: Iterable[Any], name: Any = None, *, note: str | None = None) -> Review:
        """Give several labels one name, whether or not that was recommended."""
        now, chosen = self._now, self._known(labels)
        if name is None and len(chosen) < 2:
            raise LumpsplitError("Name two labels or more to merge, or one and its new name.")
        if name is None:
            name = merged_name(chosen, [now.sizes[label] for label in chosen], now.sizes)
        name = _names([name])[0]
        amendments = relabel(self.rulebook.target, chosen, name)
        if not amendments:
            raise LumpsplitError("That merge would change no label. Name two labels or more.")
        verb = "Merged {} as {}" if len(chosen) > 1 or name in now.sizes else "Renamed {} to {}"
        summary = verb.format(listing(chosen), listing([name]))
        after = now.amended(amendments, summary)
        return self._after(after, "merge", summary, kind="merge", labels=chosen, note=note)

    def split_off(
        self, condition: Expression | str, name: Any, *, note: str | None = None
    ) -> Review:
        """Give a name to the rows on which a condition holds, whatever their labels are."""
        now, name = self._now, _names([name])[0]
        condition = parse_condition(condition) if isinstance(condition, str) else condition
        labels = tuple(label for label in now.labels_where(condition) if label != name)
        if not labels:
            raise LumpsplitError("No row would change its label with that rule and that name.")
        summary = f"Split {listing([name])} off {listing(labels)}"
        after = now.amended(relabel(self.rulebook.target, labels, name, condition), summary)
        return self._after(after, "split", summary, kind="split", labels=labels, note=note)

    def pair(self, first: int, second: int, *, together: bool) -> Review:
        """Mark two rows, numbered from 0, as belonging together or apart. No label changes."""
        last = self._last_pair
        marked = (last.decision.must_link, last.decision.cannot_link) if last else ((), ())
        pairs = one_more_pair(self._now.source, marked, (first, second), together)
        effect = with_pairs(self._examined.source, self._now, **pairs).effect
        way = "together" if together else "apart"
        summary = f"Rows {first} and {second} belong {way}, which {effect}"
        return self._after(self._now, "pair", summary, **pairs)

    def edit(self, rulebook: Rulebook | str | PathLike[str], *, note: str | None = None) -> Review:
        """Put another rulebook in force. A string is its text, and a Path its file."""
        rulebook = Rulebook.load(rulebook) if isinstance(rulebook, PathLike) else rulebook
        rulebook = Rulebook.parse(rulebook) if isinstance(rulebook, str) else rulebook
        if rulebook == self.rulebook:
            return self
        added = set(rulebook.ordering.columns) - set(self.rulebook.ordering.columns)
        find_columns(sorted(added), self._now.source.frame.columns)
        after = Labelling(self._now.source, rulebook)
        after.check()
        moved = after.rows_moved(self._now)
        summary = f"Edited the rulebook, which relabelled {moved:,} rows"
        return self._after(after, "edit", summary, note=note)

    def mend(self) -> Review:
        """Label the rows of a log that the rules miss, by the last known values and states."""
        if not self.can_mend:
            raise LumpsplitError(
                "There is nothing to mend. That takes a log whose rules miss rows for short gaps "
                "in a steady column, or in brief spells."
            )
        review = self
        while mend := next_mend(review._now):
            review = review._after(mend.after, "mend", mend.summary)
        return review

    @property
    def can_mend(self) -> bool:
        """Whether `mend` has anything to do."""
        return next_mend(self._now) is not None

    def undo(self) -> Review:
        """Take back the last decision."""
        if not self._steps:
            raise LumpsplitError("There is no decision to undo.")
        return Review(self._steps[-1].before, self._steps[:-1])

    def auto(self, *, entries: Callable[[Recommendation], Entry] = lambda _: Entry()) -> Review:
        """Accept, one at a time, what is `safe`, until nothing is.

        `entries` gives the user's own names, thresholds and note for each, as `accept` takes them.
        """
        review = self
        for _ in range(_MOST_AUTOMATIC_STEPS):
            step = next_step(review._now, review._steps, review._open)
            if step is None:
                break
            if isinstance(step, Recommendation):
                stage(step.title)
                names, cuts, note = entries(step)
                step = step if cuts is None else with_thresholds(step, cuts)
                # Nobody reads the rules first, so the more faithful ones are applied. Pairs were
                # checked only against those shown.
                if step.exact and step.exact.safe and not review._examined.source.options.has_pairs:
                    step = step.exact
                review = review._accept(
                    step, None if names is None else _names(names), automatic=True, note=note
                )
            else:
                review = review._after(step.after, "mend", step.summary, automatic=True)
        return review

    def check(self, data: Any, *, scheduler: Any = None) -> Check:
        """Whether the rules still fit new data, as far as it differs from the data reviewed."""
        from lumpsplit.workflow.check.pipeline import check

        return check(self._examined.source, self.rulebook, data, scheduler)

    def standalone(self) -> Rulebook:
        """A rulebook that reads no label column, with its held-out `accuracy`."""
        book = self.rulebook
        if book.target.casefold() not in map(str.casefold, book.inputs):
            return replace(book, accuracy=1.0)
        from lumpsplit.explain.standalone import learn_rulebook  # slow to import

        stage("Learning a rulebook")
        dataset = self._examined.source.prepared(book)[0]
        learnt, accuracy = learn_rulebook(
            dataset.frame,
            dataset.readable,
            self._now.labels,
            book.target,
            dataset.seed,
            dataset.log,
        )
        return replace(with_fills(learnt, dataset), accuracy=accuracy, reading=book.reading)

    def overview(self) -> Overview:
        """The plain results from which the summary and the report are drawn."""
        seen = self._examined
        dataset, left_out = seen.source.prepared(self.rulebook)
        extent, states = self._extent, None
        if self._now.source.options.discovered:
            log = dataset.raw, dataset.kinds, self._now.labels, dataset.time, dataset.group
            states = extent.states if extent else StateLog.of_labels(*log)
        return Overview(
            title=self._now.source.options.title,
            frame=lambda: self.data,
            kinds=dataset.kinds | dataset.readable,
            deciding=frozenset(dataset.kinds).difference(seen.drifting),
            readable=dataset.readable,
            left_out=left_out,
            rulebook=self.rulebook,
            labels=lambda: self.labels,
            clusters=lambda: self.clusters,
            recommendations=self._open,
            settled=len(self._examined.findings.recommendations) - len(self._unsettled),
            too_small=self._examined.findings.too_small,
            withheld=self._examined.findings.withheld,
            warnings=self._warnings,
            history=tuple(self.decisions),
            first_rulebook=str(self._now.source.rulebook),
            locked=tuple(self.locked),
            roles=self.roles,
            overlaps=lambda: overlaps(seen.model, seen.filled.names, _OVERLAPS_SHOWN),
            suspects=lambda: suspects(seen.model, seen.filled.names, everywhere=False),
            searched=lambda: Searched(
                dataset.raw, self._now.labels, np.arange(seen.source.rows)[seen.source.sampled]
            ),
            states=states,
            time=dataset.time,
            group=dataset.group,
            extent=extent,
        )

    def timeline(self) -> Timeline:
        """A log's signals over time, under bands for its labels and its clusters."""
        return self.overview().timeline()

    def save(self, path: str | PathLike[str], *, report: bool = True) -> None:
        """Write the review folder, unless that would lose something that is in it.

        Without its `report` that is quick, and `save_report` can follow.
        """
        folder.save(path, self._now.source, self.decisions, self.overview() if report else None)

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the folder's report, unless the folder has moved on from this review."""
        folder.write_report(path, self._now.source, self.decisions, self.overview())

    def is_behind(self, path: str | PathLike[str]) -> bool:
        """Whether something else has changed the folder since this review last read or wrote it."""
        return folder.has_moved_on(path, self._now.source)

    def __repr__(self) -> str:
        from lumpsplit.views.text.terminal import summary_text

        return summary_text(self.overview())

    def _repr_html_(self) -> str:
        from lumpsplit.views.report.html import notebook_html

        return notebook_html(self.overview())

    def _known(self, labels: Iterable[Any]) -> tuple[Label, ...]:
        chosen, sizes = tuple(dict.fromkeys(_as_labels(labels))), self._now.sizes
        if not chosen:
            raise LumpsplitError("Name at least one label.")
        for label in chosen:
            if label not in sizes:
                known = suggest(str(label), [name for name in sizes if name is not None])
                raise LumpsplitError(f"No row has the label {label!r}. {known}")
        return chosen

    def _accept(self, chosen: Recommendation, names: list[str] | None, **details: Any) -> Review:
        if not chosen.amendments(names) and not isinstance(chosen, ThresholdMove):
            cause = "those names" if chosen.steps else "any rule that was found"
            raise LumpsplitError(f"No row would change its label with {cause}.")
        given = names or chosen.names
        if chosen.kind == "move":
            given = [name for name in dict.fromkeys(given) if name not in chosen.labels]
        summary = _ACCEPTED[chosen.kind].format(listing(chosen.labels), listing(given))
        joined = [name for name in given if name in self._now.sizes and name not in chosen.labels]
        if joined and chosen.kind != "move":
            summary += f", joining the rows that {listing(joined)} already had"
        summary = f"Moved {chosen.change}" if isinstance(chosen, ThresholdMove) else summary
        after = self._now.following(chosen, names, summary)
        return self._after(after, "accept", summary, **details, **_about(chosen, names))

    def _after(
        self, after: Labelling, action: Action, summary: str, note: Any = None, **details: Any
    ) -> Review:
        decision = Decision(
            action=action,
            summary=summary,
            time=datetime.now(UTC).replace(microsecond=0),
            note=None if note is None else str(note).strip() or None,
            rulebook=str(after.rulebook),
            **details,
        )
        return Review(after, (*self._steps, Step(decision, self._now)))


def load(path: str | PathLike[str]) -> Review:
    """Open a review folder. A `rulebook.rules` that was edited by hand is the last decision."""
    source, decisions, rulebook = folder.read(path)
    now, steps = Labelling(source, source.rulebook), []
    for decision in decisions:
        steps.append(Step(decision, now))
        if decision.rulebook != str(now.rulebook):
            now = Labelling(source, Rulebook.parse(decision.rulebook))
    review = Review(now, tuple(steps))
    return review if rulebook is None else review.edit(rulebook)


def _about(advice: Recommendation, names: list[str] | None = None) -> dict[str, Any]:
    return {
        "kind": advice.kind,
        "labels": advice.labels,
        "id": advice.id,
        "advice": AdviceRecord.of(advice, names),
    }


def _as_labels(values: Iterable[Any]) -> list[Label]:
    values = [values] if values is None or isinstance(values, str | Number) else values
    return [as_labels(as_series([value], "label"))[0] for value in values]


def _names(names: Iterable[Any]) -> list[str]:
    labels = _as_labels(names)
    if None in labels:
        raise LumpsplitError("A label's name can't be blank. Give a name with some text in it.")
    return [str(label) for label in labels]
