"""The command that says how long each state lasted."""

from typing import Annotated, Any

from typer import Option

import lumpsplit as ls
from lumpsplit.cli.files import check_output, file_option, is_folder, rules_file
from lumpsplit.cli.options import Data, Group, Json, Rules, Scheduler, Time
from lumpsplit.cli.output import print_json, print_text, tell
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.views.wording import counted


def times(
    data: Data,
    rules: Rules,
    every: Annotated[
        str | None, Option(metavar="LENGTH", help="For each period, such as 8h, 1d, 1w or 1mo.")
    ] = None,
    offset: Annotated[
        str | None, Option(metavar="LENGTH", help="Start the periods later, such as by 6h.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="For each value of this column or target.")
    ] = None,
    events: Annotated[
        bool, Option("--events", help="List each run of a label, in place of the totals.")
    ] = False,
    time: Time = None,
    group: Group = None,
    hole: Annotated[
        float | None, Option(metavar="SECONDS", help="A longer step counts for no state.")
    ] = None,
    out: Annotated[str | None, file_option("Write the table there.")] = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Add up the time in each state."""
    from lumpsplit.data.io.writing import write_table
    from lumpsplit.views.text.times import in_seconds, times_records, times_text

    if events and any((every, offset, by)):
        raise LumpsplitError("--events lists whole runs. Leave out --every, --offset and --by.")
    if out is not None:
        check_output(out, data, rules_file(rules))
    book = ls.Rulebook.load(rules_file(rules))
    if is_folder(rules):
        from lumpsplit.data.io.paths import expanded
        from lumpsplit.workflow.storage.schema import read_state

        options = read_state(expanded(rules)).record.options
        time, group = time or options.time, group or options.group
    stage("Reading the table")
    order: dict[str, Any] = {"time": time, "group": group, "hole": hole, "scheduler": scheduler}
    if events:
        table = book.events(data, **order)
    else:
        table = book.time_in_states(data, every, offset=offset, by=by, **order)
    if out is not None:
        write_table(in_seconds(table), out)
        tell(f"Wrote {counted(table.height, 'row')} to {out}.")
    if json:
        listed = None if out else times_records(table)
        print_json({"out": out, "rows": table.height, "events" if events else "times": listed})
    elif out is None:
        print_text(times_text(table))
