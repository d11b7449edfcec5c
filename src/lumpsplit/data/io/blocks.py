"""Read a file a block at a time: unzipped, as UTF-8, and cut between lines."""

import codecs
import gzip
import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import IO

from lumpsplit.data.io.options import remedy
from lumpsplit.data.notes import Notes
from lumpsplit.errors import LumpsplitError

BLOCK_BYTES = 16 << 20
NOT_TEXT = "It is not text. Save the table as CSV, Excel or Parquet."

_GZIP_START = b"\x1f\x8b"
_HEAD_LINES, _SAMPLE_LINES = 10, 1_000
_FIGURES = re.compile(rb"(?<![\x80-\xff])[\d.:-]+")  # in GB18030 a digit may be part of a letter
# A lone `£` or `³` fits dozens of code pages. A little English tips those to the Western one,
# and a few words of any other language outweigh it.
_LEAD_IN = b"The rest of the table is this.\n"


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

    def __init__(self, content: Bytes, encoding: str | None, notes: Notes) -> None:
        self._content = content
        self._encoding = codecs.lookup(encoding or _find_encoding(content)).name
        if encoding is None and not self._encoding.startswith("utf"):
            kind = f"is not UTF-8; if letters look wrong, use {remedy('encoding', 'NAME')}. Read as"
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
        if self._encoding in ("utf-8", "utf-8-sig"):
            yield next(blocks).removeprefix(codecs.BOM_UTF8)
            yield from blocks
        else:
            yield from map(str.encode, codecs.iterdecode(blocks, self._encoding))


def _find_encoding(content: Iterable[bytes]) -> str:
    block = next((block for block in content if not block.isascii()), None)
    if block is None:
        return "utf-8"
    import chardet

    is_wide = b"\0" in block[:100]  # such text can't be cut at the byte that ends a line
    sample = block if is_wide else _as_prose(block)
    # An old printer's code page would claim many a table whose only such letter is `ö`.
    found = chardet.detect(sample, prefer_superset=True, exclude_encodings=["hp-roman8"])
    if found["encoding"] is None:
        raise LumpsplitError(NOT_TEXT)
    return found["encoding"]


def _as_prose(block: bytes) -> bytes:
    """What chardet is shown. It knows languages, and figures and repeats outweigh their letters."""
    informative = islice(filterfalse(bytes.isascii, BytesIO(block)), _SAMPLE_LINES)
    lines = chain([_LEAD_IN], islice(BytesIO(block), _HEAD_LINES), informative)
    return b"".join(dict.fromkeys(_FIGURES.sub(b"", line) for line in lines))
