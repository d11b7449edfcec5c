"""Fuzz the two parsers, and time the refusal of input past each limit.

    python -m benchmarks.fuzzing rules|hmr [SECONDS]    # needs atheris
    python -m benchmarks.fuzzing limits

A text that parses also labels a small table and is drawn. If HMR can say it, a round trip must
give the same labels. Any exception but a LumpsplitError is a crash, and ten seconds are a hang.
Either ends the run, and leaves the input in a file named crash-… or timeout-….
"""

import re
import resource
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time

import polars as pl

from benchmarks.measuring import print_table

ROOT = Path(__file__).parents[1]
TABLE = pl.DataFrame(
    {
        "x": [0.0, 2.5, None, float("nan"), -1e308, 7.0],
        "speed": [0, 1, 6, None, 200, 6],
        "mode": ["rinse", "red fox", None, "", "it's", "lo"],
        "state": ["a", "b", None, "3", "true", "a"],
        "on": [True, False, None, True, True, False],
        "t": [datetime(2024, 3, 5, hour) if hour else None for hour in (3, 1, 0, 1, 9, 23)],
    }
)
RULES = [
    'load = "hi" if abs(x) > 2 or x is missing certainty 0.8\nload = 3\ns = true if load > 2',
    's = "a" if mode in ("rinse", "it\'s") and not on\ns = "b"\ns: "b", uncovered -> "c" if x <= 1',
    'state: "a", 3 -> "b" if speed != 6\nstate: "b" -> "null"\n`z z` = 1 if state == "b"',
    's = "a" if mode has "red fox" or shared_words(mode, "a fox") >= length(mode) / 4',
    's = "a" if t > date("2024-03-05 02:00+01:00") and hour(t) < min(speed, -x * 2, sqrt(x))',
    'time t\ngroup on\nhole 9000\nlabel s\ns = "a" if held_for(x > 1) < 2\ns = previous(s)',
    's = "a" if rolling_mean(x, 2) > rolling_spread(change(speed, 2), 3)\ns: "a" -> previous(s)',
    's = "a" if last_known(mode, 5) == previous(mode) or round(x + 1) not in (1, 2e3) # why',
]
MODEL = """\
:- ensure_loaded('heart.pl'). /* A comment. */ xstat s: [x, 1.0]. % Another.
xtype [name: n, base: numeric, domain: [-5 to 300.0, 400]].
xtype [name: d, base: symbolic, domain: [lo/1, rinse/2, 'red fox'/3], ordered: yes].
xattr [name: x, class: simple, type: n]. xattr [name: speed, class: simple, type: n].
xattr [name: mode, class: simple, type: d]. xattr [name: s, class: general, type: d, comm: out].
@Note(a = 'b') xattr [name: k, class: simple, type: n, callback: 'a.B'].
xschm a/'text': [x, speed, mode] ==> [k]. xschm b: [k, mode] ==> [s].
xrule a/1: [x in [0 to 3, 7], mode gte rinse] ==> [k set 1] **> [act] : b. # 0.4
xrule a/2: [speed gt x] ==> [k set 1]. # 0.4
xrule a/3: [x eq null, speed eq any] ==> [k set 2] : [b/1]. # 0.5
xrule b/1: [k lt 2, mode notin [lo to rinse]] ==> [s set [lo]].
"""
TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|-?\d+\.?\d*|\w+|==>|->|[<>=!]=|\s+|.""")
ODDITIES = ["0", "-0.0", "1e308", "5e-324", "100000", "9" * 400, '""', "''", "``", "\\", "\0", "ß"]


def mutated(text, words, random):
    """With a few tokens dropped, repeated, or replaced by others, most often of the same kind."""
    tokens = TOKEN.findall(text) or [""]
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        start = random.randrange(len(tokens))
        end = start + random.randrange(12)
        match random.randrange(8):
            case 0:
                tokens[start:end] = [""]
            case 1:
                tokens[start:end] = tokens[start:end] * random.choice([2, 3, 45])
            case 2:
                source = random.randrange(len(words))
                tokens[start:end] = words[source : source + random.randint(1, 12)]
            case 3:
                tokens[start] = random.choice(ODDITIES)
            case 4:
                lines = "".join(words).split("\n")
                tokens.append(f"\n{random.choice(lines)}")
            case _:
                alike = [word for word in words if kind(word) == kind(tokens[start])]
                tokens[start] = random.choice(alike or words)
    return "".join(tokens)


def kind(token):
    return token[:1].isalpha(), token[-1:].isdigit(), token[:1] in "'\"", token.isspace()


def fuzz(language, seconds):
    import atheris

    with atheris.instrument_imports(include=["lumpsplit"]):
        from lumpsplit import LumpsplitError, Rulebook
        from lumpsplit.rules.hmr.export import writing
        from lumpsplit.rules.hmr.reading import rules_of_hmr
        from lumpsplit.views.xtt2_drawing import xtt2_svg

    def use(text):
        source, book = rules_of_hmr(text) if language == "hmr" else text, None
        with suppress(LumpsplitError):
            book = Rulebook.parse(source)
        if book is None:
            assert language == "rules", "the translation doesn't parse"
            return
        xtt2_svg(book)
        labels = book.label(TABLE)
        book.audit(TABLE)
        exported = writing.to_hmr(book, TABLE)
        again = None
        with suppress(LumpsplitError):
            again = Rulebook.parse(rules_of_hmr(exported)).label(TABLE)
        assert again is not None and again.equals(labels), "the round trip differs"

    def run(content):
        with suppress(LumpsplitError):
            use(content.decode(errors="replace"))

    seeds = RULES
    if language == "hmr":
        seeds = [MODEL, *(Rulebook.parse(text).to_hmr().partition("\n\n")[2] for text in RULES[:3])]
    words = TOKEN.findall("\n".join(seeds))

    def mutate(content, most, seed):
        if seed % 4 == 0:
            return atheris.Mutate(content, most)
        return mutated(content.decode(errors="replace"), words, Random(seed)).encode()[:most]

    with TemporaryDirectory() as corpus:
        for number, text in enumerate(seeds):
            Path(corpus, str(number)).write_text(text, "utf-8")
        options = [f"-max_total_time={seconds}", "-timeout=10", "-max_len=6000", "-verbosity=0"]
        atheris.Setup(["", corpus, *options, "-print_final_stats=1"], run, custom_mutator=mutate)
        atheris.Fuzz()


def rule(condition):
    return f's = "a" if {condition}\n'


def xrules(conditions, n_rules, certainty=1):
    return "".join(
        f"xrule a/{at}: [{conditions}] ==> [k set 1]. # {certainty}\n" for at in range(n_rules)
    )


# What is done with each text, and the text: just past a limit, or far past it.
PAST_LIMITS = {
    "rules: lines": ("parse", lambda: rule("x > 1") * 50_001),
    "rules: characters": ("parse", lambda: "#" * 20_000_000),
    "rules: one statement": ("parse", lambda: rule(f"x in ({'1,' * 2_400_000}1)")),
    "rules: open brackets": ("parse", lambda: rule("(" * 4_900_000)),
    "rules: nesting": ("parse", lambda: rule("abs(" * 8_000 + "x" + ")" * 8_000 + " > 1")),
    "rules: nested and, or": ("parse", lambda: rule("(x and (x or " * 3_000 + "x" + "))" * 3_000)),
    "rules: terms": ("parse", lambda: rule("x + " * 12_000 + "x > 1")),
    "rules: words of a phrase": ("parse", lambda: rule(f'mode has "{"é " * 2_400_000}"')),
    "rules: length of a phrase": ("parse", lambda: rule(f'mode has "{"a" * 4_900_000}"')),
    "rules: window": ("parse", lambda: rule("rolling_mean(x, 100001) > 1")),
    "HMR: characters": ("read", lambda: "%" * 20_000_000),
    "HMR: statements": ("read", lambda: MODEL + xrules("x gt 1, speed lt 2", 80_000)),
    "HMR: one statement": ("read", lambda: MODEL + xrules(f"x in [{'1,' * 2_400_000}1]", 1)),
    "HMR: symbols": (
        "read",
        lambda: f"xtype [name: t, base: symbolic, domain: [{'a,' * 12_000}a]].",
    ),
    "HMR: rules that add up": ("read", lambda: MODEL + xrules("x gt 1", 31, 0.4)),
    "HMR: pairs of rules": ("read", lambda: MODEL + xrules("x gt 1", 1_001, 0.4)),
    "export: statements": ("write", lambda: rule("x > 1") * 20_001),
    "export: statements, once expanded": (
        "write",
        lambda: "".join(rule(f"a{at} > 1 and b{at} > 1 and c{at} > 1") for at in range(3_000)),
    ),
    "export: passes": ("write", lambda: "".join(f"s: {at} -> {at + 1}\n" for at in range(3_000))),
    "export: symbols": ("write", lambda: rule(f"mode in {tuple(map(str, range(10_001)))}")),
}


def refuse(name):
    """Print the CPU seconds until the refusal; an export's start from the parsed rulebook."""
    from lumpsplit import LumpsplitError, Rulebook
    from lumpsplit.rules.hmr.export.writing import to_hmr
    from lumpsplit.rules.hmr.reading import rules_of_hmr

    step, make = PAST_LIMITS[name]
    given = Rulebook.parse(make()) if step == "write" else make()
    start = process_time()
    try:
        {"parse": Rulebook.parse, "read": rules_of_hmr, "write": to_hmr}[step](given)
    except LumpsplitError as error:
        print(f"{process_time() - start:.2f} | {str(error).splitlines()[0][:90]}")


def limits():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    def row(name):
        command = [sys.executable, "-m", "benchmarks.fuzzing", "refuse", name]
        done = subprocess.run(command, cwd=ROOT, preexec_fn=cap, capture_output=True, text=True)
        return name, done.stdout.strip() or f"| NOT REFUSED {done.stderr[-200:]!r}"

    print_table(["Past the limit", "CPU seconds", "Message"], map(row, PAST_LIMITS))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["rules" | "hmr" as language, *seconds]:
            fuzz(language, int(seconds[0]) if seconds else 600)
        case ["limits"]:
            limits()
        case ["refuse", name]:
            refuse(name)
        case _:
            sys.exit(__doc__)
