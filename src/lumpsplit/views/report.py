"""A review as HTML."""

from html import escape

from lumpsplit.views.overview import Overview
from lumpsplit.views.terminal import summary_text


def report_html(overview: Overview, folder: str | None = None) -> str:
    return f'<!doctype html><meta charset="utf-8">{notebook_html(overview)}'


def notebook_html(overview: Overview) -> str:
    return f"<pre>{escape(summary_text(overview))}</pre>"
