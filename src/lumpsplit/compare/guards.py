"""Reasons to withhold advice, or to keep it from being sure, that its statistics can't show.

A guard returns its reason, or None if it has no objection. It changes no statistic.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from lumpsplit.compare.advice.recommendation import listing
from lumpsplit.compare.factors import follows_despite
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.markers import marked_apart, one_marker
from lumpsplit.compare.merges import Merge
from lumpsplit.compare.splits import Split, column_shifts, text_marking
from lumpsplit.data.kinds import LATENT, Kind
from lumpsplit.evidence.curvature import along_arc
from lumpsplit.evidence.dithering import DitheredSample
from lumpsplit.evidence.two_sample import are_told_apart
from lumpsplit.explain.search.marker import missing_in
from lumpsplit.features.arrays import Mask, mean_shift
from lumpsplit.features.timeseries.signal import ROWS_TO_STEP, Signal, numbers_of

Tested = TypeVar("Tested", Split, Merge)

_MOSTLY = 0.8
_LASTING = 4  # rows a run
_RECURRING = 5  # runs
_MARKED = 0.25  # a squared shift, in standard deviations
_VALLEY = 2.7  # the strength that about one label in a hundred reaches with no valley in it
_FAINT, _FAR_APART = 0.75, 5  # in standard deviations
_RARELY = 1.65  # a chi variable exceeds its root mean square by this about once in a hundred
_NO_SEPARATION = 0.01
_TOLD_APART = 0.7  # as an area under the ROC curve, or an accuracy
_TOO_ALIKE = 5.5  # the standard errors, of two tests together, by which labels fall short of chance


class Guard(NamedTuple, Generic[Tested]):
    name: str
    objection: Callable[[LabelledSample, Tested], str | None]
    withholds: bool  # or else the advice is given, but is never sure


def no_readings(labelled: LabelledSample, split: Split) -> str | None:
    """In a log such rows are filled from their neighbours, and then seem to hold states."""
    if (dataset := labelled.dataset).clock is None or split.label != labelled.unlabelled:
        return None
    missing = missing_in(dataset.raw[labelled.rows[split.positions]], dataset.readable)
    is_blank = missing.size and missing.all(1).mean() > 0.5
    return "most of these rows have no reading" if is_blank else None


def dropouts(labelled: LabelledSample, split: Split) -> str | None:
    features, upper = labelled.sample.features.take(split.positions), split.test.upper
    measured = features.of_kind(Kind.NUMERIC)
    lowest = features.values == features.values.min(0)
    marking = np.abs(mean_shift(lowest | features.missing, upper)) > _MOSTLY / 2
    marking &= measured & ~labelled.stepped
    if not 0 < marking.sum() <= measured.sum() / 2 or _lasts(labelled, split):
        return None
    if _follow(labelled, split, ~marking):
        return None
    return f"only zeros or missing values in {_columns(labelled, marking)} mark the parts"


def one_word(labelled: LabelledSample, split: Split) -> str | None:
    if (name := text_marking(labelled, split.positions, split.test.upper)) is None:
        return None
    from lumpsplit.evidence.topics import words_go_together  # scikit-learn is slow to import

    texts = labelled.dataset.frame[name].gather(labelled.rows[split.positions])
    if words_go_together(texts, split.test.upper, labelled.rng()):
        return None
    return "one word marks the parts, and no other goes with it"


def drift(labelled: LabelledSample, split: Split) -> str | None:
    clock, features = labelled.dataset.clock, labelled.sample.features
    if clock is None or not _lasts(labelled, split):
        return None
    upper, recurs = split.test.upper, _runs(labelled, split) >= 2 * _RECURRING

    def counts(name: str) -> bool:
        """Whether it gets from one part's level to the other's within a few rows."""
        signal = Signal.of(labelled.dataset.filled[name], clock)
        if not signal.is_measured:
            return recurs
        own = numbers_of(labelled.dataset.filled[name][labelled.rows[split.positions]])
        low, high = (np.nanmedian(np.append(own[side], 0)) for side in (upper, ~upper))
        return signal.largest_move(ROWS_TO_STEP) > abs(high - low) / 2

    shifts = column_shifts(labelled, split.positions, upper)
    steps = [
        shift > _MARKED and (kind in LATENT or counts(name))
        for (name, kind), shift in zip(features.kinds.items(), shifts, strict=True)
    ]
    if steps[shifts.argmax()] or _follow(labelled, split, np.array(steps)[features.sources]):
        return None
    return "the parts are stretches of time that differ only in counters, drift or rare flips"


def settings(labelled: LabelledSample, split: Split) -> str | None:
    """A machine that makes one product or another is not in two states."""
    if labelled.sample.timeline is None or not _lasts(labelled, split):
        return None
    visits = np.unique(labelled.sample.timeline.visits[split.positions], return_inverse=True)[1]
    shares = np.bincount(visits, split.test.upper) / np.bincount(visits)
    whole_runs = np.mean(np.abs(shares - 0.5)[visits] > 0.4) > _MOSTLY
    if len(shares) < _RECURRING or not whole_runs or _follow(labelled, split, ~labelled.stepped):
        return None
    return "only settings that last a whole stay mark the parts"


def no_valley(labelled: LabelledSample, split: Split) -> str | None:
    found = split.statistics
    if split.is_by_topic or _has_valley(split):
        return None
    if found["correlation"] < 0.1 and found["gap"] < _VALLEY / 2:
        return "no valley parts these rows, and their columns vary independently"
    if labelled.count > 2 and np.median(labelled.apart.min(1)) > _FAR_APART:
        return "valleys part your labels from each other, and none parts these rows"
    return None


def touching(labelled: LabelledSample, split: Split) -> str | None:
    """Some real categories are just wide, as "other" and "faulty" are."""
    return None if _has_valley(split) else "no clear valley parts them"


def bend(labelled: LabelledSample, split: Split) -> str | None:
    if split.is_by_topic or split.statistics["gap"] > _VALLEY:
        return None
    points = DitheredSample(labelled.sample.take(split.positions), labelled.rng()).points
    if along_arc(points, split.test.upper) is None:
        return None
    return "its rows follow one unbroken arc"


def twins(labelled: LabelledSample, merge: Merge) -> str | None:
    found = merge.difference
    if found is None or (found.tree_area - 0.5) / found.error + found.energy > -_TOO_ALIKE:
        return None
    return "their rows come in near copies, one of each, so they differ outside these columns"


def unread_text(labelled: LabelledSample, merge: Merge) -> str | None:
    features = labelled.sample.features
    unread = features.of_kind(Kind.TEXT) & (features.missing[merge.positions].mean(0) > 0.5)
    return f"no words were found in {_columns(labelled, unread)}" if unread.any() else None


def other_words(labelled: LabelledSample, merge: Merge) -> str | None:
    """Short texts on two topics are parted without error, and leave no empty strip between them."""
    if merge.basis != "no gap" or merge.accuracy < _TOLD_APART:
        return None
    name = text_marking(labelled, merge.positions, merge.scores > np.median(merge.scores))
    return name and f"they differ in the words of {listing([name])}"


def few_rows(labelled: LabelledSample, merge: Merge) -> str | None:
    """Few rows of many columns teach a classifier little, so it may miss a real difference.

    A shift of one standard deviation in d columns shows as one of 1 / sqrt(1 + d / n1 + d / n2).
    """
    if (found := merge.difference) is None:
        return None
    # Words and categories have a classifier of their own, which counts them.
    width = np.count_nonzero(~labelled.sample.features.of_kind(Kind.TEXT, Kind.CATEGORICAL))
    shown = (1 + width * 12 * found.error**2) ** -0.5  # error² is (1 / n1 + 1 / n2) / 12
    if found.most_area < min(_TOLD_APART, NormalDist().cdf(shown / math.sqrt(2))):
        return None
    return "there are too few rows to rule out a difference"


def no_signal(labelled: LabelledSample, merge: Merge) -> str | None:
    # A log's labels may share their levels and still move in different ways.
    same_centres = (
        labelled.sample.timeline is None and labelled.spaces.mean_separation < _NO_SEPARATION
    )
    all_alike = len(merge.labels) == labelled.count or same_centres
    if merge.basis != "alike" or not all_alike:
        return None
    return "no two labels differ in these columns, which may be the wrong ones"


def continuum(labelled: LabelledSample, merge: Merge) -> str | None:
    """Grades on one scale each resemble the next, and are meant all the same."""
    others = np.delete(labelled.apart[list(merge.labels)], merge.labels, axis=1)
    # With few rows, two labels that lie as far apart as the third does could pass for alike.
    sizes = np.sort([len(labelled.all_positions[label]) for label in merge.labels])[:2]
    width = np.sqrt(labelled.points[merge.positions].var(0).sum())
    unseen = (width + _RARELY) * np.sqrt(np.sum(1 / sizes))
    if merge.basis != "alike" or others.min(initial=np.inf) > max(_FAINT, unseen):
        return None
    return "these columns hardly tell them from a third label either"


SPLIT_GUARDS: tuple[Guard[Split], ...] = (
    Guard("despite", follows_despite, withholds=True),
    Guard("no readings", no_readings, withholds=True),
    Guard("no valley", no_valley, withholds=True),
    Guard("bend", bend, withholds=True),
    Guard("dropouts", dropouts, withholds=True),
    Guard("one marker", one_marker, withholds=True),
    Guard("one word", one_word, withholds=True),
    Guard("drift", drift, withholds=True),
    Guard("settings", settings, withholds=False),
    Guard("touching", touching, withholds=False),
)
MERGE_GUARDS: tuple[Guard[Merge], ...] = (
    Guard("marked apart", marked_apart, withholds=True),
    Guard("twins", twins, withholds=True),
    Guard("unread text", unread_text, withholds=True),
    Guard("other words", other_words, withholds=True),
    Guard("few rows", few_rows, withholds=False),
    Guard("no signal", no_signal, withholds=False),
    Guard("continuum", continuum, withholds=False),
)


def _has_valley(split: Split) -> bool:
    found = split.statistics
    # Steps are smeared over, so groups of switches and categories show only as distance.
    return max(found["gap"], found["valley"]) > _VALLEY or found["distance"] > math.log(_FAR_APART)


def _follow(labelled: LabelledSample, split: Split, features: Mask) -> bool:
    """Whether these features alone tell the parts apart."""
    values = labelled.sample.features.values[split.positions][:, features]
    return are_told_apart(values, split.test.upper, labelled.rng())


def _runs(labelled: LabelledSample, split: Split) -> int:
    """How often one part follows the other in time."""
    assert labelled.sample.timeline is not None
    in_time = split.test.upper[np.argsort(labelled.sample.timeline.times[split.positions])]
    return 1 + int(np.count_nonzero(np.diff(in_time)))


def _lasts(labelled: LabelledSample, split: Split) -> bool:
    """Whether the parts come in runs of a log, far longer than chance would make them."""
    if labelled.sample.timeline is None:
        return False
    by_chance = 2 * split.test.upper.var() * len(split.positions)
    return bool(_runs(labelled, split) * _LASTING / 2 < by_chance)


def _columns(labelled: LabelledSample, features: Mask) -> str:
    names = list(labelled.sample.features.kinds)
    return listing([names[at] for at in np.unique(labelled.sample.features.sources[features])[:3]])
