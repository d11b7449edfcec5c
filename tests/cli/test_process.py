"""What a command imports, what it says while it works, and how it ends."""

import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import lumpsplit
from lumpsplit.cli import main, output
from lumpsplit.progress import stage


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize(
    ("command", "absent"),
    [
        ("--help", {"polars", "numpy"}),
        ("label table.csv --rules . --out out.csv", {"numba", "sklearn", "scipy", "plotly"}),
    ],
)
def test_quick_commands_skip_slow_imports(table, tmp_path, command, absent):
    (tmp_path / "rulebook.rules").write_text('side = "west" if x < 6\n')
    done = python("-X", "importtime", "-m", "lumpsplit", *command.split(), cwd=tmp_path, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "typer" in imported
    assert not imported & absent


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "a.rules").write_text('side = "any"\n')
    reader, writer = os.pipe()
    os.close(reader)
    done = python("-m", "lumpsplit", "export", tmp_path / "a.rules", "--to", "rules", stdout=writer)
    os.close(writer)
    assert done.stderr == b""


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("lumpsplit.workflow.review.load", interrupted)
    assert "Traceback" not in run("show", "r", exits=(130,)).err


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_sigterm_stops_a_write_and_leaves_no_file(tmp_path, out):
    (tmp_path / "a.rules").write_text('side = "any"\n')
    (tmp_path / "in.csv").write_text("x\n1\n")
    endless = f"""
import itertools, os, signal, time
from lumpsplit.cli import main
from lumpsplit.rules.engine import streaming

def labelled(*arguments, real=streaming.labelled, **options):
    frame = next(real(*arguments, **options))
    for at in itertools.count():
        if at == 3:
            os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.01)
        yield frame

streaming.labelled = labelled
main("label in.csv --rules a.rules --out {out}".split())
"""
    done = python("-c", endless, cwd=tmp_path, timeout=60)
    assert (done.returncode, done.stderr) == (128 + signal.SIGTERM, b"")
    assert {file.name for file in tmp_path.iterdir()} == {"a.rules", "in.csv"}


def test_a_glob_stays_one_argument_on_windows(run, monkeypatch):
    Path("a.rules").write_text('side = "any"\n')
    for name in ("day1.csv", "day2.csv"):
        Path(name).write_text("x\n1\n")
    windows = Mock(wraps=os, environ=os.environ)
    windows.name = "nt"
    monkeypatch.setattr("typer.core.os", windows)
    monkeypatch.setattr(sys, "argv", ["ls", "label", "day*.csv", "--rules=a.rules", "--out=o.csv"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert Path("o.csv").read_text() == "x,side\n1,any\n1,any\n"


def test_kernels_compile_with_nowhere_to_cache_them(tmp_path):
    """A file where each cache's folder would be stops even root from writing."""
    package = tmp_path / "lumpsplit"
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(lumpsplit.__file__).parent, package, ignore=caches)
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    code = "import lumpsplit as ls; ls.review; ls.SOM().fit([[0.0], [1.0], [5.0], [6.0]])"
    done = python("-c", code, cwd=tmp_path, env={"HOME": os.devnull, "PYTHONPATH": str(tmp_path)})
    assert done.returncode == 0, done.stderr


def test_version(run):
    assert run("--version").out.startswith("lumpsplit 0.")


def test_only_long_work_prints_its_stages(run, table, monkeypatch):
    Path("a.rules").write_text('side = "any"\n')
    monkeypatch.setattr(output, "_SECONDS_OF_SILENCE", 60)
    assert run("audit", "table.csv", "--rules", "a.rules").err == ""
    monkeypatch.setattr(output, "_SECONDS_OF_SILENCE", 0)
    stages = run("audit", "table.csv", "--rules", "a.rules").err
    assert stages == "Reading the table...\nAudited 500 rows...\n"


def test_a_terminal_gets_a_spinner_and_its_cursor_back(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with output.reporting():
        stage("Split [red]")
    assert "Split [red]" in terminal.getvalue()
    assert "\x1b[?25h" in terminal.getvalue()
