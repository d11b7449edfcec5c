"""Results go to standard output; progress, notes and errors go to standard error."""

from __future__ import annotations

import json
import logging
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lumpsplit import progress
from lumpsplit.views.wording import printable, printable_lines

if TYPE_CHECKING:
    from rich.status import Status
    from rich.text import Text

    from lumpsplit.workflow.review import Review

_SECONDS_OF_SILENCE = 3


class _Messages(logging.Handler):
    """Shows stages as a spinner on a terminal, and elsewhere as a line every few seconds."""

    def __init__(self) -> None:
        super().__init__()
        self.last_spoke = time.monotonic()
        self._spinner: Status | None = None

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.name != progress.LOGGER.name:
            tell(message)
        elif sys.stderr.isatty():
            self._spin(message)
        elif time.monotonic() - self.last_spoke >= _SECONDS_OF_SILENCE:
            tell(f"{message}...")
            self.last_spoke = time.monotonic()

    def _spin(self, message: str) -> None:
        from rich.console import Console
        from rich.text import Text

        doing = Text(printable(message), no_wrap=True, overflow="ellipsis")
        if self._spinner is None:
            self._spinner = Console(stderr=True).status(doing)
            self._spinner.start()
        self._spinner.update(doing)

    def stop_spinner(self) -> None:
        if self._spinner is not None:
            self._spinner.stop()
            self._spinner = None


_MESSAGES = _Messages()


@contextmanager
def reporting() -> Iterator[None]:
    """Show what the library logs while a command runs."""
    logger = logging.getLogger("lumpsplit")
    level = logger.level
    _MESSAGES.last_spoke = time.monotonic()
    logger.setLevel(logging.DEBUG)
    logger.addHandler(_MESSAGES)
    try:
        yield
    finally:
        _MESSAGES.stop_spinner()
        logger.removeHandler(_MESSAGES)
        logger.setLevel(level)


def tell(message: str) -> None:
    _MESSAGES.stop_spinner()
    print(printable_lines(message), file=sys.stderr, flush=True)


def print_text(text: str | Text) -> None:
    _MESSAGES.stop_spinner()
    if isinstance(text, str):
        print(text, flush=True)
    else:
        from rich.console import Console

        Console().print(text, soft_wrap=True)


def print_json(record: dict[str, Any]) -> None:
    print_text(json.dumps(record, indent=2))


def print_file(content: str) -> None:
    """Byte for byte into a pipe or a file, but made harmless for a terminal."""
    _MESSAGES.stop_spinner()
    if sys.stdout.isatty():
        print_text(printable_lines(content.rstrip()))
    else:
        sys.stdout.buffer.write(content.encode())
        sys.stdout.buffer.flush()


def print_review(review: Review, folder: str, as_json: bool, *, everything: bool = False) -> None:
    from lumpsplit.views.text.records import review_record
    from lumpsplit.views.text.terminal import summary

    if as_json:
        print_json(review_record(review.overview()))
    else:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        print_text(summary(review.overview(), folder, everything=everything, width=width))
