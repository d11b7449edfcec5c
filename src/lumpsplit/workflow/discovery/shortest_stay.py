"""Hold the states that were found, and their first rules, to the user's shortest stay."""

from contextlib import suppress
from math import inf, nan

import numpy as np
import polars as pl

from lumpsplit.cluster.states.stays import without_brief_stays
from lumpsplit.cluster.states.visits import Order, Visits
from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.labels import label_codes
from lumpsplit.data.time_index import ticks_a_unit
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints, renumbered
from lumpsplit.rules.model import KEEP, And, Call, Column, Compare, Constant, IsMissing, Or, Rule
from lumpsplit.rules.rulebook import Rulebook

_TRIES = 8


class ShortestStay:
    """A number is of seconds for dates, of the units of other times, and with none of rows."""

    def __init__(self, dataset: Dataset, length: str | float) -> None:
        self._dataset = dataset
        self._order = order = Order.of(dataset.frame, dataset.time, dataset.group)
        if order.is_register:
            raise LumpsplitError(
                f"Many rows share each day in {dataset.time!r}, so none follows another and no "
                "state lasts. Leave shortest_stay out."
            )
        self._unit = ticks_a_unit(pl.Series(dtype=order.unit or pl.Int64))
        self._ticks = _in_ticks(length, self._unit)
        if self._ticks > order.elapsed[-1] / 2:
            whole = f"{order.elapsed[-1] / self._unit:,.10g}" + " seconds" * (self._unit > 1)
            raise LumpsplitError(
                f"The log lasts {whole}, which leaves no room for two stays of {length}. "
                "Choose a smaller shortest_stay."
            )

    def lasting(self, states: Ints) -> Ints:
        """Each row's state, with brief stays given to their neighbours."""
        order, states = self._order, states.copy()
        in_time = states[order.rows], order.elapsed, np.cumsum(order.starts, dtype=np.intp)
        states[order.rows] = without_brief_stays(*in_time, self._ticks)
        return renumbered(states)

    def enforced(self, rulebook: Rulebook, target: str) -> Rulebook | None:
        """With the least delay that ends the brief stays in its labels; None if there are none."""
        delays = np.unique(self._brief(rulebook))
        if not len(delays) or (self._dataset.time and not self._dataset.log):
            return None
        for delay in np.unique(np.quantile(delays, np.linspace(0, 1, _TRIES), method="higher")):
            delayed = self._delayed(rulebook, target, float(f"{delay:.10g}"))
            if not len(self._brief(delayed)):
                break
        return delayed

    def _brief(self, rulebook: Rulebook) -> Floats:
        """How long each brief stay held, but for those that a hole or the log's end cuts short."""
        order, labels = self._order, rulebook.label(self._dataset.frame)
        visits = Visits(order, label_codes(labels)[1], [])
        lasts = visits.firsts + visits.lengths - 1
        brief = (visits.spans < self._ticks) & ~np.roll(order.starts, -1)[lasts]
        brief &= labels.is_not_null().to_numpy()[order.rows[lasts]]
        return (order.begins[lasts] - order.begins[visits.firsts])[brief] / self._unit

    def _delayed(self, rulebook: Rulebook, target: str, delay: float) -> Rulebook:
        """With a further table, in which `target` follows the rulebook's own after the `delay`."""
        now = Column(rulebook.target)
        lines = [Rule(target, KEEP)]
        for state in dict.fromkeys(rule.value for rule in rulebook.rules[::-1]):
            holds = Compare("==", now, Constant(str(state)))
            opens = And((holds, IsMissing(Call("previous", (now,)))))
            lasts = Compare(">", Call("held_for", (holds,)), Constant(delay))
            lines.insert(0, Rule(target, state, Or((lasts, opens))))
        comment = f"{target} follows {now.name} once that has held, so that no stay is too short."
        return Rulebook.from_statements([*rulebook.rules, *lines], comment, self._dataset.ordering)


def _in_ticks(length: str | float, ticks_a_unit: float) -> float:
    ticks = nan
    try:
        ticks = float(length) * ticks_a_unit
    except ValueError:
        with suppress(pl.exceptions.PolarsError):
            start = pl.Series([0], dtype=pl.Datetime("us"))
            ticks = start.dt.offset_by(str(length)).to_physical()[0]
        if ticks_a_unit == 1 and ticks > 0:
            raise LumpsplitError(
                f"The rows have no dates, so a shortest_stay of {length!r} has no meaning. Give a "
                "number, in the units of the time column or, if there is none, in rows."
            ) from None
    if not 0 < ticks < inf:
        raise LumpsplitError(
            f"shortest_stay must be a positive length, such as 30s, 5m, 2h or 100, not {length!r}."
        )
    return ticks
