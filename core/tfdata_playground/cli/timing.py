"""The commands that time a pipeline."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from pydantic import Field

from tfdata_playground.access import ANYWHERE
from tfdata_playground.cli import common
from tfdata_playground.cli.common import Running, Target
from tfdata_playground.engine.plain.devices import Devices, choose
from tfdata_playground.engine.plain.requests import MODELS, FindDevices, R, Timed
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import Limits
from tfdata_playground.subject import DocumentSubject, Subject
from tfdata_playground.subject.opening import is_profile, open_step
from tfdata_playground.views.blocks import Code
from tfdata_playground.views.blocks.file import report_html
from tfdata_playground.views.settings import Offered
from tfdata_playground.views.timeline import data, figure
from tfdata_playground.views.timeline.request import MAX_STEP_MS, ReadProfile, TimelineSettings, TimeRun, Tune


class Step(common.Device):
    step_ms: Annotated[
        float | None, Offered(flag="--step-ms", help="Simulate a step this long. Default: a real Keras step.")
    ] = Field(None, ge=0, le=MAX_STEP_MS)
    step: Annotated[
        str | None,
        Offered(
            flag="--step",
            help="mlp, cnn, text, resnet, or script.py:name for your own model or step function.",
        ),
    ] = None

    def timing(self, subject: Subject, settings: TimelineSettings, allow_writes: bool) -> TimeRun:
        """It names the CPU until the devices are known."""
        if self.step is not None and self.step_ms is not None:
            raise PlaygroundError("Give --step or --step-ms, not both.")
        if settings.backend != "tensorflow" and self.step_ms is not None:
            raise PlaygroundError("--backend is for a real step, and --step-ms simulates one.")
        request = TimeRun.of(subject, settings, "CPU:0")
        request = replace(request, step_ms=self.step_ms, device_chosen=self.number is not None)
        if self.step is None or self.step in MODELS:
            return replace(request, model=self.step or "auto")
        return replace(request, step=replace(open_step(self.step, ANYWHERE), allow_writes=allow_writes))

    def run(self, request: Timed[R], subject: Subject, limits: Limits) -> tuple[Devices, R]:
        """The devices that there are, and the request's result on the chosen one."""
        with common.scheduler(limits) as scheduler:
            _, found = common.answer(scheduler, FindDevices())
            _, result = common.answer(scheduler, replace(request, device=choose(found, self.number)), subject)
        return found, result


def profile(
    context: typer.Context,
    target: Target,
    step: Step,
    settings: TimelineSettings,
    running: Running,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the Timeline page to this file.")
    ] = None,
) -> None:
    """Time the pipeline against a training step, and say why that waits. TARGET may also be a recorded profile."""
    if html and not html.resolve().parent.is_dir():
        raise PlaygroundError(f"{html} cannot be written: its folder does not exist.")
    if not running.module and is_profile(path := Path(target).expanduser()):
        with common.scheduler(running.limits()) as scheduler:
            _, recording = common.answer(scheduler, ReadProfile(path.resolve(), path.stat().st_mtime))
        found, blocks, sources = data.recording_data(recording), figure.recording_blocks(recording), {}
    else:
        subject = running.open(target, context)
        request = replace(step.timing(subject, settings, running.allow_writes), reports_early=False)
        devices, timeline = step.run(request, subject, running.limits())
        found = data.timeline_data(timeline, devices, subject.simulated)
        blocks, sources = figure.run_blocks(timeline, subject.simulated, devices), {"": subject.source}
    running.show(found, blocks)
    if html:
        try:
            html.write_text(report_html(target, [("", block, False) for block in blocks], sources), "utf-8")
        except OSError as error:
            raise PlaygroundError(f"{html} cannot be written: {error.strerror}.") from None


def tune(
    context: typer.Context, target: Target, step: Step, settings: TimelineSettings, running: Running
) -> None:
    """Search for a faster pipeline that gives the same data, and print its code."""
    subject, limits = running.open(target, context), running.limits()
    request = Tune.like(step.timing(subject, settings, running.allow_writes), subject, limits)
    _, tuning = step.run(request, subject, limits)
    code = None
    if tuning.changes and isinstance(subject, DocumentSubject):
        code = subject.changed(tuning.changes).source
    running.show(
        data.tuning_data(tuning, code),
        figure.tuning_blocks(tuning, settings.epochs, Code(code or tuning.diff)),
    )
