import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import polars as pl
import pytest

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.model import Amendment, Rule
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.parsing import parse_condition

PUMP = """\
# Kept   as it is.
load  = "high"    if current > 80
load  = "normal"
state = "off"     if speed == 0   # and so is this
state = "working" if (load == "high"
                      and speed > 0)
state = "reverse" if speed < 0 certainty 0.5

state: "working" -> "racing" if speed > 10"""
LOG = pl.DataFrame({"speed": [0, 5, 20, 5, 5, -1], "current": [None, 90, 90, 10, None, 10]})


def test_labels_and_their_reasons():
    book = Rulebook.parse(PUMP)
    assert (book.target, book.targets) == ("state", ("load", "state"))
    assert (book.inputs, book.time, book.group) == (("current", "speed"), None, None)
    assert book.label(LOG).to_list() == ["off", "working", "racing", None, None, "reverse"]
    assert book.why(LOG).to_list()[:5] == [
        'line 4: state = "off" if speed == 0',
        'line 5: state = "working" if (load == "high" and speed > 0)',
        'line 9: state: "working" -> "racing" if speed > 10',
        "uncovered",
        "undecidable",
    ]


def test_uncovered_as_a_source_leaves_undecidable_rows():
    book = Rulebook.parse(PUMP).amended([Amendment("state", (None,), "other")])
    assert book.label(LOG).to_list()[3:5] == ["other", None]
    assert (book.audit(LOG).uncovered, book.audit(LOG).undecidable) == (0, 1)


def test_a_rulebook_is_a_value():
    book = Rulebook.parse(PUMP)
    book.label(LOG)
    assert {book, pickle.loads(pickle.dumps(book))} == {Rulebook.parse(PUMP)}
    assert book != Rulebook.parse(PUMP + "\n")
    with pytest.raises(FrozenInstanceError):
        book.text = ""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_amending_only_appends(end):
    book = Rulebook.parse(PUMP.replace("\n", end))
    slow = Amendment("state", ("working",), "slow", parse_condition("speed<=7.50"))
    added = '\n\n# Split.\n# state = "x"\nstate: "working" -> "slow" if speed <= 7.5\n'
    assert str(book.amended([slow], 'Split.\nstate = "x"')) == (PUMP + added).replace("\n", end)
    assert book.amended([], "Nothing.") == book


@pytest.mark.parametrize("text", [PUMP, "label state", 'state: "a" -> "b"'])
@pytest.mark.parametrize("target", ["load", "STATE", "speed"])
def test_amending_never_changes_the_target(text, target):
    book = Rulebook.parse(text).amended([Amendment(target, ("a",), "b")], "Why.")
    assert book.target.lower() == "state"


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([1.0, 2.5, np.nan, None, 1.0], ["1", "2.5", None, None, "1"]),
        ([7, None, -1], ["7", None, "-1"]),
        ([True, None, False], ["true", None, "false"]),
        (["a ", "a", " ", None], ["a", "a", None, None]),
        ([None, None], [None, None]),
        (pl.Series([None], dtype=pl.Float32), [None]),
        (pl.Series([], dtype=pl.Int64), []),
        (list(range(300)), [str(number) for number in range(300)]),
    ],
)
def test_a_column_as_it_is(values, labels):
    book, frame = Rulebook.of_column("^my state$"), pl.DataFrame({"^My State$": values})
    assert book.inputs == ("^my state$",)
    assert book.label(frame).to_list() == labels
    assert book.audit(frame).uncovered == labels.count(None)
    filled = book.amended([Amendment("^my state$", (None,), "new")], "Fill.")
    assert filled.label(frame).to_list() == [label or "new" for label in labels]


def test_a_later_table_reads_the_amended_label_as_text_or_number():
    book = Rulebook.parse(
        "size = 1 if x0 < 5\nsize = 2\nbig = true if size == 3 and SIZE > 2\nbig = false\n"
        'say = "yes" if big and size in ("3")\nsize: 2 -> 3 if x0 > 8'
    )
    assert book.label(np.array([[1], [6], [9]])).to_list() == [None, None, "yes"]
    assert book.inputs == ("x0",)


def test_a_target_may_read_the_column_that_it_replaces():
    book = Rulebook.parse('speed = "fast" if speed > 10\nspeed = "slow"')
    assert book.label(LOG).to_list()[1:3] == ["slow", "fast"]


