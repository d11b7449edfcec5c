"""Turn columns of any kind into numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind, known_numbers
from lumpsplit.data.vectors import as_vectors, summary_name
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.circular import find_circle
from lumpsplit.features.components import WIDEST, Components, embedding_axes, project, rows_to_fit

COMPONENTS = summary_name("principal components")

_LEVELS_KEPT = 30
_VALUES_AT_ONCE = 1 << 23
_MOST_BIMODAL, _BIMODAL, _TIES = 16, 0.8, 0.1  # a uniform column's best cut explains 0.75
_NO_READING = {999, 999.9, 999.99, 9999, 9999.9, 99999, 999999, 32767, 32768, 65535}

MissingCodes = Mapping[str, tuple[float, ...]]  # for each column that has any


@dataclass(frozen=True)
class Features:
    """Rows as numbers. A category or a text gives several features, side by side."""

    values: Floats
    missing: Mask  # where the table has no value, whether or not `values` has been filled
    sources: Ints  # for each feature, the position of its column in `kinds`
    kinds: dict[str, Kind]

    def of_kind(self, *kinds: Kind) -> Mask:
        """Which features come from columns of these kinds."""
        return np.array([kind in kinds for kind in self.kinds.values()], bool)[self.sources]

    def take(self, rows: Ints | Mask) -> "Features":
        return replace(self, values=self.values[rows], missing=self.missing[rows])


class Encoder:
    """Encodes any rows alike, with NaN for missing values. It is fitted with no labels.

    Hundreds of columns become one source, `COMPONENTS`, but for a few that are plainly bimodal.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        kinds: dict[str, Kind],
        order: Ints,
        text_model: str | None = None,
    ) -> None:
        """`order` is a random order of the rows, of which the first are fitted on."""
        if text_model is not None and Kind.TEXT not in kinds.values():
            raise LumpsplitError(
                f"The text model {text_model!r} has no column of text to read. "
                "Name one as text, or leave the model out."
            )
        self._kinds = kinds
        self._topics = {}
        self._levels = {}
        self._axes = {}
        self.missing_codes: dict[str, tuple[float, ...]] = {}
        for name, kind in kinds.items():
            if kind is Kind.TEXT:
                from lumpsplit.features.text.vectors import (  # SciPy is slow to import
                    Meanings,
                    Topics,
                )

                texts = frame[name].gather(order)
                self._topics[name] = (
                    Topics.fit(texts) if text_model is None else Meanings.fit(texts, text_model)
                )
            elif kind is Kind.EMBEDDING:
                some = order[: rows_to_fit(as_vectors(frame[name].head(100)).shape[1])]
                self._axes[name] = embedding_axes(as_vectors(frame[name].gather(some)))
            elif kind is Kind.CATEGORICAL:
                counts = frame[name].alias("level").drop_nulls().value_counts()
                commonest = counts.sort("count", "level", descending=True).head(_LEVELS_KEPT)
                self._levels[name] = commonest["level"]
            elif kind is Kind.NUMERIC and (codes := _missing_codes(frame[name])):
                self.missing_codes[name] = codes
        self.reduced = _crowd(kinds) if len(order) else []
        self._circles = {
            name: find_circle(name, readings(frame[name], self.missing_codes))
            for name in kinds.keys() - self.reduced
            if kinds[name] is Kind.NUMERIC
        }
        if self.reduced:
            fitted = frame[self.reduced][order[: rows_to_fit(len(self.reduced))]]
            values, sources = self._side_by_side(fitted, self.reduced)
            self._components = Components.fit(values)
            own = set(self.reduced) - {self.reduced[at] for at in sources[_bimodal(values)]}
            self._kinds = {name: kind for name, kind in kinds.items() if name not in own}

    def lacks_levels(self, column: str) -> bool:
        """Whether a column of categories may have some that are too rare to be features."""
        return self._levels[column].len() == _LEVELS_KEPT

    def encode(self, frame: pl.DataFrame, labels: Ints | None = None) -> Features:
        """With the rows' `labels`, no label is broken at the seam of a circular column."""
        kinds, (values, sources) = self._kinds, self._side_by_side(frame, self._kinds)
        for at, name in enumerate(kinds):
            if circle := self._circles.get(name):
                values[:, sources == at] = circle.read(values[:, sources == at], labels)
        if self.reduced:
            step = max(_VALUES_AT_ONCE // len(self.reduced), 1_000)
            batches = (frame.slice(start, step) for start in range(0, frame.height or 1, step))
            scores = np.vstack(
                [self._components.of(self._side_by_side(b, self.reduced)[0]) for b in batches]
            )
            values = np.hstack([values, scores])
            kinds = {**kinds, COMPONENTS: Kind.EMBEDDING}
            sources = np.append(sources, np.full(scores.shape[1], [*kinds].index(COMPONENTS)))
        return Features(values, np.isnan(values), sources, kinds)

    def _side_by_side(self, frame: pl.DataFrame, names: Iterable[str]) -> tuple[Floats, Ints]:
        """The features (rows, features) of these columns, and each one's position among them."""
        blocks = [self._encode(frame[name]) for name in names]
        sources = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        return np.hstack([np.empty((frame.height, 0)), *blocks]), sources

    def _encode(self, column: pl.Series) -> Floats:
        if column.name in self._axes:
            return project(as_vectors(column), self._axes[column.name])
        if column.name in self._topics:
            return self._topics[column.name].of(column)
        if column.name in self._levels:
            levels = self._levels[column.name]
            if levels.len():
                return np.column_stack([(column == level).cast(pl.Float64) for level in levels])
        return readings(column, self.missing_codes)[:, None]


def readings(column: pl.Series, missing_codes: MissingCodes) -> Floats:
    """The column as numbers, with NaN for whatever is no reading."""
    numbers = (
        column if column.dtype == pl.Float64 else column.cast(float, strict=False)
    ).to_numpy()
    known = np.isfinite(numbers)
    for code in missing_codes.get(column.name, ()):
        known &= numbers != code
    return np.where(known, numbers, np.nan)


def _crowd(kinds: Mapping[str, Kind]) -> list[str]:
    """The columns of numbers, and those of categories, if they are too many to take one by one."""
    numbers = [name for name, kind in kinds.items() if kind in (Kind.NUMERIC, Kind.BOOLEAN)]
    categories = [name for name, kind in kinds.items() if kind is Kind.CATEGORICAL]
    return [name for names in (numbers, categories) if len(names) > WIDEST for name in names]


def _bimodal(values: Floats) -> Ints:
    """The measurements that fall in two groups. One of them alone gives no component."""
    ordered = np.sort(np.where(np.isnan(values), values[:1], values).T, axis=1)
    ordered -= ordered.mean(1, keepdims=True)
    rows, below = len(values), np.arange(1, len(values))
    between = (np.cumsum(ordered, axis=1)[:, :-1] ** 2 / (below * below[::-1])).max(1, initial=0)
    shares = np.nan_to_num(between / (ordered.var(1) + 1e-300))
    # Many rows at one end are zeros or a switch's setting, which always look like a group.
    step = int(_TIES * rows)
    shares *= (ordered[:, step] > ordered[:, 0]) & (ordered[:, -1 - step] < ordered[:, -1])
    best = np.argsort(-shares, kind="stable")[:_MOST_BIMODAL]
    return best[shares[best] > _BIMODAL]


def _missing_codes(column: pl.Series) -> tuple[float, ...]:
    """Numbers such as -999 that loggers write for no reading, if they lie far from all others."""
    values = known_numbers(column).astype(float, copy=False)
    if not len(values) or _NO_READING.isdisjoint(np.abs([values.min(), values.max()]).round(2)):
        return ()
    suspect = np.isin(np.abs(values).round(2), list(_NO_READING))
    others = values[~suspect]
    if not len(others):
        return ()
    codes = np.unique(values[suspect]).tolist()
    return tuple(code for code in codes if np.abs(others - code).min() > np.ptp(others))
