"""Save and open a review folder, without ever writing over a decision that was not seen."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from weakref import WeakKeyDictionary

from filelock import Timeout

from lumpsplit.compare.advice.decision import Decision
from lumpsplit.data.io.paths import expanded
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.views.overview import Overview
from lumpsplit.workflow.source import Source
from lumpsplit.workflow.storage import atomic_write as files
from lumpsplit.workflow.storage.atomic_write import CLUSTERS, DATA, RECORD, REPORT, ROWS, RULEBOOK
from lumpsplit.workflow.storage.cells import kept_cells
from lumpsplit.workflow.storage.schema import VERSION, ReviewRecord, State, read_state
from lumpsplit.workflow.storage.table_reference import kept, same_rows
from lumpsplit.workflow.storage.tables import digest, encode_tables
from lumpsplit.workflow.storage.upgrade import read_upgraded

Place = str | os.PathLike[str]

_NO_REPORT_YET = b"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="refresh" content="3"><title>Report not written yet</title>
<p>The latest decision is saved, but its report has not been written yet.
<p>If this page stays, run <code>lumpsplit show .</code> in this folder.</html>
"""


@dataclass(frozen=True)
class _Visit:
    """A folder as a review last read or wrote it."""

    state: State
    tables: tuple[files.Stamp, ...]  # while these stay, the tables need no second look
    decisions: tuple[Decision, ...] = field(default=(), compare=False)  # as upgraded


_visits: WeakKeyDictionary[Source, dict[Path, _Visit]] = WeakKeyDictionary()


def save(
    path: Place, source: Source, decisions: Sequence[Decision], overview: Overview | None
) -> None:
    """Write a new folder whole, or bring an earlier state of the same review up to date.

    When it returns, the review is on disk. Without an `overview` it is quick: `report.html` then
    only says that it is out of date, until `write_report`.
    """
    folder = expanded(path)
    check_vacant(folder)
    report = _NO_REPORT_YET if overview is None else _report(overview, path)
    with _naming(folder), ExitStack() as copies:
        if not folder.exists():
            record, tables = _first_record(folder, source, decisions, copies)
            rulebook = record.last_rulebook.encode()
            files.create(folder, {RULEBOOK: rulebook, **tables, **_texts(record, report)})
        else:
            with files.locked(folder):
                if files.holds_review(folder):
                    record, tables = _next_record(folder, source, tuple(decisions)), {}
                else:
                    record, tables = _first_record(folder, source, decisions, copies)
                others = {**tables, **_texts(record, report)}
                files.commit(folder, record.last_rulebook.encode(), others)
        _remember(source, folder, _Visit(State(record), _stamps(folder), record.decisions))


def write_report(
    path: Place, source: Source, decisions: Sequence[Decision], overview: Overview
) -> bool:
    """Write the report that a quick save left out. False if the folder has since moved on."""
    folder = expanded(path)
    report = _report(overview, path)
    with _naming(folder):
        read_state(folder)  # since locking would make a folder that is gone
        with files.locked(folder):
            last = _last_visit(source, folder)
            if not last or last.decisions != tuple(decisions) or has_moved_on(folder, source):
                return False
            files.replace_report(folder, report)
    return True


def lacks_report(path: Place) -> bool:
    """Whether a kill has left the folder with no report, or with the notice in its place."""
    file = expanded(path) / REPORT
    with _naming(file.parent):
        is_short = file.exists() and file.stat().st_size == len(_NO_REPORT_YET)
        return not file.exists() or (is_short and file.read_bytes() == _NO_REPORT_YET)


def has_moved_on(path: Place, source: Source) -> bool:
    """Whether the folder differs from what this review last read or wrote. It reads no table."""
    folder = expanded(path)
    try:
        with _naming(folder):
            return _last_visit(source, folder) != _Visit(read_state(folder), _stamps(folder))
    except LumpsplitError:
        return True  # and opening it will say what is wrong


def check_vacant(path: Place) -> None:
    """Refuse a place that holds anything but a review."""
    folder = expanded(path)
    with _naming(folder):
        if folder.is_file() or (folder.exists() and files.holds_other_files(folder)):
            raise LumpsplitError(
                f"{folder} already exists and is not a review. Name a new or an empty folder."
            )


def read(path: Place) -> tuple[Source, tuple[Decision, ...], Rulebook | None]:
    """A folder's source and decisions, and its rulebook file if that was edited by hand."""
    folder = expanded(path)
    with _naming(folder):
        stored, stamps = read_state(folder), _stamps(folder)
        source, state = read_upgraded(folder, stored)
        record, edited = state.record, state.edited
        _remember(source, folder, _Visit(stored, stamps, record.decisions))
    by_hand = None if edited is None else Rulebook(edited, str(folder / RULEBOOK))
    return source, record.decisions, by_hand


