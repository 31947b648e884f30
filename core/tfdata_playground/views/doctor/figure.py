"""The Doctor page's pictures: a finding with its evidence, and the state of every rule."""

from typing import NamedTuple

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.doctor.findings import SYMPTOMS, Bars, Cell, Diagnosis, Exhibit, Finding
from tfdata_playground.doctor.rule import Rule
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.views.blocks.markup import NO_HTML, join
from tfdata_playground.views.blocks.palette import CLASSES
from tfdata_playground.views.blocks.tables import bars_html, figure_html
from tfdata_playground.views.blocks.thumbnails import thumbnail
from tfdata_playground.views.doctor import verdict

DIFF_LINES = {"+": "added", "-": "removed", "@": "place"}


class _RuleState(NamedTuple):
    css_class: str
    label: str
    reason: str = ""
    """Said before the rule's explanation."""


def finding_html(finding: Finding, place: str) -> Markup:
    proof = NO_HTML
    if finding.fix.verified:
        proof = Markup(" <small>{}</small>").format(verdict.proof(finding))
    return Markup(
        '<div class="finding {finding.severity}">'
        '<h3><span class="severity">{finding.severity}</span>{summary} <small>{where}</small></h3>'
        '<div><p class="evidence">{finding.evidence}</p><p>{finding.consequence}</p>'
        '<p class="fix"><b>Fix.</b>{finding.fix.description}{proof}</p></div>'
        "{exhibit}{diff}</div>"
    ).format(
        finding=finding,
        summary=words.capitalized(finding.summary),
        where=" · ".join(filter(None, [place, finding.rule])),
        proof=proof,
        exhibit=_exhibit(finding.exhibit),
        diff=_diff(finding.fix.diff),
    )


def rules_html(diagnosis: Diagnosis) -> Markup:
    states = dict.fromkeys(diagnosis.checked, _RuleState("clear", "clear"))
    states |= dict.fromkeys(diagnosis.ignored, _RuleState("ignored", "ignored"))
    for item in diagnosis.not_checked:
        states[item.rule] = _RuleState("unsettled", "not checked", f"Not checked: {item.reason}. ")
    for item in diagnosis.not_applicable:
        states[item.rule] = _RuleState("idle", item.reason)
    for finding in diagnosis.findings:
        states[finding.rule] = _RuleState("found", "found")
    columns = []
    for symptom, title in SYMPTOMS.items():
        entries = join(_rule(rule, states[rule.id]) for rule in RULES.values() if rule.symptom == symptom)
        columns.append(Markup('<div class="symptom"><h3>{}</h3>{}</div>').format(title, entries))
    clear = words.count(
        sum(state.label == "clear" for rule, state in states.items() if rule in RULES), "rule"
    )
    return Markup(
        '<details class="checklist"><summary>{}Show every rule</summary><div class="rules">{}</div></details>'
    ).format(f"{clear} found nothing. " if diagnosis.findings or diagnosis.not_checked else "", join(columns))


def _rule(rule: Rule, state: _RuleState) -> Markup:
    return Markup(
        '<details class="{state.css_class}"><summary><span title="{rule.id}">{summary}</span> '
        "<small>{state.label}</small></summary>"
        "<p>{state.reason}{explanation} <small>{rule.id}, {rule.severity}</small></p></details>"
    ).format(
        state=state,
        rule=rule,
        summary=words.capitalized(rule.summary),
        explanation=rule.explanation.replace("`", ""),
    )


def _exhibit(exhibit: Exhibit) -> Markup:
    if isinstance(exhibit, Bars):
        return bars_html(exhibit)
    rows = [
        (label, Markup('<div class="elements">{}</div>').format(join(map(_cell, cells))))
        for label, cells in exhibit.rows
    ]
    return figure_html(exhibit.title, rows)


def _cell(cell: Cell) -> Markup:
    classes = "chip marked" if cell.marked else "chip"
    if not isinstance(cell.content, str):
        url = thumbnail(cell.content, None, 128)
        return Markup('<span class="{} picture"><img alt="" src="{}"></span>').format(classes, url)
    style = NO_HTML
    if cell.group is not None:
        style = Markup(' style="border-bottom: 4px solid {}"').format(CLASSES[cell.group % len(CLASSES)])
    return Markup('<span class="{}"{}>{}</span>').format(classes, style, cell.content)


def _diff(diff: str) -> Markup:
    lines = [line for line in diff.splitlines() if not line.startswith(("--- a/", "+++ b/"))]
    if not lines:
        return NO_HTML
    spans = join(
        Markup('<span class="{}">{}</span>').format(DIFF_LINES.get(line[:1], ""), line) for line in lines
    )
    return Markup('<pre class="diff">{}</pre>').format(spans)
