"""One patch with all of a script's fixes. Each round of edits is run, and checked as any script is."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tfdata_playground.doctor.findings import FULL_PASS, Diagnosis
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.plain.targets import Script, Target
from tfdata_playground.engine.source.patches import patch_for
from tfdata_playground.files.script_text import read_script
from tfdata_playground.views.doctor.request import Diagnose

MOST_ROUNDS = 5
"""Two fixes of one stage take a round each."""


@dataclass(frozen=True)
class Patch:
    edits: dict[str, tuple[str, str]]
    """By file: its text before and after, as Python reads it."""
    diff: str
    cured: list[str]
    left: list[str]
    """Both are rules."""


def verified_patch(
    request: Diagnose, first: Diagnosis, run: Callable[[Diagnose], Diagnosis | None]
) -> Patch | None:
    """The last round that runs, and has fewer findings and none that is new. `run` gives `None` if one fails."""
    found, latest, edits, best = _mendable(first), first, dict[str, str](), None
    before: dict[str, str] = {}
    for _ in range(MOST_ROUNDS):
        if not latest.edits:
            break
        before = {file: read_script(Path(file)) for file, _ in latest.edits} | before
        edits |= dict(latest.edits)
        again = run(_recheck(request, set(found), edits))
        if again is None or any(item.unfinished and item.rule in found for item in again.not_checked):
            break
        latest, left = again, _mendable(again)
        if left < found:
            texts = {file: (before[file], text) for file, text in edits.items()}
            diff = "".join(
                patch_for(file, *pair, request.scripts[0].working_folder) for file, pair in texts.items()
            )
            best = Patch(texts, diff, list(found - left), list(left)) if diff else None
    return best


def _mendable(diagnosis: Diagnosis) -> Counter[str]:
    """The faults, and the notes that have a fix and are no matter of intent."""
    notes = (each for each in diagnosis.findings if RULES[each.rule].severity == "note" and each.fix.diff)
    return Counter(finding.rule for finding in (*diagnosis.faults, *notes))


def _recheck(request: Diagnose, found: set[str], edits: dict[str, str]) -> Diagnose:
    """Every element is read again only if that is what showed a fault."""

    def edited(target: Target) -> Target:
        return replace(target, edits=tuple(edits.items())) if isinstance(target, Script) else target

    ignore = {rule.id for rule in RULES.values() if rule.severity == "note"} - found
    if not any(RULES[rule].reads_all for rule in found):
        ignore.add(FULL_PASS)
    others = tuple(map(edited, request.others))
    return replace(request, target=edited(request.target), others=others, ignore=request.ignore | ignore)
