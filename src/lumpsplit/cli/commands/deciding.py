"""Commands that take a decision, save it, and show what is left."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

import lumpsplit as ls
from lumpsplit.cli.options import Folder, Id, Json
from lumpsplit.cli.output import print_review, tell

Note = Annotated[str | None, Option(metavar="TEXT", help="Why, for whoever reads the review.")]
Labels = Annotated[list[str], Argument(metavar="LABEL...")]
Columns = Annotated[list[str] | None, Option(metavar="COL", help='Repeatable; "" clears it.')]


def accept(
    folder: Folder,
    id: Id,
    name: Annotated[
        list[str] | None,
        Option("--name", metavar="NAME", help="One for a merge; one for each part of a split."),
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Use a split's longer and more exact rules, if it has any.")
    ] = False,
    note: Note = None,
    json: Json = False,
) -> None:
    """Follow a recommendation, by adding lines to the rulebook."""
    _decide(folder, lambda review: review.accept(id, name, exact=exact, note=note), json)


def reject(folder: Folder, id: Id, note: Note = None, json: Json = False) -> None:
    """Set a recommendation aside."""
    _decide(folder, lambda review: review.reject(id, note=note), json)


def merge(
    folder: Folder,
    labels: Annotated[list[str], Argument(metavar="LABEL...", help="The labels to join.")],
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The name of the result.")
    ] = None,
    note: Note = None,
    json: Json = False,
) -> None:
    """Join labels of your own choice, or rename one."""
    _decide(folder, lambda review: review.merge(labels, name, note=note), json)


def lock(folder: Folder, labels: Labels, note: Note = None, json: Json = False) -> None:
    """Keep all advice away from these labels."""
    _decide(folder, lambda review: review.lock(labels, note=note), json)


def unlock(folder: Folder, labels: Labels, note: Note = None, json: Json = False) -> None:
    """Open locked labels to advice again."""
    _decide(folder, lambda review: review.unlock(labels, note=note), json)


def roles(
    folder: Folder,
    ignore: Columns = None,
    despite: Columns = None,
    judge_by: Columns = None,
    explain_by: Columns = None,
    note: Note = None,
    json: Json = False,
) -> None:
    """Change what a review's columns are for, as the options of `review` say it."""
    given = {"ignore": ignore, "despite": despite, "judge_by": judge_by, "explain_by": explain_by}
    named = {role: list(filter(None, names)) for role, names in given.items() if names}
    _decide(folder, lambda r: r.with_roles(**named, note=note), json, "No role has changed.")


def auto(folder: Folder, json: Json = False) -> None:
    """Accept whatever is safe, until nothing is."""
    _decide(
        folder, lambda review: review.auto(), json, "Nothing is safe enough to accept without you."
    )


def mend(folder: Folder, json: Json = False) -> None:
    """Label the rows of a log that the rules miss."""
    _decide(folder, lambda review: review.mend(), json)


def undo(folder: Folder, json: Json = False) -> None:
    """Take back the last decision."""
    _decide(folder, lambda review: review.undo(), json)


def _decide(
    folder: str, step: Callable[[ls.Review], ls.Review], as_json: bool, otherwise: str = ""
) -> None:
    before = ls.load(folder)
    after = step(before)
    after.save(folder)
    done = [f"{each.summary}." for each in after.decisions[len(before.decisions) :]]
    undone = [f"Undid: {each.summary}." for each in before.decisions[len(after.decisions) :]]
    tell("\n".join(done + undone or [otherwise]) + "\n")
    print_review(after, folder, as_json)
