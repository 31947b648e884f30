"""What the Doctor reports: plain data that needs no TensorFlow to read."""

from dataclasses import dataclass, field
from typing import Literal

from tfdata_playground.changes import Change
from tfdata_playground.engine.plain.intake import Intake
from tfdata_playground.engine.plain.values import Value

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
Symptom = Literal["crashes", "nan", "too-good", "poor", "slow"]
SYMPTOMS: dict[Symptom, str] = {
    "crashes": "Training crashes or stalls",
    "nan": "The loss is NaN",
    "too-good": "Validation is too good",
    "poor": "The model learns poorly",
    "slow": "Training is slow",
}


@dataclass(frozen=True)
class Bars:
    """Amounts on one scale."""

    title: str
    rows: tuple[tuple[str, float, str], ...]
    """A label, the amount, and the amount in words."""
    marked: tuple[int, ...] = (0,)
    """The rows that show the fault."""
    full: float = 0
    """The amount that fills the scale, if not the largest."""


@dataclass(frozen=True)
class Cell:
    content: str | Value
    marked: bool = False
    group: int | None = None
    """Cells of one group, such as a class, share a colour."""


@dataclass(frozen=True)
class Strips:
    """Labelled rows of examples."""

    title: str
    rows: tuple[tuple[str, tuple[Cell, ...]], ...]


Exhibit = Bars | Strips


@dataclass(frozen=True)
class Fix:
    description: str
    changes: tuple[Change, ...] = ()
    """Empty where the change can only be put in words."""
    verified: bool = False
    """The rule was run again on the changed pipeline, and found nothing."""
    diff: str = ""


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    evidence: str
    consequence: str
    exhibit: Exhibit
    fix: Fix
    output: str
    stage: str
    """The stage's key."""
    stage_name: str
    file: str | None
    line: int | None
    cell: int | None = None
    """In a notebook. `line` is then a line of that cell."""
    function: str = ""
    """The name of the Python function that the stage calls."""
    summary: str = ""
    """The fault in a few words."""
    symptom: Symptom = "poor"
    suspected: bool = False
    """Its experiment did not finish, and the stages stand as in a known fault."""


FULL_PASS = "full-pass"
"""Stands among the rules for the reading of every element, which shows whether any of them fails."""


@dataclass(frozen=True)
class NotChecked:
    rule: str
    reason: str
    lacks: str = ""
    """For a rule that does not apply, what it needs."""
    unfinished: bool = False
    """It could have given an error or a warning, but time ran out or its experiment failed."""


@dataclass
class Diagnosis:
    findings: list[Finding] = field(default_factory=list)
    """Errors first, then warnings, then notes."""
    checked: list[str] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)
    not_applicable: list[NotChecked] = field(default_factory=list)
    """Rules that compare the training data with something that was not given."""
    ignored: list[str] = field(default_factory=list)
    sampling: list[str] = field(default_factory=list)
    """What was measured on a part of the data only."""
    seconds: float = 0
    was_stopped: bool = False
    """The run went on after `seconds`, until a limit ended it."""
    intake: Intake = field(default_factory=Intake)
    read: str = ""
    """How far the reading of every element came, as a sentence."""

    thrown_away: str = ""
    """A sentence on what a script has written."""
    edits: tuple[tuple[str, str], ...] = ()
    """A script's files, each with its text after those of the fixes that can be made together."""

    @property
    def faults(self) -> list[Finding]:
        """The errors and warnings."""
        return [finding for finding in self.findings if finding.severity != "note"]

    @property
    def incomplete(self) -> bool:
        """No fault was found, but a rule that could have found one did not finish."""
        return not self.faults and any(item.unfinished for item in self.not_checked)

    @property
    def ok(self) -> bool:
        """It finished, with no error or warning. What cannot be checked by design may still hide one."""
        return not (self.faults or self.incomplete)
