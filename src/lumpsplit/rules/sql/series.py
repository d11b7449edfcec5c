"""The windows that put a table's rows in series, for rules about time."""

from functools import cached_property

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.sql.inputs import Inputs
from lumpsplit.rules.sql.syntax import is_known, when
from lumpsplit.rules.temporal.past import Ordering

SO_FAR = "ROWS UNBOUNDED PRECEDING"


class Series:
    """It adds nothing to the query until a rule looks back."""

    def __init__(self, inputs: Inputs, ordering: Ordering) -> None:
        self._inputs, self._ordering = inputs, ordering
        self.engine, self._name = inputs.engine, inputs.engine.steps.name

    @property
    def ticks(self) -> str:
        return self._time[0]

    @property
    def is_timed(self) -> str:
        return is_known(self.ticks)

    def over(self, frame: str = "", within: str | None = None, order: str | None = None) -> str:
        """The window of a row's series, or of its part with the same `within`."""
        keys, in_time = self._window
        return _over([*keys, *([within] if within else [])], order or in_time, frame)

    def since(self, ticks: str) -> str:
        return f"({self.ticks} - {ticks}) / {self._time[1]}"

    def latest(self, test: str) -> str:
        """The ticks of the last row so far that meets the test."""
        return self._name(f"max({when(test, self.ticks)}) {self.over(SO_FAR)}")

    def carried(self, value: str, test: str) -> tuple[str, str]:
        """The value in the last row so far that meets the test, and whether there is one."""
        run = self._name(f"count({when(test, '1')}) {self.over(SO_FAR)}", "run")
        first = self._name(f"first_value({self._name(value)}) {self.over(SO_FAR, run)}")
        return first, f"{run} > 0 AND {self.is_timed}"

    @cached_property
    def _time(self) -> tuple[str, str]:
        if self._ordering.time is None:
            raise LumpsplitError(
                "This line looks back in time, and a table in SQL has no order of its own. "
                "Add a line `time COLUMN` to the rulebook."
            )
        return self._inputs.ticks(self._ordering.time)

    @cached_property
    def _window(self) -> tuple[list[str], str]:
        group, hole = self._ordering.group, self._ordering.hole
        keys = [self._name(when(self.is_timed, "1", "0"), "timed")]
        keys += [] if group is None else [self._inputs.key(group)]
        if self.engine.keeps_order:
            order = f"{self.ticks}, {self.engine.row_number()}"
        else:  # ties are then settled once, and alike for every window
            order = self._name(f"row_number() {_over(keys, self.ticks)}", "row")
        if hole is not None:
            step = self.since(f"lag({self.ticks}) {_over(keys, order)}")
            starts = self._name(when(f"{step} > {self.engine.real(hole)}", "1"), "hole")
            keys = [*keys, self._name(f"count({starts}) {_over(keys, order, SO_FAR)}", "series")]
        return keys, order


def _over(keys: list[str], order: str, frame: str = "") -> str:
    return f"OVER (PARTITION BY {', '.join(keys)} ORDER BY {order} {frame}".rstrip() + ")"
