"""Conditions as Polars expressions, in three-valued logic: null means "can't be decided"."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from lumpsplit.data.kinds import is_pattern
from lumpsplit.data.labels import label_text
from lumpsplit.data.names import find_column
from lumpsplit.data.stored_types import as_written
from lumpsplit.rules import model
from lumpsplit.rules.engine.phrases import WordTests
from lumpsplit.rules.engine.terms import (
    Term,
    Type,
    column_term,
    common_type,
    constant_term,
    is_code_beside_text,
    may_be_code,
)
from lumpsplit.rules.engine.verbatim import verbatim_names
from lumpsplit.rules.functions import SHARED_WORDS, find_function, is_time_call, listed_words
from lumpsplit.rules.literals import answer_if_missing, as_codes, as_label, phrase_pattern, trimmed
from lumpsplit.rules.printing import show
from lumpsplit.rules.traversal import Parts
from lumpsplit.rules.tree import check_depth, children, fold, walk

Schema = Mapping[str, pl.DataType]

_LARGEST_SINGLE = 3e38
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def holds(condition: model.Expression, frame: pl.DataFrame) -> pl.Series:
    """For each row true, false, or null where the condition can't be decided."""
    return each_holds([condition], frame)[0].alias("holds")


def each_holds(conditions: Sequence[model.Expression], frame: pl.DataFrame) -> list[pl.Series]:
    """`holds` for several conditions, which then read each text once between them.

    A function of time is read from the column that `History` made for it.
    """
    schema, words = _schema_for(conditions, frame), WordTests(frame.columns)
    return _run([to_polars(each, schema, words) for each in conditions], frame, words)


def values_of(node: model.Expression, frame: pl.DataFrame, wanted: Type | None = None) -> pl.Series:
    """An expression's value on each row, as the wanted type or its own; null if missing."""
    if wanted is None and (names := readings_in(node)) and not _parts(node):
        column = frame[find_column(names[0], frame.columns)]
        if not column.dtype.is_numeric():  # it keeps its zone, or its labels
            return column
    words = WordTests(frame.columns)
    term = fold(node, partial(_term, _schema_for([node], frame), words, ()), _parts)
    return _run([term.read_as(wanted or term.type)], frame, words)[0]


def readings_in(expression: model.Expression | None, parts: Parts | None = None) -> tuple[str, ...]:
    """The names of the columns and of the outermost functions of time that it reads."""
    nodes = () if expression is None else walk(expression, parts or _parts)
    read = (node for node in nodes if isinstance(node, model.Column) or is_time_call(node))
    return tuple(dict.fromkeys(map(_name_of, read)))


def _name_of(node: model.Expression) -> str:
    return node.name if isinstance(node, model.Column) else show(node)


def _schema_for(nodes: Sequence[model.Expression], frame: pl.DataFrame) -> Schema:
    names = dict.fromkeys(name for node in nodes for name in readings_in(node))
    columns = frame.columns
    return schema_of(frame[find_column(name, columns)] for name in names)


def _run(compiled: list[pl.Expr], frame: pl.DataFrame, words: WordTests) -> list[pl.Series]:
    named = [expr.alias(str(at)) for at, expr in enumerate(compiled)]
    return [
        result if result.len() == frame.height else result.new_from_index(0, frame.height)
        for result in words.with_answers(frame).select(named)
    ]


def schema_of(columns: Iterable[pl.Series]) -> dict[str, pl.DataType]:
    """Types by name. A column with no value is `Null`: its type was only a reader's guess."""
    return {column.name: pl.Null() if _is_empty(column) else column.dtype for column in columns}


def to_polars(
    condition: model.Expression, schema: Schema, words: WordTests, clean: Collection[str] = ()
) -> pl.Expr:
    """A Boolean expression, whose size is linear in the condition's. Types are checked here.

    An `Enum` column is a label, as an earlier target is: text that may also be compared with
    the numbers and truth values that it spells. Columns known to be `clean` are spared the
    search for NaN, infinity and spaces. It runs on a frame to which `words` has added its answers.
    """
    check_depth(condition)
    return fold(condition, partial(_term, schema, words, clean), _parts).read_as(Type.TRUTH)


