"""A sample of one labelling of the table, prepared for the tests of splits and merges."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from lumpsplit.cluster.kmeans import assign, seed_centres, settle_centres
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.knac import equations
from lumpsplit.compare.rare_parts import hidden_parts, mixed_in
from lumpsplit.compare.spaces import Spaces
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence.cross_fit import RowTimes, Sample
from lumpsplit.evidence.neighbourhood import Neighbourhood, informative_features
from lumpsplit.evidence.split_test import FEWEST_ROWS
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means, members
from lumpsplit.features.encoding import Features
from lumpsplit.features.neighbours import distances
from lumpsplit.features.numerics import shared_covariance, typical, whitening
from lumpsplit.features.scaling import Scale
from lumpsplit.features.steps import find_steps

if TYPE_CHECKING:
    from lumpsplit.evidence.topics import LabelTopics

MANY_LABELS = 100

_SAMPLE_ROWS = 7_000
_ROWS_A_LABEL = (300, 3_000)
_FEW_STRAYS = 0.25
_ROWS_TO_CLUSTER = 2_000
_CLUSTERS_A_LABEL = (1, 1.5, 2.5)


class GivenClusters(NamedTuple):
    """A clustering of every row that the user chose."""

    clusters: Ints
    alone: bool  # whether nothing else may propose


class RowLabels(NamedTuple):
    """The labels to test."""

    codes: Ints  # each row's position in `names`, or -1 if it takes no part
    names: Sequence[str | None]  # None is the uncovered rows
    target: str
    doubtful: Mask  # rows that are counted but not tested, since their label is a guess
    every: Ints | None = None  # the codes of the whole table, if the dataset is a sample of it
    sizes: Ints | None = None  # and the rows of each label there
    read: tuple[str, ...] = ()  # the columns that the user's rules read, which new rules prefer
    locked: Collection[str | None] = ()


class LabelledSample:
    """Labels are numbered from zero. "Positions" index the sample, and "rows" the table."""

    def __init__(
        self, dataset: Dataset, row_labels: RowLabels, given: GivenClusters | None
    ) -> None:
        all_labels, names = row_labels.codes, row_labels.names
        self.dataset, self.all_labels = dataset, all_labels
        self.unlabelled = names.index(None) if None in names else None
        self.count = int(all_labels.max()) + 1
        self.every_label = all_labels if row_labels.every is None else row_labels.every
        self.given = given
        self.locked = {label for label, name in enumerate(names) if name in row_labels.locked}

        taking_part = all_labels >= 0
        sure = np.bincount(all_labels[taking_part & ~row_labels.doubtful], minlength=self.count)
        taking_part &= ~row_labels.doubtful | (sure[all_labels] == 0)
        order = dataset.order[taking_part[dataset.order]]
        identities = pl.Series(dataset.originals[order] * self.count + all_labels[order])
        order = order[identities.is_first_distinct().to_numpy()]
        self.sizes = np.bincount(all_labels[order])
        if row_labels.sizes is not None:
            self.sizes = np.where(self.sizes < FEWEST_ROWS, self.sizes, row_labels.sizes)
        rare_groups = () if self.clusters_are_given else dataset.rare_groups
        self.hidden = hidden_parts(rare_groups, order, all_labels, self.sizes)
        usual = order[~np.isin(order, np.concatenate([order[:0], *(h.rows for h in self.hidden)]))]
        most = int(np.clip(_SAMPLE_ROWS // self.count, *_ROWS_A_LABEL))
        usual = usual[first_of_each(all_labels[usual], most)]
        # `hiding` is each position's entry in `hidden`, or -1.
        self.rows, self.hiding = mixed_in(usual, all_labels, self.hidden)
        self.labels, is_usual = all_labels[self.rows], self.hiding < 0
        groups = np.where(is_usual, self.labels, self.count + self.hiding)
        self.all_positions = members(groups, self.count + len(self.hidden))[: self.count]

        encoded = dataset.encode_as_given(self.rows, self.labels)
        self._effects = dataset.effects(self.rows, encoded, self.labels)
        encoded = self._adjusted(encoded, self.rows)
        self._scale = Scale.fit(encoded.take(is_usual), self.labels[is_usual])
        features = self._scale.apply(encoded, groups)
        shared = shared_covariance(features.values, groups)
        timeline = (
            None if dataset.clock is None else self._timeline(dataset.clock.positions[self.rows])
        )
        steps, self.stepped = find_steps(features, is_log=timeline is not None)
        informative = informative_features(features, self.labels)
        self.sample = Sample(features, informative, shared, timeline, steps * ~self.stepped)

        doubt = typical(np.linalg.eigvalsh(shared)) * len(shared) / len(self.rows)
        self.axes = whitening(shared + np.diag(doubt + steps**2 / 12))
        self.points = features.values @ self.axes
        self.neighbourhood = Neighbourhood.of(self.points, self.labels, self.sizes)

    @property
    def clusters_are_given(self) -> bool:
        return self.given is not None and self.given.alone

    @cached_property
    def apart(self) -> Floats:
        """The distance between each two labels' centres, in spreads; infinite for one label."""
        centres = group_means(self.points, self.labels, self.count)
        return distances(centres, centres) + np.diag(np.full(self.count, np.inf))

    @cached_property
    def clusterings(self) -> list[Ints]:
        """The user's clustering of the sample, and k-means at several grains."""
        given: list[Ints] = []
        if self.given is not None:
            given = [np.unique(self.given.clusters[self.rows], return_inverse=True)[1]]
        if self.clusters_are_given:
            return given
        # The work grows with rows times clusters, so very many labels get fewer of both.
        is_many = self.count > MANY_LABELS
        each = max(_ROWS_TO_CLUSTER // self.count, 6 if is_many else 30)
        points = self.points[first_of_each(self.labels, each)]
        grains = _CLUSTERS_A_LABEL[1:2] if is_many else _CLUSTERS_A_LABEL
        counts = [int(share * self.count) + 1 for share in grains]
        seeds = seed_centres(points, counts[-1], self.rng())
        return given + [assign(self.points, settle_centres(points, seeds[:k])) for k in counts]

    @cached_property
    def split_scores(self) -> list[Floats]:
        """KnAC's equation 1 on each clustering."""
        return [equations.split_scores(counts) for counts in self._contingencies]

    @cached_property
    def cosines(self) -> list[Floats]:
        """KnAC's similarity of labels on each clustering."""
        return [equations.similarity(counts) for counts in self._contingencies]

    @cached_property
    def _contingencies(self) -> list[Ints]:
        return [equations.contingency(self.labels, clusters) for clusters in self.clusterings]

    @cached_property
    def spaces(self) -> Spaces:
        return Spaces(
            self.sample.features, [self.positions([label]) for label in range(self.count)]
        )

    @cached_property
    def topics(self) -> "LabelTopics | None":
        """None unless there is text whose own words are the evidence."""
        dataset = self.dataset
        names = [name for name, kind in dataset.kinds.items() if kind is Kind.TEXT]
        if not names or dataset.text_model or dataset.despite:
            return None
        from lumpsplit.evidence.topics import LabelTopics  # scikit-learn is slow to import

        joined = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)
        texts = dataset.filled[names][self.rows].select(joined).to_series()
        return LabelTopics(texts, self.all_positions)

    def positions(self, labels: Iterable[int]) -> Ints:
        """The sampled rows of these labels, less hidden parts and a few that look mislabelled."""
        labels = list(labels)
        positions = np.sort(np.concatenate([self.all_positions[label] for label in labels]))
        return self.without_strays(positions, labels)

    def without_strays(self, positions: Ints, labels: Sequence[int]) -> Ints:
        """Less those deep among other labels, unless they are too many to be accidents."""
        kept = (
            positions
            if self.unlabelled in labels
            else self.neighbourhood.at_home(positions, *labels)
        )
        return kept if len(kept) > (1 - _FEW_STRAYS) * len(positions) else positions

    def values(self, rows: Ints) -> Floats:
        """Any rows of the table, prepared as the sample is."""
        encoded = self._adjusted(self.dataset.encode_as_given(rows, self.all_labels[rows]), rows)
        return self._scale.apply(encoded, self.all_labels[rows] + 1).values

    def measure(self, frame: pl.DataFrame) -> Features:
        """Any rows, scaled with no regard to their labels, and with NaN where they are missing."""
        encoded = self.dataset.encoder.encode(frame)
        if self._effects:
            encoded = self._effects.removed(encoded, frame, np.full(frame.height, -1))
        return self._scale.measure(encoded)

    def _adjusted(self, encoded: Features, rows: Ints) -> Features:
        if self._effects is None:
            return encoded
        return self._effects.removed(encoded, self.dataset.nuisances(rows), self.all_labels[rows])

    @cached_property
    def visit_starts(self) -> Ints:
        """In a log, the position in time at which each unbroken stay under one label begins."""
        assert self.dataset.clock is not None
        return np.flatnonzero(np.diff(self.all_labels[self.dataset.clock.rows], prepend=-2))

    def _timeline(self, times: Ints) -> RowTimes:
        return RowTimes(times, np.searchsorted(self.visit_starts, times, "right") - 1)

    def rng(self) -> np.random.Generator:
        """Fresh for each test, so that none depends on which came before."""
        return np.random.default_rng(self.dataset.seed)
