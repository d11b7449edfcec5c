"""Find a command's rulebook, and keep its output off its inputs."""

import glob
import os
from pathlib import Path

from lumpsplit.errors import LumpsplitError

# Spelt out here because importing `workflow.folder` loads Numba, which `label` must not wait for.
RECORD, RULEBOOK = "review.json", "rulebook.rules"
REVIEW_FILES = (RECORD, RULEBOOK, "report.html", "data.parquet", "clusters.parquet")


def is_folder(path: str) -> bool:
    return os.path.isdir(os.path.expanduser(path))  # noqa: PTH111, PTH112 (these never raise)


def rules_file(path: str) -> str:
    """The file itself, or the rulebook in a review folder."""
    return str(Path(path, RULEBOOK)) if is_folder(path) else path


def check_output(out: str, *inputs: str) -> None:
    """Refuse an output that is an input or a file of a review, under whatever name or link."""
    from lumpsplit.data.paths import expanded, format_of

    target = Path(os.path.realpath(expanded(out)))
    for folder in filter(is_folder, inputs):
        if format_of(target) == "Parquet" and target.is_relative_to(expanded(folder).resolve()):
            raise LumpsplitError(f"{out} would become part of {folder}. Write it somewhere else.")
    if not os.access(target, os.F_OK):
        return
    for source in (str(expanded(each)) for each in inputs):
        matches = [source, *glob.glob(source, recursive=True)]  # noqa: PTH207
        if any(os.access(match, os.F_OK) and target.samefile(match) for match in matches):
            raise LumpsplitError(f"{out} is an input, and would be lost. Name another --out.")
    if target.name.lower() in REVIEW_FILES and target.with_name(RECORD).exists():
        raise LumpsplitError(f"{out} is part of a review, and would be lost. Name another --out.")


def write_text(content: str, out: str) -> None:
    from lumpsplit.data.writing import replacing

    with replacing(out) as temporary:
        temporary.write_bytes(content.encode())
