"""The most suspect rows, each with the cells that speak most for another label."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind, kind_of, present
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.data.sampling import first_of_each
from lumpsplit.data.vectors import summarised
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.views.overview import Overview
from lumpsplit.views.rows import cell

_ROWS_OF_A_LABEL, _CELLS, _LONGEST_TEXT = 300, 3, 160
_TELLING = 3  # times as usual for the likely label as for the row's own
_USUAL = 0.03  # and the least share of the likely label's rows


class TellingCell(NamedTuple):
    column: str
    value: str
    own: str  # the usual value in the row's label
    likely: str  # and in the one that it looks like


class Suspect(NamedTuple):
    row: int
    label: str
    likely: str
    score: float
    cells: list[TellingCell]
    text: str  # if the table has a column of texts


def with_cells(overview: Overview, suspects: pl.DataFrame) -> list[Suspect]:
    """For a few rows of `overview.suspects()`. Only the rows that were searched are read."""
    if suspects.is_empty() or overview.searched is None:
        return []
    frame, labels, numbers = overview.searched()
    names, codes = label_codes(labels)
    shuffled = np.random.default_rng(0).permutation(len(codes))
    wanted = [names.index(name) for name in {*suspects["label"], *suspects["likely"]}]
    peers = shuffled[np.isin(codes[shuffled], wanted)]
    peers = peers[first_of_each(codes[peers], _ROWS_OF_A_LABEL)]
    own = [np.flatnonzero(numbers == row)[0] for row in suspects["row"]]
    rows = frame[np.append(own, peers)]
    used = {name: overview.kinds[name] for name in overview.judges if name in rows}
    plain = (Kind.NUMERIC, Kind.BOOLEAN, Kind.CATEGORICAL)
    genes = [name for name in summarised(rows) if name != overview.rulebook.target]
    columns = list(dict.fromkeys([*(n for n, kind in used.items() if kind in plain), *genes]))
    is_code = np.array([used.get(name, Kind.NUMERIC) is not Kind.NUMERIC for name in columns], bool)
    values = np.transpose(
        [_numbers(rows[n], code) for n, code in zip(columns, is_code, strict=True)]
    )
    values = values.reshape(rows.height, len(columns))
    text = _text_column(rows, used)
    found = []
    for at, (row, label, likely, score) in enumerate(suspects.rows()):
        sides = [len(own) + np.flatnonzero(codes[peers] == names.index(n)) for n in (label, likely)]
        cells = [
            TellingCell(
                columns[column],
                cell(rows[columns[column]][at]) or "(missing)",
                *(_usual(rows[columns[column]][side], is_code[column]) for side in sides),
            )
            for column in _telling(values[at], values[sides[0]], values[sides[1]], is_code)
        ]
        words = cell(rows[text][at], _LONGEST_TEXT) if text else ""
        found.append(Suspect(row, label, likely, score, cells, words))
    return found


def _numbers(column: pl.Series, is_code: bool) -> Floats:
    if is_code:
        return label_codes(as_labels(column))[1].astype(float)
    return column.to_physical().cast(pl.Float64, strict=False).to_numpy()


def _telling(row: Floats, own: Floats, likely: Floats, is_code: Mask) -> Ints:
    """The few columns that speak most for the `likely` label, given each label's rows."""
    here, there = _how_usual(row, own, is_code), _how_usual(row, likely, is_code)
    ranked = np.argsort(here / there, kind="stable")
    # A label that is only more spread out is no likelier for that.
    is_nearer = np.abs(row - _medians(likely)) < np.abs(row - _medians(own))
    is_telling = (there >= np.maximum(_TELLING * here, _USUAL)) & (
        is_nearer | is_code | np.isnan(row)
    )
    return ranked[is_telling[ranked]][:_CELLS]


def _medians(peers: Floats) -> Floats:
    return np.ma.median(np.ma.masked_invalid(peers), axis=0).filled(np.nan)


def _how_usual(row: Floats, peers: Floats, is_code: Mask) -> Floats:
    """For each column, the share of `peers` (rows, columns) with that code, or as far out."""
    as_far = np.minimum((peers <= row).sum(0), (peers >= row).sum(0))
    alike = np.where(np.isnan(row), np.isnan(peers).sum(0), (peers == row).sum(0))
    # The same allowance for both labels, or the smaller would find every value more usual.
    return np.where(is_code | np.isnan(row), alike, as_far) / len(peers) + 1 / _ROWS_OF_A_LABEL


def _usual(column: pl.Series, is_code: bool) -> str:
    known = column if is_code else present(column).sort()
    if known.is_empty():
        return "(missing)"
    return cell(known.mode().sort()[0] if is_code else known[len(known) // 2]) or "(missing)"


def _text_column(rows: pl.DataFrame, used: dict[str, Kind]) -> str | None:
    texts = [name for name, kind in used.items() if kind is Kind.TEXT]
    if Kind.EMBEDDING in used.values():  # it may be of a text that is no evidence
        texts += [
            each.name for each in rows.select(pl.col(pl.String)) if kind_of(each) is Kind.TEXT
        ]
    return next(iter(texts), None)
