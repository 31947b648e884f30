"""A page's headline, notes and row of figures."""

from collections.abc import Mapping
from typing import Literal

from markupsafe import Markup

Tone = Literal["plain", "concern", "error"]


def headline_html(sentence: str, tone: Tone = "plain", stale: bool = False) -> Markup:
    mark = Markup('<span class="stale-mark">for an earlier chain</span> ') if stale else ""
    role = "alert" if tone == "error" else "status"
    return Markup('<p class="headline {}" role="{}">{}{}</p>').format(tone, role, mark, sentence)


def note_html(sentence: str) -> Markup:
    return Markup('<p class="note">{}</p>').format(sentence)


def figures_html(values: Mapping[str, str]) -> Markup:
    cell = Markup("<div><dd>{}</dd><dt>{}</dt></div>")
    cells = Markup("").join(cell.format(value, name) for name, value in values.items())
    return Markup('<dl class="figures">{}</dl>').format(cells)


def view_html(picture: Markup, stale: bool = False) -> Markup:
    """The box that the styles of a picture expect around it."""
    return Markup('<div class="{}">{}</div>').format("view stale" if stale else "view", picture)
