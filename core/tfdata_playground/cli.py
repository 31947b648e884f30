"""The `tfdata-playground` command."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from tfdata_playground import reports
from tfdata_playground.access import ANYWHERE
from tfdata_playground.analysis.devices import choose
from tfdata_playground.doctor import report
from tfdata_playground.doctor.rules import known_ids
from tfdata_playground.engine.jobs import Job
from tfdata_playground.engine.requests import (
    MODELS,
    Diagnose,
    FindDevices,
    R,
    Request,
    TakeElements,
    TimeRun,
    Tune,
    WriteShards,
)
from tfdata_playground.engine.scheduler import Scheduler
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_RUN_SECONDS, MAX_SHARDS, RUN_SECONDS, SHARED, Limits
from tfdata_playground.pipeline.changes import applied
from tfdata_playground.pipeline.codegen import generate
from tfdata_playground.pipeline.notebook import notebook
from tfdata_playground.records.chains import reading_chain
from tfdata_playground.records.files import find_records
from tfdata_playground.records.inspection import inspect
from tfdata_playground.records.repair import repair
from tfdata_playground.records.reports import inspection_report, written_report
from tfdata_playground.records.saving import Destination
from tfdata_playground.records.settings import ImageFormat, Sharding
from tfdata_playground.records.streams import Compression
from tfdata_playground.records.viewing import view_record
from tfdata_playground.targets import Opened, open_step, open_target

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Target = Annotated[
    str,
    typer.Argument(
        help="A pipeline .json, a data file or folder, script.py:name, or a script that calls fit."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Gpu = Annotated[
    int | None, typer.Option(min=0, help="The GPU for the step. Default: the first, if there is one.")
]
StepMs = Annotated[
    float | None,
    typer.Option(min=0, max=10_000, help="Simulate a step this long. Default: a real Keras step."),
]
Step = Annotated[
    str | None,
    typer.Option(help="mlp, cnn, text, resnet, or script.py:name for your own model or step function."),
]
Epochs = Annotated[int, typer.Option(min=1, help="How many passes to time.")]
RunSeconds = Annotated[
    float,
    typer.Option(min=0.1, max=MAX_RUN_SECONDS, help="How long a run goes on if its epochs have not ended."),
]
Seconds = Annotated[float | None, typer.Option(min=1, help="The time limit for a run.")]
Memory = Annotated[str | None, typer.Option(help="The memory limit for a run, such as 8GB.")]


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    """See what a tf.data pipeline really does. With no command, open the app."""
    if context.invoked_subcommand is None:
        serve()


@app.command()
def serve(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: the first free from 8501.")
    ] = None,
    data: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True, file_okay=False, help="A folder that the app may read. Default: home and here."
        ),
    ] = None,
    lessons: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A folder of your own lesson files.")
    ] = None,
    shared: Annotated[
        bool, typer.Option("--shared", help="For a class: no scripts, no files but --data, and lower limits.")
    ] = False,
    address: Annotated[str, typer.Option(help="With --shared: the address to listen on.")] = "localhost",
    name: Annotated[
        list[str] | None, typer.Option(help="With --shared: a host name by which browsers reach the server.")
    ] = None,
    gpu: Gpu = None,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Open the app."""
    from tfdata_playground import server

    roots = tuple(folder.resolve() for folder in data or ()) if data or shared else server.default_roots()
    limits, own_lessons = _limits(seconds, memory, SHARED if shared else None), lessons and lessons.resolve()
    server.launch(server.Settings(roots, gpu, limits, own_lessons, shared, address, tuple(name or ())), port)


