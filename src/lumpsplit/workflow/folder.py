"""The review folder. `review.json` is the record; docs/review.md describes the format."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex
from typing import Literal

import polars as pl
from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from lumpsplit.data.writing import replacing, write_table
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.rules.files import read_rules
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.overview import Overview
from lumpsplit.workflow.decisions import Decision
from lumpsplit.workflow.source import Options, Source

RECORD, RULEBOOK, REPORT = "review.json", "rulebook.rules", "report.html"
DATA, CLUSTERS, _LOCK = "data.parquet", "clusters.parquet", ".lock"
VERSION = 1
_SECONDS_TO_WAIT = 30


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    options: Options
    data_sha256: str
    has_clusters: bool
    rulebook: str  # before any decision
    decisions: tuple[Decision, ...]

    @property
    def last_rulebook(self) -> str:
        return self.decisions[-1].rulebook if self.decisions else self.rulebook


def save(
    path: str | os.PathLike[str], source: Source, decisions: Sequence[Decision], overview: Overview
) -> None:
    """Write a new folder whole, or bring an earlier state of the same review up to date."""
    from lumpsplit.views.report import report_html

    folder = Path(path).expanduser()
    check_vacant(folder)
    stage("Writing the report")
    report = report_html(overview, folder=str(path))
    with _naming(folder):
        if (folder / RECORD).exists():
            with FileLock(folder / _LOCK, timeout=_SECONDS_TO_WAIT):
                _check_nothing_is_lost(folder, source, decisions)
                _write(folder, source, decisions, report)
        else:
            with _appearing(folder) as staged:
                write_table(source.frame, staged / DATA)
                if source.clusters is not None:
                    write_table(source.clusters.to_frame(), staged / CLUSTERS)
                _write(staged, source, decisions, report)


def check_vacant(path: str | os.PathLike[str]) -> None:
    """Refuse a place that holds anything but a review."""
    folder = Path(path).expanduser()
    with _naming(folder):
        if folder.is_file() or (folder.exists() and _holds_other_files(folder)):
            raise LumpsplitError(
                f"{folder} already exists and is not a review. Name a new or an empty folder."
            )


def read(path: str | os.PathLike[str]) -> tuple[Source, tuple[Decision, ...], Rulebook | None]:
    """A folder's source and decisions, and its rulebook file if that was edited by hand."""
    folder = Path(path).expanduser()
    with _naming(folder):
        record, edited = _read_state(folder)
        if _digest(folder / DATA) != record.data_sha256:
            raise LumpsplitError(
                f"{folder / DATA} has changed since the review was saved. Restore it, or start a "
                f"new review of it with the rules in {folder / RULEBOOK}."
            )
        frame, rulebook, clusters = _read_tables(folder, record)
    source = Source(frame, rulebook, record.options, clusters)
    source.seen.add(_state(record, edited))
    return source, record.decisions, None if edited is None else Rulebook.load(folder / RULEBOOK)


def _holds_other_files(folder: Path) -> bool:
    return not (folder / RECORD).exists() and any(folder.iterdir())


def _write(folder: Path, source: Source, decisions: Sequence[Decision], report: str) -> None:
    record = Record(
        options=source.options,
        data_sha256=_digest(folder / DATA),
        has_clusters=source.clusters is not None,
        rulebook=str(source.rulebook),
        decisions=tuple(decisions),
    )
    texts = {
        REPORT: report,
        RECORD: record.model_dump_json(indent=2),
        RULEBOOK: record.last_rulebook,
    }
    # All are written before any replaces its file, the last first. If the process dies between
    # two of those renames, the new rulebook is there and opens as an edit.
    with ExitStack() as stack:
        for name, text in texts.items():
            stack.enter_context(replacing(folder / name)).write_bytes(text.encode())
    source.seen.add(_state(record, None))


def _check_nothing_is_lost(folder: Path, source: Source, decisions: Sequence[Decision]) -> None:
    record, edited = _read_state(folder)
    if _state(record, edited) in source.seen:
        return
    frame, rulebook, clusters = _read_tables(folder, record)
    same_clusters = (clusters is None and source.clusters is None) or (
        clusters is not None and source.clusters is not None and clusters.equals(source.clusters)
    )
    if not (frame.equals(source.frame) and same_clusters and rulebook == source.rulebook):
        raise LumpsplitError(f"{folder} holds another review. Name a new folder, or delete that.")
    if edited is not None or list(record.decisions) != decisions[: len(record.decisions)]:
        raise LumpsplitError(
            f"{folder} holds decisions that this review has not seen, and saving would lose them. "
            "Open that folder again to go on from them, or name a new folder."
        )


def _read_state(folder: Path) -> tuple[Record, str | None]:
    """The record, and the rulebook file's text if it is not the recorded one."""
    if not (folder / RECORD).is_file():
        raise LumpsplitError(
            f"{folder} is not a review folder: it has no {RECORD}. "
            "Name the folder that `lumpsplit review --out` wrote."
        )
    try:
        fields = json.loads((folder / RECORD).read_bytes())
        version = fields.get("version") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise LumpsplitError(f"{folder} was saved by a newer lumpsplit. Upgrade to open it.")
        record = Record.model_validate(fields)
    except (json.JSONDecodeError, UnicodeDecodeError, ValidationError) as error:
        raise LumpsplitError(
            f"{folder / RECORD} is damaged. Restore it, or start a new review of "
            f"{folder / DATA} with the rules in {folder / RULEBOOK}."
        ) from error
    text = read_rules(folder / RULEBOOK) if (folder / RULEBOOK).exists() else record.last_rulebook
    return record, None if text.splitlines() == record.last_rulebook.splitlines() else text


def _read_tables(folder: Path, record: Record) -> tuple[pl.DataFrame, Rulebook, pl.Series | None]:
    def table(name: str) -> pl.DataFrame:
        return pl.read_parquet(folder / name, glob=False)

    clusters = table(CLUSTERS).to_series() if record.has_clusters else None
    return table(DATA), Rulebook.parse(record.rulebook), clusters


def _state(record: Record, edited: str | None) -> str:
    return record.model_dump_json() + (edited or "")


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


@contextmanager
def _appearing(folder: Path) -> Iterator[Path]:
    """A folder to fill, which takes the place of `folder` only when it is complete."""
    folder = folder.resolve()
    staged = folder.with_name(f".{token_hex(6)}.partial")
    staged.mkdir(parents=True)
    try:
        yield staged
        if folder.exists():
            # Someone's shell may be in the empty folder, so that stays. The record goes last.
            for file in sorted(staged.iterdir(), key=lambda file: file.name == RECORD):
                shutil.move(file, folder)
        else:
            staged.rename(folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


@contextmanager
def _naming(folder: Path) -> Iterator[None]:
    try:
        yield
    except Timeout as error:
        raise LumpsplitError(f"Another process is writing {folder}. Try again.") from error
    except OSError as error:
        raise LumpsplitError(f"Can't use {error.filename or folder}: {error.strerror}.") from error
    except pl.exceptions.PolarsError as error:
        raise LumpsplitError(f"A table in {folder} is damaged: {error}") from error
