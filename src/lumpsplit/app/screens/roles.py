"""What each column is for, and the lists that change that."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dash import State, html

from lumpsplit.app import parts
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.wording import counted, printable, shortened

_NOTE = ("roles", "note")
_MOST_LISTED = 100


class Role(NamedTuple):
    """The list for one argument of `review`."""

    title: str
    unset: str  # what no choice means
    help: str
    many: bool = True

    def field(self, role: str, names: list[str], chosen: Sequence[str]) -> Any:
        positions = {name: position for position, name in enumerate(names)}
        known = [positions[name] for name in chosen if name in positions]
        value = known if self.many else next(iter(known), None)
        settings = {"clearable": True, "placeholder": self.unset, "multi": self.many}
        columns = parts.choice(f"{role}-columns", names, value, **settings)
        return parts.field(self.title, columns, self.help)


CHANGEABLE = {
    "despite": Role("Despite", "None", "A batch, site or sex that is no reason to split."),
    "ignore": Role("Ignore", "None", "Ids and constants always are."),
    "judge_by": Role("Judge by", "All", "Only these decide."),
    "explain_by": Role("Explain by", "All", "New rules read only these."),
}


def screen(visit: Visit) -> Any:
    overview = visit.cache.overview
    names = overview.frame.columns
    lists = [
        each.field(role, names, getattr(overview.roles, role)) for role, each in CHANGEABLE.items()
    ]
    changing = parts.card(
        "What are the columns for?",
        parts.hint("A change renews the advice. It changes no label, and can be undone."),
        *lists,
        parts.row(visit.drafts.note_box(_NOTE), parts.primary("Apply", "set-roles")),
    )
    uses = visit.cache.column_uses
    rows = [
        [shortened(printable(name), 50), printable(uses[name])] for name in names[:_MOST_LISTED]
    ]
    more = len(names) - len(rows)
    listed = parts.card(
        counted(len(names), "column"),
        parts.table(["Column", "Use"], rows, "uses"),
        parts.hint(f"And {more:,} more.") if more else None,
    )
    return html.Div([changing, listed], className="list-and-card roomy")


@action(
    clicked("set-roles"),
    State("note", "value"),
    *(State(f"{role}-columns", "value") for role in CHANGEABLE),
    changes=True,
)
def set_roles(visit: Visit, note: str, *chosen: list[int] | None) -> Redraw:
    overview = visit.cache.overview
    names = overview.frame.columns
    roles = {
        role: tuple(names[at] for at in positions or ())
        for role, positions in zip(CHANGEABLE, chosen, strict=True)
    }
    if roles == dict(overview.roles):
        raise LumpsplitError("Nothing has changed. Choose columns in one of the lists first.")
    saved = visit.decide(lambda review: review.with_roles(**roles, note=note), previewed=False)
    return Redraw(saved, visit.link("recommendations"), settled=[_NOTE])
