"""Use the order of a log to label the rows that its rules miss."""

from typing import NamedTuple

from lumpsplit.data.notes import listed
from lumpsplit.rules.model import KEEP, Amendment
from lumpsplit.workflow.labelling import Labelling


class Mend(NamedTuple):
    after: Labelling
    offer: str
    summary: str


def next_mend(now: Labelling) -> Mend | None:
    """Missing values come first, since filling them may uncover rows."""
    return _fill(now) or _keep_state(now)


def _fill(now: Labelling) -> Mend | None:
    if now.filled is now:
        return None
    names = listed(
        repr(name) for name in now.filled.rulebook.fills if name not in now.rulebook.fills
    )
    return Mend(
        now.filled,
        f"Mending lets the rules read the last known value in the short gaps of {names}. "
        "The recommendations count on that, and accepting one does it too.",
        f"Let the rules read the last known value in the gaps of {names}",
    )


def _keep_state(now: Labelling) -> Mend | None:
    if now.dropouts is None:
        return None
    summary = "Let brief uncovered spells keep the state before them"
    line = Amendment(now.rulebook.target, (None,), KEEP, now.dropouts.condition)
    after = now.amended([line], summary)
    rows = now.sizes[None] - after.sizes.get(None, 0)
    offer = f"{rows:,} uncovered rows are brief lapses in a state. Mending lets them keep it."
    return Mend(after, offer, summary)
