"""The commands that time a pipeline, and the one that lists the devices."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from tfdata_playground.access import ANYWHERE
from tfdata_playground.analysis.devices import choose
from tfdata_playground.cli import common
from tfdata_playground.cli.common import Gpu, Json, Memory, Seconds, Target
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.requests import MODELS, FindDevices, R, Request, TimeRun, Tune
from tfdata_playground.limits import MAX_RUN_SECONDS, RUN_SECONDS, Limits
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.program import generate
from tfdata_playground.reports import commands
from tfdata_playground.results.probes import Devices
from tfdata_playground.targets import Opened, open_step, open_target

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
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Time the pipeline against a training step, and name the stage that limits it."""
    opened, settings = open_target(target, context.obj), _timing(step_ms, step, epochs, run_seconds)
    if html and not html.resolve().parent.is_dir():
        raise PlaygroundError(f"{html} cannot be written: its folder does not exist.")
    found, timeline = _on_device(TimeRun, opened, gpu, common.limits(seconds, memory), settings)
    simulated = bool(opened.program and opened.program.simulated)
    common.show(commands.profile_report(timeline, found, simulated), as_json)
    if html:
        from tfdata_playground.figures.timeline_page import page_html

        try:
            html.write_text(page_html(timeline, target, commands.method(timeline, found, simulated)), "utf-8")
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
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Search for a faster pipeline that gives the same data, and print its code."""
    opened, settings = open_target(target, context.obj), _timing(step_ms, step, epochs, run_seconds)
    limits, pipeline = common.limits(seconds, memory), opened.pipeline
    settings |= {
        "document": pipeline and (pipeline.to_json(), ANYWHERE),
        "patience": limits.experiment_seconds,
    }
    _, tuning = _on_device(Tune, opened, gpu, limits, settings)
    code = generate(applied(pipeline, tuning.changes)).source if pipeline and tuning.changes else None
    common.show(commands.tune_report(tuning, epochs, code), as_json)


def devices(as_json: Json = False) -> None:
    """List the devices, or say why there is no GPU."""
    with common.scheduler(Limits()) as scheduler:
        common.show(commands.devices_report(common.answer(scheduler, FindDevices())[1]), as_json)


def _on_device(
    kind: Callable[..., Request[R]], opened: Opened, gpu: int | None, limits: Limits, settings: dict[str, Any]
) -> tuple[Devices, R]:
    """The devices that there are, and the request's result on the chosen one."""
    with common.scheduler(limits, fork=sys.platform == "linux") as scheduler:
        _, found = common.answer(scheduler, FindDevices())
        _, result = common.answer(scheduler, kind(opened.target, choose(found, gpu), **settings), opened)
    return found, result


def _timing(step_ms: float | None, step: str | None, epochs: int, seconds: float) -> dict[str, Any]:
    if step is not None and step_ms is not None:
        raise PlaygroundError("Give --step or --step-ms, not both.")
    settings: dict[str, Any] = {"step_ms": step_ms, "epochs": epochs, "seconds": seconds}
    if step is None or step in MODELS:
        return settings | {"model": step or "auto"}
    return settings | {"step": open_step(step, ANYWHERE)}
