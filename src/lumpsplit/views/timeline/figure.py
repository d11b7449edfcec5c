"""Signals over time, under bands for the labels and for the states found in the data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lumpsplit.cluster.states.summary import NO_LABEL, StateLog
from lumpsplit.cluster.states.visits import Order
from lumpsplit.data.frames import as_frame, as_series
from lumpsplit.data.kinds import choose_columns, clock_among
from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import absent, find_column, suggest
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.palette import Palette
from lumpsplit.views.style import Figure
from lumpsplit.views.timeline.axis import Moment, TimeAxis
from lumpsplit.views.timeline.bands import Band
from lumpsplit.views.timeline.drawing import Drawing
from lumpsplit.views.timeline.signals import SignalEnvelope, informative_sensors
from lumpsplit.views.wording import counted

if TYPE_CHECKING:
    import plotly.graph_objects as go

LABELS, CLUSTERS = "labels", "clusters"
SLICES = 800
_USUAL_SIGNALS, MOST_SIGNALS = 4, 16


class Timeline:
    """Prepared once; each `figure` then takes about the same time however long the log is.

    Attributes:
        bands: the labellings, by title.
        signals: the columns that can be drawn.
        machines: the values of the `group` column as text, or none.
        untimed: how many rows have no time, and so are not drawn.
    """

    def __init__(
        self,
        logs: Mapping[str, StateLog],
        hole: float | None = None,
        palette: Palette | None = None,
    ) -> None:
        """The `logs` are labellings of one table."""
        log = next(iter(logs.values()))
        frame, self._group = log.frame, log.group
        self._order = order = Order.of(frame, log.time, log.group, hole)
        if not len(order.rows):
            raise LumpsplitError(f"No row has a time in {log.time!r}. Name another `time` column.")
        self._axis = TimeAxis(frame, log.time, order)
        self._signal = lru_cache(MOST_SIGNALS)(lambda name: SignalEnvelope(frame[name], order))
        self.bands: dict[str, Band] = {}
        for title, each in logs.items():
            self.bands[title] = Band(each, order, palette, next(iter(self.bands.values()), None))
        self.signals = [
            name
            for name, dtype in frame.schema.items()
            if (dtype.is_numeric() or dtype == pl.Boolean) and name not in (log.time, log.group)
        ]
        self.machines: list[str] = []
        if log.group is not None:
            names = frame[log.group].gather(order.rows[order.machines]).cast(pl.String)
            self.machines = names.fill_null("(none)").to_list()
        self.untimed = frame.height - len(order.rows)

    @cached_property
    def usual_signals(self) -> list[str]:
        """Those that tell each band's states apart best."""
        ranked = zip_longest(*(informative_sensors(band.log) for band in self.bands.values()))
        return list(dict.fromkeys(filter(None, chain(*ranked))))[:_USUAL_SIGNALS]

    def figure(
        self,
        signals: str | Iterable[str] | None = None,
        *,
        machine: Any = None,
        start: Moment | None = None,
        end: Moment | None = None,
        slices: int = SLICES,
    ) -> Figure:
        """One machine, by default the first, between two moments as the axis shows them.

        A view with more rows than twice its `slices` shows the extremes of each slice.
        """
        index = self._index_of(machine)
        first, stop = np.append(self._order.machines[index : index + 2], len(self._order.rows))[:2]
        low = self._order.begins[first] if start is None else self._axis.tick(start)
        high = self._order.ends[stop - 1] if end is None else self._axis.tick(end)
        if low > high and start is not None and end is not None:
            raise LumpsplitError(f"The range starts at {start}, after its end. Swap the two.")
        span = float(min(low, high)), float(max(low, high))
        drawing = Drawing(self._order, self._axis, (first, stop), span, max(slices, 2))
        for title, band in self.bands.items():
            drawing.add_band(title, band)
        for name in self._chosen(signals):
            drawing.add_signal(name, self._signal(name))
        return drawing.figure(self._caption(index))

    def plot(self, signals: str | Iterable[str] | None = None, **view: Any) -> go.Figure:
        """`figure`, as a Plotly object."""
        import plotly.graph_objects as go

        return go.Figure(self.figure(signals, **view)).update_layout(template="none")

    def time_in_states(self, band: str = LABELS) -> pl.DataFrame:
        """Over the whole log: each state's rows, share, visits, typical visit and duration."""
        chosen = self._band(band)
        return chosen.log.summary(chosen.visits)

    def transitions(self, band: str = LABELS) -> pl.DataFrame:
        """Over the whole log: the `count` of changes `from` a state `to` another."""
        return self._band(band).visits.transitions()

    def _band(self, title: str) -> Band:
        if title not in self.bands:
            raise LumpsplitError(absent(title, list(self.bands), "band"))
        return self.bands[title]

    def _index_of(self, machine: Any) -> int:
        if machine is None:
            return 0
        if str(machine) not in self.machines:
            known = suggest(str(machine), self.machines) if self.machines else "Name a `group`."
            raise LumpsplitError(f"There is no machine {machine!r}. {known}")
        return self.machines.index(str(machine))

    def _chosen(self, signals: str | Iterable[str] | None) -> list[str]:
        if signals is None:
            return self.usual_signals
        names = [signals] if isinstance(signals, str) else list(signals)
        if len(names) > MOST_SIGNALS:
            raise LumpsplitError(f"A timeline has room for {MOST_SIGNALS} signals. Choose fewer.")
        frame = next(iter(self.bands.values())).log.frame
        chosen = [find_column(name, frame.columns) for name in names]
        for name in set(chosen).difference(self.signals):
            raise LumpsplitError(f"{name!r} is not a signal. Choose a column of readings.")
        return chosen

    def _caption(self, machine: int) -> str:
        caption = (
            "Each state has a lane, which is lower where it shares the time with others. "
            "Signals keep their highest and lowest readings, and holes in the log are blank."
        )
        if len(self.bands) > 1:
            caption += " A cluster has the colour of its main label."
        if len(self.machines) > 1:
            name, count = self.machines[machine], len(self.machines)
            caption += f" This is {self._group} {name}, one of {count:,}."
        if self.untimed:
            caption += f" It leaves out {counted(self.untimed, 'row')} with no time."
        return caption


def timeline(
    data: Any,
    labels: Any = None,
    *,
    clusters: Any = None,
    time: str | None = None,
    group: str | None = None,
) -> Timeline:
    """The timeline of a table. `labels` and `clusters` are a column's name or one value a row."""
    frame = as_frame(data)
    if frame.is_empty():
        raise LumpsplitError("The table has no rows. A timeline needs at least one.")
    time, group = (name and find_column(name, frame.columns) for name in (time, group))
    given = {LABELS: labels, CLUSTERS: clusters}
    bands = {title: _column(frame, each) for title, each in given.items() if each is not None}
    not_signals = [time, group, *(band.name for band in bands.values())]
    columns = choose_columns(frame, skip=dict.fromkeys(filter(None, not_signals), ""))
    time = time or clock_among(columns.left_out)
    bands = bands or {LABELS: pl.repeat(NO_LABEL, frame.height, eager=True)}
    return Timeline(
        {
            title: StateLog.of_labels(frame, columns.kinds, as_labels(band), time, group)
            for title, band in bands.items()
        }
    )


def _column(frame: pl.DataFrame, given: Any) -> pl.Series:
    if isinstance(given, str):
        return frame[find_column(given, frame.columns)]
    values = as_series(given, "")
    if values.len() != frame.height:
        raise LumpsplitError(
            f"There are {values.len():,} labels for {frame.height:,} rows. Give one for each row."
        )
    return values
