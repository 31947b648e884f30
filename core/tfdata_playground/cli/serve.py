"""The command that opens the app."""

from pathlib import Path
from typing import Annotated

import typer

from tfdata_playground import server
from tfdata_playground.cli import common
from tfdata_playground.limits import SHARED


def serve(
    device: common.Device,
    caps: common.Caps,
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
        list[str] | None, typer.Option(help="A host name by which browsers reach the app, or its proxy.")
    ] = None,
) -> None:
    """Open the app."""
    roots = tuple(folder.resolve() for folder in data or ()) if data or shared else server.default_roots()
    limits = caps.limits(SHARED if shared else None)
    own_lessons = lessons.resolve() if lessons else None
    server.launch(
        server.ServerSettings(roots, device.number, limits, own_lessons, shared, address, tuple(name or ())),
        port,
    )
