"""The counts that stand before every change of labels. A screen has at most one preview."""

from collections.abc import Callable
from typing import Any

from dash import html

from lumpsplit.app import parts
from lumpsplit.app.parts import Updates
from lumpsplit.app.session.preview import Preview
from lumpsplit.app.wording import on_screen
from lumpsplit.data.notes import listed
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.palette import Palette
from lumpsplit.views.style import SELECTED
from lumpsplit.views.wording import counted, printable

NEW_LABEL = "(new label)"  # until a name is typed


def box(updates: Updates) -> Any:
    """The preview's element, with these updates' first content."""
    return html.Div(id="preview", **parts.aria(live="polite"), **updates["preview"])


def attempted(make: Callable[[], Preview], palette: Palette) -> Updates:
    """A mistake is shown in place of the counts, since it may be only half typed."""
    try:
        return shown(make(), palette)
    except LumpsplitError as error:
        return without_counts(fault(error))


def shown(preview: Preview, palette: Palette) -> Updates:
    moves = [
        html.Li(
            [
                parts.label(old, palette, 36),
                html.Span("→", className="arrow"),
                parts.label(new, {new: SELECTED, **palette}, 36),
                html.B(f"{rows:,}"),
            ]
        )
        for old, new, rows in preview.moves
    ]
    moved = preview.changes.height
    content = [
        html.H3(f"This would move {counted(moved, 'row')}" if moved else "No label would change."),
        html.Ul(moves, className="moves") if moves else None,
    ]
    if preview.filled:
        columns = listed(f"“{printable(name)}”" for name in preview.filled)
        content.append(
            parts.hint(
                f"It also lets all rules read the last known value where {columns} has none. "
                "These counts include the rows that this labels."
            )
        )
    return {"preview": {"children": content, "data-digest": preview.digest}}


def without_counts(content: Any = None) -> Updates:
    return {"preview": {"children": content, "data-digest": ""}}


def fault(error: LumpsplitError) -> Any:
    return html.Pre(on_screen(str(error)), className="fault")
