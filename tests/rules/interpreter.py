"""The rule language, one row at a time in plain Python, sharing no logic with the product."""

import math
import operator
import re
from decimal import ROUND_HALF_UP, Decimal

from lumpsplit.rules import model

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
FUNCTIONS = {
    "abs": abs,
    "sqrt": math.sqrt,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda number: Decimal(number).to_integral_value(ROUND_HALF_UP),
    "min": min,
    "max": max,
    "length": len,
    "hour": lambda moment: moment.hour,
    "weekday": lambda moment: moment.isoweekday(),
}


def known(value):
    if value == "":
        return None
    return None if isinstance(value, float) and not math.isfinite(value) else value


def calculate(function, *arguments):
    if None in arguments:
        return None
    try:
        return known(float(function(*arguments)))
    except (ValueError, ZeroDivisionError):
        return None


def evaluate(node, row):
    match node:
        case model.Column(name):
            return known(row[name])
        case model.Constant(value):
            return value
        case model.Negate(operand):
            return calculate(operator.neg, evaluate(operand, row))
        case model.Arithmetic(symbol, left, right):
            return calculate(OPERATORS[symbol], evaluate(left, row), evaluate(right, row))
        case model.Call(name, arguments):
            return calculate(FUNCTIONS[name], *(evaluate(each, row) for each in arguments))
        case model.Compare(symbol, left, right):
            sides = evaluate(left, row), evaluate(right, row)
            if symbol in ("==", "!=") and "" in sides:
                return (sides[0] in ("", None) and sides[1] in ("", None)) == (symbol == "==")
            return None if None in sides else OPERATORS[symbol](*sides)
        case model.IsMissing(operand, negated):
            return (evaluate(operand, row) is None) != negated
        case model.And(operands) | model.Or(operands):
            decisive = isinstance(node, model.Or)
            values = [evaluate(operand, row) for operand in operands]
            return decisive if decisive in values else None if None in values else not decisive
    value = evaluate(node.operand, row)
    if value is None and isinstance(node, model.In) and "" in node.values:
        return not node.negated
    if value is None:
        return None
    if isinstance(node, model.In):
        return (value in node.values) != node.negated
    if isinstance(node, model.Has):
        text, phrase = (" ".join(re.findall(r"\w+", each.lower())) for each in (value, node.words))
        return f" {phrase} " in f" {text} "
    return not value


def is_met(statement, row):
    return True if statement.condition is None else evaluate(statement.condition, row)


def run(statements, row):
    """For each target its label and what decided it, and the lines that held and that won.

    Lines count from 1; what decided is a line, "input", "uncovered" or "undecidable".
    """
    row, results, held, won = dict(row), {}, [], []
    for target in dict.fromkeys(statement.target for statement in statements):
        own = [(line, each) for line, each in enumerate(statements, 1) if each.target == target]
        rules = [(line, each) for line, each in own if isinstance(each, model.Rule)]
        label, reason = None, "uncovered"
        if not rules and row[target] is not None:
            label, reason = row[target], "input"
        held += [line for line, rule in rules if is_met(rule, row)]
        candidates = [
            (rule.condition is not None, rule.certainty, -line, rule)
            for line, rule in rules
            if is_met(rule, row) is not False
        ]
        if candidates:
            *_, minus_line, best = max(candidates)
            label, reason = None, "undecidable"
            if is_met(best, row):
                label, reason = best.value, -minus_line
                won.append(reason)
        for line, each in own:
            is_amendment = isinstance(each, model.Amendment) and reason != "undecidable"
            if is_amendment and label in each.sources and is_met(each, row):
                held.append(line)
                if label != each.value:
                    label, reason = each.value, line
                    won.append(line)
        results[target] = label, reason
        row[target] = label
    return results, held, won
