"""The commands that run, check and export a pipeline."""

import json
import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tfdata_playground import words
from tfdata_playground.chain_code.reading import read
from tfdata_playground.chain_code.values import Unreadable
from tfdata_playground.cli import common
from tfdata_playground.cli.common import AllowWrites, Json, Memory, Module, Seconds, Target
from tfdata_playground.doctor.rules import known_ids
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.script_text import read_script
from tfdata_playground.pipeline.notebook import notebook
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.subject.opening import open_target, open_targets
from tfdata_playground.views.build import figure
from tfdata_playground.views.doctor import verdict
from tfdata_playground.views.orders.figure import report
from tfdata_playground.views.orders.request import SurveyOrders

Ignore = Annotated[list[str] | None, typer.Option(metavar="RULE", help="A rule to leave out, by its id.")]


def run(
    context: typer.Context,
    target: Target,
    take: Annotated[int, typer.Option(min=0, help="How many elements to print.")] = 10,
    module: Module = False,
    allow_writes: AllowWrites = False,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Print each stage's spec and cardinality, and the first elements."""
    subject = open_target(target, context.obj, module, allow_writes)
    with common.scheduler(common.limits(seconds, memory)) as scheduler:
        job, elements = common.answer(scheduler, subject.elements(take), subject)
    common.show(figure.run_report(job.stages, elements, subject.notes), as_json)


def check(
    context: typer.Context,
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="TRAIN [EVAL]...", help="Targets, as for run. ARGS after -- go to the script."
        ),
    ],
    shards: Annotated[
        bool, typer.Option("--shards", help="The targets are workers' shares of one dataset.")
    ] = False,
    ignore: Ignore = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exit with 1 if something was not checked.")
    ] = False,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Read every element, however long that takes.")
    ] = False,
    module: Module = False,
    allow_writes: AllowWrites = False,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Find what is wrong with a pipeline, by running it. Exits with 1 on an error or a warning."""
    subject = open_targets(targets, context.obj, module, allow_writes)
    if shards and len(subject.targets) < 2:
        raise PlaygroundError("--shards compares workers, so it needs two targets or more.")
    limits = common.limits(seconds, memory)
    ignored = _ignored(ignore)
    common.remark(subject.notes)
    allowed = replace(limits, run_seconds=math.inf) if thorough else limits
    with common.scheduler(allowed) as scheduler:
        request = subject.diagnosis(limits, shards, ignored, allowed.run_seconds)
        job = common.finished(scheduler, request, "Checking")
        diagnosis = verdict.so_far(job.result, job.failure)
        if diagnosis is None:
            assert job.failure is not None
            common.remark([job.thrown_away])
            raise PlaygroundError(subject.locate(job.failure, job.stages))
    if job.thrown_away:
        intake = replace(diagnosis.intake, notes=(*diagnosis.intake.notes, job.thrown_away))
        diagnosis = replace(diagnosis, intake=intake)
    print(json.dumps(verdict.as_data(diagnosis)) if as_json else verdict.as_text(diagnosis))
    raise typer.Exit(0 if diagnosis.ok and not (strict and diagnosis.not_checked) else 1)


def orders(
    context: typer.Context,
    target: Target,
    stages: Annotated[
        str,
        typer.Option(
            metavar="A,B,...",
            help="Up to six, by id or, in a script, by line. Default: the five that matter most.",
        ),
    ] = "",
    ignore: Ignore = None,
    module: Module = False,
    allow_writes: AllowWrites = False,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Judge every order of some stages, and say which are right and why."""
    subject = open_targets([target], context.obj, module, allow_writes)
    limits = common.limits(seconds, memory)
    named = tuple(name.strip() for name in stages.split(",") if name.strip())
    request = subject.reordering(SurveyOrders, limits, _ignored(ignore), named=named)
    with common.scheduler(limits) as scheduler:
        _, survey = common.answer(scheduler, request, subject)
    common.show(report(survey), as_json)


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


def export(
    context: typer.Context,
    target: Target,
    as_notebook: Annotated[bool, typer.Option("--notebook", help="Print it as a Jupyter notebook.")] = False,
) -> None:
    """Print the Python source of a pipeline."""
    subject = open_target(target, context.obj)
    if not isinstance(subject, DocumentSubject):
        raise PlaygroundError("A script is already code. Give a pipeline .json, or a data file or folder.")
    common.remark(subject.notes)
    text = notebook(subject.pipeline, subject.program) if as_notebook else subject.source
    sys.stdout.buffer.write(text.encode())
