"""A diagnosis as blocks: each finding with its evidence, and the state of every rule."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.doctor.findings import FULL_PASS, SYMPTOMS, Bars, Cell, Diagnosis, Exhibit, Finding
from tfdata_playground.doctor.rule import Rule
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.views.blocks import Block, Box, Code, Controls, Fold, Heading, Headline, Note, Picture
from tfdata_playground.views.blocks.markup import NO_HTML, join
from tfdata_playground.views.blocks.palette import CLASSES
from tfdata_playground.views.blocks.tables import bars_html, figure_html
from tfdata_playground.views.blocks.thumbnails import thumbnail
from tfdata_playground.views.doctor import verdict
from tfdata_playground.views.doctor.patching import Patch

DIFF_LINES = {"+": "added", "-": "removed", "@": "place"}


class _RuleState(NamedTuple):
    css_class: str
    label: str
    reason: str = ""
    """Said before the rule's explanation."""


def diagnosis_blocks(
    diagnosis: Diagnosis, place: Callable[[Finding], str] = verdict.place, patch: Patch | None = None
) -> list[Block]:
    """Each finding has `Controls` that are named by its place among `diagnosis.findings`."""
    blocks = [
        Headline.of((verdict.headline(diagnosis), not diagnosis.ok or bool(diagnosis.not_checked))),
        Controls("repair"),
    ]
    for symptom, findings in verdict.by_symptom(diagnosis).items():
        blocks.append(Heading(symptom))
        for finding in findings:
            number = next(n for n, each in enumerate(diagnosis.findings) if each is finding)
            shown = (
                replace(finding, fix=replace(finding.fix, diff=""))
                if patch and finding.rule in patch.cured
                else finding
            )
            blocks.append(Box([finding_picture(shown, place(finding), number), Controls(str(number))]))
    if patch:
        blocks += [Heading(verdict.about_patch(patch)), Code(patch.diff, "diff")]
    unread = any(item.rule == FULL_PASS for item in diagnosis.not_checked)
    span = "until the run was stopped" if diagnosis.was_stopped else f"in {words.duration(diagnosis.seconds)}"
    measured = f"Measured on the CPU, {span}."
    taken, notes = Note(*verdict.intake(diagnosis), diagnosis.thrown_away), Note(*diagnosis.intake.notes)
    rules = Picture("rules", rules_html(diagnosis), [Note(*verdict.left_out(diagnosis))])
    method = Note(measured, "" if unread else diagnosis.read, *diagnosis.sampling)
    is_unsure = any(each.role == "other" for each in diagnosis.intake.taken)
    if diagnosis.findings or diagnosis.not_checked or is_unsure:
        return [
            *blocks,
            *map(Note, verdict.not_checked(diagnosis)),
            taken,
            notes,
            Controls("examples"),
            rules,
            method,
        ]
    # Each rule has had a sample that could have shown its fault.
    ignored = Note(*verdict.left_out(diagnosis)[: bool(diagnosis.ignored)])
    return [
        *blocks,
        taken,
        Controls("examples"),
        replace(rules, in_words=[ignored]),
        Fold("How it was checked", [notes, method]),
    ]


def finding_picture(finding: Finding, place: str, number: int) -> Picture:
    return Picture(
        f"finding{number}", finding_html(finding, place), [Code(verdict.finding_text(finding), "text")]
    )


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
