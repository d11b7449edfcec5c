"""Read the text of a rules file."""

import json
from os import PathLike

from lumpsplit.data.io.paths import expanded
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.syntax.parsing import MAX_CHARACTERS, line_name

_MAX_BYTES = 4 * MAX_CHARACTERS


def read_rules(path: str | PathLike[str]) -> str:
    """The file's text with its own line ends, from UTF-8 or UTF-16."""
    try:
        with expanded(path).open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise LumpsplitError(
            f"Can't read the rules in {path}: {error.strerror}. Check the path."
        ) from None
    if len(content) > _MAX_BYTES:
        raise LumpsplitError(f"{path} is too large for a rulebook. Check that it holds rules.")
    try:
        # Despite its home, this tells the Unicode encodings apart for any text.
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LumpsplitError(
            f"{line_name(str(path), line)}: This is not UTF-8 text. Save the rules as UTF-8."
        ) from None
