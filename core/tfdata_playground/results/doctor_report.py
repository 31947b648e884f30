"""A diagnosis in words, and as data for `--json`."""

import os
import textwrap
from collections import Counter
from typing import Any

from tfdata_playground import words
from tfdata_playground.results.failures import Failure
from tfdata_playground.results.findings import SEVERITIES, Bars, Cell, Diagnosis, Exhibit, Finding

WIDTH, BAR = 100, 24


def so_far(diagnosis: Diagnosis | None, failure: Failure | None) -> Diagnosis | None:
    """What a job has to report. One that was stopped has something if it found a fault or only met its limit."""
    if failure is None or diagnosis is None or not diagnosis.ok:
        return diagnosis
    return diagnosis if failure.kind == "limit" and failure.line is None and diagnosis.checked else None


def headline(diagnosis: Diagnosis) -> str:
    counts = Counter(finding.severity for finding in diagnosis.findings)
    found = words.listing(
        [words.count(counts[severity], severity) for severity in SEVERITIES if counts[severity]]
    )
    checked, unsettled = len(diagnosis.checked), len(diagnosis.not_checked)
    if unsettled:
        rules = f"{checked} of {checked + unsettled} rules could be checked"
        return f"Found {found}; {rules}." if found else f"Nothing found, but only {rules}."
    return f"Found {found}." if found else f"Nothing found by the {words.count(checked, 'rule')} that apply."


def place(finding: Finding) -> str:
    """As in "train.py:12, shuffle"."""
    in_script = finding.file and not finding.file.startswith("<")
    line = f"{os.path.basename(finding.file or '')}:{finding.line}" if in_script else ""
    return ", ".join(filter(None, [line, finding.stage_name]))


def not_checked(diagnosis: Diagnosis) -> list[str]:
    """A sentence for each reason."""
    reasons: dict[str, list[str]] = {}
    for item in diagnosis.not_checked:
        reasons.setdefault(item.reason, []).append(item.rule)
    return [f"Not checked ({', '.join(rules)}): {reason}." for reason, rules in reasons.items()]


def proof(finding: Finding) -> str:
    return "Run again with this change, the finding is gone." if finding.fix.verified else ""


def as_data(diagnosis: Diagnosis) -> dict[str, Any]:
    return {
        "findings": [
            {
                "rule": finding.rule,
                "severity": finding.severity,
                "output": finding.output,
                "stage": finding.stage_name,
                "file": None if (finding.file or "<").startswith("<") else finding.file,
                "line": finding.line,
                "evidence": finding.evidence,
                "consequence": finding.consequence,
                "fix": {
                    "description": finding.fix.description,
                    "diff": finding.fix.diff or None,
                    "verified": finding.fix.verified,
                },
            }
            for finding in diagnosis.findings
        ],
        "not_checked": [{"rule": item.rule, "reason": item.reason} for item in diagnosis.not_checked],
        "not_applicable": [{"rule": item.rule, "reason": item.reason} for item in diagnosis.not_applicable],
        "checked": diagnosis.checked,
        "ignored": diagnosis.ignored,
        "sampling": diagnosis.sampling,
        "seconds": diagnosis.seconds,
    }


def as_text(diagnosis: Diagnosis) -> str:
    blocks = [_finding(finding) for finding in diagnosis.findings]
    closing = not_checked(diagnosis)
    closing += [f"Ignored: {', '.join(diagnosis.ignored)}."] if diagnosis.ignored else []
    if lacking := [item.rule for item in diagnosis.not_applicable if "shards" not in item.reason]:
        closing.append(f"With evaluation data, these apply too: {', '.join(lacking)}.")
    blocks.append(
        "\n".join(_wrapped(line, "") for line in [headline(diagnosis), *closing, *diagnosis.sampling])
    )
    return "\n\n".join(blocks)


def _finding(finding: Finding) -> str:
    lines = [
        f"{finding.severity}: {finding.rule} at {place(finding)}",
        _wrapped(finding.evidence),
        *(f"    {line}" for line in _exhibit(finding.exhibit)),
        _wrapped(finding.consequence),
        _wrapped(f"Fix: {finding.fix.description} {proof(finding)}"),
        *(f"    {line}" for line in finding.fix.diff.splitlines()),
    ]
    return "\n".join(lines)


def _wrapped(text: str, indent: str = "  ") -> str:
    return textwrap.fill(text, WIDTH, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False)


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
