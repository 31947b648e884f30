"""The command for TFRecord files."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tfdata_playground.access import ANYWHERE
from tfdata_playground.cli import common
from tfdata_playground.cli.common import AllowWrites, Json, Memory, Seconds
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.jobs.local import run_locally
from tfdata_playground.limits import MAX_SHARDS, UNLIMITED
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.record_chains import reading_chain
from tfdata_playground.subject.opening import open_target
from tfdata_playground.tfrecord.paths import find_records
from tfdata_playground.tfrecord.streams import Compression
from tfdata_playground.views.records import reading
from tfdata_playground.views.records.data import inspection_report, written_report
from tfdata_playground.views.records.request import (
    CheckRecords,
    ImageFormat,
    RepairRecords,
    Sharding,
    ViewRecord,
)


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
    allow_writes: AllowWrites = False,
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
        subject = open_target(paths[0], context.obj, allow_writes=allow_writes)
        destination = Destination(write.resolve())
        destination.require_new()
        sharding = Sharding(shards=shards, compression=compression, images=images, dealt=dealt)
        try:
            with common.scheduler(common.limits(seconds, memory)) as scheduler:
                _, written = common.answer(scheduler, subject.writing(sharding, destination), subject)
        finally:
            destination.discard_partial()
        common.show(written_report(written), as_json)
        return
    limits = common.limits(seconds, memory, UNLIMITED)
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
        sys.stdout.buffer.write(generate(reading_chain(paths[0], found, ANYWHERE)).source.encode())
    else:
        view = None
        if show is not None or found.records:
            number = show or 0
            request = ViewRecord(found.mark_before(number), number, max_pixels=0, file_state=files.state)
            view = run_locally(reading.view, request, limits)
        common.show(inspection_report(found, view, repaired), as_json)
    raise typer.Exit(1 if found.faulty else 0)
