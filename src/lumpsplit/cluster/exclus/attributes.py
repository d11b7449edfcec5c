"""A table's columns as attributes, each with the sums from which its information follows."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from lumpsplit.cluster.exclus.equations import (
    gaussian_divergence,
    information_content,
    level_information,
    level_term,
)
from lumpsplit.cluster.exclus.traits import Gaussian, Profile, Profiles, Shares, Trait
from lumpsplit.data.kinds import Kind
from lumpsplit.data.labels import as_labels
from lumpsplit.features.arrays import Floats, Ints, Mask

_MOST_LEVELS = 64
_MOST_WORDS = 200
_BULK = (0.005, 0.995)
_LEAST_EPSILON = 1e-300  # keeps the logarithm of a variance finite in any units


def resolution_floor(known: Floats) -> float:
    """The least share of its variance that a column can resolve.

    It is the square of the chance that two rows tie. For evenly used steps of width w that is
    the familiar w² / 12, and it grows when many rows share one value, so that being constant
    in a cluster earns a column about as much as naming that value would.
    """
    shares = np.unique(known, return_counts=True)[1] / len(known)
    return float((shares**2).sum() ** 2)


def stray_variance(known: Floats) -> float:
    """The variance that is due to values farther from the bulk than the bulk is wide.

    Left out of the floor, one reading of -9999 would make its column the best explanation of
    every cluster that lacks it.
    """
    low, high = np.quantile(known, _BULK, method="nearest")
    return max(float(known.var() - known.clip(2 * low - high, 2 * high - low).var()), 0.0)


class Real:
    """A column of numbers, stated by its mean and variance."""

    cost = 2

    def __init__(self, values: pl.Series, epsilon: float | None) -> None:
        self.column, self._values = values.name, values
        numbers = self._numbers()
        known = numbers[np.isfinite(numbers)]
        # Sums of squares lose least near the bulk of the rows, and can't overflow in these units.
        self._origin = float(np.median(known))
        self._unit = float(np.abs(known - self._origin).max()) or 1.0
        scaled = (known - self._origin) / self._unit
        variance = float(scaled.var())
        if epsilon is None:
            floor = variance * resolution_floor(known) + stray_variance(scaled)
        else:
            floor = min(epsilon / self._unit / self._unit, 1 / _LEAST_EPSILON)
        self.prior = np.array([scaled.mean(), variance, max(floor, _LEAST_EPSILON)])

    def sums(self, groups: Ints, count: int) -> Floats:
        values, groups = self._known(groups)
        powers = (None, values, values * values)
        return np.column_stack([np.bincount(groups, power, count) for power in powers])

    def traits(self, groups: Ints, count: int, wanted: list[int]) -> list[Gaussian]:
        """In two passes, which keeps the digits that a sum of squares loses."""
        values, groups = self._known(groups)
        rows = np.bincount(groups, minlength=count)
        means = np.bincount(groups, values, count) / np.maximum(rows, 1)
        variances = np.bincount(groups, (values - means[groups]) ** 2, count) / np.maximum(rows, 1)
        prior_mean, prior_variance, epsilon = self.prior.tolist()
        each = gaussian_divergence(means, variances + epsilon, prior_mean, prior_variance + epsilon)
        return [
            Gaussian(
                self.column,
                self.column,
                information=float(rows[group] * each[group]),
                mean=self._origin + self._unit * float(means[group]) if rows[group] else None,
                deviation=self._unit * float(variances[group]) ** 0.5 if rows[group] else None,
                overall_mean=self._origin + self._unit * prior_mean,
                overall_deviation=self._unit * prior_variance**0.5,
                blur=self._unit * epsilon**0.5,
            )
            for group in wanted
        ]

    def _numbers(self) -> Floats:
        return self._values.cast(pl.Float64).to_numpy()

    def _known(self, groups: Ints) -> tuple[Floats, Ints]:
        values = (self._numbers() - self._origin) / self._unit
        known = np.isfinite(values)
        return (values, groups) if known.all() else (values[known], groups[known])


class Levels:
    """A boolean, a category, missingness or a word, stated by one or two frequencies."""

    def __init__(self, column: str, name: str, codes: Ints | Mask, levels: list[str]) -> None:
        """`codes` has each row's index in `levels`, and their number where it has no value."""
        self.column, self.name, self._levels = column, name, levels
        self._codes = codes.astype(np.uint8)
        self.cost = min(len(levels) - 1, 2)
        counts = self.sums(np.zeros(len(codes), np.intp), 1)[0]
        self.prior = counts / counts.sum()

    def sums(self, groups: Ints, count: int) -> Floats:
        width = len(self._levels) + 1
        counts = np.bincount(groups * width + self._codes, minlength=count * width)
        return counts.reshape(count, width)[:, :-1].astype(float)

    def traits(self, groups: Ints, count: int, wanted: list[int]) -> list[Shares]:
        return [self._trait(counts) for counts in self.sums(groups, count)[wanted]]

    def _trait(self, counts: Floats) -> Shares:
        shares = counts / max(counts.sum(), 1)
        terms = np.array(list(map(level_term, shares, self.prior)))
        # What a group lacks may be the greater surprise, but a reader wants what it has as well.
        surprising = np.argsort(-terms, kind="stable")[:2].tolist() if self.cost == 2 else []
        stated = list(dict.fromkeys([int((shares - self.prior).argmax()), *surprising]))
        return Shares(
            self.column,
            self.name,
            information=level_information(counts, self.prior),
            levels=tuple(self._levels[level] for level in stated),
            shares=tuple(shares[stated].tolist()),
            overall_shares=tuple(self.prior[stated].tolist()),
        )


