"""The command that writes a rulebook or a report for use elsewhere."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lumpsplit as ls
from lumpsplit.cli.files import check_output, file_option, is_folder, rules_file, write_text
from lumpsplit.cli.options import Json, path
from lumpsplit.cli.output import print_file, print_json, tell
from lumpsplit.views.wording import percent


class Format(StrEnum):
    rules = "rules"
    sql = "sql"
    hmr = "hmr"
    html = "html"


def export(
    source: Annotated[
        str, Argument(metavar="FILE|DIR", parser=path, help="A rulebook, or a review folder.")
    ],
    to: Annotated[
        Format, Option(help="The rulebook, as it is, as SQL or for HeaRTDroid; or the report.")
    ],
    standalone: Annotated[
        bool, Option("--standalone", help="Learn rules that need no label column.")
    ] = False,
    table: Annotated[
        str | None, Option(metavar="NAME", help="The table that the SQL reads.")
    ] = None,
    schema: Annotated[
        str | None, Option(metavar="[DB.]NAME", help="The schema that holds that table.")
    ] = None,
    dialect: Annotated[
        str | None,
        Option(metavar="NAME", help="duckdb (the default), postgres, sqlite or a warehouse."),
    ] = None,
    like: Annotated[
        str | None, file_option("Data with the columns that the rules will read.", "DATA")
    ] = None,
    out: Annotated[str | None, file_option("Where to write, if not to standard output.")] = None,
    json: Json = False,
) -> None:
    """Print or write a review's rulebook or its report."""
    for option, given, formats in (
        ("--standalone", standalone or None, [Format.rules, Format.sql, Format.hmr]),
        ("--table", table, [Format.sql]),
        ("--schema", schema, [Format.sql]),
        ("--dialect", dialect, [Format.sql]),
        ("--like", like, [Format.sql, Format.hmr]),
    ):
        if given is not None and to not in formats:
            uses = " or ".join(f"--to {each}" for each in formats)
            raise ls.LumpsplitError(f"{option} does nothing with --to {to}. Use it with {uses}.")
    if to is Format.sql and table is None:
        raise ls.LumpsplitError("--to sql needs the table that the query reads. Add --table NAME.")
    if (standalone or to is Format.html) and not is_folder(source):
        needs = "--standalone" if standalone else "--to html"
        raise ls.LumpsplitError(f"{needs} needs a review's data. Name its folder, not {source}.")
    if out is not None:
        check_output(out, rules_file(source), *([] if like is None else [like]))

    accuracy = None
    if to is Format.html:
        from lumpsplit.views.report.html import report_html

        content = report_html(ls.load(source).overview(), source)
    else:
        book = ls.load(source).standalone() if standalone else ls.Rulebook.load(rules_file(source))
        content, accuracy = str(book), book.accuracy
        if to is Format.hmr:
            content = book.to_hmr(like=_sample(source, like))
        elif table is not None:
            name = [*([] if schema is None else schema.split(".")), table]
            content = book.to_sql(name, dialect or "duckdb", like=_sample(source, like))
    if accuracy is not None:
        tell(f"These rules give the review's label to {percent(accuracy)} of unseen rows.")

    if out is not None:
        write_text(content, out)
    if json:
        print_json({"out": out, "text": content if out is None else None, "accuracy": accuracy})
    elif out is None:
        print_file(content)


def _sample(source: str, like: str | None) -> str | None:
    """The data named with --like, or else a review's own, which is read without the review."""
    return str(Path(source, "data.parquet")) if like is None and is_folder(source) else like
