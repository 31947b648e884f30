"""The commands that run, check and export a pipeline."""

import math
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tfdata_playground import words
from tfdata_playground.chain_code.reading import read
from tfdata_playground.chain_code.values import Unreadable
from tfdata_playground.cli import common
from tfdata_playground.cli.common import Running, Target
from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.doctor.rules import known_ids
from tfdata_playground.engine.source.patches import write_all
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.script_text import read_script
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.subject import Subject
from tfdata_playground.subject.opening import open_targets
from tfdata_playground.views.build.figure import elements_blocks, elements_data
from tfdata_playground.views.build.request import TakeElements
from tfdata_playground.views.doctor.data import as_data
from tfdata_playground.views.doctor.figure import diagnosis_blocks
from tfdata_playground.views.doctor.patching import verified_patch
from tfdata_playground.views.doctor.request import Diagnose, DoctorSettings
from tfdata_playground.views.orders.data import survey_data
from tfdata_playground.views.orders.figure import survey_blocks
from tfdata_playground.views.orders.request import SurveyOrders
from tfdata_playground.views.replicas.data import deal_data
from tfdata_playground.views.replicas.figure import deal_blocks
from tfdata_playground.views.replicas.request import DealOut, ReplicasSettings

Ignore = Annotated[list[str] | None, typer.Option(metavar="RULE", help="A rule to leave out, by its id.")]


NOT_FIXED = "Nothing was changed. None of these fixes could be written as an edit, so make them by hand."


def run(
    context: typer.Context,
    target: Target,
    running: Running,
    take: Annotated[int, typer.Option(min=0, help="How many elements to print.")] = 10,
) -> None:
    """Print each stage's spec and cardinality, and the first elements."""
    subject = running.open(target, context)
    with common.scheduler(running.limits()) as scheduler:
        job = common.finished(scheduler, TakeElements(subject.target, take))
        common.remark([job.thrown_away])
        problem = subject.locate(job.failure, job.stages) if job.failure else ""
        if job.failure and not (job.failure.kind == "limit" and job.result):
            raise PlaygroundError(problem)
    shown = job.stages, job.result or [], subject.notes
    running.show(elements_data(*shown), elements_blocks(*shown))
    if problem:
        common.remark([f"These are the first {len(shown[1]):,} of the {take:,} elements: {problem}"])
        raise typer.Exit(3)


def check(
    context: typer.Context,
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="TRAIN [EVAL]...", help="Targets, as for run. ARGS after -- go to the script."
        ),
    ],
    settings: DoctorSettings,
    running: Running,
    ignore: Ignore = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exit with 1 if something was not checked.")
    ] = False,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Read every element, however long that takes.")
    ] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Apply the patch to the script, and check it again.")
    ] = False,
) -> None:
    """Find what is wrong with a pipeline, by running it. Exits with 1 on a fault, and 3 if it did not finish."""
    subject = open_targets(targets, context.obj, running.module, running.allow_writes)
    if settings.shards and len(subject.targets) < 2:
        raise PlaygroundError("--shards compares workers, so it needs two targets or more.")
    if settings.shards and settings.workers:
        raise PlaygroundError(
            "Give --shards for shares that you have made, or --workers for TensorFlow's, not both."
        )
    limits, chosen = running.limits(), settings.model_copy(update={"ignore": tuple(_ignored(ignore))})
    allowed = replace(limits, run_seconds=math.inf) if thorough else limits
    request = Diagnose.of(subject, chosen, limits, allowed.run_seconds)
    if fix and not request.scripts:
        raise PlaygroundError(
            "--fix edits a script or a notebook. For a pipeline file, apply its fixes in the app."
        )
    common.remark(subject.notes)
    with common.scheduler(allowed) as scheduler:
        diagnosis = _diagnosis(scheduler, request, subject)
        patch = verified_patch(request, diagnosis, partial(_trial, scheduler))
        if fix and patch:
            write_all(patch.edits)
            files = words.listing([Path(file).name for file in patch.edits])
            common.remark([f"Fixed {words.listing(patch.cured)}, in {files}."])
            scheduler.forget(request)  # it stays the same if only a module was changed
            subject = open_targets(targets, context.obj, running.module, running.allow_writes)
            request = Diagnose.of(subject, chosen, limits, allowed.run_seconds)
            diagnosis = _diagnosis(scheduler, request, subject)
        elif fix and diagnosis.faults:
            common.remark([NOT_FIXED])
    running.show(as_data(diagnosis, patch), diagnosis_blocks(diagnosis, patch=None if fix else patch))
    if diagnosis.incomplete:
        raise typer.Exit(3)
    raise typer.Exit(0 if diagnosis.ok and not (strict and diagnosis.not_checked) else 1)


def _diagnosis(scheduler: Scheduler, request: Diagnose, subject: Subject) -> Diagnosis:
    job = common.finished(scheduler, request, "Checking")
    diagnosis = request.so_far(job.result, job.failure)
    if diagnosis is None:
        assert job.failure is not None
        common.remark([job.thrown_away])
        raise PlaygroundError(subject.locate(job.failure, job.stages))
    return replace(diagnosis, thrown_away=job.thrown_away)


def _trial(scheduler: Scheduler, request: Diagnose) -> Diagnosis | None:
    job = common.finished(scheduler, request, "Checking the patch")
    return None if job.failure else job.result


def orders(
    context: typer.Context,
    target: Target,
    running: Running,
    stages: Annotated[
        str,
        typer.Option(
            metavar="A,B,...",
            help="Up to six, by id or, in a script, by line. Default: the five that matter most.",
        ),
    ] = "",
    ignore: Ignore = None,
) -> None:
    """Judge every order of some stages, and say which are right and why."""
    subject = open_targets([target], context.obj, running.module, running.allow_writes)
    limits = running.limits()
    request = SurveyOrders.about(subject, limits, _ignored(ignore), named=common.stage_names(stages))
    with common.scheduler(limits) as scheduler:
        _, survey = common.answer(scheduler, request, subject)
    given = survey.judged[0]
    running.show(survey_data(survey), survey_blocks(survey, given.stages, given, None))


def replicas(context: typer.Context, target: Target, settings: ReplicasSettings, running: Running) -> None:
    """Say what each GPU of a cluster gets in one epoch. It needs no GPU and no cluster."""
    subject, limits = running.open(target, context), running.limits()
    with common.scheduler(replace(limits, preview_seconds=limits.run_seconds)) as scheduler:
        _, dealt = common.answer(scheduler, DealOut.of(subject, settings), subject)
    running.show(deal_data(dealt), deal_blocks(dealt, subject.classes, 0))


def _ignored(given: list[str] | None) -> frozenset[str]:
    return known_ids(name for names in given or () for name in names.split(","))


def import_code(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A Python file or a notebook.")],
) -> None:
    """Read code as a chain, without running it, and print that as a pipeline file."""
    try:
        reading = read(read_script(file), folder=file.parent.resolve())
    except Unreadable as reason:
        place = f"{file}, line {reason.line}" if reason.line else str(file)
        advice = " The other commands take it as a script, and run it." if reason.needs_python else ""
        raise PlaygroundError(f"{place}: {reason}{advice}") from None
    for remark in reading.account():
        print(words.printable(f"Line {remark.line}: {remark.text}"), file=sys.stderr)
    sys.stdout.buffer.write(reading.pipeline.to_json().encode())
