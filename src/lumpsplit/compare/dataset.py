"""What a review works out once about its table, whatever the labels."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.compare.out_of_core.sample_index import SampleIndex
from lumpsplit.data.kinds import Kind
from lumpsplit.data.partitions.table import partitioned
from lumpsplit.data.sampling import originals, shuffled_rows
from lumpsplit.data.time_index import Clock
from lumpsplit.evidence.rare_groups.coordinates import with_coordinates
from lumpsplit.evidence.rare_groups.detect import (
    FEWEST_TABLE_ROWS,
    USUAL_ROWS,
    RareGroup,
    find_rare_groups,
)
from lumpsplit.evidence.rare_groups.transients import across_missing, is_passed_through
from lumpsplit.explain.temporal.lag_features import Log
from lumpsplit.features.adjustment import Design, Effects
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.features.encoding import Encoder, Features
from lumpsplit.features.timeseries.cleaning import TrustedLog
from lumpsplit.features.timeseries.flicker import labelled_flicker
from lumpsplit.features.timeseries.signal import numbers_of
from lumpsplit.rules.temporal.past import Ordering

_ROWS_FOR_EFFECTS = 20_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """The three frames have the same rows, and are one and the same unless a log has gaps."""

    frame: pl.DataFrame  # as rules read it once they have the `fills`
    kinds: dict[str, Kind]  # the columns that count as evidence
    readable: dict[str, Kind]  # those that new rules may read
    raw: pl.DataFrame  # as it was given
    filled: pl.DataFrame  # as clustering sees it
    time: str | None = None
    group: str | None = None  # tells machines apart, each with its own time
    clock: Clock | None = None
    fills: dict[str, float | None] = field(default_factory=dict)  # as on `fill` lines
    seed: int = 0
    text_model: str | None = None
    despite: tuple[str, ...] = ()  # columns whose effects on the others are no evidence
    trusted: TrustedLog | None = None  # a log's readings, less the false ones
    wider: "Dataset | None" = None  # the one that this narrows, and whose work it shares
    whole: SampleIndex | None = None  # the table, if the frames are only a sample of it

    def without(self, columns: Collection[str]) -> "Dataset":
        kinds, readable = (
            {name: kind for name, kind in each.items() if name not in columns}
            for each in (self.kinds, self.readable)
        )
        return replace(self, kinds=kinds, readable=readable, wider=self) if columns else self

    def for_labels(self, codes: Ints) -> "Dataset":
        """With any flicker put back that these labels tell from rest: to them it is a signal."""
        if self.trusted is None:
            return self
        calm, filled = self.trusted.frame, self.filled
        for name in (name for name, kind in self.kinds.items() if kind is Kind.NUMERIC):
            if (flicker := labelled_flicker(self.raw[name], calm[name], codes)) is not None:
                raw = self.raw[name].cast(filled[name].dtype)
                filled = filled.with_columns(raw.zip_with(flicker, filled[name]))
        return self if filled is self.filled else replace(self, filled=filled, wider=self)

    @property
    def unnarrowed(self) -> "Dataset":
        """With every column of evidence, since one whose level only drifts may still move."""
        return self.wider.unnarrowed if self.wider else self

    @property
    def signals(self) -> pl.DataFrame:
        """For tests of how readings move: with no gap filled, and none frozen or wrapped."""
        return self.trusted.unwrapped if self.trusted else self.raw

    @property
    def ordering(self) -> Ordering:
        """The header lines that rules about time need."""
        return Ordering(self.time, self.group, None if self.clock is None else self.clock.hole)

    @property
    def log(self) -> Log | None:
        """What a new rulebook may look back on."""
        return Log.of(self.frame, self.readable, self.clock, self.ordering)

    @cached_property
    def order(self) -> Ints:
        """All rows in the random order in which samples take them."""
        return self.wider.order if self.wider else shuffled_rows(self.raw, self.kinds, self.seed)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.filled, self.kinds, self.order, self.text_model)

    @cached_property
    def design(self) -> Design | None:
        return Design(self.filled[list(self.despite)]) if self.despite else None

    def nuisances(self, rows: Ints) -> pl.DataFrame:
        return self.filled[list(self.despite)][rows]

    def encode(self, rows: Ints | None = None) -> Features:
        """These rows, or all, less the effects of `despite` as they show with no labels in view."""
        features = self.encode_as_given(rows)
        if self._effects is None:
            return features
        rows = np.arange(self.raw.height) if rows is None else rows
        return self._effects.removed(features, self.nuisances(rows), np.full(len(rows), -1))

    @cached_property
    def _effects(self) -> Effects | None:
        if not self.despite:
            return None
        rows = self.order[:_ROWS_FOR_EFFECTS]
        return self.effects(rows, self.encode_as_given(rows), np.zeros_like(rows))

    def effects(self, rows: Ints, encoded: Features, labels: Ints) -> Effects | None:
        """Those of `despite`, as these rows show them within their labels."""
        if self.design is None:
            return None
        return Effects.fit(self.design, self.nuisances(rows), encoded.values, labels)

    def encode_as_given(self, rows: Ints | None = None, labels: Ints | None = None) -> Features:
        columns = self.filled[list(self.kinds)]
        return self.encoder.encode(columns if rows is None else columns[rows], labels)

    @cached_property
    def rare_groups(self) -> tuple[RareGroup, ...]:
        """The states that are too rare for the tests' samples to show."""
        if self.wider:
            return self.wider.rare_groups
        found, clock = self.whole.rare_groups if self.whole else (), self.clock
        if self.whole is None and self.raw.height >= FEWEST_TABLE_ROWS:
            some = self.raw[self.order[:USUAL_ROWS]]
            searched = with_coordinates(partitioned(self.raw), some, self.kinds)
            found = find_rare_groups(*searched, self.encoder.missing_codes)
        if clock is None:
            return found
        lasting = (
            rare_group for rare_group in found if not is_passed_through(rare_group, self.raw, clock)
        )
        return tuple(across_missing(rare_group, self.raw, clock) for rare_group in lasting)

    def is_stale(self, column: str) -> Mask:
        """Where rules read a last known value that the next reading does not bear out."""
        if column not in self.fills:
            return np.zeros(self.frame.height, bool)
        return (
            np.isnan(numbers_of(self.filled[column])) & self.frame[column].is_not_null().to_numpy()
        )

    @cached_property
    def originals(self) -> Ints:
        """The row of which each is a copy. Copies would be on both sides of a held-out test."""
        timed = {} if self.time is None else {self.time: Kind.TIME}
        return self.wider.originals if self.wider else originals(self.raw, self.kinds | timed)
