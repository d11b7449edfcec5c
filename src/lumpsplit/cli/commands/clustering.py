"""The command that writes each row's group."""

from pathlib import Path
from typing import Annotated

from typer import Option

import lumpsplit as ls
from lumpsplit.cli.files import check_output
from lumpsplit.cli.options import (
    Data,
    Group,
    Ignored,
    Json,
    ShortestStay,
    States,
    TableOut,
    TextColumns,
    TextModel,
    Time,
)
from lumpsplit.cli.output import print_json, print_text, tell
from lumpsplit.progress import stage
from lumpsplit.views.wording import counted


def cluster(
    data: Data,
    out: TableOut,
    method: Annotated[
        str, Option(metavar="NAME", help="sprada, kmeans, exclus or dtc.")
    ] = "sprada",
    states: States = None,
    shortest_stay: ShortestStay = None,
    text: TextColumns = None,
    text_model: TextModel = None,
    time: Time = None,
    group: Group = None,
    ignore: Ignored = None,
    json: Json = False,
) -> None:
    """Find a table's groups, and write it with a column `cluster`."""
    stage("Reading the table")
    from lumpsplit.data.names import find_column
    from lumpsplit.data.partitions.table import partitioned
    from lumpsplit.data.uses import uses_of
    from lumpsplit.rules.engine.output import write_with
    from lumpsplit.views.text.state_table import state_records, states_text
    from lumpsplit.workflow.discovery.groups import cluster_table
    from lumpsplit.workflow.source import Options

    check_output(out, data)
    uses = uses_of(codes=[group, *(text or ())], time=time, ignore=ignore or ())
    given = partitioned(data, uses=uses, keeps_cells=True)
    table = given.collect()
    if table.is_empty():
        raise ls.LumpsplitError(f"{data} has no rows. Clustering needs a header and rows below it.")
    options = Options(
        title=Path(data).name,
        text=tuple(find_column(name, table.columns) for name in text or ()),
        text_model=text_model,
        states=states,
        shortest_stay=shortest_stay,
        ignore=tuple(find_column(name, table.columns) for name in ignore or ()),
        time=time and find_column(time, table.columns),
        group=group and find_column(group, table.columns),
    )
    log = cluster_table(table, options, method)
    stage("Writing the table")
    write_with(given, log.labels.alias("cluster"), out)
    tell(f"Wrote {counted(table.height, 'row')} to {out}.")
    if json:
        print_json({"out": out, "rows": table.height, "clusters": state_records(log)})
    else:
        print_text(states_text(log))
