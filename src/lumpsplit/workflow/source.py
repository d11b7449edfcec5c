"""What a review starts from: the table, the first rulebook and the user's choices."""

from dataclasses import dataclass, field, replace

import polars as pl
from pydantic import BaseModel, ConfigDict

from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.kinds import TIME_REASON, choose_columns, clock_among
from lumpsplit.data.names import find_column, match_column
from lumpsplit.data.series import Clock
from lumpsplit.features.logs.cleaning import clean_log
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.filling import as_read, fills_for, safe_fills


class Options(BaseModel):
    """Column names are spelled as in the table."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str
    text: tuple[str, ...] = ()
    text_model: str | None = None  # a sentence-transformers model, in place of TF-IDF
    ignore: tuple[str, ...] = ()
    important: tuple[str, ...] = ()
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
    _prepared: dict[tuple[object, ...], tuple[Dataset, dict[str, str]]] = field(
        default_factory=dict
    )

    def prepared(self, rulebook: Rulebook) -> tuple[Dataset, dict[str, str]]:
        """The table as evidence about this rulebook, and why each column left out is."""
        columns, options = self.frame.columns, self.options
        time = options.time or (rulebook.time and find_column(rulebook.time, columns))
        group = options.group or (rulebook.group and find_column(rulebook.group, columns))
        first = self.important(self.rulebook)
        dataset, left_out = self._cleaned(rulebook, time, group, first)
        if dataset.clock and (wanted := (self.important(rulebook) - first) & left_out.keys()):
            dataset, left_out = self._cleaned(rulebook, time, group, first | wanted)
        fills = fills_for(rulebook, dataset.fills, columns)
        if not fills and not dataset.fills:
            return dataset, left_out
        ordering = rulebook.ordering if rulebook.looks_back else dataset.ordering
        key = (dataset, ordering, *sorted(fills.items()))
        if key not in self._prepared:
            read = as_read(self.frame, fills, ordering)
            self._prepared[key] = replace(dataset, frame=read, fills=fills, wider=dataset), left_out
        return self._prepared[key]

    def _cleaned(
        self, rulebook: Rulebook, time: str | None, group: str | None, important: set[str]
    ) -> tuple[Dataset, dict[str, str]]:
        key = rulebook.targets, time, group, frozenset(important)
        if key not in self._prepared:
            self._prepared[key] = self._prepare(rulebook, time, group, important)
        return self._prepared[key]

    def _prepare(
        self, rulebook: Rulebook, time: str | None, group: str | None, important: set[str]
    ) -> tuple[Dataset, dict[str, str]]:
        options, frame, columns = self.options, self.frame, self.frame.columns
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
        clock = Clock.of(frame, time, group)
        dataset = Dataset(
            frame=frame,
            kinds=chosen.kinds,
            raw=frame,
            filled=frame,
            time=time,
            group=group,
            clock=clock,
            seed=options.random_state,
            text_model=options.text_model,
        )
        if time is None or clock is None:
            return dataset, chosen.left_out
        log = clean_log(frame, chosen.kinds, clock, important)
        kinds = {name: kind for name, kind in chosen.kinds.items() if name not in log.left_out}
        fills = safe_fills(frame, kinds, time, clock)
        dataset = replace(dataset, kinds=kinds, filled=log.frame, fills=fills)
        return dataset, chosen.left_out | log.left_out

    def important(self, rulebook: Rulebook) -> set[str]:
        """The columns that count however empty, repeated or slow they are."""
        read = (match_column(name, self.frame.columns) for name in rulebook.inputs)
        return {*self.options.important, *filter(None, read)}


def _copies(frame: pl.DataFrame, name: str) -> list[str]:
    """The columns that hold just what this one holds."""
    alike = [column.name for column in frame if column.dtype == frame[name].dtype]
    return [other for other in alike if frame[other].equals(frame[name])]
