"""Find many phrases in one pass over a text column, for `has` and `shared_words`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lumpsplit.data.text import UNSPACED
from lumpsplit.rules.literals import phrase_pattern, spaced_phrase

# Up to this many, a pattern for each phrase is quicker than rewriting the texts.
_FEW_PHRASES = 4
# Small letters that patterns take for other small letters, such as the two forms of sigma.
_TWINS = dict(
    zip(
        "\u00b5\u017f\u0345\u03c2\u03d0\u03d1\u03d5\u03d6\u03f0\u03f1\u03f5\u1c80\u1c81"
        "\u1c82\u1c83\u1c84\u1c85\u1c86\u1c87\u1c88\u1e9b\u1fbe\u1fd3\u1fe3\ufb05",
        "\u03bc\u0073\u03b9\u03c3\u03b2\u03b8\u03c6\u03c0\u03ba\u03c1\u03b5\u0432\u0434"
        "\u043e\u0441\u0442\u0442\u044a\u0463\ua64b\u1e61\u03b9\u0390\u03b0\ufb06",
        strict=True,
    )
)


@dataclass(frozen=True)
class _Question:
    phrases: tuple[str, ...]
    counted: bool  # how many of them a text has, and not just whether it has any


class WordTests:
    """The questions that compiled conditions ask about words. Each is answered once, as a column.

    `taken` are the names of the other columns that the conditions read.
    """

    def __init__(self, taken: Iterable[str]) -> None:
        self._prefix = "#" * (1 + max(map(len, taken), default=0))
        self._subjects: dict[object, tuple[pl.Expr, dict[_Question, str]]] = {}
        self._asked = 0

    def ask(self, key: object, texts: pl.Expr, phrases: Iterable[str], counted: bool) -> pl.Expr:
        """The column that will hold the answer. Equal keys stand for the same texts."""
        _, names = self._subjects.setdefault(key, (texts, {}))
        question = _Question(tuple(phrases), counted)
        if question not in names:
            names[question] = f"{self._prefix}{self._asked}"
            self._asked += 1
        return pl.col(names[question])

    def with_answers(self, frame: pl.DataFrame) -> pl.DataFrame:
        answers = []
        for expr, names in self._subjects.values():
            texts = frame.with_columns(expr.alias(self._prefix))[self._prefix]
            for name, answer in zip(names.values(), _answers(texts, list(names)), strict=True):
                answers.append(answer.alias(name))
        return frame.hstack(answers) if answers else frame


def _answers(texts: pl.Series, questions: Sequence[_Question]) -> Iterable[pl.Series]:
    phrases = list(dict.fromkeys(phrase for asked in questions for phrase in asked.phrases))
    if len(phrases) <= _FEW_PHRASES and not any(asked.counted for asked in questions):
        for asked in questions:
            yield texts.str.contains("|".join(map(phrase_pattern, asked.phrases)))
        return
    forms = _in_one_case(pl.Series(map(spaced_phrase, phrases)))
    form_of, rows_with = dict(zip(phrases, forms, strict=True)), _find(texts, forms.unique())
    missing = texts.is_null().arg_true()
    for asked in questions:
        counts = np.zeros(texts.len(), np.min_scalar_type(len(asked.phrases)))
        for form in {form_of[phrase] for phrase in asked.phrases} & rows_with.keys():
            counts[rows_with[form]] += 1
        answer = pl.Series(counts if asked.counted else counts > 0)
        yield answer.scatter(missing, None) if missing.len() else answer


def _find(texts: pl.Series, forms: pl.Series) -> dict[str, NDArray[np.uint32]]:
    """The rows that have each phrase, for those that any row has."""
    found = (
        _in_one_case(_spaced(texts))
        .str.extract_many(forms.to_list(), overlapping=True)
        .to_frame("form")
        .with_row_index("row")
        .explode("form")
        .drop_nulls()
        .group_by("form")
        .agg("row")
    )
    ends = found["row"].list.len().to_numpy().cumsum()
    rows = np.split(found["row"].explode().to_numpy(), ends)
    return dict(zip(found["form"], rows, strict=False))


def _spaced(texts: pl.Series) -> pl.Series:
    """With one space before and after each word, and each run of a script without spaces."""
    if texts.str.len_bytes().sum() > texts.str.len_chars().sum():
        texts = texts.str.replace_all(f"[{UNSPACED}]+", " $0 ")
    # Most separators are lone spaces, and matching them would double the time.
    return (" " + texts + " ").str.replace_all(r"\W\W+|[^\w ]", " ")


def _in_one_case(texts: pl.Series) -> pl.Series:
    # Patterns know no small form of the dotted capital I, so a sign takes its place.
    lower = texts.str.replace_all("\u0130", "!", literal=True).str.to_lowercase()
    return lower.str.replace_many(_TWINS)
