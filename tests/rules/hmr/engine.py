"""A small, strict HMR engine that shares nothing with lumpsplit. Ties are broken at random."""

import operator
import re
from collections import defaultdict

_TOKEN = re.compile(
    r"""\s+|%[^\n]*|/\*.*?\*/|('[^'"]*'|-?\d+\.\d+|-?\d+|[a-z]\w*|==>|[][,:./#])""",
    re.DOTALL | re.ASCII,
)
_ORDER = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}


def _statements(text):
    tokens, at = [], 0
    while at < len(text):
        found = _TOKEN.match(text, at)
        assert found, f"the engine can't read {text[at : at + 30]!r}"
        tokens += [found[1]] if found[1] else []
        at = found.end()
    statements, stack, stream = [], [[]], iter(tokens)
    for token in stream:
        if token == "[":
            stack += [[], []]
        elif token in (",", "]"):
            item = stack.pop()
            assert item, "a list has no empty place"
            stack[-1].append(item)
            if token == ",":
                stack.append([])
            else:
                items = stack.pop()
                stack[-1].append(items)
        elif token == ".":
            statements.append([*stack.pop(), 1.0])
            stack = [[]]
        elif token == "#":
            statements[-1][-1] = float(next(stream))
        else:
            stack[-1].append(token)
    assert stack == [[]]
    return statements


def _atom(token):
    if token[0] in "-0123456789":
        assert "." in token or abs(int(token)) < 2**31
        return float(token)
    return token.strip("'")


def _equals(one, other):
    """As for Java's `Double`, -0.0 is not 0.0."""
    return repr(one) == repr(other)


class Engine:
    def __init__(self, text):
        self.types, self.attributes, self.tables, self.rules = {}, {}, {}, defaultdict(list)
        text = text.encode().decode("cp1252", "replace")  # as Java reads a file on Windows
        for word, *rest in _statements(text):
            if word in ("xtype", "xattr"):
                fields = {name: value for name, _, value in rest[0]}
                known = self.types if word == "xtype" else self.attributes
                assert known.setdefault(_atom(fields["name"]), fields) is fields
            elif word == "xschm":
                assert rest[0] not in self.tables
                self.tables[rest[0]] = [_atom(name) for (name,) in rest[2]]
            else:
                table, _, _, _, tests, _, decisions, certainty = rest
                assert {name for name, _, _ in tests} <= set(self.tables[table])
                named = {given for _, _, given in tests if isinstance(given, str)}
                assert not named & set(self.attributes), "a condition's right side is a constant"
                self.rules[table].append((tests, decisions, certainty))

    def domain(self, name):
        return self.types[_atom(self.attributes[name]["type"])]["domain"]

    def run(self, row, random):
        """Every attribute's value; `self.tied` tells whether chance chose between two."""
        self.tied = False
        values = {name: row.get(name) for name in self.attributes}
        if not all(self._fits(name, value) for name, value in values.items() if value is not None):
            return dict.fromkeys(values)
        certainties = dict.fromkeys(values, 1.0)
        for table in self.tables:
            doubts = defaultdict(lambda: 1.0)
            for tests, decisions, certainty in self.rules[table]:
                # A list, so that every constant is checked against its domain.
                if all([self._holds(*test, values) for test in tests]):  # noqa: C419
                    certainty *= min(certainties[name] for name, _, _ in tests)
                    doubts[tuple(map(tuple, decisions)), certainty] *= 1 - certainty
            strongest = max((round(1 - doubt, 9) for doubt in doubts.values()), default=0)
            best = [key[0] for key, doubt in doubts.items() if round(1 - doubt, 9) == strongest > 0]
            self.tied |= len(set(best)) > 1
            for name, _, value in random.choice(best) if best else ():
                values[name], certainties[name] = self._value(name, value, values), strongest
        return values

    def _value(self, name, token, values):
        value = _atom(token)
        if value in self.attributes:
            return values[value]
        assert value not in ("null", "any") and self._fits(name, value), (name, value)
        return value

    def _fits(self, name, value):
        domain = self.domain(name)
        if isinstance(value, str):
            return any(_atom(item[0]) == value for item in domain)
        return any(_atom(item[0]) <= value <= _atom(item[-1]) for item in domain)

    def _rank(self, name, value):
        if isinstance(value, str):
            return next(int(rank) for each, _, rank in self.domain(name) if _atom(each) == value)
        return value

    def _holds(self, name, word, given, values):
        value = values[name]
        if word == "eq" and given in ("null", "any"):
            return (value is None) == (given == "null")
        if word in ("in", "notin"):
            ends = [(_atom(item[0]), _atom(item[-1])) for item in given]
            assert all(self._fits(name, end) for pair in ends for end in pair)
            return value is not None and (word == "in") == any(
                _equals(value, low)
                if low == high
                else self._rank(name, low) <= self._rank(name, value) <= self._rank(name, high)
                for low, high in ends
            )
        other = self._value(name, given, values)
        if value is None:
            return False
        if word == "eq":
            return _equals(value, other)
        return _ORDER[word](self._rank(name, value), self._rank(name, other))