@app.command()
def run(
    context: typer.Context,
    target: Target,
    take: Annotated[int, typer.Option(min=0, help="How many elements to print.")] = 10,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Print each stage's spec and cardinality, and the first elements."""
    opened = open_target(target, context.obj)
    with _scheduler(_limits(seconds, memory)) as scheduler:
        job, elements = _answer(scheduler, TakeElements(opened.target, take), opened)
    _print(reports.run_report(job.stages, elements), as_json)


@app.command()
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
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="A rule to leave out, by its id.")
    ] = None,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Find what is wrong with a pipeline, by running it. Exits with 1 on an error or a warning."""
    opened = [open_target(target, context.obj) for target in targets]
    opened = opened[0].all_outputs() if len(opened) == 1 else opened
    if len({each.target for each in opened}) < len(opened):
        raise PlaygroundError("A target is given twice.")
    if shards and len(opened) < 2:
        raise PlaygroundError("--shards compares workers, so it needs two targets or more.")
    limits, pipeline = _limits(seconds, memory), opened[0].pipeline
    one_document = pipeline is not None and all(each.pipeline == pipeline for each in opened)
    request = Diagnose(
        opened[0].target,
        tuple(each.target for each in opened[1:]),
        shards,
        known_ids(name for names in ignore or () for name in names.split(",")),
        limits.experiment_seconds,
        (pipeline.to_json(), ANYWHERE) if pipeline and one_document else None,
    )
    with _scheduler(limits) as scheduler:
        job = scheduler.run(request)
    diagnosis = report.so_far(job.result, job.failure)
    if diagnosis is None:
        assert job.failure is not None
        stopped = job.failure
        raise PlaygroundError(opened[stopped.target].explain(stopped, job.stages))
    print(json.dumps(report.as_data(diagnosis)) if as_json else report.as_text(diagnosis))
    raise typer.Exit(0 if diagnosis.ok else 1)


@app.command()
def profile(
    context: typer.Context,
    target: Target,
    step_ms: StepMs = None,
    step: Step = None,
    epochs: Epochs = 2,
    run_seconds: RunSeconds = RUN_SECONDS,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the Timeline page to this file.")
    ] = None,
    gpu: Gpu = None,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Time the pipeline against a training step, and name the stage that limits it."""
    opened, settings = open_target(target, context.obj), _timing(step_ms, step, epochs, run_seconds)
    if html and not html.resolve().parent.is_dir():
        raise PlaygroundError(f"{html} cannot be written: its folder does not exist.")
    with _scheduler(_limits(seconds, memory), fork=sys.platform == "linux") as scheduler:
        _, found = _answer(scheduler, FindDevices())
        _, timeline = _answer(scheduler, TimeRun(opened.target, choose(found, gpu), **settings), opened)
    simulated = bool(opened.program and opened.program.simulated)
    _print(reports.profile_report(timeline, found, simulated), as_json)
    if html:
        from tfdata_playground.figures.timeline_page import page_html

        try:
            html.write_text(page_html(timeline, target, reports.method(timeline, found, simulated)), "utf-8")
        except OSError as error:
            raise PlaygroundError(f"{html} cannot be written: {error.strerror}.") from None


