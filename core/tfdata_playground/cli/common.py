"""The options that commands share, and running a request for one."""

import contextlib
import json
import math
import re
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any

import typer
from pydantic import ByteSize, Field, TypeAdapter
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from tfdata_playground import words
from tfdata_playground.cli.script_output import folded_output
from tfdata_playground.engine.plain.devices import CPU
from tfdata_playground.engine.plain.requests import R, Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.queues import Job, JobLane
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.subject import Editable, Subject
from tfdata_playground.subject.opening import open_target
from tfdata_playground.views.blocks import Block
from tfdata_playground.views.blocks.terminal import UNWRAPPED, print_blocks
from tfdata_playground.views.settings import Offered, Settings

PATIENCE_SECONDS = 15
DOWNLOAD_LINE_SECONDS = 5

Target = Annotated[
    str,
    typer.Argument(
        help="A pipeline .json, a data file or folder, script.py:name, or a script or notebook that trains."
    ),
]


class Device(Settings):
    gpu: Annotated[
        int | None, Offered(flag="--gpu", help="The GPU for the step. Default: the first, if there is one.")
    ] = Field(None, ge=0)
    cpu: Annotated[bool, Offered(flag="--cpu", help="Run the step on the CPU, even if there is a GPU.")] = (
        False
    )

    @property
    def number(self) -> int | None:
        if self.cpu and self.gpu is not None:
            raise PlaygroundError("Give --cpu or --gpu, not both.")
        return CPU if self.cpu else self.gpu


class Caps(Settings):
    seconds: Annotated[float | None, Offered(flag="--seconds", help="The time limit for a run.")] = Field(
        None, ge=1
    )
    memory: Annotated[
        str | None, Offered(flag="--memory", help="The memory limit for a run, such as 8GB.")
    ] = None

    def limits(self, base: Limits | None = None) -> Limits:
        chosen = base or Limits()
        if self.seconds is not None:
            chosen = replace(chosen, preview_seconds=self.seconds, run_seconds=self.seconds)
        if self.memory is not None:
            chosen = replace(chosen, memory_bytes=_bytes(self.memory))
        return chosen


class Printing(Settings):
    as_json: Annotated[bool, Offered(flag="--json", help="Print the result as JSON.")] = False

    def show(self, data: dict[str, Any], blocks: Iterable[Block]) -> None:
        if self.as_json:
            print(json.dumps(data))
        else:
            print_blocks(blocks, Console(highlight=False, width=None if sys.stdout.isatty() else UNWRAPPED))


class Running(Caps, Printing):
    """What every command that runs a target takes."""

    module: Annotated[bool, Offered(flag="-m --module", help="The target is a module, as for python -m.")] = (
        False
    )
    allow_writes: Annotated[
        bool,
        Offered(flag="--allow-writes", help="Let a script change your real files, and keep what it writes."),
    ] = False

    def open(self, target: str, context: typer.Context) -> Editable:
        return open_target(target, context.obj, self.module, self.allow_writes)


def _bytes(memory: str) -> int:
    """ByteSize alone would take "8" for 8 bytes, and pass over whatever follows the unit."""
    size = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\.? *([MG]I?)B?", memory.strip().upper())
    if not size or not float(size[1]):
        raise PlaygroundError(f"--memory should be a size such as 500MB or 8GB, but it is {memory!r}.")
    return int(TypeAdapter(ByteSize).validate_python(f"{size[1]}{size[2]}B"))


@contextlib.contextmanager
def scheduler(allowed: Limits) -> Iterator[Scheduler]:
    with (
        folded_output() as printed,
        contextlib.closing(Scheduler(allowed, warm=False, printed=printed)) as started,
    ):
        yield started


def answer(workers: Scheduler, request: Request[R], subject: Subject | None = None) -> tuple[Job[R], R]:
    remark(subject.notes if subject else ())
    job = finished(workers, request)
    remark([job.thrown_away])
    result = request.so_far(job.result, job.failure)
    if result is None:
        assert job.failure is not None
        raise PlaygroundError(subject.locate(job.failure, job.stages) if subject else job.failure.message)
    return job, result


def finished(workers: Scheduler, request: Request[R], doing: str = "") -> Job[R]:
    """Standard error shows a download. A terminal also gets a bar for `doing`, once that has taken a while."""
    job = workers.submit(JobLane("command"), request)
    console, said_at = Console(stderr=True), -math.inf
    columns = TextColumn("{task.description}", markup=False), BarColumn()
    bars = Progress(*columns, console=console, transient=True, auto_refresh=False, redirect_stderr=False)
    with bars if console.is_terminal else contextlib.nullcontext():
        bar = bars.add_task("", total=1, visible=False)
        while not job.finished.wait(0.2):
            now, download = time.monotonic(), job.download
            is_slow = bool(doing) and now - job.asked_at > PATIENCE_SECONDS
            text, share = (download.text, download.share) if download else (doing, job.progress)
            bars.update(
                bar, description=text, completed=share, visible=bool(download) or is_slow, refresh=True
            )
            if download and not console.is_terminal and now - said_at > DOWNLOAD_LINE_SECONDS:
                remark([text])
                said_at = now
    return job


def remark(notes: Iterable[str]) -> None:
    for note in filter(None, notes):
        print(words.printable(note), file=sys.stderr)


def stage_names(listed: str) -> tuple[str, ...]:
    """The names given to `--stages`."""
    return tuple(name.strip() for name in listed.split(",") if name.strip())
