"""Keep an output off the files that it is made from, and off a review's own."""

import glob
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from lumpsplit.data.io.options import ReadOptions
from lumpsplit.data.io.paths import expanded, format_of
from lumpsplit.errors import LumpsplitError

# Spelt out here because importing `workflow` loads Numba, which `label` must not wait for.
_RECORD, _RULEBOOK = "review.json", "rulebook.rules"
_TABLES = ("data.parquet", "clusters.parquet", "rows.parquet", "table.parquet", "cells.parquet")
REVIEW_FILES = (_RECORD, _RULEBOOK, "report.html", *_TABLES)
_NOT_RECORDED = (OSError, ValueError, LookupError, TypeError)  # no review, or one without it


def refuse_to_replace(out: str | os.PathLike[str], *inputs: object) -> None:
    """Refuse an output that is an input or a file of a review, under whatever name or link.

    Inputs that are no path, such as frames, are passed over.
    """
    target = Path(os.path.realpath(expanded(out)))
    sources = [expanded(each) for each in inputs if isinstance(each, str | os.PathLike)]
    for folder in filter(os.path.isdir, sources):
        if format_of(target) == "Parquet" and target.is_relative_to(folder.resolve()):
            raise LumpsplitError(f"{out} would become part of {folder}. Write it somewhere else.")
    if not os.access(target, os.F_OK):
        return
    for source in map(str, sources):
        matches = [source, *glob.glob(source, recursive=True)]  # noqa: PTH207
        matches += _reviewed_files(Path(source))
        if any(os.access(match, os.F_OK) and target.samefile(match) for match in matches):
            raise LumpsplitError(f"{out} is an input, and would be lost. Name another output.")
    if target.name.lower() in REVIEW_FILES and target.with_name(_RECORD).exists():
        raise LumpsplitError(f"{out} is part of a review, and would be lost. Name another output.")


def kept_options(rules: str | os.PathLike[str]) -> ReadOptions:
    """Those by which a review read its table, if this is its rulebook."""
    with suppress(*_NOT_RECORDED):
        return ReadOptions(**_record_beside(expanded(rules))["options"]["reading"])
    return ReadOptions()


def _reviewed_files(rules: Path) -> list[str]:
    """Those that a large review reads where they are, if this is its rulebook."""
    with suppress(*_NOT_RECORDED):
        return [file["path"] for file in _record_beside(rules)["large"]["origin"]["files"]]
    return []


def _record_beside(rules: Path) -> Any:
    return json.loads(rules.with_name(_RECORD).read_bytes()) if rules.name == _RULEBOOK else {}
