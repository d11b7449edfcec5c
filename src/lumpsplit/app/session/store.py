"""The reviews and files that a workbench was given, and the folder in which it saves new reviews."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import count
from pathlib import Path
from secrets import token_hex
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from threading import Lock
from typing import IO

import polars as pl

from lumpsplit.app.session.jobs import noting
from lumpsplit.app.session.shared_review import SharedReview
from lumpsplit.app.session.view_cache import ViewCache
from lumpsplit.data.io.blocks import Bytes
from lumpsplit.data.io.excel import visible_sheets
from lumpsplit.data.io.options import REMEDY, ReadOptions, TableFile
from lumpsplit.data.io.paths import expanded, format_of, naming
from lumpsplit.data.io.reading import read_table
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.workflow.review import Review
from lumpsplit.workflow.storage.atomic_write import RECORD, holds_review

DEFAULT_HOME = "lumpsplit-reviews"
_LONGEST_NAME = 50  # letters, which may be four bytes each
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
    def open_options(self) -> list[str]:
        """Those that a file of this format may need."""
        kind = format_of(self.path)
        return ["sheet"] * (len(self.sheets) > 1) + _OPTIONS.get(kind, [])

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
        return _read(self)[0]

    @property
    def notes(self) -> list[str]:
        """What reading the table dropped or respelled."""
        return _read(self)[1]

    @property
    def likely_labels(self) -> str | None:
        """The column of categories, if the name of just one says so."""
        named = [column for column in self.frame if _LIKE_A_LABEL.search(column.name)]
        few = [column.name for column in named if 1 < column.n_unique() <= _MOST_LIKELY_LABELS]
        return few[0] if len(few) == 1 else None


@lru_cache(maxsize=1)  # only the table whose columns are being chosen stays in memory
def _read(given: GivenFile) -> tuple[pl.DataFrame, list[str]]:
    stage("Reading the table")
    with noting() as notes:
        return read_table(given.path, **asdict(given.options)), notes


def _refuse_if_hopeless(table: GivenFile) -> None:
    """A bad file is the command's error, unless another sheet or an option on the page may do."""
    try:
        if len(table.sheets) < 2:
            table.frame  # noqa: B018
    except LumpsplitError as error:
        if not REMEDY.search(str(error)):
            raise


class ReviewStore:
    """Pages name reviews and files by key, never by path, so that they can reach no others."""

    def __init__(self, given: str | None = None) -> None:
        """`given` is a review folder, a folder of them, or a table."""
        self.home = Path(DEFAULT_HOME).absolute()
        self.first: dict[str, str] = {}  # the key of the "review" or "table" to begin with
        self._shared: dict[str, SharedReview] = {}
        self._files: dict[str, GivenFile] = {}
        self._lock = Lock()
        self._uploads = TemporaryDirectory(prefix="lumpsplit-")
        if given is None:
            return
        path = expanded(given).absolute()
        if not path.is_dir():
            self.first["table"] = key = self._add(GivenFile(path))
            _refuse_if_hopeless(self._files[key])
        elif holds_review(path):
            # No folder's name holds a slash, so this key can hide none.
            self.first["review"] = key = f"/{path.resolve().name}"
            self._shared[key] = SharedReview(path.resolve())
            self._shared[key].latest()
        else:
            self.home = path.resolve()

    def reviews(self) -> dict[str, Path]:
        """Each review's folder under its key, the last changed first."""
        records = sorted(self.home.glob(f"[!.]*/{RECORD}"), key=lambda file: -file.stat().st_mtime)
        given = {key: shared.folder for key, shared in self._shared.copy().items() if key[0] == "/"}
        found = (record.parent for record in records)
        return given | {folder.name: folder for folder in found if folder not in given.values()}

    def shared(self, key: str) -> SharedReview:
        with self._lock:
            if key not in self._shared:
                if (folder := self.reviews().get(key)) is None:
                    raise LumpsplitError(f"There is no review named {key!r} in {self.home}.")
                self._shared[key] = SharedReview(folder)
            return self._shared[key]

    def file(self, key: str) -> GivenFile:
        if key not in self._files:
            raise LumpsplitError("That file is no longer here. Upload it again.")
        return self._files[key]

    def receive(self, name: str, content: IO[bytes]) -> str:
        """Keep an upload until the workbench closes, and return its key."""
        file = Path(self._uploads.name, token_hex(6), _safe_name(name))
        try:
            file.parent.mkdir()
            with file.open("xb") as opened:
                copyfileobj(content, opened)
        except OSError as error:
            raise LumpsplitError(f"Can't keep the upload: {error.strerror}.") from error
        return self._add(GivenFile(file, is_upload=True))

    def without_scratch(self, message: str) -> str:
        """With uploads called by their own names, and not by where they are kept."""
        return re.sub(rf"{re.escape(self._uploads.name)}.\w+.", "", message)

    def begin(self, review: Review, name: str, commit: Callable[[], None]) -> str:
        """Save a review in a new folder, named after a file, and return its key.

        `commit` is the last chance to call that off, by raising.
        """
        cache = ViewCache.of(review, {})
        commit()
        stage("Saving the review")
        folder = self._new_folder(_safe_name(name).partition(".")[0] or "review")
        review.save(folder, report=False)
        self._shared[folder.name] = SharedReview(folder, cache)
        return folder.name

    def close(self) -> None:
        self._uploads.cleanup()
        for shared in list(self._shared.values()):
            shared.close()

    def _add(self, given: GivenFile) -> str:
        self._files[key := token_hex(6)] = given
        return key

    def _new_folder(self, name: str) -> Path:
        try:
            self.home.mkdir(parents=True, exist_ok=True)
            folders = (self.home / (f"{name}-{n}" if n > 1 else name) for n in count(1))
            return next(filter(_is_made, folders))
        except OSError as error:
            raise LumpsplitError(
                f"Can't save in {self.home}: {error.strerror}. "
                "Start `lumpsplit serve DIR` with a folder that you may write to."
            ) from error


def _is_made(folder: Path) -> bool:
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    return True


def _safe_name(name: str) -> str:
    """One visible file's name, which keeps the ending that tells its format."""
    last = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w.-]+", "_", last)[-_LONGEST_NAME:].strip(".-") or "table"
