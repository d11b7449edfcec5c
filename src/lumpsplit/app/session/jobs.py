"""Work that someone waits for, who can see how far it is and call it off.

A thread can't be stopped from outside, so the waiter is let go at once and the work ends at its
next stage. Work that would change something calls `commit` first, after which it runs to its end.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Lock, Thread, get_ident
from typing import Any

from lumpsplit import progress

_running: ContextVar["Job | None"] = ContextVar("job", default=None)


class Cancelled(BaseException):
    """Like an interrupt, it must pass through code that handles errors."""


class Dropped(Exception):
    """The waiter no longer wants the result."""


class Job:
    def __init__(self) -> None:
        self.doing = "Working"
        self._began = time.monotonic()
        self._lock, self._over = Lock(), Event()
        self._cancelled = self._committed = False
        self._result: Any = None
        self._error: BaseException | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def run(self, work: Callable[[], Any]) -> Any:
        """The work's result or its error, unless it is cancelled or dropped first."""
        Thread(target=self._work, args=[work], daemon=True).start()
        self._over.wait()
        if self._error:
            raise self._error
        return self._result

    def commit(self) -> None:
        with self._lock:
            self._stop_if_cancelled()
            self._committed = True

    def cancel(self) -> None:
        with self._lock:
            if not self._committed:
                self._cancelled = True
                self._end(error=Cancelled())

    def drop(self) -> None:
        """Let the waiter go, and the work go on: what it works out may be wanted later."""
        with self._lock:
            self._end(error=Dropped())

    def hear(self, record: logging.LogRecord) -> None:
        self._stop_if_cancelled()
        self.doing = record.getMessage()

    def _work(self, work: Callable[[], Any]) -> None:
        _running.set(self)
        result, error = None, None
        try:
            result = work()
        except BaseException as raised:
            error = raised
        with self._lock:
            self._end(result, error)

    def _end(self, result: Any = None, error: BaseException | None = None) -> None:
        if not self._over.is_set():
            self._result, self._error = result, error
            self._over.set()

    def _stop_if_cancelled(self) -> None:
        if self._cancelled:
            raise Cancelled


class _Listener(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if job := _running.get():
            job.hear(record)


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._thread = get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and record.name != progress.LOGGER.name:
            self.lines.append(record.getMessage())


@contextmanager
def listening() -> Iterator[None]:
    """Pass each stage to the job in whose thread it begins, and no further."""
    library, stages, listener = logging.getLogger("lumpsplit"), progress.LOGGER, _Listener()
    level = library.level
    library.setLevel(logging.DEBUG)
    stages.addHandler(listener)
    stages.propagate = False
    try:
        yield
    finally:
        stages.propagate = True
        stages.removeHandler(listener)
        library.setLevel(level)


@contextmanager
def noting() -> Iterator[list[str]]:
    """What the library logs for the user in this thread, meanwhile."""
    library, notes = logging.getLogger("lumpsplit"), _Notes()
    library.addHandler(notes)
    try:
        yield notes.lines
    finally:
        library.removeHandler(notes)
