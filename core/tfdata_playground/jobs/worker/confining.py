"""Setting a worker up so that a script changes nothing: in a private view of the files, or else under the guard."""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from tfdata_playground.confinement import auditing, downloads, libraries, moving
from tfdata_playground.confinement.guard import Guard, Watch
from tfdata_playground.confinement.journal import Journal
from tfdata_playground.confinement.overlay import Overlay
from tfdata_playground.confinement.support import Support
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.messages import Start, Update
from tfdata_playground.engine.plain.requests import Probe, Request
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.engine.scripts import downloading
from tfdata_playground.engine.source.frames import running_in, stack

SERVERS = "tensorflow.python.data.experimental.service.server_lib"


def confine(
    request: Request[Any], start: Start, given: Support, send: Callable[[Update], None]
) -> Request[Any]:
    """For the life of the process. It returns the request as it is to be answered there."""
    sys.dont_write_bytecode = True
    shared = [start.temporary, start.downloads]
    confinement: Overlay | Guard | None = None

    def stop(action: str) -> NoReturn:
        """The thread is held, since the script could catch an exception and go on in another way."""
        send(Update(failure=_stopped(request, action), done=True))
        while True:
            threading.Event().wait()

    if request.is_confined:
        journal = Journal(start.folder)
        journal.open()
        if given.files:
            folders = [folder for script in request.scripts for folder in _folders(script)]
            wanted = [*folders, Path.home(), Path("/var/tmp"), *downloads.caches()]
            confinement = Overlay(start.folder, journal, shared, wanted)
            moving.install()
            libraries.install(Watch(stop))
        else:
            confinement = Guard(stop, journal, shared)
            libraries.install(confinement)
            auditing.install(confinement)
        for server in () if given.network else ("DispatchServer", "WorkerServer"):
            action = "start a tf.data service that is open to the whole network"
            libraries.before(SERVERS, f"{server}.__init__", lambda *_, action=action, **__: stop(action))
    downloading.use(downloads.Downloader(start.downloads, request.scripts[0].opened, confinement))
    return request.with_way_out(confinement.way_out) if confinement else request


def _folders(script: Script) -> list[Path]:
    """Those that it is likeliest to write in."""
    working = script.folder or Path.cwd()
    named = [working / argument.rpartition("=")[2] for argument in script.args]
    return [working, script.path.parent, *filter(os.path.isdir, named)]


def _stopped(request: Request[Any], action: str) -> Failure:
    targets = request.targets if isinstance(request, Probe) else ()
    files = [str(target.path) if isinstance(target, Script) else None for target in targets]
    places = ((frame.f_code.co_filename, frame.f_lineno) for frame in stack())
    scripts = [str(script.path) for script in request.scripts]
    place = next((each for each in places if each[0] in scripts), None) or running_in(scripts)
    message = f"the script was stopped, because it would {action}. {request.scripts[0].how_to_allow}"
    if place is None:
        return Failure(message)
    if place[0] not in files:
        return Failure(f"{os.path.basename(place[0])}, line {place[1]}: {message}")
    return Failure(message, line=place[1], target=files.index(place[0]))