def test_labelled_output_loses_no_column():
    frame = LOG.with_columns(State=1, state_before=2)
    labelled = Rulebook.parse(PUMP).apply(frame)
    assert labelled.columns == [*LOG.columns, "State_before_2", "state_before", "load", "state"]
    assert labelled.drop("load", "state").rows() == frame.rows()
    assert Rulebook.of_column("speed").apply(LOG).columns == ["speed_before", "current", "speed"]


def test_one_book_serves_frames_of_different_types():
    book = Rulebook.parse('a = "big" if x > 1')
    for values, labels in [([2.0], ["big"]), ([np.inf, 2.0], [None, "big"]), ([None], [None])]:
        assert book.label({"x": values}).to_list() == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\n\na = 2 if sped > 1", "Line 3: There is no column 'sped'. Did you mean 'speed'"),
        ("a = 1 if speed == fast", 'put it in quotes: "fast"'),
        ('a = 1\na: 1 -> 2 if speed > "x"', "Line 2: The column speed is a number"),
        ("a = 1 if b == 2\nb = 2", "Line 1: .* not decided yet"),
        ('a = "x"\nb = 1 if a > 2', "Line 2: The column a is a label, but a number"),
        ('kind: "a" -> "b"', "No rule gives 'kind' .* --standalone"),
        ("label stat\nstate = 1", "No rule gives 'stat' .* Did you mean 'state'"),
    ],
)
def test_mistakes_that_the_data_reveals(text, message):
    with pytest.raises(LumpsplitError, match=message):
        Rulebook.parse(text).label(LOG)


def test_thousands_of_rules_and_amendments():
    steps = range(5000)
    rules = [Rule("a", str(n), parse_condition(f"x <= {n}")) for n in steps]
    amendments = [Amendment("a", (str(n),), str(n + 1)) for n in steps]
    frame = pl.DataFrame({"x": [0, 200, 4999, 5000]})
    book = Rulebook.from_statements(rules, "Many.")
    assert book.label(frame).to_list() == ["0", "200", "4999", None]
    assert book.amended(amendments, "More.").label(frame).to_list() == [*["5000"] * 3, None]


def test_the_rough_rules_for_the_genesis_rig(shared):
    book = Rulebook.load(shared / "logs" / "genesis_rough.rules")
    audit = book.audit(shared / "logs" / "genesis.csv")
    assert (round(audit.uncovered / audit.rows, 2), audit.undecidable) == (0.13, 0)
    (shadowed,) = audit.never_wins
    assert (shadowed.line, shadowed.holds) == (5, audit.overlapping)


def test_a_condition_prints_as_it_is_written():
    (rule,) = Rulebook.parse('s = "a" if not `my text` has "kite" or x > 1').rules
    assert str(rule.condition) == 'not `my text` has "kite" or x > 1'


@pytest.mark.parametrize("name", ["kind", "Kind", "KIND"])
def test_an_earlier_target_hides_an_input_column_in_any_letter_case(name):
    book = Rulebook.parse(f'KIND = "new"\ns = "target" if {name} == "new"\ns = "input"')
    assert book.label(pl.DataFrame({"Kind": ["old"]})).to_list() == ["target"]


@pytest.mark.parametrize("data", ["log.csv", "l*.csv"])
def test_an_output_never_replaces_the_data(tmp_path, data):
    book, file = Rulebook.parse(PUMP), tmp_path / "log.csv"
    LOG.write_csv(file)
    with pytest.raises(LumpsplitError, match="would be lost"):
        book.write(tmp_path / data, file)
    with pytest.raises(LumpsplitError, match="would be lost"):
        book.write_changes(tmp_path / data, file, earlier=book)
    assert file.read_text() == LOG.write_csv()


def test_accents_stored_apart_match_a_table_saved_in_the_same_way(tmp_path):
    apart = "cafe\N{COMBINING ACUTE ACCENT}"
    (tmp_path / "a.csv").write_bytes(f"drink,n\n{apart},1\ntea,2\n".encode())
    book = Rulebook.parse(f'hot = "yes" if drink == "{apart}"')
    assert book.label(tmp_path / "a.csv").to_list() == ["yes", None]


@pytest.mark.parametrize("text", ["e\u0301", "\u212b", "\U0002f800", "\n\u0303"])
def test_a_printed_rule_keeps_its_text_exactly(text):
    book = Rulebook.from_statements([Rule("a", f"x{text}x", None)])
    assert book.label(LOG)[0] == f"x{text}x"
