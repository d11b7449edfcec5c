"""The command that writes a rulebook or a report for use elsewhere."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

import lumpsplit as ls
from lumpsplit.cli.files import check_output, is_folder, rules_file, write_text
from lumpsplit.cli.options import Json, path
from lumpsplit.cli.output import print_file, print_json, tell
from lumpsplit.views.wording import percent


class Format(StrEnum):
    rules = "rules"
    html = "html"


def export(
    source: Annotated[
        str, Argument(metavar="FILE|DIR", parser=path, help="A rulebook, or a review folder.")
    ],
    to: Annotated[Format, Option(help="The rulebook, or the report.")],
    standalone: Annotated[
        bool, Option("--standalone", help="Learn rules that need no label column.")
    ] = False,
    out: Annotated[
        str | None,
        Option(metavar="FILE", parser=path, help="Where to write, if not to standard output."),
    ] = None,
    json: Json = False,
) -> None:
    """Print or write a review's rulebook or its report."""
    if standalone and to is not Format.rules:
        raise ls.LumpsplitError("--standalone makes a rulebook. Use it with --to rules.")
    if (standalone or to is Format.html) and not is_folder(source):
        needs = "--standalone" if standalone else "--to html"
        raise ls.LumpsplitError(f"{needs} needs a review's data. Name its folder, not {source}.")
    if out is not None:
        check_output(out, rules_file(source))

    accuracy = None
    if to is Format.html:
        from lumpsplit.views.report import report_html

        content = report_html(ls.load(source).overview(), source)
    else:
        book = ls.load(source).standalone() if standalone else ls.Rulebook.load(rules_file(source))
        content, accuracy = str(book), book.accuracy
    if accuracy is not None:
        tell(f"These rules give the review's label to {percent(accuracy)} of unseen rows.")

    if out is not None:
        write_text(content, out)
        tell(f"Wrote {out}.")
    if json:
        print_json({"out": out, "text": content if out is None else None, "accuracy": accuracy})
    elif out is None:
        print_file(content)
