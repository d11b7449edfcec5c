"""The reviews and files that a workbench was given, and the folder for new reviews."""

import re
from collections.abc import Callable
from itertools import count
from pathlib import Path
from secrets import token_hex
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from threading import Lock
from typing import IO

from lumpsplit.app.session.given_file import GivenFile, refuse_if_hopeless
from lumpsplit.app.session.shared_review import SharedReview
from lumpsplit.app.session.view_cache import ViewCache
from lumpsplit.data.io.paths import expanded
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.workflow.review import Review
from lumpsplit.workflow.storage.atomic_write import RECORD, holds_review

DEFAULT_HOME = "lumpsplit-reviews"
_LONGEST_NAME = 50  # letters, which may be four bytes each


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
            refuse_if_hopeless(self._files[key])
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
