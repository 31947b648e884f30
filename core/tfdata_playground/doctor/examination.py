"""Running the rules, and then their fixes."""

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from tfdata_playground.changes import Change
from tfdata_playground.doctor.blind_spots import blind_spot
from tfdata_playground.doctor.rule import Found, Lab, Rule
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.source_text import spot_of
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.task import Failed
from tfdata_playground.results.findings import FULL_PASS, Diagnosis, Finding, Fix, Intake, NotChecked

OUT_OF_TIME = (
    "the run was stopped at its limit before this rule was settled. --seconds and --memory raise the limits"
)


def examine(
    lab: Lab, ignore: Collection[str], intake: Intake, as_diff: Callable[[tuple[Change, ...]], str]
) -> Iterator[tuple[Diagnosis, float]]:
    """The diagnosis as it grows, with the share done. It is true at each step, so a run can stop at any.

    `as_diff` writes a fix's changes as an edit of the script.
    """
    given = {"": True, "evaluation data": bool(lab.evaluation), "shards": lab.shards}
    wanted = [rule for rule in RULES.values() if rule.id not in ignore]
    rules = [rule for rule in wanted if given[rule.needs]]
    unseen = "; ".join(intake.unseen)
    untried = [rule for rule in wanted if rule not in rules and rule.needs == "evaluation data" and unseen]
    diagnosis = Diagnosis(
        intake=intake,
        not_checked=[
            *(NotChecked(rule.id, OUT_OF_TIME) for rule in rules),
            *(NotChecked(rule.id, unseen) for rule in untried),
        ],
        not_applicable=[
            NotChecked(rule.id, f"needs {rule.needs}") for rule in wanted if rule not in rules + untried
        ],
        ignored=[name for name in (*RULES, FULL_PASS) if name in ignore],
    )
    if FULL_PASS not in ignore:
        diagnosis.not_checked.append(NotChecked(FULL_PASS, OUT_OF_TIME))
    yield diagnosis, 0
    suspects: list[tuple[Rule, Found, set[str]]] = []
    for number, rule in enumerate(rules, 1):
        found, reason = outcome(rule, lab)
        reason = reason or (unseen if rule.needs == "evaluation data" else "")
        diagnosis.not_checked.remove(NotChecked(rule.id, OUT_OF_TIME))
        if reason and not found:
            diagnosis.not_checked.append(NotChecked(rule.id, reason))
        else:
            diagnosis.checked.append(rule.id)
        for fault in _once_for_each_call(found):
            # One costly stage hides the next, so a speed note may come back at any other.
            excused = lab.chain.ops if rule.severity == "note" else [other.op for other in found]
            suspects.append((rule, fault, {op.key for op in excused} - {fault.op.key}))
            diagnosis.findings.append(finding(rule, fault))
        yield diagnosis, 0.7 * number / len(rules)
    for number, (rule, fault, others) in enumerate(suspects):
        if working := next((fix for fix in fault.fixes if _works(rule, fix, lab, others)), None):
            working = replace(working, verified=True, diff=as_diff(working.changes))
            diagnosis.findings[number] = replace(diagnosis.findings[number], fix=working)
        yield diagnosis, 0.7 + 0.2 * (number + 1) / len(suspects)


def faults(lab: Lab) -> set[str]:
    """The ids of the errors and warnings alone, with no fix tried."""
    rules = (rule for rule in RULES.values() if rule.severity != "note" and not rule.needs)
    return {rule.id for rule in rules if _run(rule, lab)[0]}


def outcome(rule: Rule, lab: Lab) -> tuple[list[Found], str]:
    """What it found, and why it could have missed a fault."""
    found, reason = _run(rule, lab)
    return found, reason or blind_spot(rule, lab)


def _run(rule: Rule, lab: Lab) -> tuple[list[Found], str]:
    """What it found, and why it stopped early if it did."""
    found: list[Found] = []
    lab.take_doubts()
    try:
        found.extend(rule.examine(lab))
        reason = next(iter(lab.take_doubts()), "")
    except Failed:
        raise
    except PlaygroundError as error:
        reason = str(error).rstrip(".")
    except Exception as error:  # the user's own functions run in here, and one rule must not cost the others
        logging.getLogger(__name__).debug("%s failed", rule.id, exc_info=True)
        reason = f"its experiment failed with {type(error).__name__}: {last_line(str(error))}"
    return found, reason


def _once_for_each_call(found: list[Found]) -> list[Found]:
    """A function that builds both train and val has its fault once."""
    first: dict[object, Found] = {}
    for fault in found:
        first.setdefault((fault.op.site, fault.op.name) if fault.op.site else fault.op.key, fault)
    return list(first.values())


def _works(rule: Rule, fix: Fix, lab: Lab, others: set[str]) -> bool:
    """`others` are the stages where the rule has found faults that this fix is not meant for."""
    try:
        changed = lab.changed(fix.changes)
        for end in changed.outputs.values():
            changed.elements.first(end, 1)
    except PlaygroundError:
        return False
    again, reason = _run(rule, changed)
    return not reason and all(still.op.key in others for still in again)


def finding(rule: Rule, fault: Found) -> Finding:
    site, function = fault.site or fault.op.site, fault.op.function
    code = getattr(function.python, "__code__", None) if function else None
    if code and not is_users(code.co_filename):
        code = None
    spot = spot_of(site.file, site.line) if site else code and spot_of(code.co_filename, code.co_firstlineno)
    return Finding(
        rule=rule.id,
        severity=rule.severity,
        evidence=fault.evidence,
        summary=rule.summary,
        consequence=rule.consequence,
        exhibit=fault.exhibit,
        fix=Fix(fault.advice or rule.advice),
        output=fault.output,
        stage=fault.op.key,
        stage_name=fault.op.name,
        file=spot.file if spot else None,
        line=spot.line if spot else None,
        cell=spot.cell if spot else None,
        function=function.name if function and code else "",
    )
