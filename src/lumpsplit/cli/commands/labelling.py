"""Commands that run a rulebook over a table."""

from typing import Annotated

import lumpsplit as ls
from lumpsplit.cli.files import check_output, file_option, rules_file
from lumpsplit.cli.options import Data, Group, Json, Rules, Scheduler, TableOut, Time
from lumpsplit.cli.output import print_json, print_text, tell
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.views.wording import counted


def label(
    data: Data,
    rules: Rules,
    out: TableOut,
    carry: Annotated[
        str | None, file_option("Take timers and last states from file to file in this one.")
    ] = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Label a table with a rulebook."""
    check_output(out, data, rules_file(rules))
    book = ls.Rulebook.load(rules_file(rules))
    stage("Reading the table")
    written = book.write(data, out, scheduler=scheduler, carry=carry)
    rows, unlabelled = written.rows, written.unlabelled
    why = " `lumpsplit audit` says why." if unlabelled else ""
    tell(f"Wrote {counted(rows, 'row')} to {out}; {unlabelled:,} got no label.{why}")
    if json:
        print_json({"out": out, "rows": rows, "unlabelled": unlabelled})


def audit(
    data: Data,
    rules: Rules,
    earlier: Annotated[
        str | None, file_option("A rulebook to compare the labels with.", "FILE|DIR")
    ] = None,
    changes: Annotated[str | None, file_option("Write the rows that change label there.")] = None,
    time: Time = None,
    group: Group = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Find missed rows, overlapping and idle rules, and flicker."""
    from lumpsplit.rules.engine.streaming import table_for
    from lumpsplit.rules.temporal.past import Ordering
    from lumpsplit.views.text.audit import audit_record, audit_text

    if changes is not None:
        if earlier is None:
            raise LumpsplitError("--changes needs a rulebook to compare with. Add --earlier.")
        check_output(changes, data, rules_file(rules), rules_file(earlier))
    book = ls.Rulebook.load(rules_file(rules))
    before = None if earlier is None else ls.Rulebook.load(rules_file(earlier))
    stage("Reading the table")
    books, order = [book] if before is None else [book, before], Ordering(time, group)
    table = (
        data if changes is None else table_for(books, data, scheduler, also=order.uses, whole=True)
    )
    found = book.audit(table, earlier=before, time=time, group=group, scheduler=scheduler)
    if changes is not None and before is not None:
        stage("Writing the changes")
        rows = book.write_changes(table, changes, earlier=before)
        tell(f"Wrote {counted(rows, 'row')} to {changes}.")
    if json:
        print_json(audit_record(found))
    else:
        print_text(audit_text(found))
