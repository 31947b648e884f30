"""The Doctor's rules, run on the session's pipeline."""

import functools
from dataclasses import replace

from tfdata_playground.doctor.examination import examine
from tfdata_playground.engine.lab.elements import SAMPLE
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.lab.runs import Broken, Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.loading.variants import changed
from tfdata_playground.engine.watching.blame import blame
from tfdata_playground.errors import Unsettled
from tfdata_playground.jobs.requests import Diagnose
from tfdata_playground.jobs.task import Failed
from tfdata_playground.results.findings import Diagnosis


def run(request: Diagnose, session: Session) -> Diagnosis:
    chain, started = session.chain(), session.elapsed
    runs = Runs(session, chain, request.time_budget)
    lab = Lab(
        runs,
        request.shards,
        functools.partial(changed, chain, request.targets, request.document, session.purpose),
    )
    diagnosis = Diagnosis()
    try:
        with session.reporting_lines():
            for diagnosis, progress in examine(lab, request.ignore, getattr(request.target, "changes", ())):
                diagnosis.sampling, diagnosis.seconds = (
                    list(runs.sampling.values()),
                    session.elapsed - started,
                )
                session.report(diagnosis, progress=progress)
            if diagnosis.ok:
                _refuse_if_it_fails(lab, runs)
    except Failed as failed:
        if failed.failure.kind != "limit":
            raise
    finally:
        chain.reset()
    return replace(diagnosis, sampling=list(runs.sampling.values()), seconds=session.elapsed - started)


def _refuse_if_it_fails(lab: Lab, runs: Runs) -> None:
    """A pipeline that raises an error has no clean bill, unless only a sample of it or its ids do."""
    for end in lab.outputs.values():
        try:
            lab.elements.first(end, 2 * SAMPLE)
        except Broken:
            try:
                lab.elements.unsampled(end, 100 * SAMPLE, from_files=True)
            except Broken as broken:
                raise Failed(blame(runs.session, broken.error, end.key)) from None
        except Unsettled:
            pass
