"""What stands between any request and the app: the token, Host and Origin, and safe headers.

The token is the first part of every path, assets and downloads included. A cookie would not do,
since a browser sends it to every port of the host.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from secrets import compare_digest
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

_REFUSAL = b"Refused. Open the whole address that `lumpsplit serve` printed, on that machine.\n"
_POLICY = (
    "default-src 'none'; script-src 'self' {}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)


@dataclass(frozen=True)
class RequestGuard:
    app: WSGIApplication
    token: str
    port: int
    script_hashes: Sequence[str]  # of the scripts that Dash puts in the page itself

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def respond(status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
            return start_response(status, [*headers, *self._headers(headers)], error)

        if self._admits(environ):
            return self.app(environ, respond)
        respond("403 Forbidden", [("Content-Type", "text/plain; charset=utf-8")])
        return [_REFUSAL]

    def _admits(self, environ: WSGIEnvironment) -> bool:
        host, port = environ.get("HTTP_HOST"), f":{self.port}" * (self.port != 80)
        token = environ.get("PATH_INFO", "").removeprefix("/").partition("/")[0]
        # A link to the page may be followed from anywhere, but no other page may load a part of it.
        own = environ.get("HTTP_SEC_FETCH_SITE", "none") in ("none", "same-origin")
        is_link = environ.get("HTTP_SEC_FETCH_DEST") == "document"
        return (
            compare_digest(token.encode(), self.token.encode())
            and host in (f"127.0.0.1{port}", f"localhost{port}")
            and environ.get("HTTP_ORIGIN", f"http://{host}") == f"http://{host}"
            and (own or (is_link and environ["REQUEST_METHOD"] == "GET"))
        )

    def _headers(self, present: list[tuple[str, str]]) -> list[tuple[str, str]]:
        headers = [
            ("Content-Security-Policy", _POLICY.format(" ".join(self.script_hashes))),
            ("Referrer-Policy", "no-referrer"),
            ("X-Content-Type-Options", "nosniff"),
            ("Cross-Origin-Opener-Policy", "same-origin"),
            ("Cross-Origin-Resource-Policy", "same-origin"),
        ]
        if "cache-control" not in (name.lower() for name, _ in present):
            headers.append(("Cache-Control", "no-store"))
        return headers
