"""Give every command that reads a table the options that say how."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from lumpsplit.data.io.options import TableFile

_OPTIONS = {
    "sheet": ("NAME|N", "The workbook's sheet, if not the first with a table."),
    "encoding": ("NAME", "The text's encoding, such as cp1251."),
    "date_order": ("dmy|mdy|ymd", "How to read a date like 01/02/2024."),
    "decimal": (".|,", "The decimal mark in a number like 1.234."),
    "header": ("yes|no|LINE", "Whether the table has a header, or on which line."),
    "long": ("TAG,VALUE|no", "The columns to pivot, if each reading has its own row."),
}
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False, "none": False, "0": False}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command, whose `data` then carries them. One with no `data` stays as it is."""
    signature = inspect.signature(command, eval_str=True)
    if "data" not in signature.parameters:
        return command

    @wraps(command)
    def run(data: str, header: str | None, long: str | None, **arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in _OPTIONS.keys() - {"header", "long"}}
        options["long"] = None if long is None else _ANSWERS.get(long, tuple(long.split(",")))
        command(data=TableFile(data, header=_header(header), **options), **arguments)

    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                str | None, Option(f"--{name}".replace("_", "-"), metavar=metavar, help=text)
            ],
        )
        for name, (metavar, text) in _OPTIONS.items()
    ]
    parameters = [*signature.parameters.values(), *added]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _header(answer: str | None) -> bool | int | str | None:
    """Any other answer is passed on, to be refused with the choices."""
    if answer is None:
        return None
    return _ANSWERS.get(answer.lower(), int(answer) if answer.isdecimal() else answer)
