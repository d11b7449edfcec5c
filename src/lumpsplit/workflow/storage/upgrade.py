"""Keep the labels of a folder of version 1 or 2, whose rules compared values as stored."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.out_of_core.full_labels import FullLabels
from lumpsplit.workflow.source import Source
from lumpsplit.workflow.storage.atomic_write import RULEBOOK
from lumpsplit.workflow.storage.schema import State
from lumpsplit.workflow.storage.tables import read_source

_LAST_VERBATIM_VERSION = 2


def read_upgraded(folder: Path, state: State) -> tuple[Source, State]:
    """With `compare verbatim` under each rulebook whose labels would otherwise change."""
    record, source = state.record, read_source(folder, state.record)
    if record.version > _LAST_VERBATIM_VERSION:
        return source, state
    upgraded = _upgrader(source.with_cells, str(folder / RULEBOOK))
    decisions = (d.model_copy(update={"rulebook": upgraded(d.rulebook)}) for d in record.decisions)
    update = {"rulebook": upgraded(record.rulebook), "decisions": tuple(decisions)}
    record, edited = record.model_copy(update=update), state.edited
    source = replace(source, rulebook=Rulebook.parse(record.rulebook))
    return source, State(record, None if edited is None else upgraded(edited))


def _upgrader(table: Partitioned, file: str) -> Callable[[str], str]:
    @cache
    def upgraded(text: str) -> str:
        book = Rulebook(text, file)
        verbatim = book.made_verbatim()
        now, then = FullLabels.of(book, table), FullLabels.of(verbatim, table)
        is_same = now.names == then.names and np.array_equal(now.codes, then.codes)
        return text if is_same else verbatim.text

    return upgraded
