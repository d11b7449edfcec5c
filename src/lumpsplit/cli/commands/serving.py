"""The command that opens the workbench."""

import signal
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from lumpsplit.cli.options import path
from lumpsplit.cli.output import print_text, tell
from lumpsplit.extras import require


def serve(
    source: Annotated[
        str | None,
        Argument(
            metavar="[DIR|DATA]", parser=path, help="A review folder, a folder of them, or a table."
        ),
    ] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="By default, any that is free.")
    ] = 0,
) -> None:
    """Review in a browser, with no code. Open the address that this prints."""
    for package in ("dash", "waitress"):
        require(package, "workbench", "The workbench")
    from lumpsplit.app.server import opened

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are cleared away
    with suppress(KeyboardInterrupt), opened(source, port) as workbench:
        tell("Open this address in a browser, and keep it to yourself. Ctrl-C stops the workbench.")
        print_text(workbench.address)
        workbench.run()
