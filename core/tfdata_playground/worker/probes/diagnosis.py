"""The Doctor's rules, and then a reading of every element, run on the session's pipeline."""

import functools
from dataclasses import replace

from tfdata_playground import words
from tfdata_playground.doctor.examination import examine
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, endless
from tfdata_playground.engine.lab.full_pass import full_pass
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.lab.runs import Runs, one_pass
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.loading.variants import changed
from tfdata_playground.engine.watching.blame import blame
from tfdata_playground.errors import Unsettled
from tfdata_playground.jobs.requests import Diagnose, Script
from tfdata_playground.jobs.task import Failed
from tfdata_playground.results.findings import FULL_PASS, Diagnosis, Intake, NotChecked, Taken

ENDLESS_SHARE = 1 / 3
"""Of an experiment's time, for an output that no time would be enough for."""


def run(request: Diagnose, session: Session) -> Diagnosis:
    chain, started = session.chain(), session.elapsed
    runs, intake = Runs(session, chain, request.time_budget), _intake(request, session)
    change = functools.partial(changed, chain, request.targets, request.document, session.purpose)
    lab = Lab(runs, request.shards, change, max(1, sum(each.role == "training" for each in intake.taken)))

    diagnosis = Diagnosis()
    try:
        with session.reporting_lines():
            for diagnosis, progress in examine(lab, request.ignore, intake, session.as_diff):
                diagnosis.sampling = list(runs.sampling.values())
                diagnosis.seconds = session.elapsed - started
                session.report(diagnosis, progress=progress)
            if FULL_PASS not in request.ignore or runs.errors:
                reason = _read_everything(lab, runs, request.pass_share if diagnosis.ok else 1)
                diagnosis.not_checked = [item for item in diagnosis.not_checked if item.rule != FULL_PASS]
                if reason and FULL_PASS not in request.ignore:
                    diagnosis.not_checked.append(NotChecked(FULL_PASS, reason))
    except Failed as failed:
        if failed.failure.kind != "limit":
            raise
    finally:
        chain.reset()
    return replace(diagnosis, sampling=list(runs.sampling.values()), seconds=session.elapsed - started)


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
        taken.append(replace(each, role="shard" if request.shards else "training" if leads else "evaluation"))
    return replace(intake, taken=tuple(taken))


def _read_everything(lab: Lab, runs: Runs, share: float) -> str:
    """Fails if an element does. Otherwise it says what could not be read, if anything."""
    earlier_errors, reasons = [error for error in runs.errors if "Traceback" in error.message], []
    deadline = runs.session.elapsed + share * runs.time_budget
    for number, (name, end) in enumerate(reversed(lab.outputs.items())):  # evaluation data is shorter
        left = (deadline - runs.session.elapsed) / runs.time_budget / (len(lab.outputs) - number)
        for_ever = _is_endless(lab, end)
        try:
            read = full_pass(runs, end, ENDLESS_SHARE if for_ever else max(ENDLESS_SHARE, left))
        except Unsettled as refusal:
            return str(refusal).rstrip(".")
        count = words.count(read.elements, "batch" if end.batch_dims else "element")
        # A generator that runs only once does not fail a second time.
        used_up = earlier_errors and not read.elements and read.complete and lab.chain.runs_generator
        if error := read.error or (earlier_errors[0] if used_up else None):
            failure = blame(runs.session, error, end.key)
            if failure.stage is None and read.error:
                failure = replace(
                    failure, message=f"{failure.message.rstrip('.')}. It failed after {count} of {name}."
                )
            raise Failed(failure)
        if for_ever:
            runs.sampling[f"pass {name}"] = f"{name} is endless: its first {count} were read."
        elif not read.complete:
            reasons.append(f"only the first {count} of {name} were read in time")
    return f"{words.listing(reasons)}, so a later one may fail. --seconds gives it longer" if reasons else ""


def _is_endless(lab: Lab, end: Op) -> bool:
    """Even with its repeats left out."""
    if any(map(lab.calls.never_ends, above(end, Ids.RECORDS))) and not above(end, Kind.TAKE):
        return True
    return endless(end) and not any("count" in change for change in one_pass(end).values())
