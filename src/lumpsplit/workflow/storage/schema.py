"""What a review folder says: `review.json`, and any edit by hand. docs/review.md has the format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from lumpsplit.compare.advice.decision import Decision
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.syntax.files import read_rules
from lumpsplit.workflow.source import Options
from lumpsplit.workflow.storage.atomic_write import (
    CLUSTERS,
    DATA,
    RECORD,
    ROWS,
    RULEBOOK,
    TABLE,
    read_whole,
)
from lumpsplit.workflow.storage.cells import KeptCells
from lumpsplit.workflow.storage.table_reference import Large

VERSION = 3


class ReviewRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1, 2, 3] = 3
    options: Options
    data_sha256: str
    has_clusters: bool
    clusters_sha256: str | None = None  # version 1 has none
    large: Large | None = None  # if the data is a sample
    cells: KeptCells | None = None  # from version 3
    rulebook: str  # before any decision
    decisions: tuple[Decision, ...]

    @property
    def last_rulebook(self) -> str:
        return self.decisions[-1].rulebook if self.decisions else self.rulebook

    def table(self, folder: Path) -> str:
        """Where all the rows are."""
        if self.large is None:
            return str(folder / DATA)
        return str(folder / TABLE) if self.large.origin.is_copy else self.large.origin.path

    @property
    def tables(self) -> dict[str, str | None]:
        """Each table's file, and its digest."""
        clusters = {CLUSTERS: self.clusters_sha256} if self.has_clusters else {}
        rows = {ROWS: self.large.rows_sha256} if self.large else {}
        return {DATA: self.data_sha256, **clusters, **rows}


@dataclass(frozen=True)
class State:
    record: ReviewRecord
    edited: str | None = None  # the rulebook file's text, if it is not the recorded one


def read_state(folder: Path) -> State:
    """One whole state, even while another process saves."""

    def with_rules(record: bytes | None) -> tuple[bytes | None, str | None]:
        has_rules = record is not None and (folder / RULEBOOK).exists()
        return record, read_rules(folder / RULEBOOK) if has_rules else None

    content, text = read_whole(folder, with_rules)
    record = _parse(folder, content)
    unedited = text is None or text.splitlines() == record.last_rulebook.splitlines()
    return State(record, None if unedited else text)


def _parse(folder: Path, content: bytes | None) -> ReviewRecord:
    if content is None:
        raise LumpsplitError(
            f"{folder} is not a review folder: it has no {RECORD}. "
            "Name the folder that `lumpsplit review --out` wrote."
        )
    try:
        fields = json.loads(content)
        version = fields.get("version") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise LumpsplitError(f"{folder} was saved by a newer lumpsplit. Upgrade to open it.")
        return ReviewRecord.model_validate(fields)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, ValidationError) as error:
        raise LumpsplitError(
            f"{folder / RECORD} is damaged. Restore it, or start a new review of "
            f"{folder / DATA} with the rules in {folder / RULEBOOK}."
        ) from error
