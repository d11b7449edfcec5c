"""Commands that start a review or look at one."""

from pathlib import Path
from typing import Annotated

from typer import Option

import lumpsplit as ls
from lumpsplit.cli.files import check_output, rules_file
from lumpsplit.cli.options import (
    Data,
    Folder,
    Group,
    Id,
    Ignored,
    Json,
    Scheduler,
    ShortestStay,
    States,
    TableOut,
    TextColumns,
    TextModel,
    Time,
    path,
)
from lumpsplit.cli.output import print_json, print_review, tell
from lumpsplit.progress import stage
from lumpsplit.views.wording import counted

ReviewOut = Annotated[str, Option(metavar="DIR", parser=path, help="The review folder to write.")]


def demo(out: ReviewOut = "lumpsplit-demo", json: Json = False) -> None:
    """Review a simulated coal shearer, whose rules have two faults."""
    stage("Simulating a shift")
    from lumpsplit.demo.folder import NEXT_SHIFT, save_demo
    from lumpsplit.views.text.verdict import label_command

    saved = save_demo(out)
    tell(
        "This is a simulated coal shearer, with two faults planted in its engineer's rules.\n"
        "When you have decided, try the rules on a fresh shift:\n"
        f"  {label_command(str(Path(out, NEXT_SHIFT)), out)}\n"
    )
    print_review(saved, out, json)


def review(
    data: Data,
    out: ReviewOut,
    labels: Annotated[
        str | None, Option(metavar="COL", help="The column that holds the categories.")
    ] = None,
    rules: Annotated[
        str | None, Option(metavar="FILE|DIR", parser=path, help="Or the rulebook that gives them.")
    ] = None,
    clusters: Annotated[
        str | None, Option(metavar="COL", help="A clustering of your own, to make the proposals.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="Or its method: sprada, kmeans, exclus, dtc, cop-kmeans.")
    ] = "auto",
    text: TextColumns = None,
    text_model: TextModel = None,
    time: Time = None,
    group: Group = None,
    ignore: Ignored = None,
    important: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A log's column that must never be left out. Repeatable."),
    ] = None,
    despite: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A batch or site that is no reason to split. Repeatable."),
    ] = None,
    judge_by: Annotated[
        list[str] | None, Option(metavar="COL", help="Decide by this column alone. Repeatable.")
    ] = None,
    explain_by: Annotated[
        list[str] | None, Option(metavar="COL", help="Write rules in this one alone. Repeatable.")
    ] = None,
    states: States = None,
    shortest_stay: ShortestStay = None,
    pairs: Annotated[
        str | None, Option(metavar="FILE", parser=path, help="Rows known to go together or apart.")
    ] = None,
    id: Annotated[
        str | None, Option(metavar="COL", help="The column by which the pairs name rows.")
    ] = None,
    auto: Annotated[bool, Option("--auto", help="Then accept whatever is safe.")] = False,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Find which of a table's categories to split or merge.

    With neither --labels nor --rules, the categories are found in the data.
    """
    stage("Starting")
    from lumpsplit.workflow.storage.folder import check_vacant

    check_vacant(out)
    started = ls.review(
        data,
        labels,
        rules=None if rules is None else rules_file(rules),
        clusters=clusters,
        method=method,
        text=text,
        text_model=text_model,
        time=time,
        group=group,
        ignore=ignore,
        important=important,
        despite=despite,
        judge_by=judge_by,
        explain_by=explain_by,
        states=states,
        shortest_stay=shortest_stay,
        pairs=pairs,
        id=id,
        scheduler=scheduler,
    )
    finished = started.auto() if auto else started
    finished.save(out)
    for decision in finished.decisions:
        tell(f"{decision.summary}.")
    print_review(finished, out, json)


def show(
    folder: Folder,
    everything: Annotated[bool, Option("--all", help="Give every recommendation in full.")] = False,
    json: Json = False,
) -> None:
    """List a review's open recommendations."""
    from lumpsplit.workflow.storage.folder import lacks_report

    opened = ls.load(folder)
    try:
        if lacks_report(folder):
            opened.save_report(folder)
    except ls.LumpsplitError as error:  # a folder that can only be read can still be shown
        tell(f"The report is missing, and was not written. {error}")
    print_review(opened, folder, json, everything=everything)


def rows(folder: Folder, id: Id, out: TableOut, json: Json = False) -> None:
    """Write the rows behind a recommendation, each with its part."""
    from lumpsplit.app.session.downloads import write_parts

    check_output(out, rules_file(folder))
    count = write_parts(ls.load(folder), id, out)
    tell(f"Wrote {counted(count, 'row')} to {out}.")
    if json:
        print_json({"out": out, "rows": count})