def _report(overview: Overview, path: Place) -> bytes:
    from lumpsplit.views.report.html import report_html

    stage("Writing the report")
    return report_html(overview, folder=str(path)).encode()


def _texts(record: ReviewRecord, report: bytes) -> dict[str, bytes]:
    return {RECORD: record.model_dump_json(indent=2).encode(), REPORT: report}


def _first_record(
    folder: Path, source: Source, decisions: Sequence[Decision], copies: ExitStack
) -> tuple[ReviewRecord, dict[str, files.Content]]:
    tables, large, copy = encode_tables(source), None, dict[str, IO[bytes]]()
    if source.whole:
        keeping = kept(source.whole, source.origin, folder, digest(tables[ROWS]))
        large, copy = copies.enter_context(keeping)
    cells, cells_file = copies.enter_context(kept_cells(source))
    record = ReviewRecord(
        options=source.options,
        data_sha256=digest(tables[DATA]),
        has_clusters=CLUSTERS in tables,
        clusters_sha256=digest(tables[CLUSTERS]) if CLUSTERS in tables else None,
        large=large,
        cells=cells,
        rulebook=str(source.rulebook),
        decisions=tuple(decisions),
    )
    return record, {**tables, **copy, **cells_file}


def _next_record(folder: Path, source: Source, decisions: tuple[Decision, ...]) -> ReviewRecord:
    """The folder's record with these decisions, unless that would lose something."""
    state, last = read_state(folder), _last_visit(source, folder)
    if last != _Visit(state, _stamps(folder)):
        saved, upgraded = read_upgraded(folder, state)
        _check_same_review(folder, saved, source)
        # A folder that was moved or copied is known by its state.
        known = [last] if last else list(_visits.get(source, {}).values())
        if all(visit.state != state for visit in known):
            _check_nothing_is_lost(folder, upgraded, last, decisions)
    update = {"version": VERSION, "options": source.options, "decisions": decisions}
    return state.record.model_copy(update={**update, "rulebook": str(source.rulebook)})


def _check_same_review(folder: Path, saved: Source, source: Source) -> None:
    clusters = saved.clusters
    same_clusters = (clusters is None and source.clusters is None) or (
        clusters is not None and source.clusters is not None and clusters.equals(source.clusters)
    )
    if not (saved.frame.equals(source.frame) and _same_table(saved, source)):
        raise LumpsplitError(
            f"{folder} holds another review: the data has changed since, or is another table. "
            f"Name a new folder. To keep its decisions, start from {folder / RULEBOOK}."
        )
    if not (same_clusters and saved.rulebook == source.rulebook):
        raise LumpsplitError(f"{folder} holds another review. Name a new folder, or delete that.")


def _same_table(first: Source, second: Source) -> bool:
    """Beyond their samples."""
    if first.whole is None or second.whole is None:
        return first.whole is second.whole
    digests = [[f.sha256 for f in s.origin.files] if s.origin else None for s in (first, second)]
    return digests[0] == digests[1] or same_rows(first.whole.table, second.whole.table)


def _check_nothing_is_lost(
    folder: Path, state: State, last: _Visit | None, decisions: tuple[Decision, ...]
) -> None:
    saved, earlier = state.record.decisions, last.decisions if last else ()
    was_undone = saved[: len(earlier)] != earlier and saved != decisions
    if state.edited is not None or saved != decisions[: len(saved)] or was_undone:
        raise LumpsplitError(
            f"{folder} holds decisions that this review has not seen, and saving would lose them. "
            "Open that folder again to go on from them, or name a new folder."
        )


def _stamps(folder: Path) -> tuple[files.Stamp, ...]:
    return tuple(files.stamp(folder / name) for name in files.TABLES)


def _last_visit(source: Source, folder: Path) -> _Visit | None:
    return _visits.get(source, {}).get(folder.resolve())


def _remember(source: Source, folder: Path, visit: _Visit) -> None:
    _visits.setdefault(source, {})[folder.resolve()] = visit


@contextmanager
def _naming(folder: Path) -> Iterator[None]:
    try:
        yield
    except Timeout as error:
        raise LumpsplitError(f"Another process is writing {folder}. Try again.") from error
    except OSError as error:
        file = Path(os.fsdecode(error.filename or folder))
        # A hidden file on its way in means nothing to the user.
        shown = file if file.parent == folder and not file.name.startswith(".") else folder
        raise LumpsplitError(f"Can't use {shown}: {error.strerror}.") from error
