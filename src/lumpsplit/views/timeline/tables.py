"""Time in each state and the transitions, as rows for any interface to lay out."""

from dataclasses import dataclass

import polars as pl

from lumpsplit.views.text.state_table import worded
from lumpsplit.views.timeline.figure import Timeline

_MOST_FOLLOWERS = 3


@dataclass(frozen=True)
class Stay:
    """No text in it is escaped."""

    state: str
    colour: int  # an index among the colours of `style`
    share: float
    in_all: str
    visits: int
    lasts: str
    followers: list[tuple[str, int]]  # the commonest next states, and how often each came next


def stays(timeline: Timeline, band: str) -> list[Stay]:
    """One for each state that has a lane of its own, in the lanes' order."""
    records = worded(timeline.time_in_states(band)[timeline.bands[band].shown])
    transitions = timeline.transitions(band)
    return [
        Stay(
            state=each["state"],
            colour=lane.colour,
            share=each["share"],
            in_all=each["in_all"],
            visits=each["visits"],
            lasts=each["lasts"],
            followers=transitions.filter(pl.col("from") == each["state"])
            .select("to", "count")
            .head(_MOST_FOLLOWERS)
            .rows(),
        )
        for each, lane in zip(records, timeline.bands[band].lanes, strict=False)
    ]