def _parts(node: model.Expression) -> tuple[model.Expression, ...]:
    """A node's children. An `or` makes one test of each text, and so has the text as a child."""
    if not isinstance(node, model.Or):
        return () if is_time_call(node) else children(node)
    others, phrases = _alternatives(node)
    return (*others, *phrases)


def _alternatives(
    node: model.Or,
) -> tuple[list[model.Expression], dict[model.Expression, list[str]]]:
    """The operands other than `has`, and the phrases that are sought in each text."""
    others: list[model.Expression] = []
    phrases = defaultdict(list)
    for operand in node.operands:
        if isinstance(operand, model.Has):
            phrases[operand.operand].append(operand.words)
        else:
            others.append(operand)
    return others, phrases


def _is_empty(column: pl.Series) -> bool:
    if column.null_count() == column.len():
        return True
    if not column.dtype.is_float() or ((first := column[0]) is not None and first == first):
        return False
    return bool(column.alias("").is_nan().all())  # Polars would expand a name like `^a$`


def _term(
    schema: Schema,
    words: WordTests,
    clean: Collection[str],
    node: model.Expression,
    parts: list[Term],
) -> Term:
    match node:
        case model.Column() | model.Call() if isinstance(node, model.Column) or is_time_call(node):
            name = _name_of(node)
            column = name if name in schema else find_column(name, list(schema))
            return column_term(node, _col(column), schema[column], column in clean)
        case model.Constant():
            return constant_term(node)
        case model.Negate():
            return Term(node, Type.NUMBER, -parts[0].converted(Type.NUMBER), finite=False)
        case model.Arithmetic(symbol):
            return Term(node, Type.NUMBER, _arithmetic(symbol, *parts), finite=False)
        case model.Call(name, arguments) if name == SHARED_WORDS:
            count = _ask(words, listed_words(arguments), parts[0], counted=True)
            return Term(node, Type.NUMBER, count.cast(pl.Float64))
        case model.Call(name):
            function = find_function(name, len(parts))
            result = function.build(*(part.read_as(function.takes) for part in parts))
            return Term(node, Type.NUMBER, result.cast(pl.Float64), finite=False)
        case model.Compare(symbol):
            truth = _compare(symbol, *parts)
        case model.In(_, values, negated):
            among = _is_among(parts[0], values)
            truth = ~among if negated else among
        case model.IsMissing(_, negated):
            known = parts[0].read_as(parts[0].type)
            truth = known.is_not_null() if negated else known.is_null()
        case model.Has(_, phrase):
            truth = _ask(words, [phrase], parts[0])
        case model.Not():
            truth = ~parts[0].read_as(Type.TRUTH)
        case model.And():
            truth = _connect(operator.and_, [part.read_as(Type.TRUTH) for part in parts], True)
        case model.Or():
            truth = _any_of(words, node, parts)
    answer = answer_if_missing(node)
    return Term(node, Type.TRUTH, truth if answer is None else truth.fill_null(answer))


def _ask(words: WordTests, phrases: Sequence[str], text: Term, counted: bool = False) -> pl.Expr:
    for phrase in phrases:
        phrase_pattern(phrase)  # refuses one that is empty or too long
    return words.ask(text.node, text.read_as(Type.TEXT), phrases, counted)


def _any_of(words: WordTests, node: model.Or, parts: list[Term]) -> pl.Expr:
    others, phrases = _alternatives(node)
    truths = [part.read_as(Type.TRUTH) for part in parts[: len(others)]]
    texts = zip(phrases.values(), parts[len(others) :], strict=True)
    return _connect(operator.or_, [*truths, *(_ask(words, *pair) for pair in texts)], False)


def _col(name: str) -> pl.Expr:
    """`pl.col`, even for the names that it would take for a wildcard or a pattern."""
    if is_pattern(name):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


