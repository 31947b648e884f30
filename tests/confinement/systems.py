"""Commands that start a program as it would run for root or another user, with and without namespaces."""

import contextlib
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from unittest.mock import patch

import pytest

from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.views.build.request import TakeElements

FORBID = "for kind in user mnt net; do echo 0 > /proc/sys/user/max_${kind}_namespaces; done"
AS_USER = ["unshare", "--map-user=1000", "--map-group=1000"]
WITHOUT_RIGHTS = "setpriv --inh-caps=-all --ambient-caps=-all"
PREFIXES = {
    "view, root": [] if os.name == "posix" and os.getuid() == 0 else ["unshare", "-r"],
    "view, user": AS_USER,
    "guard, root": ["unshare", "-r", "sh", "-c", f'{FORBID}; exec "$@"', "-"],
    "guard, user": [*AS_USER, "--keep-caps", "sh", "-c", f'{FORBID}; exec {WITHOUT_RIGHTS} "$@"', "-"],
}
HAS_NAMESPACES = bool(shutil.which("unshare")) and subprocess.run(["unshare", "-rmn", "true"]).returncode == 0
needs_namespaces = pytest.mark.skipif(not HAS_NAMESPACES, reason="this system has no user namespaces")


def prefix(system):
    """Where there are no namespaces, the guard needs no help."""
    if not HAS_NAMESPACES and system != "guard, user":
        pytest.skip("this system has no user namespaces")
    return PREFIXES[system] if HAS_NAMESPACES else []


@contextlib.contextmanager
def scheduler_under(command, folder):
    python = folder / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.join([*command, sys.executable])} "$@"\n')
    python.chmod(0o755)
    with contextlib.ExitStack() as stack:
        with patch.object(sys, "executable", str(python) if command else sys.executable):
            started = stack.enter_context(contextlib.closing(Scheduler(Limits(preview_seconds=60))))
            run(started, folder, "")
        yield started


def request(folder, body, name="train.py", **options):
    """The script's body starts at line 2. Unless it makes a `ds`, it gets one."""
    source = f"import os, shutil, subprocess, sys, time, h5py, numpy as np, tensorflow as tf\n{body}\n"
    source += "" if "ds = " in body else "ds = tf.data.Dataset.range(1)\n"
    return TakeElements(Script(folder / name, "ds", source=source, folder=folder, **options), 100)


def run(scheduler, folder, body, **options):
    asked = request(folder, body, **options)
    scheduler.forget(asked)
    return scheduler.run(asked)


def state(folder):
    """All that can be told of what is in it. A folder's own time changes with its entries, and is left out."""
    found = {}
    for path in folder.rglob("*"):
        status = path.lstat()
        content = (
            os.readlink(path)
            if path.is_symlink()
            else path.is_file() and hashlib.sha1(path.read_bytes()).digest()
        )
        found[str(path.relative_to(folder))] = (
            content,
            status.st_mode,
            not path.is_dir() and status.st_mtime_ns,
        )
    return found
