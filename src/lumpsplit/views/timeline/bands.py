"""One labelling over time, with a lane for each state, so that a short run is never covered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lumpsplit.cluster.states.summary import StateLog
from lumpsplit.cluster.states.visits import Order, Visits
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.views.palette import Palette, state_colours
from lumpsplit.views.style import NO_LABEL

MOST_LANES = 16
_LEVELS = 3  # of a mark's height


@dataclass(frozen=True, eq=False)
class Lane:
    name: str
    colour: int  # an index among the colours of `style`
    firsts: Ints  # the time index at which each run begins
    before: Ints  # the lane's rows before each run, and last in all
    spent: Floats  # likewise its time

    def rows_before(self, times: Ints) -> Ints:
        return self._so_far(self.before, times, np.asarray)

    def share(self, order: Order, span: Ints) -> float:
        """Of the time between two time indices."""
        own = np.diff(self._so_far(self.spent, span, order.elapsed.take))[0]
        return float(own and own / np.diff(order.elapsed[span])[0])

    def _so_far(self, totals: Any, times: Ints, measure: Callable[[Ints], Any]) -> Any:
        if not len(self.firsts):
            return np.zeros_like(times)
        run = np.maximum(np.searchsorted(self.firsts, times, "right") - 1, 0)
        so_far = totals[run] + np.maximum(measure(times) - measure(self.firsts[run]), 0)
        return np.minimum(so_far, totals[run + 1])

    def marks(self, order: Order, edges: Ints) -> tuple[Floats, Floats, Floats]:
        """Where each mark begins and ends, and its height, which is the share of its slices."""
        levels = np.ceil(_LEVELS * np.diff(self.rows_before(edges)) / np.diff(edges))
        opens = np.flatnonzero((np.diff(levels, prepend=-1) != 0) | order.starts[edges[:-1]])
        held = levels[opens] > 0
        firsts, lasts = edges[opens], np.append(edges[opens[1:]], edges[-1]) - 1
        return order.begins[firsts[held]], order.ends[lasts[held]], levels[opens[held]] / _LEVELS


class Band:
    def __init__(
        self, log: StateLog, order: Order, palette: Palette | None, under: "Band | None"
    ) -> None:
        """`under` another band, a state takes the colour of the one there that it most shares."""
        self.log, self.visits = log, Visits(order, log.states, log.names)
        sizes = np.bincount(log.states, minlength=len(log.names))
        room = MOST_LANES if len(sizes) <= MOST_LANES else MOST_LANES - 1
        self.shown = np.sort(np.argsort(-sizes, kind="stable")[:room])
        if under is None:
            colours = np.take(state_colours(log, palette), self.shown).tolist()
        else:
            main = self._main_lanes(under)
            self.shown = self.shown[np.argsort(main, kind="stable")]
            colours = [under.lanes[lane].colour for lane in np.sort(main)]
        names = [log.names[state] for state in self.shown]
        if len(sizes) > len(names):
            names.append(f"({len(sizes) - len(names):,} others)")
            colours.append(NO_LABEL)
        lane_of_run, spans = self._lane_of(self.visits.states), self.visits.spans
        self.lanes: list[Lane] = []
        for lane, (name, colour) in enumerate(zip(names, colours, strict=True)):
            own = np.flatnonzero(lane_of_run == lane)
            before = np.append(0, np.cumsum(self.visits.lengths[own]))
            spent = np.append(0, np.cumsum(spans[own]))
            self.lanes.append(Lane(name, colour, self.visits.firsts[own], before, spent))

    def edges(self, slices: Ints, most: int) -> Ints:
        """The runs' own edges if there are few enough in view, and otherwise the `slices`."""
        first, stop = np.searchsorted(self.visits.firsts, [slices[0] + 1, slices[-1]])
        if stop - first > most:
            return slices
        return np.concatenate([slices[:1], self.visits.firsts[first:stop], slices[-1:]])

    def _lane_of(self, states: Ints) -> Ints:
        lanes = np.full(len(self.log.names), len(self.shown))
        lanes[self.shown] = range(len(self.shown))
        return lanes[states]

    def _main_lanes(self, above: "Band") -> Ints:
        width = MOST_LANES + 1
        pairs = self._lane_of(self.log.states) * width + above._lane_of(above.log.states)
        shared = np.bincount(pairs, minlength=width**2).reshape(width, width)
        return shared[: len(self.shown)].argmax(1)
