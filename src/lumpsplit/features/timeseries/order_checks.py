"""Signs that a log's rows are not in the order that its user thinks."""

import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.time_index import measures_time

_MOST_MACHINES = 1_000
_REPEATED = 0.2  # of the rows
_STILL_REPEATED = 0.1  # of those


def doubt_about_order(
    frame: pl.DataFrame, kinds: dict[str, Kind], time: str, group: str | None
) -> str | None:
    """What to tell the user, if the times are text or seem to be those of several machines."""
    if not measures_time(frame[time]):
        return (
            f"{time!r} holds text, so the rows are taken in its alphabetical order, and no hole is "
            "seen and no gap mended. Convert it to dates."
        )
    rows = frame.height - frame[time].null_count()
    repeats = rows - frame[time].drop_nulls().n_unique()
    if group is not None or repeats <= _REPEATED * rows:
        return None
    timed = frame.filter(frame[time].is_not_null())
    for name in kinds:
        # By chance, a column of many values would tell any rows apart.
        if frame[name].dtype.is_float() or frame[name].n_unique() > min(
            2 * rows / (rows - repeats), _MOST_MACHINES
        ):
            continue
        if rows - timed[[time, name]].n_unique() <= _STILL_REPEATED * repeats:
            return (
                f"The times in {time!r} repeat for each value of {name!r}. If that tells machines "
                "apart, start again with it as the group, or their rows are taken as one series."
            )
    return None
