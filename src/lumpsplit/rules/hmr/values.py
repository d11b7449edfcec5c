"""What one HMR rule can ask of one attribute."""

from dataclasses import dataclass, replace
from typing import Any

from lumpsplit.rules.hmr.intervals import LARGEST, Intervals, after, before
from lumpsplit.rules.model import Comparison


@dataclass(frozen=True)
class Values:
    """Null alone; or `only` those listed; or all from `low` to `high`, `without` a few."""

    null: bool = False
    only: frozenset[Any] | None = None
    without: frozenset[Any] = frozenset()
    low: float = -LARGEST
    high: float = LARGEST

    def meet(self, other: "Values") -> "Values | None":
        """Those that both allow, or None if there is none."""
        if self.null or other.null:
            return self if self.null == other.null else None
        for listed, rest in ((self, other), (other, self)):
            if listed.only is not None:
                kept = rest._among(listed.only)
                return Values(only=kept) if kept else None
        span = Values(low=max(self.low, other.low), high=min(self.high, other.high))
        without = span._among(self.without | other.without)
        if span.low == span.high != 0:  # see `testable_pieces`
            return None if without else Values(only=frozenset([span.low]))
        return replace(span, without=without) if span.low <= span.high else None

    def bounds(self) -> list[tuple[Comparison, float]]:
        """The ends that are not open, each in its shorter spelling: `> 5`, not `>= 5.000…1`."""
        lows: list[tuple[Comparison, float]] = [(">=", self.low), (">", before(self.low))]
        highs: list[tuple[Comparison, float]] = [("<=", self.high), ("<", after(self.high))]
        return [
            min(options, key=lambda option: len(repr(option[1] + 0.0)))
            for options, is_open in ((lows, self.low == -LARGEST), (highs, self.high == LARGEST))
            if not is_open
        ]

    def _among(self, options: frozenset[Any]) -> frozenset[Any]:
        if self.only is not None:
            return options & self.only
        if (self.low, self.high) != (-LARGEST, LARGEST):
            options = frozenset(each for each in options if self.low <= each <= self.high)
        return options - self.without if self.without else options


NULL, ANY = Values(null=True), Values()


def pieces_of(intervals: Intervals) -> list[Values]:
    """Few `Values` that allow exactly these numbers between them."""
    points = frozenset(low for low, high in intervals if low == high)
    spans: list[tuple[float, float]] = []
    left_out: list[list[float]] = []
    for low, high in intervals:
        if low == high:
            continue
        if spans and after(spans[-1][1]) == before(low):
            spans[-1] = (spans[-1][0], high)
            left_out[-1].append(before(low))
        else:
            spans.append((low, high))
            left_out.append([])
    pieces = [
        Values(without=frozenset(numbers), low=low, high=high)
        for (low, high), numbers in zip(spans, left_out, strict=True)
    ]
    return [*pieces, Values(only=points)] if points else pieces


def testable_pieces(intervals: Intervals) -> list[Values]:
    """Like `pieces_of`, with zero in no list: the engine's `eq` and `in` tell -0.0 from 0."""
    pieces: list[Values | None] = []
    for piece in pieces_of(intervals):
        if 0 in (piece.only or ()):
            pieces += [Values(low=0.0, high=0.0), piece.meet(Values(without=frozenset([0])))]
        elif 0 in piece.without:
            pieces += [piece.meet(Values(high=before(0))), piece.meet(Values(low=after(0)))]
        else:
            pieces.append(piece)
    return [piece for piece in pieces if piece is not None]
