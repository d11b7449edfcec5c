"""Commands that run a rulebook over a table."""

from dataclasses import asdict

import lumpsplit as ls
from lumpsplit.cli.files import check_output, rules_file
from lumpsplit.cli.options import Data, Json, Rules, TableOut
from lumpsplit.cli.output import print_json, print_text, tell
from lumpsplit.progress import stage
from lumpsplit.views.wording import counted


def label(data: Data, rules: Rules, out: TableOut, json: Json = False) -> None:
    """Label a table with a rulebook."""
    from lumpsplit.data.writing import write_table

    check_output(out, data, rules_file(rules))
    book = ls.Rulebook.load(rules_file(rules))
    stage("Labelling")
    table = book.apply(data)
    stage("Writing the table")
    write_table(table, out)
    unlabelled = table[book.target].null_count()
    why = " `lumpsplit audit` says why." if unlabelled else ""
    tell(f"Wrote {counted(table.height, 'row')} to {out}; {unlabelled:,} got no label.{why}")
    if json:
        print_json({"out": out, "rows": table.height, "unlabelled": unlabelled})


def audit(data: Data, rules: Rules, json: Json = False) -> None:
    """Count the rows that a rulebook misses, and what each line does."""
    from lumpsplit.views.tables import audit_text

    book = ls.Rulebook.load(rules_file(rules))
    stage("Counting")
    counts = book.audit(data)
    if json:
        print_json({**asdict(counts), "never_wins": [each.line for each in counts.never_wins]})
    else:
        print_text(audit_text(counts))
