"""Turn a split or a merge into a recommendation: rules, counts on all rows, and examples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.compare.advice.naming import merged_name, part_names
from lumpsplit.compare.advice.recommendation import (
    Caution,
    Evidence,
    Label,
    Part,
    Recommendation,
    listing,
)
from lumpsplit.compare.knac import equations
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.markers import gates_for
from lumpsplit.compare.merges import Merge
from lumpsplit.compare.out_of_core.partitions import on_all_rows
from lumpsplit.compare.regime_splits import RegimeSplit
from lumpsplit.compare.scoring import LIKELY
from lumpsplit.compare.splits import Split
from lumpsplit.data.sampling import first_of_each
from lumpsplit.explain.partition import Forms, PartStep, learn_forms
from lumpsplit.explain.search.marker import Preferences
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.temporal.lag_features import Log
from lumpsplit.explain.temporal.steps import forms_in_time
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means
from lumpsplit.features.neighbours import distances, nearest
from lumpsplit.rules.model import And, Compare, Expression, Or
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.rules.tree import columns_in

_ROWS_TO_LEARN_FROM = 1_500
_ROWS_OF_A_LABEL, _MERGE_CONDITIONS = 750, 2
_EXAMPLES = 3
_MIDDLE_OF_A_VALLEY = 0.25  # where the sides' medians are 1 apart
_NEARLY_ALL = 0.9
_SHALLOW = 0.7  # the density of a valley
_NEARER = -0.4  # the logarithm of the parts' distance over that to the nearest label


@dataclass(frozen=True)
class Describer:
    labelled: LabelledSample
    names: Sequence[Label]  # of the sample's labels
    target: str
    ordering: Ordering  # in which new rules would look back
    preferred: Collection[str] = ()  # the columns that the user's rules read

    def split(self, split: Split, homes: Sequence[int | None]) -> Recommendation:
        """With plain rules, unless only the exact ones give its parts."""
        row_parts = self._parts_of_all_rows(split)
        forms, frame = self._forms(split, row_parts)
        found = self._split(split, homes, row_parts, forms, frame)
        if not found.is_faithful and found.exact and found.exact.is_faithful:
            return self._split(split, homes, row_parts, forms[1:], frame)
        return found

    def _split(
        self,
        split: Split,
        homes: Sequence[int | None],
        row_parts: Ints,
        forms: Forms,
        frame: pl.DataFrame,
    ) -> Recommendation:
        labelled, label = self.labelled, self.names[split.label]
        tested = labelled.rows[split.positions]
        conditions = dict(reversed(forms[0]))
        # Low before high, so that names can be given in the order that people expect.
        order = sorted(range(len(homes)), key=lambda part: _lower_bounds(conditions.get(part)))
        renumbered = np.argsort(order)
        marks = [conditions.get(part) for part in order]
        joined = [None if (home := homes[part]) is None else self.names[home] for part in order]
        parts, row_parts = renumbered[split.parts], np.append(renumbered, -1)[row_parts]
        names = part_names(label, marks, np.bincount(parts).tolist(), joined, self.names)

        def in_order(form: Sequence[PartStep]) -> tuple[PartStep, ...]:
            """A part that keeps the label comes last: it is whatever the others leave."""
            steps = [PartStep(int(renumbered[part]), condition) for part, condition in form]
            if len(order) == 2:
                steps[:2] = sorted(steps[:2], key=lambda step: step.part)
            return tuple(sorted(steps, key=lambda step: names[step.part] == label))

        evidence = Evidence(
            basis="gap",
            sentence=_split_sentence(split, label, joined) + _remarks(split.cautions),
            density=split.test.ratio,
            knac_score=self._split_score(split),
            strength=split.test.strength,
            accuracy=None,
            rows=tested,
            parts=parts,
            scores=split.test.scores,
            statistics=split.statistics,
            cautions=split.cautions,
        )
        if isinstance(split, RegimeSplit):
            evidence = split.restated(evidence, label, row_parts)
        found = Recommendation(
            kind="move" if any(joined) else "split",
            labels=(label,),
            confidence=split.confidence,
            fidelity=0.0,
            parts=self._parts(names, marks, joined, row_parts, split.positions, frame),
            evidence=evidence,
            target=self.target,
            names=tuple(names),
            steps=in_order(forms[0]),
            exact_steps=in_order(forms[1]) if forms[1:] else (),
            frame=frame,
            raw=labelled.dataset.raw,
            row_parts=row_parts,
        )
        return on_all_rows(found, labelled, [split.label], self.ordering).counted()

    def merge(self, merge: Merge) -> Recommendation:
        labelled = self.labelled
        labels = tuple(self.names[label] for label in merge.labels)
        part_of_label = np.full(labelled.count + 1, -1)
        part_of_label[list(merge.labels)] = range(len(labels))
        row_parts = part_of_label[labelled.all_labels]
        positions = np.flatnonzero(np.isin(labelled.labels, merge.labels))
        tested = labelled.rows[merge.positions]
        learnt = labelled.rows[
            positions[first_of_each(labelled.labels[positions], _ROWS_OF_A_LABEL)]
        ]
        dataset = labelled.dataset
        search = RuleSearch(dataset.frame[learnt], dataset.readable, prefer=self.preferred)
        marks = [
            search.best(
                row_parts[learnt] == part, max_conditions=_MERGE_CONDITIONS, forbid=dataset.despite
            )
            for part in range(len(labels))
        ]
        names = ["uncovered" if label is None else label for label in labels]
        parts = self._parts(
            names, marks, [None] * len(names), row_parts, positions, labelled.dataset.frame
        )
        pairs = np.triu_indices(len(labels), 1)
        cosines = [table[np.ix_(merge.labels, merge.labels)][pairs] for table in labelled.cosines]
        evidence = Evidence(
            basis=merge.basis,
            sentence=_merge_sentence(merge, labels) + _remarks(merge.cautions),
            density=merge.density,
            knac_score=float(np.mean(cosines, axis=1).max()),
            strength=None,
            accuracy=merge.accuracy,
            rows=tested,
            parts=row_parts[tested],
            scores=merge.scores,
            statistics=merge.statistics,
            cautions=merge.cautions,
        )
        found = Recommendation(
            kind="merge",
            labels=labels,
            confidence=merge.confidence,
            fidelity=1.0,
            parts=parts,
            evidence=evidence,
            target=self.target,
            names=(merged_name(labels, labelled.sizes[list(merge.labels)].tolist(), self.names),),
            steps=(PartStep(0, None),),
            frame=labelled.dataset.frame,
            raw=labelled.dataset.raw,
            row_parts=row_parts,
        )
        return on_all_rows(found, labelled, merge.labels, self.ordering).counted()

    def _clear_cases(self, split: Split) -> tuple[Ints, Ints]:
        """The rows and their parts, less stragglers in the valley, to which no rule should bend."""
        clear = np.abs(split.test.scores) > _MIDDLE_OF_A_VALLEY
        kept = np.bincount(split.parts, clear) / np.bincount(split.parts)
        clear |= (kept < _NEARLY_ALL)[split.parts]
        return self.labelled.rows[split.positions[clear]], split.parts[clear]

    def _forms(self, split: Split, row_parts: Ints) -> tuple[Forms, pl.DataFrame]:
        """The steps in each form, and the table as they read it."""
        dataset = self.labelled.dataset
        if not split.parts.any():
            return [[PartStep(0, None)]], dataset.frame
        rows, parts = (each[:_ROWS_TO_LEARN_FROM] for each in self._clear_cases(split))
        if gates := gates_for(dataset, split, rows, parts):
            return [gates], dataset.frame
        times = dataset.clock.positions if dataset.clock else None
        preferences = Preferences(self.preferred, dataset.despite, times)

        def learnt(own: Mask) -> Forms:
            taken = rows[own]
            return learn_forms(
                dataset.frame[taken], dataset.readable, parts[own], preferences.of_rows(taken)
            )

        forms = learnt(fresh := np.ones(len(rows), bool))
        # A rule should not bend to fit a value that was carried past a change.
        for name in {name for form in forms for _, test in form for name in columns_in(test)}:
            fresh &= ~dataset.is_stale(name)[rows]
        if not fresh.all() and len(np.unique(parts[fresh])) > parts.max():
            forms = learnt(fresh)
        log = Log.of(dataset.frame, dataset.unnarrowed.readable, dataset.clock, self.ordering)
        timed = log and forms_in_time(log, row_parts, rows, forms[-1], preferences)
        return timed or (forms, dataset.frame)

    def _parts_of_all_rows(self, split: Split) -> Ints:
        """The rows that were not tested take the part of the nearest that was."""
        labelled, parts = self.labelled, split.parts
        row_parts = np.full(len(labelled.all_labels), -1)
        if isinstance(split, RegimeSplit):  # which has no part for a row with no time
            row_parts = split.row_parts.copy()
        row_parts[labelled.rows[split.positions]] = parts
        unseen = np.flatnonzero((labelled.all_labels == split.label) & (row_parts < 0))
        if len(unseen):
            values, known = (
                labelled.sample.features.values[split.positions],
                first_of_each(parts, 300),
            )
            axes = _parting_axes(values, parts, labelled)
            closest = nearest(labelled.values(unseen) @ axes, values[known] @ axes, 1)[0]
            row_parts[unseen] = parts[known[closest[:, 0]]]
        return row_parts

    def _parts(
        self,
        names: Sequence[str],
        marks: Sequence[Expression | None],
        joined: Sequence[Label],
        row_parts: Ints,
        positions: Ints,
        table: pl.DataFrame,
    ) -> tuple[Part, ...]:
        """With their examples, and not yet counted."""
        labelled = self.labelled
        tested, points = labelled.rows[positions], labelled.points[positions]
        if looked_back := table.columns[labelled.dataset.frame.width :]:
            points = _ranks(table[looked_back][tested])
        reach = distances(points, group_means(points, row_parts[tested], len(names)))
        described = []
        for part, (name, mark) in enumerate(zip(names, marks, strict=True)):
            own = row_parts[tested] == part
            central = reach[own, part]
            margin = np.abs(np.delete(reach[own], part, axis=1).min(1, initial=1e9) - central)
            typical = tested[own][np.argsort(central)[:_EXAMPLES]].tolist()
            edge = [row for row in tested[own][np.argsort(margin)].tolist() if row not in typical]
            examples = tuple(typical), tuple(edge[:_EXAMPLES])
            described.append(Part(name, 0, mark, 0.0, 0.0, joined[part] is not None, *examples))
        return tuple(described)

    def _split_score(self, split: Split) -> float:
        """Equation 1 for the cluster that holds most of each part, in the clearest clustering."""
        best = 0.0
        for clusters, scores in zip(
            self.labelled.clusterings, self.labelled.split_scores, strict=True
        ):
            holders = equations.contingency(split.parts, clusters[split.positions]).argmax(1)
            best = max(best, scores[split.label, np.unique(holders)].sum() / len(holders))
        return float(best)


def _parting_axes(values: Floats, parts: Ints, labelled: LabelledSample) -> Floats:
    """The discriminants between the parts, and the informative features for parts that curve."""
    means = group_means(values, parts, int(parts.max()) + 1)
    within = np.atleast_2d(np.cov((values - means[parts]).T))
    within += labelled.sample.shared * (0.01 + len(within) / len(values))
    axes = np.linalg.solve(within, (means - means.mean(0)).T)
    axes /= np.sqrt((axes * (within @ axes)).sum(0)) + 1e-12
    informative = np.eye(len(within))[:, labelled.sample.informative]
    return np.hstack([axes, informative / np.sqrt(max(informative.shape[1], 1))])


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
    between = f"between them, rows are only {split.test.ratio:.0%} as dense"
    if split.test.ratio < 0.05:
        between = "almost no rows lie between them"
    elif split.test.ratio > _SHALLOW:
        between = "they touch, but lie about as far apart as two of your labels"
        if split.statistics.get("apart", -1) < _NEARER:
            between = "they touch, and are more alike than your labels are"
    subject = "The uncovered rows" if label is None else f"The rows of {listing([label])}"
    form = "form" if split.confidence >= LIKELY else "may form"
    homes = list(dict.fromkeys(filter(None, joined)))
    remark = f"; some belong with {listing(homes)}" if homes else ""
    return f"{subject} {form} {len(joined)} separate groups: {between}{remark}."


def _merge_sentence(merge: Merge, labels: Sequence[Label]) -> str:
    if merge.basis == "alike":
        return (
            f"The data can't tell {listing(labels)} apart: choosing between two of them, the best "
            f"guess is right for {merge.accuracy:.0%} of unseen rows, where a coin gets 50%."
        )
    share = "just" if merge.density >= 0.95 else f"{merge.density:.0%}"
    return (
        f"A sharp boundary cuts one group into {listing(labels)}. It tells {merge.accuracy:.0%} of "
        f"unseen rows apart, but rows are {share} as dense at it as on either side."
    )


def _remarks(cautions: Sequence[Caution]) -> str:
    return "".join(f" But {caution.reason}." for caution in cautions)
