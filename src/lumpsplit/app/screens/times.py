"""Under the timeline: how long each state lasted, on each machine and in each period."""

from typing import Any

from dash import Input

from lumpsplit.app import grid, parts
from lumpsplit.app.actions import action
from lumpsplit.app.bench import Visit
from lumpsplit.app.parts import Updates
from lumpsplit.app.session.totals import Totals
from lumpsplit.app.wording import on_screen
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.text.times import in_seconds, worded_times

_TITLE = "Time in each state"
_OF_DATES = {"Hour": "1h", "Day": "1d", "Week": "1w", "Month": "1mo"}
_OF_NUMBERS = {f"{length:,} units of time": length for length in (60, 1_000, 3_600, 86_400)}


def card(visit: Visit) -> Any:
    try:
        shown = grid.shown(visit, times, 0)
    except LumpsplitError as error:
        return parts.card(_TITLE, parts.cautions([on_screen(str(error))]))
    chooser = parts.field("Add up by", parts.choice("every", list(_periods(visit)), 0))
    meaning = (
        "Durations are hours:minutes:seconds here, and seconds in the download."
        if _has_dates(visit)
        else "Durations are in the units of the column of times."
    )
    return parts.card(_TITLE, parts.hint(meaning), *grid.box(shown, chooser), id="times")


@action(Input("every", "value"))
def choose_period(visit: Visit, position: int) -> Updates:
    return grid.shown(visit, times, position)


@grid.lister
def times(visit: Visit, position: int) -> Totals:
    table = visit.cache.time_in_states(list(_periods(visit).values())[position])
    return Totals("times", table, worded_times, in_seconds)


def _periods(visit: Visit) -> dict[str, Any]:
    return {"The whole log": None, **(_OF_DATES if _has_dates(visit) else _OF_NUMBERS)}


def _has_dates(visit: Visit) -> bool:
    return visit.cache.time_in_states(None)["duration"].dtype.is_temporal()
