"""Read a file a block at a time: unzipped, as UTF-8, and cut between lines."""

import codecs
import gzip
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO

from lumpsplit.data.notes import Notes
from lumpsplit.errors import LumpsplitError

BLOCK_BYTES = 16 << 20
NOT_TEXT = "It is not text. Save the table as CSV, Excel or Parquet."

_GZIP_START = b"\x1f\x8b"
_SAMPLE_BYTES = 1 << 18
# Among all code pages, a few accents in a table of numbers are often taken for Chinese.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


class Bytes:
    """A file's content, which can be gone through many times."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._piped = None if file.is_file() else file.read_bytes()  # a pipe gives it only once
        with self._open() as raw:
            self.zipped = raw.read(2) == _GZIP_START
        with self._open() as raw:
            if not (gzip.GzipFile(fileobj=raw) if self.zipped else raw).read(1):
                raise LumpsplitError("It is empty. Save or export the table again.")

    def __iter__(self) -> Iterator[bytes]:
        with self._open() as raw:
            plain = gzip.GzipFile(fileobj=raw) if self.zipped else raw
            yield from iter(partial(plain.read, BLOCK_BYTES), b"")

    def _open(self) -> IO[bytes]:
        return self._file.open("rb") if self._piped is None else BytesIO(self._piped)


class Text:
    """The content as UTF-8, in blocks of whole lines."""

    def __init__(self, content: Bytes, notes: Notes) -> None:
        self._content = content
        self._encoding = _find_encoding(content)
        if not self._encoding.lower().startswith("utf"):
            kind = "is not UTF-8; if letters look wrong, save it as UTF-8. Read as"
            notes.add(kind, self._encoding)

    def __iter__(self) -> Iterator[bytes]:
        rest, has_line_feeds = b"", False
        for block in self._recoded():
            block = rest + block.replace(b"\0", b"")  # padding of fixed-width exports
            has_line_feeds = has_line_feeds or b"\n" in block
            if not has_line_feeds:
                block = block.replace(b"\r", b"\n")
            end = block.rfind(b"\n") + 1
            rest = block[end:]
            if end:
                yield block[:end]
        if rest:
            yield rest

    def _recoded(self) -> Iterator[bytes]:
        blocks = iter(self._content)
        if self._encoding == "utf-8":
            yield next(blocks).removeprefix(codecs.BOM_UTF8)
            yield from blocks
        else:
            yield from map(str.encode, codecs.iterdecode(blocks, self._encoding))


def _find_encoding(content: Iterable[bytes]) -> str:
    """UTF-8 if all of it is; or else a guess from the start and from where it first is not."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    for at, block in enumerate(content):
        try:
            if not block.isascii() or decoder.getstate()[0]:
                decoder.decode(block)
        except UnicodeDecodeError as error:
            start = 0 if at == 0 and error.start < _SAMPLE_BYTES else max(error.start - 64, 0) & ~1
            return _guess(error.object[start : error.start + _SAMPLE_BYTES & ~1])
    return _guess(decoder.getstate()[0] + b"\n") if decoder.getstate()[0] else "utf-8"


def _guess(sample: bytes) -> str:
    import chardet

    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise LumpsplitError(NOT_TEXT)
    # Plain UTF-8 is passed on unread, and its bad bytes would get past.
    return "utf-8-sig" if found["encoding"] == "utf-8" else found["encoding"]
