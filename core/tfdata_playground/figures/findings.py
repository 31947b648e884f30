"""The Doctor page's pictures: a finding with its evidence, and the state of every rule. All text is escaped here."""

from html import escape

from tfdata_playground.doctor.rules import RULES
from tfdata_playground.figures.palette import CLASSES
from tfdata_playground.figures.tables import bars_html, figure_html
from tfdata_playground.figures.thumbnails import thumbnail
from tfdata_playground.results import doctor_report
from tfdata_playground.results.findings import SEVERITIES, Bars, Cell, Diagnosis, Exhibit, Finding

DIFF_LINES = {"+": "added", "-": "removed", "@": "place"}


def finding_html(finding: Finding, place: str) -> str:
    proof = f" <small>{escape(doctor_report.proof(finding))}</small>" if finding.fix.verified else ""
    return (
        f'<div class="finding {finding.severity}">'
        f'<h3><span class="severity">{finding.severity}</span>{finding.rule} <small>{escape(place)}</small></h3>'
        f'<div><p class="evidence">{escape(finding.evidence)}</p><p>{escape(finding.consequence)}</p>'
        f'<p class="fix"><b>Fix.</b>{escape(finding.fix.description)}{proof}</p></div>'
        f"{_exhibit(finding.exhibit)}{_diff(finding.fix.diff)}</div>"
    )


def rules_html(diagnosis: Diagnosis) -> str:
    states = dict.fromkeys(diagnosis.checked, ("clear", "clear", ""))
    states |= dict.fromkeys(diagnosis.ignored, ("ignored", "ignored", ""))
    states |= {
        item.rule: ("unsettled", "not checked", f"Not checked: {item.reason}. ")
        for item in diagnosis.not_checked
    }
    states |= {item.rule: ("idle", item.reason, "") for item in diagnosis.not_applicable}
    states |= {finding.rule: ("found", "found", "") for finding in diagnosis.findings}
    columns = []
    for severity in SEVERITIES:
        entries = [
            f'<details class="{state[0]}"><summary><span>{rule.id}</span> <small>{state[1]}</small></summary>'
            f"<p>{escape(state[2] + rule.explanation.replace('`', ''))}</p></details>"
            for rule in RULES.values()
            if rule.severity == severity and (state := states[rule.id])
        ]
        columns.append(f'<div class="{severity}"><h3>{severity.capitalize()}s</h3>{"".join(entries)}</div>')
    return f'<div class="rules">{"".join(columns)}</div>'


def _exhibit(exhibit: Exhibit) -> str:
    if isinstance(exhibit, Bars):
        return bars_html(exhibit)
    rows = [
        (label, f'<div class="elements">{"".join(map(_cell, cells))}</div>') for label, cells in exhibit.rows
    ]
    return figure_html(exhibit.title, rows)


def _cell(cell: Cell) -> str:
    classes = f"chip{' marked' * cell.marked}"
    if not isinstance(cell.content, str):
        return (
            f'<span class="{classes} picture"><img alt="" src="{thumbnail(cell.content, None, 128)}"></span>'
        )
    style = (
        ""
        if cell.group is None
        else f' style="border-bottom: 4px solid {CLASSES[cell.group % len(CLASSES)]}"'
    )
    return f'<span class="{classes}"{style}>{escape(cell.content)}</span>'


def _diff(diff: str) -> str:
    lines = [line for line in diff.splitlines() if not line.startswith(("--- a/", "+++ b/"))]
    spans = "".join(f'<span class="{DIFF_LINES.get(line[:1], "")}">{escape(line)}</span>' for line in lines)
    return f'<pre class="diff">{spans}</pre>' if lines else ""
