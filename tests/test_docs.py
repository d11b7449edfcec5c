"""Each page of the manual, followed from top to bottom in a folder of its own."""

import ast
import inspect
import re
import shlex
import shutil
import subprocess
import sysconfig
from os import pathsep
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import polars as pl
import pytest
from typer.main import get_command

import lumpsplit as ls
from benchmarks.lanes import simulated_road
from lumpsplit.cli import app, main
from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.demo.shearer import simulate_shift
from tests.optional import optional

ROOT = Path(__file__).parents[1]
DOCS, SOURCE = ROOT / "docs", ROOT / "src" / "lumpsplit"
PAGES = sorted(page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md"))

LANGUAGES = ("python", "sh", "rules", "text")
FENCE = re.compile(r'^ *```(\w*)(?: title="(.*?)")?\n(.*?)^ *```$', re.MULTILINE | re.DOTALL)
NOT_RUN = re.compile(r"Not run by the tests: .*(install|server|cluster|download)")
BEYOND_THE_FOLDER = re.compile(r"pip install| serve\b|scheduler|text.model")
PLAIN_COMMAND = re.compile(r"lumpsplit ('[^']*'|[^$`|&;<>*?~'])*")
INLINE_CALL = re.compile(r"(?<!`)`([\w.]+\([^`]*\))`")
NUMBER_OR_ID = re.compile(r"\b[0-9a-f]{6}\b|\d[\d,.]*")


class Block(NamedTuple):
    language: str
    title: str
    code: str
    line: int


def blocks_of(text):
    return [
        Block(found[1], found[2] or "", dedent(found[3]), text.count("\n", 0, found.start()) + 1)
        for found in FENCE.finditer(text)
    ]


def run_shell(code):
    """Plain lumpsplit commands run in this process, which saves seconds of start-up for each."""
    lines = [line for line in code.replace("\\\n", " ").splitlines() if line.strip()]
    if not all(PLAIN_COMMAND.fullmatch(line) for line in lines):
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", code], check=True)
        return
    for line in lines:
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line, comments=True)[1:])
        assert stopped.value.code == 0, line


def wording(output):
    """Its lines, less what another platform or version of a library might change."""
    return {" ".join(NUMBER_OR_ID.sub("0", line).split()) for line in output.splitlines()} - {""}


def fits(call, function):
    """A call must bind. A method shown with no object is a signature, names and defaults too."""
    real = inspect.signature(function)
    real = real.replace(parameters=[p for p in real.parameters.values() if p.name != "self"])
    keywords = {each.arg: ast.unparse(each.value) for each in call.keywords}
    try:
        shown = real.bind(*map(ast.unparse, call.args), **keywords).arguments
    except TypeError:
        return False
    if isinstance(call.func, ast.Attribute) or inspect.isclass(function):
        return True
    defaults = {
        name: "..." if each.default is each.empty else repr(each.default)
        for name, each in real.parameters.items()
    }
    return all(
        text == (defaults[name] if name in keywords else name) for name, text in shown.items()
    )


def wrong_calls(text):
    """Those in running text that name a public function or method, and fit none of that name."""
    public = [getattr(ls, name) for name in ls.__all__]
    for code in INLINE_CALL.findall(text):
        name = code.split("(")[0].split(".")[-1]
        owners = [ls] if code.startswith("ls.") else [ls, *filter(inspect.isclass, public)]
        functions = list(filter(callable, (getattr(owner, name, None) for owner in owners)))
        if functions and not any(fits(ast.parse(code, mode="eval").body, f) for f in functions):
            yield code


