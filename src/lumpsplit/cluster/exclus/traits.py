"""What sets a group of rows apart, as plain results in the user's units."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Trait:
    """One attribute of a group, against all rows."""

    column: str
    name: str  # the column's, unless the attribute is its missing values or one of its words
    information: float  # in nats, over all the group's rows


@dataclass(frozen=True)
class Gaussian(Trait):
    """A real attribute. The group's figures are None if it has no value."""

    mean: float | None
    deviation: float | None
    overall_mean: float
    overall_deviation: float
    blur: float  # the root of epsilon, which the measure adds to both variances


@dataclass(frozen=True)
class Shares(Trait):
    """A boolean or a category: the most over-represented level, then any that say more."""

    levels: tuple[str, ...]
    shares: tuple[float, ...]
    overall_shares: tuple[float, ...]


@dataclass(frozen=True)
class Profile:
    name: str
    rows: int
    share: float  # of all rows
    traits: tuple[Trait, ...]  # most informative first

    @property
    def information(self) -> float:
        return sum(trait.information for trait in self.traits)


class Profiles(dict[str, Profile]):
    """Each group's profile, under its name."""

    def to_frame(self) -> pl.DataFrame:
        """A row for each trait of each group."""
        rows = [
            (profile.name, profile.rows, trait.column, trait.name, trait.information)
            for profile in self.values()
            for trait in profile.traits
        ]
        names = ["label", "rows", "column", "attribute", "information"]
        return pl.DataFrame(rows, schema=names, orient="row")
