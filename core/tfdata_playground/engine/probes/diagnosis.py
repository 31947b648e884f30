"""The Doctor's rules, run on the session's pipeline."""

import functools
from dataclasses import replace

from tfdata_playground.doctor.examination import examine
from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.blame import blame
from tfdata_playground.engine.chain import Chain
from tfdata_playground.engine.lab.elements import SAMPLE
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.lab.runs import Broken, Runs
from tfdata_playground.engine.loader import load
from tfdata_playground.engine.rearrange import rearranged
from tfdata_playground.engine.requests import Diagnose, Generated
from tfdata_playground.engine.session import Failed, Session
from tfdata_playground.errors import PlaygroundError, Unsettled
from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.changes import Change, applied
from tfdata_playground.pipeline.codegen import generate
from tfdata_playground.pipeline.document import Pipeline


def run(request: Diagnose, session: Session) -> Diagnosis:
    chain, started = session.chain(), session.elapsed
    runs = Runs(session, chain, request.patience)
    lab = Lab(runs, request.shards, functools.partial(_changed, request, session, chain))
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


def _changed(request: Diagnose, session: Session, chain: Chain, changes: tuple[Change, ...]) -> Chain:
    """A document is changed as a click on the fix would change it, and its code is written and run anew."""
    chain.reset()
    if request.document is None:
        return rearranged(chain, changes, session.scratch)
    pipeline = applied(Pipeline.from_json(request.document[0]), changes)
    program = generate(pipeline, request.document[1])
    outputs = [target.output for target in request.targets if isinstance(target, Generated)]
    loaded = load([Generated.of(pipeline, program, output) for output in outputs], session.purpose)
    if (failure := naming.first_problem(program) or loaded.failure) or loaded.chain is None:
        raise PlaygroundError(failure.message if failure else "the changed chain has no stage that can run.")
    return loaded.chain