@pytest.fixture(scope="session")
def mentioned_files(tmp_path_factory):
    """The tutorials' scripts, and what stands for the reader's own files on the other pages."""
    folder = tmp_path_factory.mktemp("manual")
    for script in (ROOT / "examples").glob("*.py"):
        shutil.copy(script, folder)

    book, log, later = engineers_rulebook(), *(simulate_shift(s).readings[:1500] for s in (0, 1))
    log.write_csv(folder / "log.csv")
    later.write_csv(folder / "next_log.csv")
    log.with_columns(machine=pl.int_range(1500) // 750).write_parquet(folder / "log.parquet")
    (folder / "machine.rules").write_text(str(book), "utf-8")

    for name, readings in (("pumps.csv", log), ("next_week.csv", later)):
        book.apply(readings).drop("timestamp").write_csv(folder / name)
    (folder / "pump.rules").write_text('state = "off" if speed < 1\nstate = "on"\n', "utf-8")

    road = simulated_road(0, n_traces=40)
    feet = {"y": pl.col("along") / 0.3048, "x": pl.col("offset") / 0.3048}
    road.select(car="trace", **feet).write_csv(folder / "tracks.csv")
    return folder


@pytest.fixture
def follow(mentioned_files, tmp_path, monkeypatch, capfd):
    """Run a page's examples as a reader would, with the environment activated."""
    monkeypatch.chdir(shutil.copytree(mentioned_files, tmp_path / "reader"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=pathsep)

    def follow(text, page="page.md"):
        names, printed = {}, ""
        for language, title, code, line in blocks_of(text):
            where = f"{page}, line {line}"
            assert language in LANGUAGES, f"{where}: not in {LANGUAGES}"
            if title.startswith("Output"):
                assert not wording(code) - wording(printed), f"{where}: it printed\n{printed}"
            elif language == "rules":
                ls.Rulebook.parse(code)
            elif language != "text" and not NOT_RUN.match(title):
                assert not BEYOND_THE_FOLDER.search(code), f"{where}: say why it is not run"
                if "DTC(" in code:
                    optional("torch")
                if language == "sh":
                    run_shell(code)
                else:
                    exec(compile("\n" * line + code, DOCS / page, "exec"), names)
                printed = capfd.readouterr().out

    return follow


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("page", PAGES)
def test_a_page_runs_as_written(page, follow):
    text = (DOCS / page).read_text("utf-8")
    assert text.count("```") == 2 * len(blocks_of(text)), "a block's first line is not understood"
    follow(text, page)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("```python\nundefined\n```", NameError),
        ('```python title="Not run by the tests: too slow"\nundefined\n```', NameError),
        ("```sh\nlumpsplit show nowhere\n```", AssertionError),
        ("```sh\nfalse | cat\ntrue\n```", subprocess.CalledProcessError),
        ("```rules\nstate = = 1\n```", ls.LumpsplitError),
        ('```sh\necho one\n```\n```text title="Output"\ntwo\n```', AssertionError),
        ("```sh\necho pip install .\n```", AssertionError),
        ("```console\n$ true\n```", AssertionError),
    ],
)
def test_a_broken_example_is_noticed(text, error, follow):
    with pytest.raises(error):
        follow(text)


@pytest.mark.parametrize("page", PAGES)
def test_signatures_are_the_real_ones(page):
    assert not list(wrong_calls((DOCS / page).read_text("utf-8")))


@pytest.mark.parametrize(
    "code",
    [
        "pair(first, second, together=True)",
        "pair(first, second)",
        "merge(labels, title=None)",
        "reject(recommendation)",
        "held_out_scores(X, y, folds=3)",
        "ls.load_bands('amps', rated=200)",
    ],
)
def test_a_wrong_signature_is_noticed(code):
    assert list(wrong_calls(f"Call `{code}`, and then `undo()`.")) == [code]


def test_the_api_page_has_every_public_name():
    listed = re.findall(r"^::: lumpsplit\.(\w+)", (DOCS / "api.md").read_text("utf-8"), re.M)
    assert sorted(listed) == sorted(ls.__all__)


def test_the_command_line_page_has_every_command_and_option():
    text = (DOCS / "cli.md").read_text("utf-8")
    for name, command in get_command(app).commands.items():
        assert f"`{name} " in text
        options = {option for each in command.params for option in each.opts if option[0] == "-"}
        assert options <= set(re.findall(r"--[\w-]+", text)), name


@pytest.mark.parametrize("page", ["papers.md", "architecture.md"])
def test_the_functions_that_a_page_names_exist(page):
    """By their source, since importing some takes an extra."""
    names = re.findall(r"`([a-z]+(?:\.\w+)+)`", (DOCS / page).read_text("utf-8"))
    inside = [name.split(".") for name in names if (SOURCE / name.split(".")[0]).is_dir()]
    assert inside
    for parts in inside:
        path = SOURCE
        while path.is_dir():
            path /= parts.pop(0)
        source = path.with_suffix(".py").read_text("utf-8")
        for name in parts:
            assert re.search(rf"(def|class) {name}\b", source), f"{path.name} has no {name}"
