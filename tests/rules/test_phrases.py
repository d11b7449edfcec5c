import random
import re
import sys

import polars as pl
import pytest

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.engine.phrases import WordTests
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.parsing import parse_condition

WORDS = ["red", "Red", "fox", "foxes", "ŻÓŁĆ", "żółć", "a_b", "1", "it", "s"]


def texts(seed):
    rng = random.Random(seed)
    gaps = [" ", " ", "-", ", ", "  ", "\n", "'"]
    made = (
        "".join(rng.choice(WORDS) + rng.choice(gaps) for _ in range(rng.randrange(6)))[:-1]
        for _ in range(300)
    )
    return [*filter(str.strip, made), None]


def has(text, phrase):
    text, phrase = (" ".join(re.findall(r"\w+", each.lower())) for each in (text, phrase))
    return f" {phrase} " in f" {text} "


@pytest.mark.parametrize("count", [2, 30])
def test_few_and_many_phrases_mean_the_same(count):
    rng, rows = random.Random(count), texts(0)
    phrases = [" ".join(rng.choices(WORDS, k=rng.randint(2, 3))) for _ in range(count)]
    tests = [f't has "{phrase}"' for phrase in phrases]
    frame = pl.DataFrame({"t": rows, "#0": 1})
    for condition, combine in (
        (" or ".join([*tests, "`#0` > 1"]), any),
        (" + ".join(f"({test})" for test in tests) + " > 1", lambda found: sum(found) > 1),
    ):
        expected = [combine(has(text, phrase) for phrase in phrases) for text in rows[:-1]]
        assert holds(parse_condition(condition), frame).to_list() == [*expected, None]


def test_every_letter_matches_the_letters_that_its_pattern_does():
    letters = [c for c in map(chr, range(sys.maxunicode)) if not c == c.lower() == c.upper()]
    letters = pl.Series(letters).str.normalize("NFC").unique()  # as texts and phrases are read
    letters = letters.filter(letters.str.contains(r"^\w+$"))
    frame, words = ("a" + letters).to_frame("t"), WordTests(["t"])
    for letter in letters:
        words.ask("t", pl.col("t"), [f"a{letter}"], counted=False)
    answers = words.with_answers(frame).drop("t")
    for letter, answer in zip(letters, answers, strict=True):
        assert answer.equals(frame["t"].str.contains(f"(?i)^a{letter}$")), ascii(letter)


def test_shared_words_counts_each_word_once():
    rows = texts(1)
    lines = [f'n = {n} if shared_words(t, "red, RED fox żółć owl") == {n}' for n in range(4)]
    expected = [str(sum(has(text, w) for w in ("red", "fox", "żółć"))) for text in rows[:-1]]
    book = Rulebook.parse("\n".join(lines))
    assert book.label(pl.DataFrame({"t": rows})).to_list() == [*expected, None]
    assert book.label(pl.DataFrame({"t": ["none"]})).to_list() == ["0"]
    assert book.label(pl.DataFrame({"t": [None]})).to_list() == [None]
    assert book.label(pl.DataFrame(schema={"t": pl.String})).is_empty()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("shared_words(t)", "quoted words"),
        ("shared_words(t, t)", "quoted words"),
        ('shared_words(t, "?")', "no letter"),
        ('shared_words(x, "a")', "is a number"),
        ('shared_word(t, "a")', "shared_words"),
    ],
)
def test_mistakes_with_shared_words(call, message):
    with pytest.raises(LumpsplitError, match=message):
        holds(parse_condition(f"{call} > 0"), pl.DataFrame({"t": ["a"], "x": [1.5]}))
