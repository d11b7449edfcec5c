"""Read an XTT2 model as the text of a rulebook that gives the engine's results."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.hmr.certainties import Certainties, together
from lumpsplit.rules.hmr.declarations import Declared
from lumpsplit.rules.hmr.intervals import EVERY_NUMBER
from lumpsplit.rules.hmr.notation import START, UNSET, unused
from lumpsplit.rules.hmr.premises import ALWAYS, NEVER, Premise, codes_in, test_of
from lumpsplit.rules.hmr.syntax import Refusal, parse
from lumpsplit.rules.hmr.targets import Conclusion, HmrTarget, targets_in
from lumpsplit.rules.logic import all_of
from lumpsplit.rules.printing import show, show_comment
from lumpsplit.rules.spelling import spell_name
from lumpsplit.rules.syntax.parsing import MAX_CHARACTERS, line_name


def rules_of_hmr(text: str, file: str | None = None) -> str:
    """Each rule is followed by a comment that names its source; `file` is for messages."""
    try:
        targets = targets_in(parse(text))
        if not any(target.conclusions for target in targets):
            raise LumpsplitError(f"{file or 'The model'} has no xrule that can fire. Write one.")
        _check_names(targets)
        lines, n_characters = [], 0
        for line in _Translation(targets).lines():
            lines.append(f"{line}\n")
            if (n_characters := n_characters + len(line) + 1) > MAX_CHARACTERS:
                raise LumpsplitError(
                    f"As rules, {file or 'the model'} is longer than the limit of "
                    f"{MAX_CHARACTERS:,} characters. Divide it."
                )
        return "".join(lines)
    except Refusal as refusal:
        raise LumpsplitError(f"{line_name(file, refusal.line)}: {refusal}") from None


def _check_names(targets: Sequence[HmrTarget]) -> None:
    """A rulebook finds an earlier target in any letter case, where HMR tells the cases apart."""
    earlier: dict[str, Declared] = {}
    for target in targets:
        for attribute in (*target.reads, target.attribute):
            name = attribute.name.casefold()
            is_own = attribute is target.attribute or attribute.note.role == START
            alike = earlier.get(name if is_own or name in earlier else name.strip(), attribute)
            if alike is not attribute and attribute.note.role != UNSET:
                message = f"A rulebook can't tell {attribute.word!r} from {alike.word!r}."
                raise Refusal(f"{message} Rename one.", target.line)
        earlier[target.attribute.name.casefold()] = target.attribute


class _Translation:
    """The engine gives nothing for a row with any input outside its domain.

    Where every rule tests every such input, the rules say so. Otherwise a first target does.
    """

    def __init__(self, targets: Sequence[HmrTarget]) -> None:
        self._targets = targets
        self._concluded = {target.attribute for target in targets}
        read = dict.fromkeys(attribute for target in targets for attribute in target.reads)
        inputs = [each for each in read if each not in self._concluded and each.note.role is None]
        self._bounded = dict.fromkeys(each for each in inputs if each.is_bounded)
        premises = (rule.premise for target in targets for rule in target.conclusions)
        self._guard: str | None = None
        if not all(self._bounded.keys() <= set(premise.tested) for premise in premises):
            taken = {each.name.strip().casefold() for each in (*read, *self._concluded)}
            self._guard = unused("in_domain", taken)

    def lines(self) -> Iterator[str]:
        outputs = [target for target in self._targets if target.attribute.is_out]
        yield "# Read from an XTT2 model."
        yield f"label {spell_name((outputs or self._targets)[-1].attribute.name)}"
        if self._guard is not None:
            yield "\n# A value outside its attribute's domain leaves the row without labels."
            yield show(model.Rule(self._guard, "true", all_of(map(_in_domain, self._bounded))))
        certainties = Certainties()
        for target in self._targets:
            yield ""
            adding = certainties.adding_up(target)
            start = next((each for each in target.reads if each.note.role == START), None)
            yield from self._amendments(target, start) if start else self._rules(target, adding)

    def _rules(self, target: HmrTarget, adding: list[list[Conclusion]]) -> Iterator[str]:
        attribute, rules = target.attribute, target.conclusions
        if not rules:
            yield show(model.Rule(attribute.name, "0", NEVER))
        for group in adding:
            truths = [self._condition(rule.premise, set()) for rule in group]
            n_holding = reduce(partial(model.Arithmetic, "+"), truths)
            for n_rules in range(len(group), 1, -1):
                enough = model.Compare(">=", n_holding, model.Constant(float(n_rules)))
                certainty = together(group[0].certainty, n_rules)
                rule = model.Rule(
                    attribute.name, attribute.text_at(group[0].code), enough, certainty
                )
                yield f"{show(rule)}  # rules of one value and certainty add up"
        # A missing value may leave a rule undecided, and the row too, if no weaker one could fire.
        needed_below: list[set[Declared]] = [set() if adding else set(target.reads)]
        for weaker in reversed(rules[1:]):
            needed_below.append(needed_below[-1] & weaker.premise.allowed.keys())
        for each, may_lack in zip(rules, reversed(needed_below), strict=False):
            condition = self._condition(each.premise, may_lack)
            rule = model.Rule(
                attribute.name, attribute.text_at(each.code), condition, each.certainty
            )
            yield f"{show(rule)}  {_source(each)}"

    def _amendments(self, target: HmrTarget, start: Declared) -> Iterator[str]:
        """The table of a target that corrects an input column, and passes other labels on."""
        name = target.attribute.name
        changes = [(rule, _sources(rule, start, target.attribute)) for rule in target.conclusions]
        changed = {old for _, sources in changes for old in sources}
        taken = {start.text_at(at) for at in range(len(start.domain.symbols))}
        # Rows wait under another label where a later line would change them a second time.
        # It starts with a space, which no label read from a column does.
        waiting: dict[str, str] = {}
        for rule, sources in changes:
            if sources:
                value = target.attribute.text_at(rule.code)
                if value in changed:
                    value = waiting.setdefault(value, unused(f" {value} (amended)", taken))
                rest = {
                    each: values
                    for each, values in rule.premise.allowed.items()
                    if each is not start
                }
                nulls = [each for each in rule.premise.nulls if each is not start]
                condition = self._condition(Premise(nulls, rest, rule.premise.pairs), set(rest))
                amendment = model.Amendment(
                    name, sources, value, None if condition == ALWAYS else condition
                )
                yield f"{show(amendment)}  {_source(rule)}"
        for value, waiting_as in waiting.items():
            yield show(model.Amendment(name, (waiting_as,), value))
        if not changed:
            yield show(model.Amendment(name, (None,), "none", NEVER))

    def _condition(self, premise: Premise, may_lack: set[Declared]) -> model.Expression:
        if self._guard is None:
            return premise.condition(may_lack, self._bounded)
        condition = premise.condition(may_lack, ())
        if not self._concluded.isdisjoint(premise.allowed):  # null on such a row already
            return condition
        return all_of([model.Column(self._guard), condition])


def _in_domain(attribute: Declared) -> model.Expression:
    inside = test_of(attribute, EVERY_NUMBER, is_bounded=True) or ALWAYS
    return model.Or((model.IsMissing(model.Column(attribute.name)), inside))


def _sources(rule: Conclusion, start: Declared, target: Declared) -> tuple[str | None, ...]:
    """The input labels that the rule changes."""
    if start in rule.premise.nulls:
        return (None,)
    codes = codes_in(start, rule.premise.allowed.get(start, EVERY_NUMBER))
    is_other = (start.other in codes, rule.code == target.other)
    if start.name != target.name or not start.domain.symbols or is_other[0] != is_other[1]:
        raise Refusal(
            f"{start.word!r} is noted as the labels that {target.word!r} starts from, and this "
            "rule doesn't fit that. Remove `role=start` from its desc.",
            rule.line,
        )
    texts = (start.text_at(at) for at in codes if at != start.other)
    return tuple(text for text in texts if text != target.text_at(rule.code))


def _source(rule: Conclusion) -> str:
    return show_comment(f"{rule.rule!r}, line {rule.line}".replace("'", ""))
