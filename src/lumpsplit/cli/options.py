"""The arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Data = Annotated[
    str,
    Argument(metavar="DATA", help="A CSV, Parquet, Excel or JSON Lines file, or a quoted glob."),
]
Folder = Annotated[str, Argument(metavar="DIR", help="A review folder.")]
Id = Annotated[str, Argument(metavar="ID", help="A recommendation's id, as `show` lists it.")]
Rules = Annotated[str, Option(metavar="FILE|DIR", help="A rulebook, or a review folder.")]
TableOut = Annotated[
    str, Option(metavar="FILE", help="Where to write: .csv, .tsv, .parquet, .xlsx or .jsonl.")
]
TextColumns = Annotated[
    list[str] | None, Option(metavar="COL", help="A column to read as words. Repeatable.")
]
Ignored = Annotated[
    list[str] | None, Option(metavar="COL", help="A column to leave out. Repeatable.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
