"""A file that the workbench was given, and what reading it shows."""

import re
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lumpsplit.app.session.jobs import noting
from lumpsplit.data.io.blocks import Bytes
from lumpsplit.data.io.excel import visible_sheets
from lumpsplit.data.io.h5ad import is_h5ad
from lumpsplit.data.io.options import REMEDY, ReadOptions, TableFile
from lumpsplit.data.io.paths import format_of, naming
from lumpsplit.data.io.reading import read_table
from lumpsplit.data.matrices import as_matrix
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage

_LIKE_A_LABEL = re.compile(r"(?i)label|state|categor|class|type|group|target")
_MOST_LIKELY_LABELS = 200
_OPTIONS = {
    "CSV": ["header", "date_order", "decimal", "encoding"],
    "Excel": ["header", "date_order", "decimal"],
    "JSON Lines": ["date_order", "decimal", "encoding"],
}


@dataclass(frozen=True)
class GivenFile:
    """A file from the command line or an upload: a table, or a rulebook for one."""

    path: Path
    is_upload: bool = False
    options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def is_cells(self) -> bool:
        return is_h5ad(self.path)

    @property
    def open_options(self) -> list[str]:
        """Those that a file of this format may need."""
        if self.is_cells:
            return []
        kind = format_of(self.path)
        return ["sheet"] * (len(self.sheets) > 1) + _OPTIONS.get(kind, []) + ["long"]

    @property
    def sheets(self) -> list[str]:
        """Empty, unless it is one workbook."""
        if format_of(self.path) != "Excel" or not self.path.is_file():
            return []
        with naming(self.path):
            return visible_sheets(b"".join(Bytes(self.path)))

    @property
    def source(self) -> TableFile | pl.DataFrame:
        """What to review. A review may go on reading Parquet where it lies, but uploads vanish."""
        if self.is_upload and format_of(self.path) == "Parquet":
            return self.frame
        return TableFile(self.path, **asdict(self.options))

    @property
    def frame(self) -> pl.DataFrame:
        """Of cells, their `obs`."""
        return _read(self).frame

    @property
    def genes(self) -> list[str]:
        return _read(self).genes

    @property
    def embeddings(self) -> list[str]:
        return _read(self).embeddings

    @property
    def notes(self) -> list[str]:
        """What reading the table dropped or respelled."""
        return _read(self).notes

    @property
    def likely_labels(self) -> str | None:
        """The column of categories, if the name of just one says so."""
        named = [column for column in self.frame if _LIKE_A_LABEL.search(column.name)]
        few = [column.name for column in named if 1 < column.n_unique() <= _MOST_LIKELY_LABELS]
        return few[0] if len(few) == 1 else None


class _Content(NamedTuple):
    frame: pl.DataFrame
    notes: list[str]
    genes: list[str]
    embeddings: list[str]


@lru_cache(maxsize=1)  # only the table whose columns are being chosen stays in memory
def _read(given: GivenFile) -> _Content:
    stage("Reading the table")
    if cells := as_matrix(given.path):
        units = f"Genes come from {cells.slot}, which holds {cells.units.value}."
        return _Content(cells.frame([]), [units], cells.names, list(cells.embeddings))
    with noting() as notes:
        return _Content(read_table(given.path, **asdict(given.options)), notes, [], [])


def refuse_if_hopeless(table: GivenFile) -> None:
    """A bad file is the command's error, unless another sheet or an option on the page may do."""
    try:
        if len(table.sheets) < 2:
            table.frame  # noqa: B018
    except LumpsplitError as error:
        if not REMEDY.search(str(error)):
            raise
