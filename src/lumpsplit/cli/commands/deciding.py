"""Commands that take a decision, save it, and show what is left."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

import lumpsplit as ls
from lumpsplit.cli.options import Folder, Id, Json
from lumpsplit.cli.output import print_review, tell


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
    json: Json = False,
) -> None:
    """Follow a recommendation, by adding lines to the rulebook."""
    _decide(folder, lambda review: review.accept(id, name, exact=exact), json)


def reject(folder: Folder, id: Id, json: Json = False) -> None:
    """Set a recommendation aside."""
    _decide(folder, lambda review: review.reject(id), json)


def merge(
    folder: Folder,
    labels: Annotated[list[str], Argument(metavar="LABEL...", help="The labels to join.")],
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The name of the result.")
    ] = None,
    json: Json = False,
) -> None:
    """Join labels of your own choice, or rename one."""
    _decide(folder, lambda review: review.merge(labels, name), json)


def auto(folder: Folder, json: Json = False) -> None:
    """Accept whatever is safe, until nothing is."""
    _decide(folder, lambda review: review.auto(), json)


def mend(folder: Folder, json: Json = False) -> None:
    """Label the rows of a log that the rules miss."""
    _decide(folder, lambda review: review.mend(), json)


def undo(folder: Folder, json: Json = False) -> None:
    """Take back the last decision."""
    _decide(folder, lambda review: review.undo(), json)


def _decide(folder: str, step: Callable[[ls.Review], ls.Review], as_json: bool) -> None:
    before = ls.load(folder)
    after = step(before)
    after.save(folder)
    done = [f"{each.summary}." for each in after.decisions[len(before.decisions) :]]
    undone = [f"Undid: {each.summary}." for each in before.decisions[len(after.decisions) :]]
    tell("\n".join(done + undone or ["Nothing is safe enough to accept without you."]) + "\n")
    print_review(after, folder, as_json)
