"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import atexit
import gc
import io
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from lumpsplit.cli.commands import (
    bands,
    checking,
    clustering,
    confusion,
    deciding,
    explaining,
    exporting,
    labelling,
    lanes,
    reviewing,
    serving,
    times,
)
from lumpsplit.cli.output import reporting, tell
from lumpsplit.cli.reading import with_read_options
from lumpsplit.errors import LumpsplitError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    reviewing.demo,
    reviewing.review,
    reviewing.show,
    reviewing.rows,
    confusion.overlaps,
    confusion.suspects,
    serving.serve,
    deciding.accept,
    deciding.reject,
    deciding.merge,
    deciding.lock,
    deciding.unlock,
    deciding.roles,
    deciding.auto,
    deciding.mend,
    deciding.undo,
    labelling.label,
    labelling.audit,
    times.times,
    checking.check,
    exporting.export,
    explaining.explain,
    clustering.cluster,
    lanes.lanes,
    bands.bands,
):
    app.command()(with_read_options(command))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lumpsplit {version('lumpsplit')}")
        raise typer.Exit


@app.callback()
def _lumpsplit(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Check categories against the data: which to split, which to merge, and why.

    To see it work, run: lumpsplit demo
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit. Typer ends quietly on Ctrl-C and on a closed pipe."""
    # Collecting garbage on exit, among all that was imported, takes a fifth of a small review.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every label
    # An exception lets a half-written file be cleared away, which the signal alone would not.
    earlier_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with reporting():
            # A glob is one argument, which the reader expands.
            app(arguments, prog_name="lumpsplit", windows_expand_args=False)
    except LumpsplitError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
