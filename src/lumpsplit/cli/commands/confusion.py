"""Commands that list the labels that overlap, and the rows that look wrongly labelled."""

from typing import Annotated

from typer import Option

import lumpsplit as ls
from lumpsplit.cli.files import check_output, rules_file
from lumpsplit.cli.options import Folder, Json, path
from lumpsplit.cli.output import print_json, print_text, tell
from lumpsplit.views.wording import counted

Out = Annotated[
    str | None, Option(metavar="FILE", parser=path, help="Write them all, with their cells.")
]


def overlaps(folder: Folder, json: Json = False) -> None:
    """List the pairs of labels that are hard to tell apart."""
    from lumpsplit.views.text.confusion import overlaps_text

    found = ls.load(folder).overlaps
    if json:
        print_json({"overlaps": found.to_dicts()})
    else:
        print_text(overlaps_text(found))


def suspects(folder: Folder, out: Out = None, json: Json = False) -> None:
    """List the rows that look wrongly labelled, most doubtful first."""
    from lumpsplit.app.session.downloads import write_suspects
    from lumpsplit.views.text.confusion import suspects_text

    if out is not None:
        check_output(out, rules_file(folder))
    review = ls.load(folder)
    if out is not None:
        tell(f"Wrote {counted(write_suspects(review, out), 'row')} to {out}.")
    if json:
        print_json({"suspects": review.suspects.to_dicts()})
    elif out is None:
        print_text(suspects_text(review.suspects))
