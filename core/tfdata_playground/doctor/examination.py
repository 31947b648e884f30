"""Running the rules, and then their fixes."""

import contextlib
import logging
import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from tfdata_playground.changes import Change
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.blind_spots import blind_spot
from tfdata_playground.doctor.findings import FULL_PASS, SEVERITIES, Cell, Diagnosis, Finding, Fix, NotChecked
from tfdata_playground.doctor.reading import read_everything
from tfdata_playground.doctor.rule import Found, Lab, Need, Rule
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.graph.ops import main_path
from tfdata_playground.engine.plain.intake import Intake
from tfdata_playground.engine.plain.task import Failed
from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.source_text import spot_of
from tfdata_playground.errors import PlaygroundError, Unfinished

EARLY_SHARE, LATE_SHARE = 0.3, 0.05
"""Of the progress: before and after the reading of every element."""
PATIENCE = 4
"""A rule that ran out of time is tried once more, with this many times as long."""
Differ = Callable[[tuple[Change, ...]], str]
"""It writes a fix's changes as an edit of the script."""
OUT_OF_TIME = Unfinished("the run was stopped at its limit. --seconds and --memory raise the limits")


def examine(
    lab: Lab, ignore: Collection[str], intake: Intake, as_diff: Differ
) -> Iterator[tuple[Diagnosis, float]]:
    """The diagnosis as it grows, with the share done. It is true at each step, so a run can stop at any."""
    wanted = [rule for rule in RULES.values() if rule.id not in ignore]
    rules = [rule for rule in wanted if applies(rule, lab)]
    unseen = "; ".join(intake.unseen)
    hidden = {"evaluation data": bool(unseen), "a call of predict": "predict" in intake.unseen_calls}
    untried = [rule for rule in wanted if rule not in rules and hidden.get(rule.needs)]
    diagnosis = Diagnosis(
        intake=intake,
        not_checked=[
            *(_not_checked(rule, OUT_OF_TIME) for rule in rules),
            *(NotChecked(rule.id, unseen) for rule in untried),
        ],
        not_applicable=[
            NotChecked(rule.id, f"needs {rule.needs}", rule.needs)
            for rule in wanted
            if rule not in rules + untried
        ],
        ignored=[name for name in (*RULES, FULL_PASS) if name in ignore],
    )
    if FULL_PASS not in ignore:
        diagnosis.not_checked.append(NotChecked(FULL_PASS, OUT_OF_TIME))
    yield diagnosis, 0
    early = sorted((rule for rule in rules if not rule.reads_all), key=lambda rule: not rule.by_ids)
    for share in _settle(early, lab, diagnosis, as_diff):
        yield diagnosis, EARLY_SHARE * share
    unfinished = {item.rule for item in diagnosis.not_checked if item.unfinished}
    uncounted = [
        rule for rule in early if rule.id in unfinished and rule.needs_count and FULL_PASS not in ignore
    ]
    again = [rule for rule in early if rule.id in unfinished and rule not in uncounted]
    if again and _has_time_to_spare(lab, diagnosis):
        for _ in _settle(again, lab.with_more_time(PATIENCE), diagnosis, as_diff):
            yield diagnosis, EARLY_SHARE
    if FULL_PASS not in ignore or lab.runs.errors:
        _read_everything(lab, diagnosis)
    for share in _settle([*uncounted, *(rule for rule in rules if rule.reads_all)], lab, diagnosis, as_diff):
        yield diagnosis, 1 - LATE_SHARE * (1 - share)
    yield diagnosis, 1


def _not_checked(rule: Rule, reason: str) -> NotChecked:
    unfinished = isinstance(reason, Unfinished) and rule.severity != "note"
    return NotChecked(rule.id, reason.rstrip("."), unfinished=unfinished)


def _has_time_to_spare(lab: Lab, diagnosis: Diagnosis) -> bool:
    """Only a check that may read every element is waited for, and only until it has found a fault."""
    runs = lab.runs
    left = (runs.pass_deadline or 0) - runs.session.elapsed
    return not (diagnosis.faults or runs.errors) and left > 2 * PATIENCE * runs.time_budget


def applies(rule: Rule, lab: Lab) -> bool:
    compared = lab.training and lab.evaluation
    given: dict[Need, object] = {
        "": True,
        "evaluation data": compared,
        "shards": lab.shards or lab.usage.strategy.cluster.workers > 1,
        "several replicas": not lab.shards and lab.usage.strategy.cluster.size > 1,
        "a checkpoint of an iterator": lab.usage.checkpointed,
        "a loop that calls next(iter(ds))": lab.usage.restarted_at,
        "a model": lab.usage.model is not None,
        "a model or evaluation data": lab.usage.model is not None or compared,
        "a call of fit or evaluate": lab.usage.feeds,
        "a call of predict": lab.usage.of("predict"),
    }
    return bool(given[rule.needs])


