"""A diagnosis in words."""

import textwrap
from collections import Counter

from tfdata_playground import words
from tfdata_playground.doctor.findings import (
    FULL_PASS,
    SEVERITIES,
    SYMPTOMS,
    Bars,
    Cell,
    Diagnosis,
    Exhibit,
    Finding,
)
from tfdata_playground.engine.plain.failures import GENERATED_FILE, Spot
from tfdata_playground.pipeline import naming
from tfdata_playground.subject import DocumentSubject, Subject
from tfdata_playground.views.doctor.patching import Patch

WIDTH, BAR = 100, 24
WANTING = {"evaluation data": "With evaluation data", "a model": "With a Keras model and its fit"}


def headline(diagnosis: Diagnosis) -> str:
    counts = Counter(finding.severity for finding in diagnosis.findings)
    found = words.listing(
        [words.count(counts[severity], severity) for severity in SEVERITIES if counts[severity]]
    )
    rules = [item for item in diagnosis.not_checked if item.rule != FULL_PASS]
    if diagnosis.incomplete:
        reasons = Counter(item.reason for item in rules if item.unfinished)
        unfinished = f"{words.count(reasons.total(), 'rule')} that could find a fault did not finish"
        chiefly = ", chiefly because" if len(reasons) > 1 else ", because"
        return f"Incomplete: {unfinished}{chiefly} {reasons.most_common(1)[0][0]}."
    if not diagnosis.not_checked:
        applying = "applies" if len(diagnosis.checked) == 1 else "apply"
        return (
            f"Found {found}."
            if found
            else f"Nothing found by the {words.count(len(diagnosis.checked), 'rule')} that {applying}."
        )
    gap = "not every element was read"
    if rules:
        total = len(diagnosis.checked) + len(rules)
        gap = (
            f"{len(rules)} of {words.count(total, 'rule')} {'was' if len(rules) == 1 else 'were'} not checked"
        )
    if found:
        return f"Found {found}, and {gap}."
    reasons = Counter(item.reason for item in rules or diagnosis.not_checked)
    chiefly = ", chiefly because" if len(reasons) > 1 else ":"
    return f"Nothing found, but {gap}{chiefly} {reasons.most_common(1)[0][0].partition('. ')[0]}."


def by_symptom(diagnosis: Diagnosis) -> dict[str, list[Finding]]:
    """Under the symptoms' titles, the one with the gravest finding first."""
    groups: dict[str, list[Finding]] = {}
    for finding in diagnosis.findings:
        groups.setdefault(SYMPTOMS[finding.symptom], []).append(finding)
    return groups


def intake(diagnosis: Diagnosis) -> list[str]:
    """What was taken as what from a script."""
    labels = {
        "training": "Training data",
        "evaluation": "Evaluation data",
        "shard": "Workers' shards",
        "other": "Other data",
    }
    roles = {each.role for each in diagnosis.intake.taken}
    lines = []
    for role, label in labels.items():
        if taken := [each.description for each in diagnosis.intake.taken if each.role == role]:
            lines.append(f"{label}: {'; '.join(taken)}.")
        elif role == "training" and "other" in roles:
            lines.append(f"{label}: none.")
        elif role == "evaluation" and "training" in roles:
            lines.append(f"{label}: {'not looked at' if diagnosis.intake.unseen else 'none'}.")
    return lines


def place(finding: Finding) -> str:
    """As in "train.py:12, map(decode)"."""
    spot = None
    if finding.file and finding.line and not finding.file.startswith("<"):
        spot = Spot(finding.file, finding.line, finding.cell)
    named = finding.function not in ("", "lambda") and finding.file != GENERATED_FILE
    stage = f"{finding.stage_name}({finding.function})" if named else finding.stage_name
    return f"{spot}, {stage}" if spot else stage


def not_checked(diagnosis: Diagnosis) -> list[str]:
    """A sentence for each reason."""
    reasons: dict[str, list[str]] = {}
    for item in diagnosis.not_checked:
        reasons.setdefault(item.reason, []).append(item.rule)
    if len(reasons) == 1 and not diagnosis.findings and ". " not in (reason := next(iter(reasons))):
        return [f"Not checked: {', '.join(reasons[reason])}."]  # the headline has the reason
    return [f"Not checked ({', '.join(rules)}): {reason}." for reason, rules in reasons.items()]


def about_patch(patch: Patch) -> str:
    left = f" It leaves {words.listing(patch.left)}." if patch.left else ""
    cured = words.listing(patch.cured)
    return f"This patch cures {cured}: the patched script was run and checked again.{left} --fix applies it."


def left_out(diagnosis: Diagnosis) -> list[str]:
    """The rules that were ignored, and those that need more than was given."""
    sentences = [f"Ignored: {', '.join(diagnosis.ignored)}."] if diagnosis.ignored else []
    for need, lead in WANTING.items():
        if lacking := [item.rule for item in diagnosis.not_applicable if item.lacks == need]:
            sentences.append(f"{lead}, these apply too: {', '.join(lacking)}.")
    return sentences


def proof(finding: Finding) -> str:
    return "Tried on a copy: it cures this." if finding.fix.verified else ""


def finding_text(finding: Finding) -> str:
    lines = [
        f"{finding.severity}: {finding.rule} at {place(finding)}",
        _wrapped(finding.evidence),
        *(f"    {line}" for line in _exhibit(finding.exhibit)),
        _wrapped(finding.consequence),
        _wrapped(f"Fix: {finding.fix.description} {proof(finding)}"),
        *filter(None, [finding.fix.diff.removesuffix("\n")]),  # not indented, so that git can apply it
    ]
    return "\n".join(lines)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)


def _exhibit(exhibit: Exhibit) -> list[str]:
    """Pictures are left to the app."""
    width = max(len(row[0]) for row in exhibit.rows)
    if isinstance(exhibit, Bars):
        most = max(amount for _, amount, _ in exhibit.rows) or 1
        rows = [
            f"{label:{width}}  {'#' * round(BAR * amount / most)} {text}"
            for label, amount, text in exhibit.rows
        ]
    else:
        texts = [(label, " ".join(filter(None, map(_cell, cells)))) for label, cells in exhibit.rows]
        rows = [words.shorten(f"{label:{width}}  {text}", WIDTH - 4) for label, text in texts if text]
    return [f"{exhibit.title}:", *rows] if rows else []


def _cell(cell: Cell) -> str:
    return "" if not isinstance(cell.content, str) else f"*{cell.content}" if cell.marked else cell.content


def place_in(subject: Subject, finding: Finding) -> str:
    if isinstance(subject, DocumentSubject):
        return naming.stage_place(finding.stage, subject.pipeline, subject.output)
    return place(finding)
