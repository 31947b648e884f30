"""The Doctor's rules, and then a reading of every element, run on the session's pipeline."""

import functools
from dataclasses import replace

from tfdata_playground.changes import Change, Insert, Keep, Move, Remove, Subset
from tfdata_playground.doctor.examination import examine
from tfdata_playground.doctor.findings import FULL_PASS, Diagnosis
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.loading.variants import changed
from tfdata_playground.engine.plain.intake import Intake, Taken
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.engine.plain.task import Failed, answer
from tfdata_playground.views.doctor.request import Diagnose

PASS_SHARE = 0.85
"""The rest of the time is for the rules that wait for the pass."""


@answer.register
def run(request: Diagnose, session: Session) -> Diagnosis:
    chain, started = session.chain(), session.elapsed
    runs, intake = Runs(session, chain, request.time_budget), _intake(request, session)
    if FULL_PASS not in request.ignore:
        runs.pass_deadline = PASS_SHARE * request.pass_seconds
    change = functools.partial(changed, chain, request.targets, request.document, session.purpose)
    strategy = session.load().strategy
    cluster = replace(strategy.cluster, workers=request.workers or strategy.cluster.workers)
    usage = replace(session.load().usage(), strategy=replace(strategy, cluster=cluster))
    lab = Lab(runs, request.shards, change, [each.role for each in intake.taken], usage)
    diagnosis = Diagnosis()
    try:
        with session.reporting_lines():
            for diagnosis, progress in examine(lab, request.ignore, intake, session.as_diff):
                diagnosis.sampling = list(runs.sampling.values())
                diagnosis.seconds = session.elapsed - started
                session.report(diagnosis, progress=progress)
    except Failed as failed:
        if failed.failure.kind != "limit":
            raise
    finally:
        chain.reset()
    sampling, edits = list(runs.sampling.values()), _edits(diagnosis, session)
    return replace(
        diagnosis, sampling=sampling, seconds=session.elapsed - started, edits=tuple(edits.items())
    )


def _edits(diagnosis: Diagnosis, session: Session) -> dict[str, str]:
    """Each fix was tried alone, so only one that moves or adds stages is made at a time. The gravest go first."""
    made, edits, rearranged = tuple[Change, ...](), dict[str, str](), False
    for finding in diagnosis.findings:
        changes, may_be_meant = finding.fix.changes, finding.severity != RULES[finding.rule].severity
        rearranges = any(isinstance(change, Move | Insert | Remove | Keep | Subset) for change in changes)
        if not finding.fix.diff or may_be_meant or (rearranged and rearranges):
            continue
        if together := session.as_edits(made + changes):
            made, edits, rearranged = made + changes, together, rearranged or rearranges
    return edits


def _intake(request: Diagnose, session: Session) -> Intake:
    """What a script was not asked for by name it has described. The others go by their place in the command."""
    intake = session.load().intake
    if not any(isinstance(target, Script) for target in request.targets):
        return intake
    described = {each.output: each for each in intake.taken}
    taken: list[Taken] = []
    for name in session.chain().ends:
        each = described.get(name, Taken(name, "evaluation", name))
        leads = not taken or (
            each.role == "training" and name.endswith("(loop)") and taken[-1].role == "training"
        )
        if request.shards:
            each = replace(each, role="shard")
        elif each.role != "other":
            each = replace(each, role="training" if leads else "evaluation")
        taken.append(each)
    return replace(intake, taken=tuple(taken))
