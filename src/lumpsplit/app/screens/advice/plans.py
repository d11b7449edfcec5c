"""Several decisions at once, all that is safe or mending, which are shown before they are taken."""

from typing import Any, NamedTuple

from dash import dcc, html

from lumpsplit.app import parts, previews
from lumpsplit.app.actions import action, clicked
from lumpsplit.app.bench import Redraw, Visit
from lumpsplit.app.drafts import Name
from lumpsplit.app.screens.advice.form import CardForm
from lumpsplit.app.session.preview import Preview
from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.views.wording import counted, printable
from lumpsplit.workflow.thresholds import Entry

TITLES = {"auto": "Accept all that is safe", "mend": "Mend gaps and brief lapses"}


class _Plan(NamedTuple):
    preview: Preview
    used: list[Name]  # the drafts
    renamed: list[tuple[Label, Label]]  # each proposed name, and that which is given


def link(visit: Visit, plan: str) -> Any:
    look = "button" + " current" * (visit.query.get("card") == plan)
    href = visit.link("recommendations", card=plan)
    return dcc.Link(f"{TITLES[plan]}…", href=href, id=plan, className=look)


def card(visit: Visit) -> Any:
    title, (preview, _, renamed) = TITLES[visit.query["card"]], _plan(visit)
    back = dcc.Link("Back", href=visit.link("recommendations"), className="button")
    if not preview.summaries:
        nothing = "Nothing can be decided without you. Read each card, and accept or reject it."
        return parts.card(title, html.P(nothing, className="lead"), parts.row(back))
    return parts.card(
        title,
        html.P("Nothing has been saved yet. These are the steps:", className="lead"),
        html.Ol([html.Li(printable(each)) for each in preview.summaries], id="plan"),
        previews.box(previews.shown(preview, visit.cache.palette_after(renamed))),
        parts.row(parts.primary(f"Take {counted(len(preview.summaries), 'step')}", "take"), back),
    )


@action(clicked("take"), changes=True)
def take(visit: Visit) -> Redraw:
    preview, used, renamed = _plan(visit)
    saved = visit.decide(lambda _: preview.after, renamed)
    return Redraw(saved, visit.link("recommendations"), settled=used)


def _plan(visit: Visit) -> _Plan:
    review, plan = visit.cache.review, visit.query["card"]
    used, renamed = list[Name](), list[tuple[Label, Label]]()

    def entries(each: Recommendation) -> Entry:
        """Once only, since a label may be split again."""
        form = CardForm(each).drafted(visit.drafts)
        if set(used) & set(form.boxes):
            return Entry()
        used.extend(form.boxes)
        renamed.extend(form.renamed)
        return form.entry

    def make() -> _Plan:
        after = review.auto(entries=entries) if plan == "auto" else review.mend()
        return _Plan(Preview(review, after), used, renamed)

    return visit.cache.once((plan, repr(visit.typed)), make)