class Attributes:
    """The attributes of a table, in the order of its columns. `epsilon` None is each one's own."""

    def __init__(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], epsilon: float | None = None
    ) -> None:
        self.each = [
            attribute
            for values in frame.iter_columns()
            if kinds.get(values.name) not in (None, Kind.EMBEDDING)
            for attribute in _attributes_of(values, kinds[values.name], epsilon)
        ]
        self.costs = np.array([attribute.cost for attribute in self.each], np.intp)
        self._is_real = np.array([isinstance(attribute, Real) for attribute in self.each], bool)
        self._starts = np.cumsum([0, *(len(attribute.prior) for attribute in self.each)])
        self._priors = np.array([value for each in self.each for value in each.prior])

    def sums(self, groups: Ints, count: int) -> Floats:
        """A row for each group. The sums of a union of groups are the sum of their rows."""
        sums = np.empty((count, self._starts[-1]))
        for attribute, start in zip(self.each, self._starts, strict=False):
            sums[:, start : start + len(attribute.prior)] = attribute.sums(groups, count)
        return sums

    def information(self, sums: Floats) -> Floats:
        """Equation 1 for `sums` (groups, statistics), as (groups, attributes)."""
        information = np.empty((len(sums), len(self.each)))
        information_content(sums, self._starts, self._is_real, self._priors, information)
        return information

    def profiles(self, groups: Ints, names: Sequence[str], chosen: Sequence[Ints]) -> Profiles:
        """The named groups by their chosen attributes. Rows in later groups count only as prior."""
        sizes = np.bincount(groups, minlength=len(names))
        traits: list[list[Trait]] = [[] for _ in names]
        for attribute in np.unique(np.concatenate(chosen)):
            wanting = [group for group, own in enumerate(chosen) if attribute in own]
            found = self.each[attribute].traits(groups, len(sizes), wanting)
            for group, trait in zip(wanting, found, strict=True):
                traits[group].append(trait)
        profiles = Profiles()
        for name, rows, own in zip(names, sizes.tolist(), traits, strict=False):
            # Rounded, so that equals keep the order of their columns in any units.
            own.sort(key=lambda trait: -round(trait.information, 6))
            profiles[name] = Profile(name, rows, rows / len(groups), tuple(own))
        return profiles


def _attributes_of(values: pl.Series, kind: Kind, epsilon: float | None) -> Iterator[Real | Levels]:
    """Missing values are an attribute of their own, and the column's others leave them out."""
    name = values.name
    if kind is Kind.NUMERIC:
        missing = ~values.is_finite().fill_null(False).to_numpy()
        yield Real(values, epsilon)
    else:
        text = as_labels(values)
        missing = text.is_null().to_numpy()
        yield from _words(text, missing) if kind is Kind.TEXT else _category(text)
    if missing.any() and not missing.all():
        yield Levels(name, f"missing values in {name}", missing, ["present", "missing"])


def _category(text: pl.Series) -> Iterator[Levels]:
    counts = text.drop_nulls().alias("level").value_counts()
    commonest = counts.sort("count", "level", descending=[True, False])["level"].head(_MOST_LEVELS)
    levels = commonest.to_list() + ["(rarer values)"] * (counts.height > _MOST_LEVELS)
    if len(levels) > 1:
        ranks = text.cast(pl.Enum(commonest), strict=False).to_physical().fill_null(_MOST_LEVELS)
        codes = np.where(text.is_null().to_numpy(), len(levels), ranks.to_numpy())
        yield Levels(text.name, text.name, codes, levels)


def _words(text: pl.Series, missing: Mask) -> Iterator[Levels]:
    """A boolean for each of the words that come nearest to being in half of the texts."""
    from lumpsplit.features.text.words import count_words  # SciPy is slow to import

    counts, words = count_words(text)
    by_word = counts.tocsc()
    having = np.diff(by_word.indptr)
    balance = np.minimum(having, (~missing).sum() - having)
    for word in np.argsort(-balance, kind="stable")[: min(_MOST_WORDS, (balance > 0).sum())]:
        codes = missing * np.uint8(2)
        codes[by_word.indices[by_word.indptr[word] : by_word.indptr[word + 1]]] = 1
        yield Levels(text.name, f'{text.name} has "{words[word]}"', codes, ["no", "yes"])
