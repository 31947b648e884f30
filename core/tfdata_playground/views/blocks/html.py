"""Blocks as HTML. Here a `Markup` is HTML, and a plain `str` is text to escape."""

import base64
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup, escape

from tfdata_playground.views import blocks
from tfdata_playground.views.blocks import Block, Chart
from tfdata_playground.views.blocks.markup import NO_HTML, fill, fill_rows, join
from tfdata_playground.views.blocks.tables import table_html

DOWNLOAD = Markup('<a download="{}" href="data:application/octet-stream;base64,{}">{}</a>')


def as_html(shown: Iterable[Block], stale: bool = False) -> Markup:
    """With `stale`, they are marked as being for an earlier chain."""
    return join(_block(block, stale) for block in shown)


def _block(block: Block, stale: bool) -> Markup:
    match block:
        case blocks.Headline() | blocks.Note() | blocks.Heading() | blocks.Figures():
            return _words(block, stale)
        case blocks.Picture(html=html):
            return fill(Markup('<div class="{}">{}</div>'), "view stale" if stale else "view", html)
        case blocks.HtmlLine(html):
            return html
        case blocks.Table():
            return _block(blocks.Picture("", table_html(block)), stale)
        case blocks.Code(text):
            return fill(Markup('<pre class="source">{}</pre>'), text) if text else NO_HTML
        case Chart():
            return _chart(block) + _words(blocks.Note(block.caption), stale)
        case blocks.Downloads(files):
            links = [(name, base64.b64encode(make()).decode(), label) for label, name, make in files]
            return fill(Markup("<p>{}</p>"), fill_rows(DOWNLOAD, links, " · "))
        case blocks.Box(inner):
            return as_html(inner, stale)
        case blocks.Columns(left, right):
            return columns_html([as_html(left, stale), as_html(right, stale)])
        case blocks.Fold(title, inner):
            return fill(Markup("<details><summary>{}</summary>{}</details>"), title, as_html(inner, stale))
    return NO_HTML


def _words(block: Block, stale: bool) -> Markup:
    match block:
        case blocks.Cause(text, tone):
            return fill(Markup('<p class="cause {}">{}</p>'), tone, text)
        case blocks.Headline(text, tone):
            mark = Markup('<span class="stale-mark">for an earlier chain</span> ') if stale else ""
            role = "alert" if tone == "error" else "status"
            return fill(Markup('<p class="headline {}" role="{}">{}{}</p>'), tone, role, mark, text)
        case blocks.Method(sentences=[first, *others]) if others:
            fold = Markup('<details class="method"><summary>{}</summary><p class="note">{}</p></details>')
            return fill(fold, first, " ".join(others))
        case blocks.Note(sentences=[_, *_] as sentences):
            return fill(Markup('<p class="note">{}</p>'), " ".join(sentences))
        case blocks.Heading(text):
            return fill(Markup('<p class="heading" role="heading" aria-level="2">{}</p>'), text)
        case blocks.Figures(values):
            cells = fill_rows(Markup("<div><dd>{1}</dd><dt>{0}</dt></div>"), values.items())
            return fill(Markup('<dl class="figures">{}</dl>'), cells)
    return NO_HTML


def columns_html(columns: Iterable[Markup]) -> Markup:
    return fill(Markup('<div class="columns">{}</div>'), fill_rows(Markup("<div>{}</div>"), zip(columns)))


def plotly_figure(chart: Chart) -> dict[str, Any]:
    """Plotly reads tags in its labels, so every string is escaped."""
    return {"data": _escaped(chart.traces), "layout": _escaped(chart.layout)}


def _escaped(value: Any) -> Any:
    if isinstance(value, str):
        # MarkupSafe writes quotes as numbered entities, which Plotly reads. It would show "&quot;" as it stands.
        return str(escape(value))
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    return value


def _chart(chart: Chart) -> Markup:
    import plotly.io  # it takes a moment, and most commands draw no chart

    figure = plotly_figure(chart)
    figure["layout"]["template"] = plotly.io.templates["plotly_white"].to_plotly_json()
    config = {"displaylogo": False, "displayModeBar": False, "responsive": True}
    html = plotly.io.to_html(figure, config, include_plotlyjs=False, full_html=False, validate=False)
    return Markup(html)  # noqa: S704 - Plotly's own HTML
