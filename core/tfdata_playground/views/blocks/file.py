"""HTML and charts as one file that opens offline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import plotly.graph_objects as go
import plotly.io
import plotly.offline
from markupsafe import Markup, escape

from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.document import Node
from tfdata_playground.views.blocks.assets import PICTURE_SCRIPTS, PICTURE_STYLES, asset
from tfdata_playground.views.blocks.markup import NO_HTML, join
from tfdata_playground.views.blocks.palette import stage_colour

Block = tuple[str, Markup | go.Figure]
"""The column that it stands in, or "" for the full width, and then HTML or a chart."""
STYLE = """
:root {
  --st-text-color: #222; --st-background-color: white; --st-primary-color: #1f6fb2;
  --st-font: system-ui, sans-serif; --st-code-font: ui-monospace, monospace; font: 15px/1.4 var(--st-font);
}
body { max-width: 76rem; margin: 1.5rem auto; padding: 0 1rem; color: #222; background: white; }
body > *, .columns > * > * { margin-bottom: 0.6rem !important; }
h1 { font-size: 1.3rem; }
h2 { margin-top: 2rem; font-size: 1.1rem; }
.columns { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 1.5rem; }
pre.source { padding: 0.8rem; overflow-x: auto; background: #f5f6f8; font-size: 0.85rem; }
"""


@dataclass(frozen=True)
class Slide:
    """One step of a lesson, as it was drawn."""

    chains: Markup
    drawn: Sequence[Block]


def report_html(title: str, drawn: Sequence[Block], sources: Mapping[str, str]) -> Markup:
    """A heading, what was drawn, and then for each column the code that ran."""
    blocks = [("", Markup("<h1>{}</h1>").format(title)), *drawn]
    blocks += [("", Markup("<h2>The code that ran</h2>"))] if sources else []
    blocks += [(column, _source(code)) for column, code in sources.items()]
    script = 'document.querySelectorAll(".film").forEach(playFilm);'
    script += 'document.querySelectorAll(".overlap").forEach(playOverlap);'
    return _file(title, blocks, _body(blocks), "[data-lesson]:not(.options *) { display: none }", script)


def slides_html(title: str, slides: Sequence[Slide]) -> Markup:
    """It shows one at a time, and the arrow keys go on and back."""
    section = Markup('<section class="step" hidden><aside>{}</aside><main>{}</main></section>')
    body = join(section.format(slide.chains, _body(slide.drawn)) for slide in slides)
    blocks = [block for slide in slides for block in slide.drawn]
    return _file(title, blocks, body, asset("slides.css"), asset("slides.js"))


def chain_html(name: str, nodes: Sequence[Node], code: str) -> Markup:
    """Beside a slide: the stages, and on request their code. A script has only the latter."""
    card = Markup('<li style="border-color: {}"><b>{}</b> {}</li>')
    cards = join(card.format(stage_colour(node.kind), node.kind, naming.caption(node)) for node in nodes)
    return Markup("<b>{}</b><ol>{}</ol><details {}><summary>Code</summary>{}</details>").format(
        name, cards, "" if nodes else "open", _source(code)
    )


def _source(code: str) -> Markup:
    return Markup('<pre class="source">{}</pre>').format(code) if code else NO_HTML


def _body(blocks: Sequence[Block]) -> Markup:
    body = []
    for in_columns, group in groupby(blocks, key=lambda block: bool(block[0])):
        columns: dict[str, list[Markup]] = {}
        for column, content in sorted(group, key=lambda block: block[0]):
            columns.setdefault(column, []).append(
                escape(content) if isinstance(content, str) else _chart(content)
            )
        if in_columns:
            divs = join(Markup("<div>{}</div>").format(join(parts)) for parts in columns.values())
            body.append(Markup('<div class="columns">{}</div>').format(divs))
        else:
            body += columns[""]
    return join(body)


def _file(title: str, blocks: Sequence[Block], body: Markup, style: str, script: str) -> Markup:
    has_charts = not all(isinstance(content, str) for _, content in blocks)
    return Markup(
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
        "<style>{style}</style><script>{library}</script>\n{body}\n<script>{script}</script></html>\n"
    ).format(
        title=title,
        style=Markup(STYLE + asset("page.css", *PICTURE_STYLES) + style),  # noqa: S704 - the app's own CSS
        library=Markup(plotly.offline.get_plotlyjs() if has_charts else ""),  # noqa: S704 - Plotly's own
        body=body,
        script=Markup(asset(*PICTURE_SCRIPTS) + script),  # noqa: S704 - the app's own JavaScript
    )


def _chart(chart: go.Figure) -> Markup:
    figure = chart.to_dict()
    figure["layout"]["template"] = plotly.io.templates["plotly_white"].to_plotly_json()
    config = {"displaylogo": False, "displayModeBar": False, "responsive": True}
    html = plotly.io.to_html(figure, config, include_plotlyjs=False, full_html=False, validate=False)
    return Markup(html)  # noqa: S704 - Plotly's own HTML
