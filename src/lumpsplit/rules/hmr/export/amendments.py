"""Amendments indexed by the labels that they list, since a catalogue has thousands of each."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.syntax.parsing import Line

MAX_PASSES = 50_000


class Amendments:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._n_passes = 0
        self.listing: dict[str | None, list[int]] = {}
        for at, line in enumerate(lines):
            for old in dict.fromkeys(line.statement.sources):
                if old != line.statement.value:
                    self.listing.setdefault(old, []).append(at)

    def reaching(self, labels: Iterable[str | None]) -> Iterator[tuple[Line, list[str | None]]]:
        """In order, those that can change these labels or what they become, and which they can."""
        sources: dict[int, list[str | None]] = {}
        pending: list[int] = []
        seen = set()

        def follow(label: str | None, after: int) -> None:
            for at in () if label in seen else self.listing.get(label, ()):
                if at > after:
                    if at not in sources:
                        heappush(pending, at)
                    sources.setdefault(at, []).append(label)
            seen.add(label)

        for label in labels:
            follow(label, -1)
        while pending:
            at = heappop(pending)
            self._n_passes += 1
            if self._n_passes > MAX_PASSES:
                raise LumpsplitError(
                    f"Labels pass through amendments more than the limit of {MAX_PASSES:,} times. "
                    "Amend each label straight to its last name, or export to SQL."
                )
            yield self._lines[at], sources[at]
            follow(self._lines[at].statement.value, at)
