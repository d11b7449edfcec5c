"""Gather a model's rules by the attribute that they conclude, in an order in which they can run."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.hmr import syntax
from lumpsplit.rules.hmr.declarations import Declared, attributes_in, declare, declared
from lumpsplit.rules.hmr.premises import Premise, premise_of
from lumpsplit.rules.hmr.syntax import Given, Refusal, at_line


@dataclass(frozen=True, eq=False)
class Conclusion:
    """What one rule says about one attribute."""

    line: int
    rule: str
    premise: Premise
    code: float  # of its value in the domain
    certainty: float


@dataclass(frozen=True, eq=False)
class HmrTarget:
    attribute: Declared
    line: int  # of its table
    conclusions: list[Conclusion] = field(default_factory=list)  # strongest first

    @property
    def reads(self) -> list[Declared]:
        return list(dict.fromkeys(a for each in self.conclusions for a in each.premise.tested))


def targets_in(statements: Sequence[tuple[int, syntax.Statement]]) -> list[HmrTarget]:
    attributes = attributes_in(statements)
    tables: dict[str, tuple[set[str], set[str]]] = {}
    targets: dict[str, HmrTarget] = {}
    for line, schema in statements:
        if isinstance(schema, syntax.Schema):
            with at_line(line):
                declare(tables, schema.name, (set(schema.inputs), set(schema.outputs)), "table")
                for name in dict.fromkeys(schema.outputs):
                    if name in targets:
                        raise LumpsplitError(f"Two tables conclude {name!r}. Join them into one.")
                    targets[name] = HmrTarget(declared(attributes, name, "xattr"), line)
    for line, rule in statements:
        if isinstance(rule, syntax.HmrRule):
            with at_line(line):
                premise = premise_of(rule.tests, attributes)
                _check(rule, premise, *declared(tables, rule.table, "xschm"))
                for name, given in rule.decisions:
                    code = _concluded(attributes[name], given, attributes)
                    source = f"{rule.table}/{rule.number}"
                    if rule.certainty > 0:  # or else it never fires
                        conclusion = Conclusion(line, source, premise, code, rule.certainty)
                        targets[name].conclusions.append(conclusion)
    for target in targets.values():
        target.conclusions.sort(key=lambda conclusion: -conclusion.certainty)
    return _in_order(list(targets.values()))


def _check(rule: syntax.HmrRule, premise: Premise, inputs: set[str], outputs: set[str]) -> None:
    if not 0 <= rule.certainty <= 1:
        raise LumpsplitError(
            "Only a certainty from 0 to 1 can be carried over: a negative one fires when its "
            "rule is false. Write the opposite rule instead."
        )
    concluded = [name for name, _ in rule.decisions]
    if len(set(concluded)) < len(concluded):
        raise LumpsplitError("The rule sets an attribute twice. Keep one value.")
    sides: Iterable[tuple[list[str], set[str], str]] = (
        ([attribute.word for attribute in premise.tested], inputs, "inputs"),
        (concluded, outputs, "outputs"),
    )
    for names, listed, side in sides:
        for name in names:
            if name not in listed:
                raise LumpsplitError(
                    f"{name!r} is not among the {side} of {rule.table!r}. Add it to the xschm."
                )


def _concluded(attribute: Declared, given: Given, attributes: Mapping[str, Declared]) -> float:
    if isinstance(given, tuple):
        if len(given) > 1 or not isinstance(given[0], str | float):
            raise LumpsplitError("The rule concludes a set, and a label is one value. Choose one.")
        code = attribute.code_of(given[0])
    elif given in ("null", "any") or given in attributes:
        raise LumpsplitError(
            f"The engine takes {given!r} for a keyword or an attribute, and only a constant can "
            "be a label. Conclude a symbol of another name."
        )
    else:
        code = attribute.code_of(given)
    if not attribute.text_at(code).strip():
        raise LumpsplitError("A label can't be blank. Give it a name.")
    return code


def _in_order(targets: list[HmrTarget]) -> list[HmrTarget]:
    """Each after those that it reads, and otherwise as written."""
    indices = {target.attribute: at for at, target in enumerate(targets)}
    needs = {
        at: [indices[attribute] for attribute in target.reads if attribute in indices]
        for at, target in enumerate(targets)
    }
    sorter = TopologicalSorter(needs)
    try:
        sorter.prepare()
    except CycleError as error:
        target = targets[error.args[1][0]]
        message = f"{target.attribute.word!r} depends on itself. Break the circle of tables."
        raise Refusal(message, target.line) from None
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for at in sorter.get_ready():
            heapq.heappush(ready, at)
        ordered.append(heapq.heappop(ready))
        sorter.done(ordered[-1])
    return [targets[at] for at in ordered]