@app.command()
def tune(
    context: typer.Context,
    target: Target,
    step_ms: StepMs = None,
    step: Step = None,
    epochs: Epochs = 2,
    run_seconds: RunSeconds = RUN_SECONDS,
    gpu: Gpu = None,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Search for a faster pipeline that gives the same data, and print its code."""
    opened, settings = open_target(target, context.obj), _timing(step_ms, step, epochs, run_seconds)
    limits, pipeline = _limits(seconds, memory), opened.pipeline
    settings |= {
        "document": pipeline and (pipeline.to_json(), ANYWHERE),
        "patience": limits.experiment_seconds,
    }
    with _scheduler(limits, fork=sys.platform == "linux") as scheduler:
        _, found = _answer(scheduler, FindDevices())
        _, tuning = _answer(scheduler, Tune(opened.target, choose(found, gpu), **settings), opened)
    code = generate(applied(pipeline, tuning.changes)).source if pipeline and tuning.changes else None
    _print(reports.tune_report(tuning, epochs, code), as_json)


@app.command()
def records(
    context: typer.Context,
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders or globs. With --write, one TARGET."),
    ],
    show: Annotated[
        int | None, typer.Option("--record", min=0, help="Print this record, counted from 0.")
    ] = None,
    code: Annotated[
        bool, typer.Option("--code", help="Print the Python that reads and parses them.")
    ] = False,
    repair_to: Annotated[
        Path | None, typer.Option("--repair", help="Copy one file's intact records to this new file.")
    ] = None,
    write: Annotated[
        Path | None, typer.Option(help="Write the TARGET's examples to shards in this new folder.")
    ] = None,
    shards: Annotated[int, typer.Option(min=1, max=MAX_SHARDS, help="With --write.")] = 4,
    compression: Annotated[Compression, typer.Option(help="With --write.")] = "none",
    images: Annotated[ImageFormat, typer.Option(help="With --write.")] = "png",
    dealt: Annotated[
        bool, typer.Option("--deal", help="With --write: give the shards an example each in turn.")
    ] = False,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Describe TFRecord files and check every record. Exits with 1 if there is damage."""
    if len(paths) > 1 and (code or write):
        raise PlaygroundError(
            f"{'--code' if code else '--write'} takes one path. For several files, quote a glob."
        )
    if write:
        opened, destination = open_target(paths[0], context.obj), Destination(write.resolve())
        destination.require_new()
        sharding = Sharding(shards=shards, compression=compression, images=images, dealt=dealt)
        with _scheduler(_limits(seconds, memory)) as scheduler:
            _, written = _answer(
                scheduler, WriteShards(opened.target, sharding, opened.parts, destination), opened
            )
        _print(written_report(written), as_json)
        return
    files = find_records(paths, ANYWHERE)
    if repair_to and len(files.paths) > 1:
        raise PlaygroundError(f"--repair takes one file, but there are {len(files.paths):,}.")
    repaired = repair(files.paths[0], Destination(repair_to)) if repair_to else None
    found = inspect(files)
    if code:
        sys.stdout.buffer.write(generate(reading_chain(paths[0], found, ANYWHERE)).source.encode())
    else:
        number = show or 0
        wanted = show is not None or found.records
        view = view_record(found.mark_before(number), number, max_pixels=0) if wanted else None
        _print(inspection_report(found, view, repaired), as_json)
    raise typer.Exit(1 if found.damaged or found.missing else 0)


@app.command()
def export(
    target: Target,
    as_notebook: Annotated[bool, typer.Option("--notebook", help="Print it as a Jupyter notebook.")] = False,
) -> None:
    """Print the Python source of a pipeline."""
    opened = open_target(target)
    if opened.pipeline is None or opened.program is None:
        raise PlaygroundError("A script is already code. Give a pipeline .json, or a data file or folder.")
    text = notebook(opened.pipeline, opened.program) if as_notebook else opened.program.source
    sys.stdout.buffer.write(text.encode())


@app.command()
def devices(as_json: Json = False) -> None:
    """List the devices, or say why there is no GPU."""
    with _scheduler(Limits()) as scheduler:
        _print(reports.devices_report(_answer(scheduler, FindDevices())[1]), as_json)


def main() -> None:
    arguments = sys.argv[1:]
    own = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        app(arguments[:own], obj=tuple(arguments[own + 1 :]))  # what follows -- is the script's
    except PlaygroundError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


def _timing(step_ms: float | None, step: str | None, epochs: int, seconds: float) -> dict[str, Any]:
    if step is not None and step_ms is not None:
        raise PlaygroundError("Give --step or --step-ms, not both.")
    settings: dict[str, Any] = {"step_ms": step_ms, "epochs": epochs, "seconds": seconds}
    if step is None or step in MODELS:
        return settings | {"model": step or "auto"}
    return settings | {"step": open_step(step, ANYWHERE)}


def _limits(seconds: float | None, memory: str | None, base: Limits | None = None) -> Limits:
    limits = base or Limits()
    if seconds is not None:
        limits = replace(limits, preview_seconds=seconds, run_seconds=seconds)
    if memory is None:
        return limits
    size = re.fullmatch(r"(\d+\.?\d*) *([MG])I?B?", memory.strip().upper())
    if not size or not float(size[1]):
        raise PlaygroundError(f"--memory should be a size such as 500MB or 8GB, but it is {memory!r}.")
    return replace(limits, memory_bytes=int(float(size[1]) * {"M": 1e6, "G": 1e9}[size[2]]))


@contextlib.contextmanager
def _scheduler(limits: Limits, fork: bool = False) -> Iterator[Scheduler]:
    with contextlib.closing(Scheduler(limits, warm=False, fork=fork)) as scheduler:
        yield scheduler


def _answer(scheduler: Scheduler, request: Request[R], opened: Opened | None = None) -> tuple[Job[R], R]:
    job = scheduler.run(request)
    if job.failure is not None:
        raise PlaygroundError(opened.explain(job.failure, job.stages) if opened else job.failure.message)
    assert job.result is not None
    return job, job.result


def _print(report: reports.Report, as_json: bool) -> None:
    data, text = report
    if as_json:
        print(json.dumps(data))
    else:
        Console(highlight=False, width=None if sys.stdout.isatty() else 400).print(text)
