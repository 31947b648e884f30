"""The commands that time a pipeline, and the one that lists the devices."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tfdata_playground.access import ANYWHERE
from tfdata_playground.analysis.devices import choose
from tfdata_playground.cli import common
from tfdata_playground.cli.common import Gpu, Json, Memory, Module, Seconds, Target
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.requests import MODELS, FindDevices, R, Request
from tfdata_playground.limits import MAX_RUN_SECONDS, RUN_SECONDS, Limits
from tfdata_playground.reports import commands
from tfdata_playground.results.probes import Devices
from tfdata_playground.subject import DocumentSubject, RunSettings, Subject
from tfdata_playground.subject.opening import open_step, open_target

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
    module: Module = False,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Time the pipeline against a training step, and name the stage that limits it."""
    subject = open_target(target, context.obj, module)
    settings = _settings(step_ms, step, epochs, run_seconds)
    if html and not html.resolve().parent.is_dir():
        raise PlaygroundError(f"{html} cannot be written: its folder does not exist.")
    found, timeline = _on_device(subject, subject.timing, settings, gpu, common.limits(seconds, memory))
    common.show(commands.profile_report(timeline, found, subject.simulated), as_json)
    if html:
        from tfdata_playground.figures.report import report_html  # Plotly is slow to import
        from tfdata_playground.figures.timeline_page import report_blocks

        blocks = report_blocks(
            timeline, subject.simulated, commands.method(timeline, found, subject.simulated)
        )
        try:
            html.write_text(report_html(target, blocks, {"": subject.source}), "utf-8")
        except OSError as error:
            raise PlaygroundError(f"{html} cannot be written: {error.strerror}.") from None


def tune(
    context: typer.Context,
    target: Target,
    step_ms: StepMs = None,
    step: Step = None,
    epochs: Epochs = 2,
    run_seconds: RunSeconds = RUN_SECONDS,
    gpu: Gpu = None,
    module: Module = False,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Search for a faster pipeline that gives the same data, and print its code."""
    subject = open_target(target, context.obj, module)
    settings = _settings(step_ms, step, epochs, run_seconds)
    limits = common.limits(seconds, memory)
    _, tuning = _on_device(subject, lambda placed: subject.tuning(placed, limits), settings, gpu, limits)
    code = None
    if tuning.changes and isinstance(subject, DocumentSubject):
        code = subject.changed(tuning.changes).source
    common.show(commands.tune_report(tuning, epochs, code), as_json)


def devices(as_json: Json = False) -> None:
    """List the devices, or say why there is no GPU."""
    with common.scheduler(Limits()) as scheduler:
        common.show(commands.devices_report(common.answer(scheduler, FindDevices())[1]), as_json)


def _on_device(
    subject: Subject,
    request: Callable[[RunSettings], Request[R]],
    settings: RunSettings,
    gpu: int | None,
    limits: Limits,
) -> tuple[Devices, R]:
    """The devices that there are, and the request's result on the chosen one."""
    with common.scheduler(limits, fork=sys.platform == "linux") as scheduler:
        _, found = common.answer(scheduler, FindDevices())
        placed = replace(settings, device=choose(found, gpu))
        _, result = common.answer(scheduler, request(placed), subject)
    return found, result


def _settings(step_ms: float | None, step: str | None, epochs: int, seconds: float) -> RunSettings:
    """They name the CPU until the devices are known."""
    if step is not None and step_ms is not None:
        raise PlaygroundError("Give --step or --step-ms, not both.")
    settings = RunSettings("CPU:0", step_ms, epochs, seconds)
    if step is None:
        return settings
    if step in MODELS:
        return replace(settings, model=step)
    return replace(settings, step=open_step(step, ANYWHERE))
