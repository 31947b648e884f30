"""The commands that write something to take away: code, a playable page, and the course as a site."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from tfdata_playground.access import ANYWHERE
from tfdata_playground.cli import common
from tfdata_playground.cli.common import Caps, Target
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons.course import course
from tfdata_playground.pipeline.notebook import notebook
from tfdata_playground.playable.chains import chain_page
from tfdata_playground.playable.export import Export
from tfdata_playground.playable.runs import Runs
from tfdata_playground.playable.site import write_site
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.subject.opening import open_target


def export(
    context: typer.Context,
    target: Target,
    caps: Caps,
    as_notebook: Annotated[bool, typer.Option("--notebook", help="Print it as a Jupyter notebook.")] = False,
    playable: Annotated[
        bool, typer.Option("--playable", help="Print one HTML page on which its stages can be reordered.")
    ] = False,
    stages: Annotated[
        str, typer.Option(help="With --playable: up to five stages to move, as for orders.")
    ] = "",
) -> None:
    """Print the Python source of a pipeline, or a page to play with it."""
    if (playable and as_notebook) or (stages and not playable):
        raise PlaygroundError("--stages needs --playable, and that does not go with --notebook.")
    subject = open_target(target, context.obj)
    common.remark(subject.notes)
    if playable:
        if not isinstance(subject, DocumentSubject) or subject.pipeline.own_files():
            common.remark(["The page will hold pictures and values of your data, but no paths."])
        text = _made(partial(chain_page, subject, named=common.stage_names(stages)), caps)
    elif isinstance(subject, DocumentSubject):
        text = notebook(subject.pipeline, subject.program) if as_notebook else subject.source
    else:
        raise PlaygroundError("A script is already code. Give a pipeline .json, or a data file or folder.")
    sys.stdout.buffer.write(text.encode())


def site(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder, or one that this command has made.")],
    caps: Caps,
    lessons: Annotated[
        Path | None, typer.Option(help="A folder of your own lessons.", exists=True, file_okay=False)
    ] = None,
) -> None:
    """Write the course as static pages, which work from any host and from a disk."""
    found = course(lessons)
    if found.problems:
        raise PlaygroundError(" ".join(found.problems))
    print(_made(partial(write_site, folder, found.lessons), caps))


def _made(make: Callable[[Runs], str], caps: Caps) -> str:
    """A terminal gets a bar, and anything else a line for each tenth."""
    console, said = Console(stderr=True), 0
    with common.scheduler(caps.limits()) as scheduler:
        making = Export(None, Runs(scheduler, ANYWHERE), make)
        try:
            with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
                bar = bars.add_task("Computing every state", total=1)
                while not making.wait(0.2):
                    bars.update(bar, completed=making.runs.share)
                    if not console.is_terminal and (tenths := int(10 * making.runs.share)) > said:
                        common.remark([f"Computing every state: {tenths}0%"])
                        said = tenths
        finally:
            making.cancel()
            making.wait(30)  # so that it tidies up
    if making.problem:
        raise PlaygroundError(making.problem)
    return making.html
