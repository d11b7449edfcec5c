"""The command that writes rules for a signal's load bands."""

from typing import Annotated

from typer import Argument, Option

from lumpsplit.cli.options import Json
from lumpsplit.cli.output import print_file, print_json


def bands(
    column: Annotated[str, Argument(metavar="COL", help="The signal, such as a motor's current.")],
    nominal: Annotated[float, Option(metavar="N", help="Its nominal value, in its own units.")],
    edge: Annotated[
        list[float] | None,
        Option(metavar="PERCENT", help="A cut, instead of 10, 40, 80 and 100. Repeatable."),
    ] = None,
    name: Annotated[
        list[str] | None, Option("--name", metavar="NAME", help="One for each band, lowest first.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="NAME", help="What the rules set; COL_load by default.")
    ] = None,
    signed: Annotated[
        bool, Option("--signed", help="Count a negative reading as low, not by its size.")
    ] = False,
    json: Json = False,
) -> None:
    """Print rules that cut a signal into load bands."""
    from lumpsplit.rules.bands import EDGES, load_bands

    book = load_bands(
        column, nominal, edges=edge or EDGES, names=name, target=target, signed=signed
    )
    if json:
        print_json({"target": book.target, "text": str(book)})
    else:
        print_file(str(book))
