"""What a rulebook's text says. Labelling, audits and exports read this; `Rulebook` calls them."""

from dataclasses import dataclass, field
from functools import cached_property

from lumpsplit.data.io.options import ReadOptions
from lumpsplit.data.uses import Use
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.engine.labelling import Labeller
from lumpsplit.rules.engine.uses import uses_in
from lumpsplit.rules.engine.verbatim import Verbatim
from lumpsplit.rules.model import Amendment, Rule
from lumpsplit.rules.syntax.parsing import Document, parse_document
from lumpsplit.rules.tables import Table, tables_of
from lumpsplit.rules.temporal.past import Ordering


@dataclass(frozen=True, repr=False)
class ParsedRules:
    text: str
    file: str | None = field(default=None, compare=False)  # only for messages
    accuracy: float | None = field(default=None, compare=False)  # held out, if it was learned
    reading: ReadOptions = field(default=ReadOptions(), compare=False)  # of files, as in its review

    def __post_init__(self) -> None:
        if not self.tables:
            raise LumpsplitError(
                f"{self.file or 'The rulebook'} has no rules. "
                'Write one, such as state = "idle" if speed < 1.'
            )

    @cached_property
    def tables(self) -> tuple[Table, ...]:
        """One for each target, in the order in which they run."""
        return tables_of(self._document)

    @cached_property
    def target(self) -> str:
        """The target that `label` gives: that of the `label` line, or else the last."""
        chosen = self._document.headers.get("label", self.targets[-1]).casefold()
        return next(target for target in self.targets if target.casefold() == chosen)

    @property
    def targets(self) -> tuple[str, ...]:
        """Every column that it sets, in the order in which they are decided."""
        return tuple(table.target for table in self.tables)

    @property
    def time(self) -> str | None:
        """The column on the `time` line, which puts the rows in order."""
        return self._document.headers.get("time")

    @property
    def group(self) -> str | None:
        """The column on the `group` line, which tells machines apart."""
        name = self._document.headers.get("group")
        return Verbatim(name) if name and self._document.verbatim_above else name

    @property
    def hole(self) -> float | None:
        """The longest step in time that rules about time look back across."""
        length = self._document.headers.get("hole")
        return None if length is None else float(length)

    @property
    def fills(self) -> dict[str, float | None]:
        """The columns on `fill` lines, and how old the value that fills a missing one may be."""
        return dict(self._document.fills)

    @property
    def ordering(self) -> Ordering:
        return Ordering(self.time, self.group, self.hole)

    @property
    def looks_back(self) -> bool:
        """Whether a row's label may depend on earlier rows."""
        return any(table.looks_back for table in self.tables)

    @property
    def rules(self) -> tuple[Rule, ...]:
        """The rules of every target, in the order written."""
        lines = self._document.lines
        return tuple(line.statement for line in lines if isinstance(line.statement, Rule))

    @property
    def amendments(self) -> tuple[Amendment, ...]:
        """The amendments of every target, in the order written."""
        lines = self._document.lines
        return tuple(line.statement for line in lines if isinstance(line.statement, Amendment))

    @property
    def inputs(self) -> tuple[str, ...]:
        """The input columns that labelling reads, as the rulebook spells them."""
        return tuple(dict.fromkeys(name for name, _ in self.uses if name is not None))

    @cached_property
    def uses(self) -> tuple[tuple[str | None, Use], ...]:
        """What its lines need of each input column, which decides how a file's cells are read."""
        ordering = self.ordering if self.looks_back else Ordering()
        return tuple(dict.fromkeys(uses_in(self.tables, ordering)))

    @cached_property
    def _document(self) -> Document:
        return parse_document(self.text, self.file)

    @cached_property
    def labellers(self) -> tuple[Labeller, ...]:
        targets = self.targets
        return tuple(Labeller(table, targets, self.file) for table in self.tables)
