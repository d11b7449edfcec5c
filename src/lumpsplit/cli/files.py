"""Find a command's rulebook, and keep its output off its inputs."""

import os
from pathlib import Path
from typing import Any

from typer import Option

from lumpsplit.cli import options
from lumpsplit.cli.output import tell

# Spelt out here because importing `workflow` loads Numba, which `label` must not wait for.
RULEBOOK = "rulebook.rules"


def file_option(description: str, metavar: str = "FILE") -> Any:
    return Option(metavar=metavar, parser=options.path, help=description)


def is_folder(path: str) -> bool:
    return os.path.isdir(os.path.expanduser(path))  # noqa: PTH111, PTH112 (these never raise)


def rules_file(path: str) -> str:
    """The file itself, or the rulebook in a review folder."""
    return str(Path(path, RULEBOOK)) if is_folder(path) else path


def check_output(out: str, *inputs: str) -> None:
    """Before any work is done."""
    from lumpsplit.data.io.outputs import refuse_to_replace  # Polars is slow to import

    refuse_to_replace(out, *inputs)


def write_text(content: str, out: str) -> None:
    from lumpsplit.data.io.writing import replacing

    with replacing(out) as temporary:
        temporary.write_bytes(content.encode())
    tell(f"Wrote {out}.")
