"""Tables and bars as HTML."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.views.blocks import Table
from tfdata_playground.views.blocks.markup import fill_rows, join

LONGEST_BAR = 70
"""In percent. The rest is for the amount in words."""


def table_html(table: Table) -> Markup:
    used = table.used
    head = join(Markup("<th>{}</th>").format(table.headings[column]) for column in used)
    body = []
    for row in table.rows:
        cells = fill_rows(Markup("<td>{}</td>"), [(row[column],) for column in used])
        body.append(
            Markup('<tr class="{}">{}</tr>').format("marked" if row[0] == table.marked else "", cells)
        )
    return Markup('<div class="scroll"><table class="facts"><tr>{}</tr>{}</table></div>').format(
        head, join(body)
    )


def figure_html(title: str, rows: Sequence[tuple[str, Markup]]) -> Markup:
    """Each row is a label and what stands beside it."""
    body = fill_rows(Markup("<span>{}</span>{}"), rows)
    return Markup('<figure><figcaption>{}</figcaption><div class="exhibit">{}</div></figure>').format(
        title, body
    )


def legend_html(entries: Iterable[tuple[str, str]]) -> Markup:
    """Each entry is a name and its colour."""
    items = fill_rows(Markup('<span><i style="background: {1}"></i>{0}</span>'), entries)
    return Markup('<div class="legend">{}</div>').format(items)


def bars_html(bars: Bars) -> Markup:
    most = max(bars.full, *(amount for _, amount, _ in bars.rows)) or 1
    rows = []
    for number, (label, amount, text) in enumerate(bars.rows):
        bar = Markup(
            '<div class="bar"><i class="{kind}" style="width: {width:.1f}%"></i>{text}</div>'
        ).format(kind="fault" if number in bars.marked else "", width=LONGEST_BAR * amount / most, text=text)
        rows.append((label, bar))
    return figure_html(bars.title, rows)


def rungs_html(title: str, rungs: Sequence[Rung]) -> Markup:
    def text(rung: Rung) -> str:
        spread = f" ({words.number(rung.low)} to {words.number(rung.high)})" if rung.low < rung.high else ""
        return words.number(rung.rate) + spread

    return bars_html(Bars(title, tuple((rung.name, rung.rate, text(rung)) for rung in rungs), marked=()))
