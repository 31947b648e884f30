"""HTML and charts as one file that opens offline."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

import plotly.graph_objects as go
import plotly.io

Block = tuple[str, str | go.Figure]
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
table { margin-bottom: 1rem; border-collapse: collapse; }
.facts th, .facts td { padding: 0.2rem 1.2rem 0.2rem 0; border-bottom: 1px solid #ddd; text-align: left; }
.marked { font-weight: 700; }
"""


def report_html(title: str, blocks: Sequence[Block], style: str = "", script: str = "") -> str:
    has_library = False

    def html(content: str | go.Figure) -> str:
        nonlocal has_library
        if isinstance(content, str):
            return content
        figure = content.to_dict()
        figure["layout"]["template"] = plotly.io.templates["plotly_white"].to_plotly_json()
        needs_library, has_library = not has_library, True
        config = {"displaylogo": False, "displayModeBar": False}
        return str(
            plotly.io.to_html(figure, config, include_plotlyjs=needs_library, full_html=False, validate=False)
        )

    body = []
    for in_columns, group in groupby(blocks, key=lambda block: bool(block[0])):
        run = sorted(group, key=lambda block: block[0])
        parts = [
            "".join(html(content) for _, content in column) for _, column in groupby(run, lambda b: b[0])
        ]
        body += (
            [f'<div class="columns"><div>{"</div><div>".join(parts)}</div></div>'] if in_columns else parts
        )
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{STYLE}{style}</style>\n{''.join(body)}\n<script>{script}</script></html>\n"
    )
