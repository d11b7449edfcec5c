"""The buttons that ask for a file."""

from typing import Any

from dash import dcc, html

from lumpsplit.app import parts

MOST_UPLOAD_BYTES = 500_000_000
UPLOAD_LIMIT = f"{MOST_UPLOAD_BYTES // 10**6} MB"


def uploader(text: str, kind: str, look: str = "") -> Any:
    """The page's script sends the file, and puts its key in the store named `KIND-file`."""
    refusal = f"That file is over the limit of {UPLOAD_LIMIT} for an upload."
    refusal += " Open it with `lumpsplit serve FILE`." * (kind == "table")
    settings = parts.data(upload=kind, limit=str(MOST_UPLOAD_BYTES), refusal=refusal)
    button = html.Button(text, id=f"upload-{kind}", className=look, **settings)
    return html.Div([button, dcc.Store(id=f"{kind}-file")], className="uploader")
