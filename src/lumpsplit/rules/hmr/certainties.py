"""Two ways in which the engine differs from a rulebook: its certainties add up and multiply."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from lumpsplit.rules.hmr.declarations import Declared
from lumpsplit.rules.hmr.syntax import Refusal
from lumpsplit.rules.hmr.targets import Conclusion, HmrTarget

MAX_PAIRS = 500_000
MAX_ADDING = 30


def together(certainty: float, n_rules: int) -> float:
    """The certainty of a conclusion that so many rules of one certainty reach."""
    return round(1 - (1 - certainty) ** n_rules, 12)


class Certainties:
    """Takes the targets in the order in which they run."""

    def __init__(self) -> None:
        self._uncertain: set[Declared] = set()
        self._n_pairs = 0

    def adding_up(self, target: HmrTarget) -> list[list[Conclusion]]:
        """The groups of like rules that can hold together, and so overtake a rival."""
        rules = target.conclusions
        # The attributes that each rule reads whose own values may be uncertain.
        reads = {rule: frozenset(self._uncertain & rule.premise.allowed.keys()) for rule in rules}
        groups = list(self._groups(rules))
        if len(set(reads.values())) > 1:
            for stronger, weaker in self._overlapping(rules):
                if stronger.code != weaker.code and not reads[stronger] <= reads[weaker]:
                    raise _multiplied(stronger, reads[stronger] - reads[weaker])
        for rule in (rule for group in groups for rule in group):
            if any(reads.values()):
                raise _multiplied(rule, frozenset().union(*reads.values()))
        if any(rule.certainty < 1 or reads[rule] for rule in rules):
            self._uncertain.add(target.attribute)
        return groups

    def _groups(self, rules: Sequence[Conclusion]) -> Iterator[list[Conclusion]]:
        alike = defaultdict(list)
        for rule in rules:
            alike[rule.code, rule.certainty].append(rule)
        reach = {key: together(key[1], len(group)) for key, group in alike.items()}
        for (code, certainty), group in alike.items():
            if len(group) == 1 or certainty == 1:
                continue
            self._count(len(alike), group[0])
            rivals = (key for key in alike if key[0] != code and reach[key] >= certainty)
            if not any(rival < reach[code, certainty] for _, rival in rivals):
                continue
            adding = list(dict.fromkeys(rule for pair in self._overlapping(group) for rule in pair))
            if len(adding) > MAX_ADDING:
                raise Refusal(
                    f"More than the limit of {MAX_ADDING} overlapping rules add their certainty "
                    "up. Give them certainties that differ.",
                    group[0].line,
                )
            if adding:
                yield adding

    def _overlapping(self, rules: Sequence[Conclusion]) -> Iterator[tuple[Conclusion, Conclusion]]:
        self._count(len(rules) * (len(rules) - 1) // 2, rules[0])
        pairs = combinations(rules, 2)
        return (pair for pair in pairs if pair[0].premise.may_hold_with(pair[1].premise))

    def _count(self, n_pairs: int, rule: Conclusion) -> None:
        self._n_pairs += n_pairs
        if self._n_pairs > MAX_PAIRS:
            raise Refusal(
                f"More than the limit of {MAX_PAIRS:,} pairs of rules could combine their "
                "certainties. Leave the certainties out, or divide the model.",
                rule.line,
            )


def _multiplied(rule: Conclusion, reads: frozenset[Declared]) -> Refusal:
    name = min(attribute.word for attribute in reads)
    return Refusal(
        f"Whether this rule wins depends on how certain {name!r} is, and a rulebook doesn't "
        f"multiply certainties along tables. Make the rules of {name!r} certain, or keep the "
        "rules of this table from overlapping.",
        rule.line,
    )
