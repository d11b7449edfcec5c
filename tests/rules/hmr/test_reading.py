from random import Random

import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook
from lumpsplit.rules.hmr.reading import rules_of_hmr
from tests.rules.hmr.engine import Engine

DECLARED = """\
xtype [name: n, base: numeric, domain: [0 to 6, 8]].
xtype [name: d, base: symbolic, domain: [hi/9, lo/1, 'Mid'/4], ordered: yes].
xtype [name: l, base: symbolic, domain: [p, q, r]].
xattr [name: x, class: simple, type: n]. xattr [name: y, class: simple, type: n].
xattr [name: level, class: simple, type: d].
xattr [name: first, class: simple, type: l]. xattr [name: count, class: simple, type: n].
xattr [name: last, class: simple, type: l, comm: out].
xschm one: [x, y, level] ==> [first, count].
xschm two: [x, level, first, count] ==> [last].
"""
RULE = "xrule one/1: [x gt 1] ==> [first set p]."


def read(text):
    return Rulebook.parse(rules_of_hmr(text, "m.hmr"))


def random_test(random, name):
    values = {"level": ["lo", "'Mid'", "hi"], "first": list("pqr")}.get(name, list("012345"))
    low, high = (values[at] for at in sorted(random.sample(range(len(values)), 2)))
    options = ["eq null", "eq any", f"eq {low}", f"in [{low}, {high}]", f"notin [{high}]"]
    if name != "first":
        options += [f"{word} {low}" for word in ("lt", "lte", "gt", "gte")]
        options += [f"in [{low} to {high}]", f"notin [{low} to {high}]"]
    return f"{name} {random.choice(options)}"


def random_model(random):
    lines = []
    tables = {"one": ["x", "y", "level"], "two": ["x", "level", "first", "count"]}
    for table, names in tables.items():
        certainties = random.choice([[1], [0.4, 0.4, 0.4, 0.5, 0.7, 0], [0.2, 0.45, 0.9]])
        for number in range(random.randint(2, 7)):
            tests = [random_test(random, name) for name in random.choices(names, k=number % 2 + 1)]
            value = random.randrange(3)
            sets = f"first set {'pqr'[value]}, count set {value}"
            sets = sets if table == "one" else f"last set {'pqr'[value]}"
            certainty = random.choice(certainties)
            lines.append(
                f"xrule {table}/{number}: [{', '.join(tests)}] ==> [{sets}]. # {certainty}"
            )
    return DECLARED + "\n".join(lines)


def test_two_attributes_are_compared_although_the_engine_would_not_load_that():
    book = read(DECLARED + "xrule one/1: [y gt x] ==> [first set p].")
    table = {"x": [1.0, 3.0, None], "y": [2.0, 3.0, 1.0]}
    assert book.apply(table)["first"].to_list() == ["p", None, None]


def test_random_models_give_the_engines_results_or_are_refused_for_their_certainties():
    n_compared = 0
    for random in map(Random, range(60)):
        text = random_model(random)
        try:
            book = read(text)
        except LumpsplitError as error:
            assert "multiply certainties" in str(error)
            continue
        numbers, levels = [*[0.0, 1.0, 2.0, 2.5, 4.0, 5.0, 8.0, None] * 3, 7.0], ["lo", "Mid", "hi"]
        columns = {"x": numbers, "y": numbers, "level": [*levels * 4, None, None, "odd"]}
        table = pl.DataFrame({name: random.choices(each, k=50) for name, each in columns.items()})
        engine = Engine(text)
        for row in book.apply(table).iter_rows(named=True):
            result = engine.run({name: row[name] for name in book.inputs}, random)
            if not engine.tied:
                assert (row["first"], row["last"]) == (result["first"], result["last"]), text
                n_compared += 1
    assert n_compared > 1000


def test_like_rules_add_up():
    rules = ["x gt 1] ==> [last set p]. # 0.4", "x gt 2] ==> [last set p]. # 0.4"]
    rules.append("x gt 0] ==> [last set q]. # 0.5")
    book = read(DECLARED + "\n".join(f"xrule two/{at}: [{r}" for at, r in enumerate(rules)))
    assert book.label({"x": [1, 2, 3]}).to_list() == ["q", "q", "p"]


def test_minimal_gives_the_five_results_measured_on_the_real_engine(shared):
    book = Rulebook.load(shared / "hmr" / "minimal.hmr")
    table = {"x1": [-9, -11, -9, 5, None], "x2": [0, 0, -5, 0, -5]}
    assert book.label(table).to_list() == ["E_1", "C_1", "C_2", None, None]
    assert book.targets == ("label",)


