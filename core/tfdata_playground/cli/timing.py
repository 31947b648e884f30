"""The commands that time a pipeline, and the one that lists the devices."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from tfdata_playground import words
from tfdata_playground.access import ANYWHERE
from tfdata_playground.cli import common, device_checks
from tfdata_playground.cli.common import AllowWrites, Cpu, Gpu, Json, Memory, Module, Seconds, Target
from tfdata_playground.cli.device_checks import devices_report
from tfdata_playground.engine.plain.devices import Devices, choose
from tfdata_playground.engine.plain.requests import BACKENDS, MODELS, FindDevices, R, Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_RUN_SECONDS, RUN_SECONDS, Limits
from tfdata_playground.subject import DocumentSubject, RunSettings, Subject
from tfdata_playground.subject.opening import is_profile, open_step, open_target
from tfdata_playground.views.timeline.data import method, profile_report, recording_report, tune_report
from tfdata_playground.views.timeline.request import ReadProfile

StepMs = Annotated[
    float | None,
    typer.Option(min=0, max=10_000, help="Simulate a step this long. Default: a real Keras step."),
]
StepOption = Annotated[
    str | None,
    typer.Option(help="mlp, cnn, text, resnet, or script.py:name for your own model or step function."),
]
Backend = Annotated[
    str, typer.Option(help="For a built-in model: tensorflow, jax or torch. A script has its own.")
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
    step: StepOption = None,
    epochs: Epochs = 2,
    run_seconds: RunSeconds = RUN_SECONDS,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the Timeline page to this file.")
    ] = None,
    gpu: Gpu = None,
    cpu: Cpu = False,
    backend: Backend = "tensorflow",
    module: Module = False,
    allow_writes: AllowWrites = False,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Time the pipeline against a training step, and say why that waits. TARGET may also be a recorded profile."""
    if html and not html.resolve().parent.is_dir():
        raise PlaygroundError(f"{html} cannot be written: its folder does not exist.")
    limits = common.limits(seconds, memory)
    if not module and is_profile(path := Path(target).expanduser()):
        with common.scheduler(limits) as scheduler:
            _, recording = common.answer(scheduler, ReadProfile(path.resolve(), path.stat().st_mtime))
        common.show(recording_report(recording), as_json)
        if html:
            from tfdata_playground.views.timeline.figure import recording_blocks  # Plotly is slow to import

            _write(html, target, recording_blocks(recording), {})
        return
    subject = open_target(target, context.obj, module, allow_writes)
    settings = _settings(step_ms, step, epochs, run_seconds, backend, allow_writes)
    request = functools.partial(subject.timing, follows_batches=html is not None)
    found, timeline = _on_device(subject, request, settings, common.device_number(gpu, cpu), limits)
    common.show(profile_report(timeline, found, subject.simulated), as_json)
    if html:
        from tfdata_playground.views.timeline.figure import report_blocks

        how = method(timeline, found, subject.simulated)
        _write(html, target, report_blocks(timeline, subject.simulated, how), {"": subject.source})


def _write(file: Path, title: str, blocks: Any, sources: dict[str, str]) -> None:
    from tfdata_playground.views.blocks.file import report_html

    try:
        file.write_text(report_html(title, blocks, sources), "utf-8")
    except OSError as error:
        raise PlaygroundError(f"{file} cannot be written: {error.strerror}.") from None


def tune(
    context: typer.Context,
    target: Target,
    step_ms: StepMs = None,
    step: StepOption = None,
    epochs: Epochs = 2,
    run_seconds: RunSeconds = RUN_SECONDS,
    gpu: Gpu = None,
    cpu: Cpu = False,
    backend: Backend = "tensorflow",
    module: Module = False,
    allow_writes: AllowWrites = False,
    as_json: Json = False,
    seconds: Seconds = None,
    memory: Memory = None,
) -> None:
    """Search for a faster pipeline that gives the same data, and print its code."""
    subject = open_target(target, context.obj, module, allow_writes)
    settings = _settings(step_ms, step, epochs, run_seconds, backend, allow_writes)
    limits = common.limits(seconds, memory)
    _, tuning = _on_device(
        subject,
        lambda placed: subject.tuning(placed, limits),
        settings,
        common.device_number(gpu, cpu),
        limits,
    )
    code = None
    if tuning.changes and isinstance(subject, DocumentSubject):
        code = subject.changed(tuning.changes).source
    common.show(tune_report(tuning, epochs, code), as_json)


def devices(
    test: Annotated[
        bool, typer.Option("--test", help="Run the GPU path end to end, for a bug report.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the devices, or say why there is no GPU."""
    if test:
        with common.scheduler(Limits()) as scheduler:
            checks = list(device_checks.run(scheduler))
        common.show(device_checks.report(checks), as_json)
        raise typer.Exit(0 if all(check.passed for check in checks) else 1)
    with common.scheduler(Limits()) as scheduler:
        common.show(devices_report(common.answer(scheduler, FindDevices())[1]), as_json)


def _on_device(
    subject: Subject,
    request: Callable[[RunSettings], Request[R]],
    settings: RunSettings,
    gpu: int | None,
    limits: Limits,
) -> tuple[Devices, R]:
    """The devices that there are, and the request's result on the chosen one."""
    with common.scheduler(limits) as scheduler:
        _, found = common.answer(scheduler, FindDevices())
        placed = replace(settings, device=choose(found, gpu), device_chosen=gpu is not None)
        _, result = common.answer(scheduler, request(placed), subject)
    return found, result


def _settings(
    step_ms: float | None, step: str | None, epochs: int, seconds: float, backend: str, allow_writes: bool
) -> RunSettings:
    """They name the CPU until the devices are known."""
    if step is not None and step_ms is not None:
        raise PlaygroundError("Give --step or --step-ms, not both.")
    if backend not in BACKENDS:
        raise PlaygroundError(f"--backend should be {words.listing(BACKENDS, 'or')}, but it is {backend!r}.")
    if backend != "tensorflow" and step_ms is not None:
        raise PlaygroundError("--backend is for a real step, and --step-ms simulates one.")
    settings = RunSettings("CPU:0", step_ms, epochs, seconds, backend=backend)
    if step is None:
        return settings
    if step in MODELS:
        return replace(settings, model=step)
    return replace(settings, step=replace(open_step(step, ANYWHERE), allow_writes=allow_writes))
