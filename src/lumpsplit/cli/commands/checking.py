"""The command that tells whether a review's rules still fit."""

from dataclasses import asdict
from typing import Annotated

from typer import Exit

import lumpsplit as ls
from lumpsplit.cli.files import file_option
from lumpsplit.cli.options import Data, Json, Scheduler
from lumpsplit.cli.output import print_json, print_text

NO_LONGER_FITS = 3


def check(
    data: Data,
    review: Annotated[str, file_option("The review whose data to compare with.", "DIR")],
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Do the rules still fit new data? Exits with 3 if not."""
    found = ls.load(review).check(data, scheduler=scheduler)
    if json:
        print_json({"ok": found.ok, **asdict(found)})
    else:
        print_text(str(found))
    if not found.ok:
        raise Exit(NO_LONGER_FITS)