def test_threat_monitor_chains_its_tables_and_unwraps_sets_of_one(shared):
    book = Rulebook.load(shared / "hmr" / "threat-monitor.hmr")
    table = {
        "hour": [7, 2, 7, 15, 24],
        "day": ["tue", "sun", "sat", "fri", "tue"],
        "location": ["home", "home", "home", "work", "outside"],
        "activity": ["walking", "idle", "walking", "driving", "driving"],
    }
    expected = ["pedestrian_threat", "building_threat", None, "road_threat", None]
    assert book.label(table).to_list() == expected
    assert read(book.to_hmr()).label(table).to_list() == expected


def test_poi_recommender_is_refused_at_its_first_set_operator(shared):
    path = shared / "hmr" / "poi-recommender.hmr"
    line = next(at for at, each in enumerate(path.read_text().split("\n"), 1) if " sim " in each)
    with pytest.raises(LumpsplitError, match=f"poi-recommender.hmr, line {line}: `sim`"):
        Rulebook.load(path)


def test_all_that_does_not_bear_on_labels_is_read_past(tmp_path):
    text = f"""\ufeff:- ensure_loaded('heart.pl'). /* it's. */ % a. 'b
        @Author(name = "A. N.", year = '2.0') @Checked
        xrule 'two'/1: [first in [p], count eq 3] ==> [last set r] **> ['java.lang.Exit'] : [one/1].
        xrule one/1: [level gte 4, x gt - 0.0 % so.
          ] ==> [first set p, count set 3] : two. % sure
          #1.0
        xstat start: [x, 1.5]. xcall ask: [x] >>> (shell('rm x')).
        {DECLARED.replace("type: d", "type: d, callback: 'a.B'")}"""
    path = tmp_path / "windows.HMR"
    path.write_bytes(text.replace("\n", "\r\n").encode())
    assert Rulebook.load(path).label({"x": [1, 1], "level": ["Mid", "lo"]}).to_list() == ["r", None]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (RULE.replace("gt 1", "gt 7"), "not in the domain"),
        (RULE.replace("set p", "set s"), "not in the domain"),
        (RULE.replace("gt 1", "gt y + 1"), "Arithmetic"),
        (RULE.replace("x gt", "mean(x, -5 to 0) gt"), "history"),
        (RULE.replace("gt 1", "eq {min 80% in -5 to 0} 1") + "\n.", "history"),
        (RULE.replace("gt", "noteq"), "notin"),
        (RULE.replace("gt 1", "in [3 to 1]"), "lower end"),
        (RULE.replace("x gt", "z gt"), "No xattr declares 'z'"),
        (RULE.replace("x gt", "count gt"), "not among the inputs"),
        (RULE.replace("one", "three"), "No xschm"),
        (RULE.replace("set p", "set [p, q]"), "concludes a set"),
        (RULE.replace("set p", "set level"), "keyword or an attribute"),
        (RULE.replace("==>", "=>"), "out of place"),
        (RULE + " # -0.5", "negative"),
        (RULE[:-1], "never ends"),
        ("/* " + RULE, "comment is never closed"),
        ("xrule two/1: [first gt p] ==> [last set p].", "no order"),
        ("xschm again: [y] ==> [last].", "Two tables"),
        ("xattr [name: x, class: simple, type: n].", "declared twice"),
        ("xtype [name: e, base: numeric].", "domain"),
        ("state = 1.", "no HMR statement"),
        (f"xschm t: [x] ==> [x]. xrule t/1: [x gt 1] ==> [x set 2]. {RULE}", "depends on itself"),
        ("xattr [name: 'Last', class: simple, type: l]. xschm t: [x] ==> ['Last'].", "tell"),
        pytest.param("xstat a." * 20_000, "20,000 statements", id="statements"),
        pytest.param(RULE.replace("gt 1", f"in [{'1, ' * 12_500}1]"), "25,000 words", id="words"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_with_its_line(text, words):
    with pytest.raises(LumpsplitError, match=f"m.hmr, line 11: .*{words}"):
        read(f"{DECLARED}{RULE.replace('/1', '/0')}\n{text}")


def test_a_winner_that_depends_on_an_earlier_tables_certainty_is_refused():
    rivals = "xrule two/1: [first eq p] ==> [last set p].\nxrule two/2: [x gt 1] ==> [last set q]."
    with pytest.raises(LumpsplitError, match=r"line 11: .*how certain 'first' is"):
        read(f"{DECLARED}{RULE} # 0.5\n{rivals} # 0.8")
