"""Turn a split or a merge into a recommendation: rules, counts on all rows, and examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.compare import equations
from lumpsplit.compare.counting import on_all_rows
from lumpsplit.compare.merges import Merge
from lumpsplit.compare.motion import RegimeSplit
from lumpsplit.compare.naming import merged_name, part_names
from lumpsplit.compare.recommendation import Evidence, Label, Part, Recommendation, listing
from lumpsplit.compare.splits import Split
from lumpsplit.compare.survey import Survey
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import first_of_each
from lumpsplit.explain.partition import Step, deal, learn_steps
from lumpsplit.explain.readings import Log
from lumpsplit.explain.scoring import score
from lumpsplit.explain.search import RuleSearch
from lumpsplit.explain.steps_in_time import steps_in_time
from lumpsplit.features.arrays import Floats, Ints, group_means
from lumpsplit.features.neighbours import distances, nearest
from lumpsplit.rules.model import And, Compare, Expression, Or
from lumpsplit.rules.past import Ordering
from lumpsplit.rules.tree import columns_in

_ROWS_TO_LEARN_FROM = 1_500
_MERGE_CONDITIONS = 2
_EXAMPLES = 3
_MIDDLE_OF_A_GAP = 0.25  # where the sides' medians are 1 apart
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Describer:
    survey: Survey
    names: Sequence[Label]  # of the survey's labels
    target: str
    ordering: Ordering  # in which new rules would look back

    def split(self, split: Split, homes: Sequence[int | None]) -> Recommendation:
        survey, label = self.survey, self.names[split.label]
        tested = survey.rows[split.places]
        row_parts = self._parts_of_all_rows(split)
        steps, frame = self._steps(split, row_parts)
        conditions = dict(reversed(steps))
        # Low before high, so that names can be given in the order that people expect.
        order = sorted(range(len(homes)), key=lambda part: _lower_bounds(conditions.get(part)))
        renumbered = np.argsort(order)
        steps = [Step(int(renumbered[part]), condition) for part, condition in steps]
        if len(order) == 2:
            steps[:2] = sorted(steps[:2], key=lambda step: step.part)
        marks = [conditions.get(part) for part in order]
        joined = [None if (home := homes[part]) is None else self.names[home] for part in order]
        parts = renumbered[split.parts]
        names = part_names(label, marks, np.bincount(parts).tolist(), joined, self.names)

        rows = row_parts >= 0
        row_parts = np.where(rows, renumbered[row_parts], -1)
        # A part that keeps the label gets no amendment: it is whatever the others leave.
        kept = names.index(label) if label in names else -1
        dealt = deal(frame.filter(rows), [s for s in steps if s.part != kept])
        dealt[dealt < 0] = kept
        hits = np.bincount(dealt[dealt == row_parts[rows]], minlength=len(names))
        evidence = Evidence(
            basis="gap",
            sentence=_split_sentence(split, label, joined),
            density=split.gap.ratio,
            knac_score=self._split_score(split),
            strength=split.gap.strength,
            accuracy=None,
            rows=tested,
            parts=parts,
            scores=split.gap.scores,
        )
        if isinstance(split, RegimeSplit):
            evidence = split.restated(evidence, label, row_parts)
        found = Recommendation(
            kind="split",
            labels=(label,),
            confidence=split.confidence,
            fidelity=float(np.mean(hits / np.bincount(row_parts[rows]))),
            parts=self._parts(names, marks, joined, row_parts, split.places, frame),
            evidence=evidence,
            target=self.target,
            names=tuple(names),
            steps=tuple(steps),
            frame=frame,
            raw=survey.dataset.raw,
            row_parts=row_parts,
        )
        return on_all_rows(found, survey, [split.label], self.ordering)

    def merge(self, merge: Merge) -> Recommendation:
        survey = self.survey
        labels = tuple(self.names[label] for label in merge.labels)
        part_of_label = np.full(survey.count + 1, -1)
        part_of_label[list(merge.labels)] = range(len(labels))
        row_parts = part_of_label[survey.all_labels]
        tested = survey.rows[merge.places]
        learnt = tested[:_ROWS_TO_LEARN_FROM]
        search = RuleSearch(survey.dataset.frame[learnt], survey.dataset.kinds)
        marks = [
            search.best(row_parts[learnt] == part, max_conditions=_MERGE_CONDITIONS)
            for part in range(len(labels))
        ]
        names = ["uncovered" if label is None else label for label in labels]
        parts = self._parts(
            names, marks, [None] * len(names), row_parts, merge.places, survey.dataset.frame
        )
        pairs = np.triu_indices(len(labels), 1)
        cosines = [table[np.ix_(merge.labels, merge.labels)][pairs] for table in survey.cosines]
        evidence = Evidence(
            basis="alike" if merge.alike else "no gap",
            sentence=_merge_sentence(merge, labels, _lone_switch(parts, survey.dataset.kinds)),
            density=merge.overlap.ratio,
            knac_score=float(np.mean(cosines, axis=1).max()),
            strength=None,
            accuracy=merge.overlap.accuracy,
            rows=tested,
            parts=row_parts[tested],
            scores=merge.overlap.scores,
        )
        found = Recommendation(
            kind="merge",
            labels=labels,
            confidence=merge.confidence,
            fidelity=1.0,
            parts=parts,
            evidence=evidence,
            target=self.target,
            names=(merged_name(labels, [part.rows for part in parts], self.names),),
            steps=(Step(0, None),),
            frame=survey.dataset.frame,
            raw=survey.dataset.raw,
            row_parts=row_parts,
        )
        return on_all_rows(found, survey, merge.labels, self.ordering)

    def _clear_cases(self, split: Split) -> tuple[Ints, Ints]:
        """The rows and their parts, less stragglers in the gap, to which no rule should bend."""
        clear = np.abs(split.gap.scores) > _MIDDLE_OF_A_GAP
        kept = np.bincount(split.parts, clear) / np.bincount(split.parts)
        clear |= (kept < _NEARLY_ALL)[split.parts]
        return self.survey.rows[split.places[clear]], split.parts[clear]

    def _steps(self, split: Split, row_parts: Ints) -> tuple[list[Step], pl.DataFrame]:
        """The steps, and the table as they read it."""
        dataset = self.survey.dataset
        if not split.parts.any():
            return [Step(0, None)], dataset.frame
        rows, parts = (each[:_ROWS_TO_LEARN_FROM] for each in self._clear_cases(split))
        plain = self._plain_steps(rows, parts)
        log = Log.of(dataset.frame, dataset.unnarrowed.kinds, dataset.clock, self.ordering)
        return (log and steps_in_time(log, row_parts, rows, plain)) or (plain, dataset.frame)

    def _plain_steps(self, rows: Ints, parts: Ints) -> list[Step]:
        dataset = self.survey.dataset
        steps = learn_steps(dataset.frame[rows], dataset.kinds, parts)
        # A rule should not bend to fit a value that was carried past a change.
        read = {name for step in steps for name in columns_in(step.condition)}
        fresh = ~np.any([np.zeros(len(rows), bool), *(dataset.is_stale(n)[rows] for n in read)], 0)
        if fresh.all() or len(np.unique(parts[fresh])) <= parts.max():
            return steps
        return learn_steps(dataset.frame[rows[fresh]], dataset.kinds, parts[fresh])

    def _parts_of_all_rows(self, split: Split) -> Ints:
        """Rows outside the sample take the part of the nearest in it; strays are in no part."""
        if isinstance(split, RegimeSplit):
            return split.row_parts
        survey, parts = self.survey, split.parts
        sampled = np.flatnonzero(survey.labels == split.label)
        row_parts = np.full(len(survey.all_labels), -1)
        row_parts[survey.rows[split.places]] = parts
        unseen = survey.all_labels == split.label
        unseen[survey.rows[sampled]] = False
        if unseen.any():
            values = survey.sample.features.values
            axes = _parting_axes(values[split.places], parts, survey)
            known = sampled[first_of_each(row_parts[survey.rows[sampled]], 300)]
            closest = nearest(survey.values(np.flatnonzero(unseen)) @ axes, values[known] @ axes, 1)
            row_parts[unseen] = row_parts[survey.rows[known[closest[0][:, 0]]]]
        return row_parts

    def _parts(
        self,
        names: Sequence[str],
        marks: Sequence[Expression | None],
        joined: Sequence[Label],
        row_parts: Ints,
        places: Ints,
        table: pl.DataFrame,
    ) -> tuple[Part, ...]:
        survey = self.survey
        frame, parts = table.filter(row_parts >= 0), row_parts[row_parts >= 0]
        tested, points = survey.rows[places], survey.points[places]
        if looked_back := table.columns[survey.dataset.frame.width :]:
            points = _ranks(table[looked_back][tested])
        reach = distances(points, group_means(points, row_parts[tested], len(names)))
        described = []
        for part, (name, mark) in enumerate(zip(names, marks, strict=True)):
            own = row_parts[tested] == part
            central = reach[own, part]
            margin = np.abs(np.delete(reach[own], part, axis=1).min(1, initial=1e9) - central)
            typical = tested[own][np.argsort(central)[:_EXAMPLES]].tolist()
            edge = [row for row in tested[own][np.argsort(margin)].tolist() if row not in typical]
            counted = score(mark, frame, parts == part)
            described.append(
                Part(
                    name=name,
                    rows=int((parts == part).sum()),
                    condition=mark,
                    precision=counted.precision,
                    coverage=counted.coverage,
                    joins=joined[part] is not None,
                    typical=tuple(typical),
                    borderline=tuple(edge[:_EXAMPLES]),
                )
            )
        return tuple(described)

    def _split_score(self, split: Split) -> float:
        """Equation 1 for the cluster that holds most of each part, in the clearest clustering."""
        best = 0.0
        for clusters, scores in zip(self.survey.clusterings, self.survey.split_scores, strict=True):
            holders = equations.contingency(split.parts, clusters[split.places]).argmax(1)
            best = max(best, scores[split.label, np.unique(holders)].sum() / len(holders))
        return float(best)


def _parting_axes(values: Floats, parts: Ints, survey: Survey) -> Floats:
    """The discriminants between the parts, and the telling features for parts that curve."""
    means = group_means(values, parts, int(parts.max()) + 1)
    within = np.atleast_2d(np.cov((values - means[parts]).T))
    within += survey.sample.shared * (0.01 + len(within) / len(values))
    axes = np.linalg.solve(within, (means - means.mean(0)).T)
    axes /= np.sqrt((axes * (within @ axes)).sum(0)) + 1e-12
    telling = np.eye(len(within))[:, survey.sample.telling]
    return np.hstack([axes, telling / np.sqrt(max(telling.shape[1], 1))])


def _ranks(columns: pl.DataFrame) -> np.ndarray:
    """A row with no value lies beyond all others."""
    return columns.select(pl.all().rank().fill_null(2 * columns.height)).to_numpy() * 1.0


def _lower_bounds(condition: Expression | None) -> tuple[int, int]:
    tests = condition.operands if isinstance(condition, And | Or) else (condition,)
    senses = [test.operator[0] for test in tests if isinstance(test, Compare)]
    return senses[:1].count(">") if len(senses) < 2 else int(">" in senses), -senses.count("<")


def _split_sentence(split: Split, label: Label, joined: Sequence[Label]) -> str:
    if len(joined) == 1:
        return "The uncovered rows form one group, which a gap parts from every label."
    between = "almost no rows lie between them"
    if split.gap.ratio >= 0.05:
        between = f"between them, rows are only {split.gap.ratio:.0%} as dense"
    subject = "The uncovered rows" if label is None else f"The rows of {listing([label])}"
    form = "form" if split.confidence >= 0.7 else "may form"
    homes = list(dict.fromkeys(filter(None, joined)))
    remark = f"; some belong with {listing(homes)}" if homes else ""
    if split.gap.circumstantial:
        remark += ", but only settings that last a whole stay mark the difference"
    return f"{subject} {form} {len(joined)} separate groups: {between}{remark}."


def _merge_sentence(merge: Merge, labels: Sequence[Label], switch: str | None) -> str:
    subject, overlap = listing(labels), merge.overlap
    if merge.alike:
        return (
            f"The data can't tell {subject} apart: choosing between two of them, the best guess "
            f"is right for {overlap.accuracy:.0%} of unseen rows, where a coin gets 50%."
        )
    if switch:
        return f"{subject} differ in “{switch}”, a setting that the other columns hardly follow."
    share = "just" if overlap.ratio >= 0.95 else f"{overlap.ratio:.0%}"
    return (
        f"No gap lies between {subject}: rows are {share} as dense where they meet as within them."
    )


def _lone_switch(parts: Sequence[Part], kinds: Mapping[str, Kind]) -> str | None:
    """The one switch or category that gives each of these labels, if there is one."""
    columns = {columns_in(part.condition) for part in parts}
    exact = all(min(part.precision, part.coverage) >= 0.98 for part in parts)
    if exact and len(columns) == 1 and len(names := columns.pop()) == 1:
        return names[0] if kinds[names[0]] in (Kind.BOOLEAN, Kind.CATEGORICAL) else None
    return None
