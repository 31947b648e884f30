"""Blocks as one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.document import Node
from tfdata_playground.views.blocks import Block, Code, Heading
from tfdata_playground.views.blocks.assets import PICTURE_SCRIPTS, PICTURE_STYLES, asset
from tfdata_playground.views.blocks.html import as_html, columns_html
from tfdata_playground.views.blocks.markup import NO_HTML, join
from tfdata_playground.views.blocks.palette import stage_colour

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
"""


@dataclass(frozen=True)
class Slide:
    """One step of a lesson, as it was drawn."""

    chains: Markup
    drawn: Sequence[Drawn]


def report_html(title: str, drawn: Sequence[Drawn], sources: Mapping[str, str]) -> Markup:
    """A heading, what was drawn, and then for each column the code that ran."""
    code: list[Drawn] = [("", Heading("The code that ran"), False)] if sources else []
    code += [(column, Code(source), False) for column, source in sources.items()]
    body = Markup("<h1>{}</h1>").format(title) + _body([*drawn, *code])
    return _file(title, body, "[data-lesson]:not(.options *) { display: none }", "play(document);")


def slides_html(title: str, slides: Sequence[Slide]) -> Markup:
    """It shows one at a time, and the arrow keys go on and back."""
    section = Markup('<section class="step" hidden><aside>{}</aside><main>{}</main></section>')
    body = join(section.format(slide.chains, _body(slide.drawn)) for slide in slides)
    return _file(title, body, asset("slides.css"), asset("slides.js"))


def chain_html(name: str, nodes: Sequence[Node], code: str) -> Markup:
    """Beside a slide: the stages, and on request their code. A script has only the latter."""
    card = Markup('<li style="border-color: {}"><b>{}</b> {}</li>')
    cards = join(card.format(stage_colour(node.kind), node.kind, naming.caption(node)) for node in nodes)
    return Markup("<b>{}</b><ol>{}</ol><details {}><summary>Code</summary>{}</details>").format(
        name, cards, "" if nodes else "open", as_html([Code(code)])
    )


def _body(drawn: Sequence[Drawn]) -> Markup:
    body = []
    for in_columns, group in groupby(drawn, key=lambda each: bool(each[0])):
        columns: dict[str, Markup] = {}
        for column, block, stale in sorted(group, key=lambda each: each[0]):
            columns[column] = columns.get(column, NO_HTML) + as_html([block], stale)
        body.append(columns_html(columns.values()) if in_columns else columns[""])
    return join(body)


def _file(title: str, body: Markup, style: str, script: str) -> Markup:
    import plotly.offline  # it takes a moment, and most commands write no file

    return Markup(
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
        "<style>{style}</style><script>{library}</script>\n{body}\n<script>{script}</script></html>\n"
    ).format(
        title=title,
        style=Markup(STYLE + asset("page.css", *PICTURE_STYLES) + style),  # noqa: S704 - the app's own CSS
        library=Markup(plotly.offline.get_plotlyjs() if 'class="plotly-graph-div"' in body else ""),  # noqa: S704 - Plotly's own
        body=body,
        script=Markup(asset(*PICTURE_SCRIPTS) + script),  # noqa: S704 - the app's own JavaScript
    )
