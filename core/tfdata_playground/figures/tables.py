"""Tables and bars as HTML. All text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape

from tfdata_playground import words
from tfdata_playground.reports.timing_summaries import Table
from tfdata_playground.results.findings import Bars
from tfdata_playground.results.timings import Rung

LONGEST_BAR = 70
"""In percent. The rest is for the amount in words."""


def table_html(table: Table, marked: str = "") -> str:
    """`marked` is the first cell of a row to stand out. A column with nothing in it is left out."""
    headings, rows = table
    used = [column for column in range(len(headings)) if any(row[column] for row in rows)]
    head = "".join(f"<th>{escape(headings[column])}</th>" for column in used)
    body = "".join(
        f'<tr class="{"marked" * (row[0] == marked)}">{"".join(f"<td>{escape(row[c])}</td>" for c in used)}</tr>'
        for row in rows
    )
    return f'<div class="scroll"><table class="facts"><tr>{head}</tr>{body}</table></div>'


def figure_html(title: str, rows: Sequence[tuple[str, str]]) -> str:
    """Each row is a label, and HTML."""
    body = "".join(f"<span>{escape(label)}</span>{content}" for label, content in rows)
    return f'<figure><figcaption>{escape(title)}</figcaption><div class="exhibit">{body}</div></figure>'


def legend_html(entries: Iterable[tuple[str, str]]) -> str:
    """Each entry is a name and its colour."""
    items = "".join(
        f'<span><i style="background: {colour}"></i>{escape(name)}</span>' for name, colour in entries
    )
    return f'<div class="legend">{items}</div>'


def bars_html(bars: Bars) -> str:
    most = max(bars.full, *(amount for _, amount, _ in bars.rows)) or 1
    rows = [
        (
            label,
            f'<div class="bar"><i class="{"fault" * (number in bars.marked)}" '
            f'style="width: {LONGEST_BAR * amount / most:.1f}%"></i>{escape(text)}</div>',
        )
        for number, (label, amount, text) in enumerate(bars.rows)
    ]
    return figure_html(bars.title, rows)


def rungs_html(title: str, rungs: Sequence[Rung]) -> str:
    def text(rung: Rung) -> str:
        spread = f" ({words.number(rung.low)} to {words.number(rung.high)})" if rung.low < rung.high else ""
        return words.number(rung.rate) + spread

    return bars_html(Bars(title, tuple((rung.name, rung.rate, text(rung)) for rung in rungs), marked=()))
