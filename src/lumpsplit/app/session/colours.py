"""The colours that the workbench has given a review's labels, kept beside the review.

They depend on the order in which names came and went. A review is whole without them, so a file
that can't be read or written is no error.
"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from lumpsplit.data.io.writing import replacing
from lumpsplit.errors import LumpsplitError
from lumpsplit.views.palette import Palette
from lumpsplit.views.style import MOST_PARTS

_FILE = "colours.json"
_COLOURS = TypeAdapter(dict[str, Annotated[int, Field(ge=0, lt=MOST_PARTS)]])


def saved_colours(folder: Path) -> Palette:
    try:
        return dict(_COLOURS.validate_json((folder / _FILE).read_bytes()).items())
    except (OSError, ValidationError):
        return {}


def save_colours(folder: Path, palette: Palette) -> None:
    named = {name: colour for name, colour in palette.items() if name is not None}
    with suppress(LumpsplitError), replacing(folder / _FILE) as file:
        file.write_bytes(_COLOURS.dump_json(named))
