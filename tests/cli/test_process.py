"""What a command imports, what it says while it works, and how it ends."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lumpsplit.cli import output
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
