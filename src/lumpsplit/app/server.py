"""Put the workbench together, and serve it on this machine only."""

import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from secrets import token_urlsafe
from threading import Thread
from typing import NamedTuple

from dash import Dash
from waitress import create_server

from lumpsplit.app import frame, wiring
from lumpsplit.app.bench import Bench
from lumpsplit.app.guard import RequestGuard
from lumpsplit.app.routes import routes
from lumpsplit.app.session.jobs import listening
from lumpsplit.app.session.store import ReviewStore
from lumpsplit.app.uploads import MOST_UPLOAD_BYTES
from lumpsplit.errors import LumpsplitError

_LOOPBACK = "127.0.0.1"
_THREADS = 24  # a request that waits for long work holds one
_HERE = Path(__file__).parent


class Workbench(NamedTuple):
    address: str
    run: Callable[[], None]  # until an interrupt


@contextmanager
def opened(given: str | None, port: int) -> Iterator[Workbench]:
    """`given` is a review folder, a folder of them or a table. Port 0 is any that is free."""
    with closing(_listener(port)) as listener, closing(ReviewStore(given)) as store, listening():
        token, port = token_urlsafe(24), listener.getsockname()[1]
        # It would report each moment in which its threads are busy.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            application(Bench(store), token, port),
            sockets=[listener],
            threads=_THREADS,
            max_request_body_size=MOST_UPLOAD_BYTES + 1,
            ident=None,
        )
        # scikit-learn takes a second to import, which would fall on someone's click.
        Thread(target=import_module, args=["lumpsplit.cluster.exclus.estimator"]).start()
        yield Workbench(f"http://{_LOOPBACK}:{port}/{token}/", server.run)


def application(bench: Bench, token: str, port: int) -> RequestGuard:
    app = Dash(
        __name__,
        url_base_pathname=f"/{token}/",
        assets_folder=str(_HERE / "assets"),
        index_string=(_HERE / "index.html").read_text("utf-8"),
        title="lumpsplit",
        update_title=None,
        eager_loading=True,
        suppress_callback_exceptions=True,  # each screen has its own components
        add_log_handler=False,
        shared_storage=None,
        enable_mcp=False,
        hooks={
            "callback_resolved": "(callback, result) => result.error && requestFailed(callback)"
        },
    )
    app.server.register_blueprint(routes(bench), url_prefix=f"/{token}")
    app.layout = frame.layout
    wiring.register(app, bench)
    return RequestGuard(app.server, token, port, app.csp_hashes())


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise LumpsplitError(
            f"Can't listen on port {port}: {os.strerror(error.errno or 0)}. Leave out --port."
        ) from error
