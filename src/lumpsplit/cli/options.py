"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def path(text: str) -> str:
    """A name like `~$table.xlsx`, which starts with no one's home, is a file's name."""
    try:
        Path(text).expanduser()
    except RuntimeError:
        return str(Path(text).absolute())
    return text


Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        parser=path,
        help="A CSV, Parquet, Excel, JSON Lines or .h5ad file, a Parquet folder, or a quoted glob.",
    ),
]
Folder = Annotated[str, Argument(metavar="DIR", parser=path, help="A review folder.")]
Id = Annotated[str, Argument(metavar="ID", help="A recommendation's id, as `show` lists it.")]
Rules = Annotated[
    str, Option(metavar="FILE|DIR", parser=path, help="A rulebook, or a review folder.")
]
TableOut = Annotated[
    str,
    Option(
        metavar="FILE", parser=path, help="Where to write: .csv, .tsv, .parquet, .xlsx or .jsonl."
    ),
]
TextColumns = Annotated[
    list[str] | None, Option(metavar="COL", help="A column to read as words. Repeatable.")
]
TextModel = Annotated[
    str | None, Option(metavar="NAME|DIR", help="A sentence-transformers model to read texts with.")
]
Time = Annotated[str | None, Option(metavar="COL", help="The column of times.")]
Group = Annotated[
    str | None, Option(metavar="COL", help="The column that tells machines or series apart.")
]
Ignored = Annotated[
    list[str] | None, Option(metavar="COL", help="A column to leave out. Repeatable.")
]
States = Annotated[
    int | None, Option(metavar="N", min=1, help="So many groups, not as many as are found.")
]
ShortestStay = Annotated[
    str | None, Option(metavar="LENGTH", help="The least time that a found state lasts, as 30s.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="The scheduler of a Dask cluster to do the work.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
