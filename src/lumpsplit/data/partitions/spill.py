"""Keep series for later: in memory while they are few, and then in a scratch file."""

import math
import tempfile
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from threading import Lock
from typing import IO, Any

import polars as pl

from lumpsplit.errors import LumpsplitError

BYTES_IN_MEMORY = 32 << 20
_BYTES_UNPACKED = 512 << 20  # of a scratch file; packing the rest saves room but takes time

Kept = Callable[[], pl.Series]


def frame_of(columns: Iterable[pl.Series], rows: int) -> pl.DataFrame:
    """A frame that has its rows even if it has no columns, and keeps a blank name."""
    chosen = {column.name: column for column in columns}
    return pl.DataFrame(chosen) if chosen else pl.DataFrame(height=rows)


@dataclass(frozen=True)
class KeptRows:
    """Some rows of a table, whose columns can be fetched one by one."""

    columns: Mapping[str, Kept]
    rows: int

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        names = self.columns if columns is None else columns
        return frame_of((self.columns[name]().alias(name) for name in names), self.rows)


class SpillStore:
    """The scratch file has no name, so that even a killed process leaves nothing behind."""

    def __init__(self, *, spills: bool = True) -> None:
        self._room = BYTES_IN_MEMORY if spills else math.inf
        self._file: IO[bytes] | None = None
        self._size = 0
        self._lock = Lock()

    def keep(self, series: pl.Series) -> Kept:
        self._room -= series.estimated_size()
        if self._room >= 0 or series.dtype == pl.Object:
            return lambda: series
        packing: Any = "lz4" if self._size > _BYTES_UNPACKED else "uncompressed"
        packed = series.to_frame("values").write_ipc(None, compression=packing).getbuffer()
        return partial(self._fetch, series.name, self._append(packed), len(packed))

    def keep_rows(self, frame: pl.DataFrame) -> KeptRows:
        return KeptRows({column.name: self.keep(column) for column in frame}, frame.height)

    def _append(self, content: memoryview) -> int:
        try:
            with self._lock:
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as we)
                    weakref.finalize(self, self._file.close)
                start = self._file.seek(0, 2)
                self._size = start + self._file.write(content)
                self._file.flush()
                return start
        except OSError as error:
            raise LumpsplitError(
                f"Can't write a scratch file in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error

    def _fetch(self, name: str, start: int, size: int) -> pl.Series:
        assert self._file is not None
        with self._lock:
            self._file.seek(start)
            packed = self._file.read(size)
        return pl.read_ipc(BytesIO(packed)).to_series().alias(name)
