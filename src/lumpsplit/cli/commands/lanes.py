"""The command that finds a road's lanes."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

import lumpsplit as ls
from lumpsplit.cli.files import check_output, file_option, write_text
from lumpsplit.cli.options import Data, Json, TableOut
from lumpsplit.cli.output import print_json, print_text, tell
from lumpsplit.progress import stage
from lumpsplit.views.wording import counted


class DistanceUnit(StrEnum):
    metres = "metres"
    feet = "feet"


def lanes(
    data: Data,
    along: Annotated[str, Option(metavar="COL", help="The distance along the road.")],
    offset: Annotated[str, Option(metavar="COL", help="The distance from its centre line.")],
    trace: Annotated[str, Option(metavar="COL", help="The id of one pass of one vehicle.")],
    out: TableOut,
    units: Annotated[
        DistanceUnit, Option(help="The unit of every distance.")
    ] = DistanceUnit.metres,
    picture: Annotated[str | None, file_option("Also draw the lanes, as .html.")] = None,
    min_spacing: Annotated[
        float | None, Option(help="The least distance between lanes; 2.2 m by default.")
    ] = None,
    max_separation: Annotated[
        float | None, Option(help="Traces this far apart share no lane; 4 m by default.")
    ] = None,
    json: Json = False,
) -> None:
    """Find the lanes of a road in vehicle traces."""
    from lumpsplit.data.partitions.table import partitioned
    from lumpsplit.data.uses import Use, Uses
    from lumpsplit.rules.engine.output import write_with
    from lumpsplit.views.figures.lanes import lanes_text

    check_output(out, data)
    if picture is not None:
        if Path(picture).suffix.lower() != ".html":
            raise ls.LumpsplitError(f"The picture is a web page. Name it .html, not {picture}.")
        check_output(picture, data)
    uses = Uses({along: Use.VALUE, offset: Use.VALUE, trace: Use.TEXT}, others=Use.UNREAD)
    given = partitioned(data, uses=uses, keeps_cells=True)
    table = given.collect()
    stage("Finding the lanes")
    road = ls.find_lanes(
        table,
        along=along,
        offset=offset,
        trace=trace,
        units=units.value,
        min_spacing=min_spacing,
        max_separation=max_separation,
    )
    for warning in road.warnings:
        tell(warning)
    stage("Writing the table")
    write_with(given, road.labels, out)
    tell(f"Wrote {counted(table.height, 'row')} to {out}.")
    if picture is not None:
        write_text(ls.plot(road).to_html(), picture)
    if json:
        found = {"lanes": road.lanes.to_dicts(), "lane_changes": road.lane_changes}
        files = {"out": out, "picture": picture, "rows": table.height}
        print_json({**files, "units": road.units, **found, "warnings": road.warnings})
    else:
        print_text(lanes_text(road))
