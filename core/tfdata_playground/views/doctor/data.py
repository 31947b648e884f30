"""A diagnosis as data, for `--json`."""

from dataclasses import asdict
from typing import Any

from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.views.doctor.patching import Patch


def as_data(diagnosis: Diagnosis, patch: Patch | None = None) -> dict[str, Any]:
    return {
        "verdict": "faulty" if diagnosis.faults else "incomplete" if diagnosis.incomplete else "clean",
        "ok": diagnosis.ok,
        "patch": patch and patch.diff,
        "taken": [asdict(each) for each in diagnosis.intake.taken],
        "script": list(filter(None, [*diagnosis.intake.notes, diagnosis.thrown_away])),
        "findings": [
            {
                "rule": finding.rule,
                "severity": finding.severity,
                "suspected": finding.suspected,
                "symptom": finding.symptom,
                "output": finding.output,
                "stage": finding.stage_name,
                "file": None if (finding.file or "<").startswith("<") else finding.file,
                "line": finding.line,
                "cell": finding.cell,
                "function": finding.function or None,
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
        "not_checked": [
            {"rule": item.rule, "reason": item.reason, "unfinished": item.unfinished}
            for item in diagnosis.not_checked
        ],
        "not_applicable": [{"rule": item.rule, "reason": item.reason} for item in diagnosis.not_applicable],
        "checked": diagnosis.checked,
        "ignored": diagnosis.ignored,
        "sampling": diagnosis.sampling,
        "read": diagnosis.read or None,
        "seconds": diagnosis.seconds,
    }
