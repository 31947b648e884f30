"""Blocks as one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from markupsafe import Markup

from tfdata_playground.views.blocks import Block, Code, Heading
from tfdata_playground.views.blocks.assets import PICTURE_SCRIPTS, PICTURE_STYLES, asset
from tfdata_playground.views.blocks.html import as_html, columns_html
from tfdata_playground.views.blocks.markup import NO_HTML, join

Drawn = tuple[str, Block, bool]
"""The column that a block stands in, or "" for the full width; the block; and whether it is stale."""
STYLE = """
:root {
  --st-text-color: #222; --st-background-color: white; --st-primary-color: #1f6fb2;
  --st-font: system-ui, sans-serif; --st-code-font: ui-monospace, monospace; font: 15px/1.4 var(--st-font);
}
body { max-width: 76rem; margin: 1.5rem auto; padding: 0 1rem; color: #222; background: white; }
body > *, .columns > * > * { margin-bottom: 0.6rem !important; }
h1 { font-size: 1.3rem; }
p.heading { margin-top: 1.5rem; }
.columns { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 1.5rem; }
pre.source { padding: 0.8rem; overflow-x: auto; background: #f5f6f8; font-size: 0.85rem; }
[data-lesson]:not(.options *) { display: none; }
"""


def report_html(title: str, drawn: Sequence[Drawn], sources: Mapping[str, str]) -> Markup:
    """A heading, what was drawn, and then for each column the code that ran."""
    code: list[Drawn] = [("", Heading("The code that ran"), False)] if sources else []
    code += [(column, Code(source), False) for column, source in sources.items()]
    body = Markup("<h1>{}</h1>").format(title) + _body([*drawn, *code])
    return Markup(
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
        "<style>{style}</style><script>{library}</script>\n{body}\n<script>{script}</script></html>\n"
    ).format(
        title=title,
        style=Markup(STYLE + asset("page.css", *PICTURE_STYLES)),  # noqa: S704 - the app's own CSS
        library=Markup(chart_library(body)),  # noqa: S704 - Plotly's own
        body=body,
        script=Markup(asset(*PICTURE_SCRIPTS) + "play(document);"),  # noqa: S704 - the app's own JavaScript
    )


def chart_library(html: str) -> str:
    """Plotly's JavaScript, if the HTML has a chart."""
    import plotly.offline  # it takes a moment, and most commands write no file

    return str(plotly.offline.get_plotlyjs()) if 'class="plotly-graph-div"' in html else ""


def _body(drawn: Sequence[Drawn]) -> Markup:
    body = []
    for in_columns, group in groupby(drawn, key=lambda each: bool(each[0])):
        columns: dict[str, Markup] = {}
        for column, block, stale in sorted(group, key=lambda each: each[0]):
            columns[column] = columns.get(column, NO_HTML) + as_html([block], stale)
        body.append(columns_html(columns.values()) if in_columns else columns[""])
    return join(body)