def _settle(rules: list[Rule], lab: Lab, diagnosis: Diagnosis, as_diff: Differ) -> Iterator[float]:
    """Run these rules and then their fixes, and give the share that is done after each."""
    suspects: list[tuple[Rule, Found, set[str], Finding]] = []
    for number, rule in enumerate(rules, 1):
        found, reason = outcome(rule, lab)
        reason = reason or ("; ".join(diagnosis.intake.unseen) if rule.needs == "evaluation data" else "")
        diagnosis.not_checked = [item for item in diagnosis.not_checked if item.rule != rule.id]
        if reason and not found:
            diagnosis.not_checked.append(_not_checked(rule, reason))
            diagnosis.findings += _suspicions(rule, lab) if isinstance(reason, Unfinished) else []
        else:
            diagnosis.checked.append(rule.id)
        for fault in _once_for_each_call(found):
            # One costly stage hides the next, so a speed note may come back at any other.
            excused = lab.chain.ops if rule.severity == "note" else [other.op for other in found]
            suspects.append((rule, fault, {op.key for op in excused} - {fault.op.key}, finding(rule, fault)))
            diagnosis.findings.append(suspects[-1][-1])
        diagnosis.findings.sort(
            key=lambda each: (SEVERITIES.index(each.severity), list(RULES).index(each.rule))
        )
        yield 0.75 * number / len(rules)
    for number, (rule, fault, others, reported) in enumerate(suspects, 1):
        if working := next((fix for fix in fault.fixes if _works(rule, fix, lab, others)), None):
            working = replace(working, verified=True, diff=as_diff(working.changes))
            diagnosis.findings = [
                replace(each, fix=working) if each is reported else each for each in diagnosis.findings
            ]
        yield 0.75 + 0.25 * number / len(suspects)


def _suspicions(rule: Rule, lab: Lab) -> list[Finding]:
    found = []
    for output, op, how in rule.suspect(lab):
        stages = {each.key: each.name for each in main_path(lab.outputs[output])}
        exhibit = exhibits.strips(
            "The stages", (output, [Cell(name, key == op.key) for key, name in stages.items()])
        )
        fault = Found(output, op, f"Suspected, since the experiment did not finish: {how}.", exhibit)
        found.append(replace(finding(rule, fault), severity="warning", suspected=True))
    return found


def _read_everything(lab: Lab, diagnosis: Diagnosis) -> None:
    """Once there is a fault to mend, nobody is kept waiting for the rest, unless they have asked to be."""
    runs = lab.runs
    if runs.pass_deadline is not None and runs.pass_deadline < math.inf:
        least = runs.session.elapsed + runs.time_budget
        runs.pass_deadline = max(least, runs.pass_deadline) if not diagnosis.faults else least
    read, gap = read_everything(lab)
    diagnosis.not_checked = [item for item in diagnosis.not_checked if item.rule != FULL_PASS]
    if lab.survey.is_on:
        diagnosis.read = read
        diagnosis.not_checked += [NotChecked(FULL_PASS, gap)] if gap else []


def faults(lab: Lab) -> set[str]:
    """The ids of the errors and warnings alone, with no fix tried."""
    rules = (rule for rule in RULES.values() if rule.severity != "note" and not rule.needs)
    return {rule.id for rule in rules if not all(fault.may_be_meant for fault in _run(rule, lab)[0])}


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
        reason = max(lab.take_doubts(), key=lambda doubt: isinstance(doubt, Unfinished), default="")
    except Failed:
        raise
    except PlaygroundError as error:
        reason = error.args[0]
    except Exception as error:  # the user's own functions run in here, and one rule must not cost the others
        logging.getLogger(__name__).debug("%s failed", rule.id, exc_info=True)
        reason = Unfinished(f"its experiment failed with {type(error).__name__}: {last_line(str(error))}")
    return found, reason


def _once_for_each_call(found: list[Found]) -> list[Found]:
    """A function that builds both train and val has its fault once."""
    first: dict[object, Found] = {}
    for fault in found:
        place = (fault.op.site, fault.op.name) if fault.op.site else fault.op.key
        first.setdefault((fault.site, fault.call) if fault.call else place, fault)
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
    with contextlib.suppress(PlaygroundError):
        return not reason and all(still.op.key in others for still in again) and rule.is_cured(changed)
    return False


def finding(rule: Rule, fault: Found) -> Finding:
    site, function = fault.site or fault.op.site, None if fault.call else fault.op.function
    code = getattr(function.python, "__code__", None) if function else None
    if code and not is_users(code.co_filename):
        code = None
    spot = spot_of(site.file, site.line) if site else code and spot_of(code.co_filename, code.co_firstlineno)
    return Finding(
        rule=rule.id,
        severity="note" if fault.may_be_meant else rule.severity,
        symptom=rule.symptom,
        evidence=fault.evidence,
        summary=rule.summary,
        consequence=rule.consequence,
        exhibit=fault.exhibit,
        fix=Fix(fault.advice or rule.advice),
        output=fault.output,
        stage=fault.op.key,
        stage_name=fault.call or fault.op.name,
        file=spot.file if spot else None,
        line=spot.line if spot else None,
        cell=spot.cell if spot else None,
        function=function.name if function and code else "",
    )
