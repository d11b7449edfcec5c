"""Rows of one label that lie deep among another's, as a move, if a short rule marks them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from lumpsplit.compare.advice.describing import Describer
from lumpsplit.compare.advice.recommendation import Recommendation, listing
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.splits import Split
from lumpsplit.evidence.split_test import SplitTest
from lumpsplit.evidence.two_sample import TwoSamples, middle_density
from lumpsplit.evidence.valley import clearest_valley
from lumpsplit.explain.measures import tests_in
from lumpsplit.features.arrays import Ints

_FEWEST, _LEAST_SHARE = 8, 0.02
_MOST_TRIED = 3
_APART = 0.1  # the density between them and their label; the tail of an overlap has no valley
_CONDITIONS, _PRECISE, _COVERS = 3, 0.95, 0.8
_CONFIDENCE = 0.65  # never sure: the columns may not show why these rows were labelled so


def stray_moves(describer: Describer, advised: Collection[int]) -> Iterator[Recommendation]:
    """For the labels that have no other advice."""
    labelled, names = describer.labelled, describer.names
    free = set(range(labelled.count)) - {*advised, labelled.unlabelled}
    groups = [group for label in sorted(free) if (group := _largest_group(labelled, label))]
    for label, home, strays in sorted(groups, key=lambda group: -len(group[2]))[:_MOST_TRIED]:
        positions = np.union1d(labelled.positions([label]), strays)
        upper = np.isin(positions, strays)
        scores = TwoSamples(labelled.sample.take(positions), upper, labelled.rng()).linear
        if (density := middle_density(scores, upper)) > _APART:
            continue
        test = SplitTest(upper, scores, clearest_valley(scores).strength, density)
        split = Split(label, positions, upper * 1, test, confidence=_CONFIDENCE)
        move = describer.split(split, [None, home])
        part = next(part for part in move.parts if part.joins)
        is_short = 0 < len(tests_in(part.condition)) <= _CONDITIONS
        if is_short and part.precision >= _PRECISE and part.coverage >= _COVERS:
            sentence = (
                f"These rows lie among those of {listing([names[home]])}, apart from the rest of "
                f"{listing([names[label]])}, and one short rule marks them."
            )
            yield replace(move, evidence=replace(move.evidence, sentence=sentence))


def _largest_group(labelled: LabelledSample, label: int) -> tuple[int, int, Ints] | None:
    """The label, the home that most of its strays share, and their positions."""
    own = labelled.all_positions[label]
    strays = np.setdiff1d(own, labelled.positions([label]))
    if len(strays) < max(_FEWEST, _LEAST_SHARE * len(own)):
        return None
    homes = labelled.neighbourhood.homes(strays)
    home = int(np.bincount(homes).argmax())
    is_enough = np.sum(homes == home) >= max(_FEWEST, len(strays) / 2)
    return (
        (label, home, strays[homes == home]) if is_enough and home != labelled.unlabelled else None
    )
