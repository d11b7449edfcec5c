import re
from contextlib import suppress
from random import Random

import pytest

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import tree
from lumpsplit.rules.model import Amendment, Column, Rule
from lumpsplit.rules.printing import show
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax import parsing
from lumpsplit.rules.syntax.parsing import parse_condition
from tests.rules.generators import random_statements, random_table

PLAIN = '# Żółć\nstate = "a" if x >= -1 and t != "é"\nstate: "a" -> "b" if x <= 2\n'


@pytest.mark.parametrize(
    "text",
    [
        "state = 'a' IF x ≥ \u22121 AND t ≠ 'é'\rstate: 'a' → 'b' If x ≤ 2",
        "\ufeffstate = \u201ca\u201d if x>=-1 and t<>\u2018é\u2019\r\n"
        "state:\u201ea\u201c->'b'if x<=+2",
        'state\t=\u00a0"a" if (x >= -1  # why\n'
        '\n and t != "\\u00e9")\nstate: "a" -> "b" if x <= 2.',
    ],
)
def test_other_ways_to_type_the_same_rules(text):
    book, plain = Rulebook.parse(text), Rulebook.parse(PLAIN)
    assert (book.rules, book.amendments) == (plain.rules, plain.amendments)
    assert str(book) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_saved_on_windows(tmp_path, encoding):
    text = PLAIN.replace("\n", "\r\n")
    (tmp_path / "a.rules").write_bytes(text.encode(encoding))
    assert Rulebook.load(tmp_path / "a.rules") == Rulebook.parse(text)


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "old.rules").write_bytes('a = 1\na = "é"'.encode("cp1252"))
    (tmp_path / "empty.rules").write_text("# nothing yet\n")
    for name, message in [
        ("old.rules", "old.rules, line 2: .*UTF-8"),
        ("empty.rules", "empty.rules has no rules"),
        ("absent.rules", "Can't read .*absent.rules"),
        (".", "Can't read"),
    ]:
        with pytest.raises(LumpsplitError, match=message):
            Rulebook.load(tmp_path / name)


def test_header_words_are_ordinary_names():
    book = Rulebook.parse(
        'time time\nGROUP `line no`\nlabel label\nlabel = "a" if group\nlabel: "a" -> "b" if date\n'
        "time = 1 if certainty certainty 0.5"
    )
    assert (book.time, book.group, book.target) == ("time", "line no", "label")
    assert book.rules == (
        Rule("label", "a", Column("group")),
        Rule("time", "1", Column("certainty"), 0.5),
    )
    assert book.amendments == (Amendment("label", ("a",), "b", Column("date")),)


def test_values_become_label_text():
    book = Rulebook.parse('a: 3.0, -2.50, TRUE, 12345678901234567891, "uncovered", uncovered -> 0')
    sources = ("3", "-2.5", "true", "12345678901234567891", "uncovered", None)
    assert book.amendments == (Amendment("a", sources, "0"),)


def test_an_error_shows_the_file_the_line_and_a_caret(tmp_path):
    path = tmp_path / "rig.rules"
    path.write_bytes(b'# Mine\r\nstate = "a" if (x > 1\r\n  and y = 2)\r\n')
    with pytest.raises(LumpsplitError) as error:
        Rulebook.load(path)
    message, line, caret = str(error.value).split("\n")
    assert message.startswith(f"{path}, line 3: Compare with ==")
    assert (line, caret) == ("      and y = 2)", "            ^")


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("a = idle", 'in quotes, as in "idle"'),
        ('a == "b"', "single ="),
        ('a = "b" x > 1', "`if`"),
        ('a = "b" if x > 1 && y', "`and`"),
        ('a = "b" if x || y', "`or`"),
        ('a = "b" if !x', "`not`"),
        ('a = "b" if x => 1', "Compare with"),
        ('a = "b" if 1 < x < 2', "don't chain"),
        ('a = "b" if my column > 1', "backticks"),
        ('a = "b" if in > 1', "keyword"),
        ('a = "b" if x > 0,5', "decimal point"),
        ('a = "b" if x is null', "`missing`"),
        ('a = "b" if x in [1]', "round brackets"),
        ('a = "b" if x in 1', "round brackets"),
        ('a = "b" if x in (left, right)', "quoted text"),
        ('a = "b" if (x\na = "c"', "Line 1: This bracket is never closed"),
        ('a = "b" if x)', "closes nothing"),
        ('a = "b" if x and\n y', "ends too soon"),
        ('a = "b" if x\n and y', "Line 2: .* put it in brackets"),
        ('a = "b" if x else "c"', "no condition"),
        ('a = "b if x', "not closed"),
        ('a = "b" if abz(x) > 1', "Did you mean 'abs'"),
        ('a = "b" if min(x) > 1', "two arguments"),
        ('a = "b" if x > 1e999', "too large"),
        ('a = "b" if x has "?"', "no letter or digit"),
        ('a = "b" if t > date("5/3/2024")', "2024-03-05"),
        ('a = "b" certainty 90', "between 0 and 1"),
        ('a = " "', "blank"),
        ('a = "\ud800"', "UTF-8"),
        ('a: "b" "c"', "->"),
        ('a: "b" = "c"', "An amendment"),
        ("my rules", "header"),
        ("label a\nlabel b", "Line 2: There is already"),
    ],
)
def test_common_slips_get_a_hint(text, hint):
    with pytest.raises(LumpsplitError, match=hint):
        Rulebook.parse(text)


def test_an_empty_condition():
    with pytest.raises(LumpsplitError, match="empty"):
        parse_condition(" # no")


@pytest.mark.parametrize(
    "build",
    [
        lambda: "#" * (parsing.MAX_CHARACTERS + 1),
        lambda: "a = 1\n" * (parsing.MAX_LINES + 1),
        lambda: "a = 1 if " + "(" * 1_000_000,
        lambda: "a = 1 if " + "not " * tree.MAX_NESTING + "x > 1",
        lambda: "a = 1 if " + "x + " * tree.MAX_TERMS + "1 > 0",
        lambda: 'a = 1 if x has "' + "word " * 1000 + '"',
    ],
)
def test_input_past_a_limit_is_refused_briefly(build):
    with pytest.raises(LumpsplitError, match=r"limit|at most") as error:
        Rulebook.parse(build())
    assert len(str(error.value)) < 500


def test_mangled_rules_work_or_raise_the_one_error():
    random = Random(0)
    frame = random_table(random, 5)
    lines = [show(each) for _ in range(20) for each in random_statements(random)]
    split = [re.findall(r'"(?:\\.|[^"])*"|`(?:\\.|[^`])*`|[\w.]+|[<>=!-]+|\S', x) for x in lines]
    pieces = [piece for line in split for piece in line]
    for _ in range(2000):
        line = list(random.choice(split))
        for _ in range(random.randint(1, 2)):
            at = random.randrange(len(line))
            stray = chr(random.randrange(random.choice([0x80, 0x3000])))
            new = random.choice([*random.sample(pieces, 5), stray, ""])
            line[at : at + random.choice([0, 1, 1])] = [new]
        with suppress(LumpsplitError):
            Rulebook.parse(" ".join(line)).label(frame)