def _connect(connective: Callable[..., pl.Expr], truths: list[pl.Expr], neutral: bool) -> pl.Expr:
    """Joined by halves, so that a long list makes a shallow expression."""
    if len(truths) <= 1:
        return truths[0] if truths else pl.lit(neutral)
    halves = truths[: len(truths) // 2], truths[len(truths) // 2 :]
    return connective(*(_connect(connective, half, neutral) for half in halves))


def _arithmetic(symbol: str, left: Term, right: Term) -> pl.Expr:
    if symbol != "/":
        return _ARITHMETIC[symbol](left.converted(Type.NUMBER), right.converted(Type.NUMBER))
    # Polars divides by a single number by multiplying with its reciprocal, and then 3 / 10 is
    # not 0.3. A divisor with a value on every row is divided by properly.
    zeros = pl.int_range(pl.len()).cast(pl.Float64) * 0.0
    return left.converted(Type.NUMBER) / (zeros + right.read_as(Type.NUMBER))


def _compare(symbol: str, left: Term, right: Term) -> pl.Expr:
    for side, other in ((left, right), (right, left)) if symbol in ("==", "!=") else ():
        if isinstance(other.node, model.Constant):
            is_code = isinstance(other.node.value, str) and may_be_code(side.node, side.type)
            if side.type is Type.LABEL or is_code:
                same = _is_among(side, [other.node.value])
                return same if symbol == "==" else ~same
        elif is_code_beside_text(side.node, side.type, other.type):
            return _COMPARISONS[symbol](_as_code(side), other.expr)
    if left.instant is not None and right.instant is not None:
        return _COMPARISONS[symbol](left.instant, right.instant)
    if left.whole is not None and right.whole is not None:
        return _COMPARISONS[symbol](left.whole, right.whole)
    if left.single is not None and (limit := _as_single(right)) is not None:
        stored = replace(left, expr=left.single).read_as(Type.NUMBER)
        return _COMPARISONS[symbol](stored, limit)
    shared = _shared_type(left, right)
    return _COMPARISONS[symbol](left.read_as(shared), right.read_as(shared))


def _as_code(number: Term) -> pl.Expr:
    if number.whole is None:
        return label_text(number.expr, pl.Float64())
    return number.converted(Type.TEXT)


def _as_single(term: Term) -> float | None:
    """What stored 32-bit floats compare with as their digits do with this term, if it is a literal.

    That spares printing them.
    """
    match term.node:
        case model.Constant(float(number)) if abs(number) < _LARGEST_SINGLE:
            nearest = pl.Series([float(number)], dtype=pl.Float32)
            stored, written = nearest.item(), as_written(nearest).item()
            towards = math.copysign(math.inf, number - written)
            return stored if written == number else math.nextafter(stored, towards)
    return None


def _is_among(subject: Term, values: Sequence[model.Value]) -> pl.Expr:
    if subject.type is Type.LABEL:
        wanted = {trimmed(as_label(value)) for value in values}
        labels = subject.labels if verbatim_names(subject.node) else map(trimmed, subject.labels)
        found = pl.Series([label in wanted for label in labels], dtype=pl.Boolean)
        return pl.lit(found).gather(subject.expr.to_physical())
    if may_be_code(subject.node, subject.type):
        values = as_codes(values, truths=subject.type is Type.TRUTH)
    options = [constant_term(model.Constant(value)) for value in values]
    shared = {_shared_type(subject, option) for option in options}
    if subject.type is Type.EMPTY or not values:
        return pl.when(subject.read_as(subject.type).is_not_null()).then(False)
    if shared == {Type.TIME}:
        return _connect(operator.or_, [_compare("==", subject, day) for day in options], False)
    if shared == {Type.TEXT}:
        return subject.read_as(Type.TEXT).is_in([trimmed(as_label(value)) for value in values])
    long = [value.whole for value in values if isinstance(value, model.LongNumber)]
    if long and subject.whole is not None:
        others = [value for value in values if not isinstance(value, model.LongNumber)]
        exact = pl.Series(long, dtype=pl.Int128).implode()
        return subject.whole.is_in(exact) | _is_among(subject, others)
    numbers = pl.Series(values, dtype=pl.Float64, strict=False)
    return subject.read_as(Type.NUMBER).is_in(numbers.to_list())


def _shared_type(left: Term, right: Term) -> Type:
    """The type in which two terms are compared."""
    types = {left.type, right.type} - {Type.EMPTY}
    if shared := common_type(types):
        return shared
    subject, other = (right, left) if isinstance(left.node, model.Constant) else (left, right)
    raise subject.incomparable(other)
