"""Hand each series' state from one partition to the next, without making a cluster wait.

On a cluster, every partition is first run as if nothing came before it. What it then remembers
is a guess at what its successor must start from, and is right unless a series looks back across
the whole partition. All partitions run at once from their guesses. Each guess is checked against
the true state when that is known, and a partition whose guess was wrong is run again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import polars as pl

from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.rules.temporal.past import Memory, Ordering, Past

T = TypeVar("T")
Work = Callable[[pl.DataFrame, Past, int], T]  # also given the number of the partition's first row
Labels = dict[str, dict[str, int]]

_LAST_ROWS = "last rows"


def map_with_state(
    table: Partitioned,
    ordering: Ordering,
    work: tuple[Work[T], Sequence[str] | None],
    rehearsal: tuple[Work[object], Sequence[str]],
    memory: Memory | None = None,
) -> Iterator[T]:
    """The result of the work on each partition, as if the partitions were one frame.

    They must follow time. Each function comes with the columns that it needs. The rehearsal must
    look back just as the work does, and can leave out all else. A `memory` of earlier tables is
    brought up to date, which keeps the work in this process.
    """
    function, columns = work
    if memory is None and len(table) == 1:
        return table.map(partial(_alone, function, ordering), columns)
    if memory is None and table.scheduler is not None:
        return _side_by_side(table, ordering, work, rehearsal)
    memory = memory or Memory()
    return map(
        lambda frame, start: function(frame, Past(frame, ordering, memory), start),
        table.batches(columns),
        table.starts,
    )


@dataclass(frozen=True)
class _State:
    """A memory whose series go by their machines, so that it can be cut up and compared."""

    tables: dict[object, pl.DataFrame] = field(default_factory=dict)  # each sorted by `machine`

    @classmethod
    def of(cls, memory: Memory) -> _State:
        if memory.machines is None:
            return cls()
        machines = memory.machines
        owners = machines.select("series", "machine")
        tables = {
            key: tail.join(owners, on="series", maintain_order="left")
            for key, tail in memory.tails.items()
        }
        return cls._tidy(
            {key: each.drop("series") for key, each in {**tables, _LAST_ROWS: machines}.items()}
        )

    def memory(self, rows_seen: int, labels: Labels) -> Memory:
        memory = Memory(rows_seen, labels=deepcopy(labels))
        if self.tables:
            machines = self.tables[_LAST_ROWS].with_columns(series=pl.int_range(pl.len()))
            owners = machines.select("machine", "series")
            memory.machines, memory.series_seen = machines, machines.height
            for key, table in self.tables.items():
                if key != _LAST_ROWS:
                    tail = table.join(owners, on="machine", nulls_equal=True, maintain_order="left")
                    memory.tails[key] = tail.select("series", "tick", "value")
        return memory

    def of_machines_in(self, other: _State) -> _State:
        return self._chosen(other, among=True)

    def then(self, later: _State) -> _State:
        """With the machines of `later` as they are there."""
        tables = self._chosen(later, among=False).tables
        for key, table in later.tables.items():
            tables[key] = pl.concat([tables.get(key, table.clear()), table], how="vertical_relaxed")
        return self._tidy(tables)

    def matches(self, other: _State) -> bool:
        return self.tables.keys() == other.tables.keys() and all(
            table.equals(other.tables[key]) for key, table in self.tables.items()
        )

    def _chosen(self, other: _State, *, among: bool) -> _State:
        if not other.tables:
            return _State({} if among else dict(self.tables))
        machines = other.tables[_LAST_ROWS].select("machine")
        return self._tidy(
            {
                key: table.join(
                    machines,
                    on="machine",
                    how="semi" if among else "anti",
                    nulls_equal=True,
                    maintain_order="left",
                )
                for key, table in self.tables.items()
            }
        )

    @classmethod
    def _tidy(cls, tables: dict[object, pl.DataFrame]) -> _State:
        filled = {key: table for key, table in tables.items() if table.height}
        return cls({key: each.sort("machine", maintain_order=True) for key, each in filled.items()})


def _side_by_side(
    table: Partitioned,
    ordering: Ordering,
    work: tuple[Work[T], Sequence[str] | None],
    rehearsal: tuple[Work[object], Sequence[str]],
) -> Iterator[T]:
    labels, ends = _rehearse(table, ordering, *rehearsal)
    guesses, state = [], _State()
    for end in ends:
        guesses.append(state.of_machines_in(end))
        state = state.then(end)

    run, columns, starts = partial(_run_partition, work[0], ordering, labels), work[1], table.starts
    state = _State()
    for at, (result, end, _) in enumerate(table.map(run, columns, starts, guesses)):
        known = state.of_machines_in(ends[at])
        if not known.matches(guesses[at]):
            [(result, end, _)] = table.only([at]).map(run, columns, [starts[at]], [known])
        state = state.then(end)
        yield result


def _rehearse(
    table: Partitioned, ordering: Ordering, work: Work[object], columns: Sequence[str]
) -> tuple[Labels, list[_State]]:
    """The state at the end of each partition run alone, and the numbers that labels have there."""

    def run(labels: Labels) -> list[tuple[None, _State, Labels]]:
        one = partial(_run_partition, partial(_quietly, work), ordering, labels)
        return list(table.map(one, columns, table.starts, [_State()] * len(table)))

    results = run({})
    labels: Labels = {}
    for *_, found in results:
        for target, numbers in found.items():
            known = labels.setdefault(target, {})
            first = min(numbers.values(), default=0)
            for label in numbers:
                known.setdefault(label, first + len(known))
    # Labels from an input column are numbered as they turn up, and so differently in each.
    if any(found != labels for *_, found in results):
        results = run(labels)
    return labels, [end for _, end, _ in results]


def _run_partition(
    work: Work[T],
    ordering: Ordering,
    labels: Labels,
    frame: pl.DataFrame,
    start: int,
    state: _State,
) -> tuple[T, _State, Labels]:
    memory = state.memory(start, labels)
    return work(frame, Past(frame, ordering, memory), start), _State.of(memory), memory.labels


def _alone(work: Work[T], ordering: Ordering, frame: pl.DataFrame) -> T:
    return work(frame, Past(frame, ordering), 0)


def _quietly(work: Work[object], frame: pl.DataFrame, past: Past, start: int) -> None:
    work(frame, past, start)
