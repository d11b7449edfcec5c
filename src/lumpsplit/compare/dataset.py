"""What a review works out once about its table, whatever the labels."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import originals, shuffled_rows
from lumpsplit.data.series import Clock
from lumpsplit.features.arrays import Ints
from lumpsplit.features.encoding import Encoder, Features


@dataclass(frozen=True, eq=False)
class Dataset:
    frame: pl.DataFrame
    kinds: dict[str, Kind]  # the columns that count as evidence
    time: str | None = None
    group: str | None = None  # tells machines apart, each with its own time
    seed: int = 0
    text_model: str | None = None

    @cached_property
    def order(self) -> Ints:
        """All rows in the random order in which samples take them."""
        return shuffled_rows(self.frame, self.kinds, self.seed)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.frame, self.kinds, self.order, self.text_model)

    def encode(self, rows: Ints) -> Features:
        return self.encoder.encode(self.frame[list(self.kinds)][rows])

    @cached_property
    def clock(self) -> Clock | None:
        return Clock.of(self.frame, self.time, self.group)

    @property
    def times(self) -> Ints | None:
        """Each row's place in time, one machine after another."""
        return None if self.clock is None else self.clock.places

    @cached_property
    def originals(self) -> Ints:
        """The row of which each is a copy. Copies would be on both sides of a held-out test."""
        timed = {} if self.time is None else {self.time: Kind.TIME}
        return originals(self.frame, self.kinds | timed)
