"""The command for TFRecord files."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tfdata_playground.access import ANYWHERE
from tfdata_playground.cli import common
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.jobs.local import run_locally
from tfdata_playground.limits import UNLIMITED
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.record_chains import reading_chain
from tfdata_playground.tfrecord.paths import find_records
from tfdata_playground.views.blocks import Note
from tfdata_playground.views.records.data import inspection_data, written_data
from tfdata_playground.views.records.figure import inside_blocks, written_blocks
from tfdata_playground.views.records.probe import reading
from tfdata_playground.views.records.request import (
    CheckRecords,
    RepairRecords,
    Sharding,
    ViewRecord,
    WriteShards,
)
from tfdata_playground.views.records.verdict import repair_headline


def records(
    context: typer.Context,
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders or globs. With --write, one TARGET."),
    ],
    sharding: Sharding,
    running: common.Running,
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
) -> None:
    """Describe TFRecord files and check every record. Exits with 1 if there is damage."""
    if len(paths) > 1 and (code or write):
        raise PlaygroundError(
            f"{'--code' if code else '--write'} takes one path. For several files, quote a glob."
        )
    if write:
        subject = running.open(paths[0], context)
        destination = Destination(write.resolve())
        destination.require_new()
        try:
            with common.scheduler(running.limits()) as scheduler:
                _, written = common.answer(scheduler, WriteShards.of(subject, sharding, destination), subject)
        finally:
            destination.discard_partial()
        running.show(written_data(written), written_blocks(written, subject.classes))
        return
    limits = running.limits(UNLIMITED)
    files = find_records(paths, ANYWHERE)
    if repair_to and len(files.paths) > 1:
        raise PlaygroundError(f"--repair takes one file, but there are {len(files.paths):,}.")
    repaired = None
    if repair_to:
        repaired = run_locally(
            reading.copy_intact, RepairRecords(files.paths[0], Destination(repair_to)), limits
        )
    found = run_locally(reading.check, CheckRecords(files), limits)
    if code:
        program = generate(reading_chain(paths[0], found, ANYWHERE))
        sys.stdout.buffer.write(program.source.encode())
        for stage, problem in program.problems.items():
            print(f"The code ends above {stage}: {problem}", file=sys.stderr)
    else:
        view = None
        if show is not None or found.records:
            number = show or 0
            request = ViewRecord(found.mark_before(number), number, max_pixels=0, file_state=files.state)
            view = run_locally(reading.view, request, limits)
        advice = "--repair NEW_FILE copies one file's intact records." if found.damaged else ""
        closing = Note(repair_headline(repaired) if repaired else advice)
        running.show(inspection_data(found, view, repaired), [*inside_blocks(found, view), closing])
    raise typer.Exit(1 if found.faulty else 0)
