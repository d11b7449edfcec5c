"""What a review starts from: the table, the first rulebook and the user's choices."""

from dataclasses import dataclass, field

import polars as pl
from pydantic import BaseModel, ConfigDict

from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.kinds import TIME_REASON, choose_columns, clock_among
from lumpsplit.data.names import find_column, match_column
from lumpsplit.rules.rulebook import Rulebook


class Options(BaseModel):
    """Column names are spelled as in the table."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str
    text: tuple[str, ...] = ()
    text_model: str | None = None  # a sentence-transformers model, in place of TF-IDF
    ignore: tuple[str, ...] = ()
    time: str | None = None
    group: str | None = None
    cluster_column: str | None = None
    random_state: int = 0
    must_link: tuple[tuple[int, int], ...] = ()
    cannot_link: tuple[tuple[int, int], ...] = ()
    search_too: bool = False  # whether given clusters only add to the search for proposals
    discovered: bool = False  # whether the first rulebook was written from the clusters

    @property
    def has_pairs(self) -> bool:
        return bool(self.must_link or self.cannot_link)


@dataclass(frozen=True, eq=False)
class Source:
    """Shared by every step of one review."""

    frame: pl.DataFrame
    rulebook: Rulebook
    options: Options
    clusters: pl.Series | None = None  # as text, if the user chose them or the method
    # The `review.json` texts that this review has read or written, and so may write over.
    seen: set[str] = field(default_factory=set)
    _prepared: dict[tuple[object, ...], tuple[Dataset, dict[str, str]]] = field(
        default_factory=dict
    )

    def prepared(self, rulebook: Rulebook) -> tuple[Dataset, dict[str, str]]:
        """The table as evidence about this rulebook, and why each column left out is."""
        key = rulebook.targets, rulebook.time, rulebook.group
        if key not in self._prepared:
            self._prepared[key] = self._prepare(rulebook)
        return self._prepared[key]

    def _prepare(self, rulebook: Rulebook) -> tuple[Dataset, dict[str, str]]:
        options, columns = self.options, self.frame.columns
        time = options.time or (rulebook.time and find_column(rulebook.time, columns))
        group = options.group or (rulebook.group and find_column(rulebook.group, columns))
        targets = {target.casefold() for target in rulebook.targets}
        reasons: dict[str | None, str] = {
            **dict.fromkeys(options.ignore, "you asked to ignore it"),
            options.cluster_column: "it holds the clusters",
            group: "it groups the rows",
            time: TIME_REASON,
        }
        for column in columns:
            if targets & {column.casefold(), column.casefold().removesuffix("_before")}:
                reasons[column] = "it holds labels"
        if not rulebook.rules and (labelled := match_column(rulebook.target, columns)):
            reasons.update(dict.fromkeys(_copies(self.frame, labelled), "it holds labels"))
        skip = {column: reason for column, reason in reasons.items() if column}
        chosen = choose_columns(self.frame, text=options.text, skip=skip)
        time = time or clock_among(chosen.left_out)
        seed, model = options.random_state, options.text_model
        return Dataset(self.frame, chosen.kinds, time, group, seed, model), chosen.left_out


def _copies(frame: pl.DataFrame, name: str) -> list[str]:
    """The columns that hold just what this one holds."""
    alike = [column.name for column in frame if column.dtype == frame[name].dtype]
    return [other for other in alike if frame[other].equals(frame[name])]
