"""No process, port or temporary file outlasts a run, and what it prints is bounded."""

import contextlib
import os
import secrets
import signal
import subprocess
import sys

import psutil
import pytest

from confinement.systems import needs_namespaces, run, state
from support import ROOT, stage, target, until
from tfdata_playground.engine.plain.requests import FindDevices
from tfdata_playground.jobs.output import Output
from tfdata_playground.jobs.queues import JobLane
from tfdata_playground.limits import MAX_PRINTED_LINE
from tfdata_playground.pipeline.document import straight
from tfdata_playground.views.timeline.request import Serve

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT / "core")}
COMMAND = [sys.executable, "-m", "tfdata_playground"]
WITHOUT_FORK = [
    sys.executable,
    "-c",
    "import functools; from tfdata_playground import cli; "
    "cli.common.Scheduler = functools.partial(cli.common.Scheduler, fork=False); cli.main()",
]


def children():
    """Lines that start three, one of them a daemon, and a function that counts those that live."""
    mark = f"600.{secrets.randbelow(10**9)}"
    lines = f"subprocess.Popen(['sleep', '{mark}']); os.system('sleep {mark} & (setsid sleep {mark} &)')"
    return lines, lambda: sum(
        each.info["cmdline"] == ["sleep", mark] for each in psutil.process_iter(["cmdline"])
    )


@pytest.mark.parametrize("ending", ["", "os._exit(0)"])
def test_a_scripts_children_end_with_its_run(scheduler, tmp_path, ending):
    lines, alive = children()
    job = run(scheduler, tmp_path, f"{lines}; time.sleep(0.2); {ending}", allow_writes=True)
    assert (job.failure is None) == (not ending)
    until(lambda: not alive())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "ending"),
    [
        (COMMAND, signal.SIGINT),
        (COMMAND, signal.SIGHUP),
        (COMMAND, signal.SIGKILL),
        (WITHOUT_FORK, signal.SIGTERM),
        (WITHOUT_FORK, signal.SIGKILL),
    ],
)
def test_a_signal_leaves_no_child_and_no_file_even_under_a_long_tmpdir(tmp_path, command, ending):
    (temporary := tmp_path / ("t" * 120)).mkdir()
    lines, alive = children()
    forks = command is COMMAND
    lines = lines if forks else "open('made', 'w')"
    (tmp_path / "train.py").write_text(
        f"import os, subprocess, tempfile, time\ntempfile.mkstemp()\n{lines}\ntime.sleep(600)"
    )
    before = state(tmp_path)
    with subprocess.Popen(
        [*command, "check", "train.py", *["--allow-writes"] * forks],
        cwd=tmp_path,
        env={**ENVIRONMENT, "TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
    ) as process:
        try:
            until(lambda: alive() == 3 or (tmp_path / "made").exists())
        finally:
            process.send_signal(ending)
        assert b"Traceback" not in process.communicate()[1]
    until(lambda: not alive() and not os.listdir(temporary))
    assert state(tmp_path) == before


@pytest.mark.slow
@needs_namespaces
def test_a_full_temporary_folder_is_named_as_the_cause(tmp_path):
    (temporary := tmp_path / "small").mkdir()
    (tmp_path / "train.py").write_text(
        "import tempfile\nprint('x' * 9_000_000)\ntempfile.NamedTemporaryFile(delete=False).write(bytes(9_000_000))"
    )
    mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m none "$TMPDIR"; exec "$@"', "-"]
    environment = {**ENVIRONMENT, "TMPDIR": str(temporary)}
    done = subprocess.run(
        [*mounting, *COMMAND, "check", "train.py"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (done.returncode, len(done.stderr) < 3 * MAX_PRINTED_LINE) == (2, True)
    assert b"line 3" in done.stderr
    assert f"the temporary folder {temporary} is full".encode() in done.stderr


@pytest.mark.parametrize(
    ("printed", "lines"),
    [
        (b"a\n\nb", ["a", "", "b"]),
        (b"a\r\nb\r\n", ["a", "b"]),
        (b"1%\r50%\r100%\nend\n", ["100%", "end"]),
        (b"\xff\n", ["\ufffd"]),
        (
            b"x" * 26_000_000 + b"\nend\n",
            ["x" * MAX_PRINTED_LINE + " [The rest of this line is left out.]", "end"],
        ),
    ],
    ids=["plain", "Windows", "a bar", "no text", "endless"],
)
def test_output_comes_as_short_lines(printed, lines):
    got = []
    output = Output(got.append)
    with open(output.handle, "wb", closefd=False) as file:
        file.write(printed)
    output.close()
    until(lambda: len(got) == len(lines))
    assert got == lines


def listening():
    """On this machine's own network, by the processes that the tests have started."""
    own = {child.pid for child in psutil.Process().children(recursive=True)}
    return {each.laddr for each in psutil.net_connections() if each.status == "LISTEN" and each.pid in own}


@pytest.mark.slow
@needs_namespaces
def test_a_service_listens_only_in_a_network_of_its_own(scheduler_of):
    scheduler, before, seen, inside = scheduler_of("view, user"), listening(), set(), set()
    job = scheduler.submit(JobLane("test"), Serve(target(straight(stage("range", stop=50))), workers=1))
    while not job.finished.wait(0.1):
        seen |= listening()
        for pid in scheduler.worker_pids():
            with contextlib.suppress(OSError), open(f"/proc/{pid}/net/dev") as interfaces:
                inside.add(os.readlink(f"/proc/{pid}/ns/net") if "lo:" in interfaces.read() else None)
    assert (job.failure, seen - before) == (None, set())
    assert inside - {os.readlink("/proc/self/ns/net")}
    assert scheduler.run(FindDevices()).result.private_network


def test_without_a_private_network_no_service_is_started(scheduler_of, tmp_path):
    scheduler = scheduler_of("guard, user")
    assert not scheduler.run(FindDevices()).result.private_network
    assert "only in a private network" in scheduler.run(Serve(target(straight("range")))).failure.message
    failure = run(scheduler, tmp_path, "tf.data.experimental.service.DispatchServer()").failure
    assert (failure.line, "open to the whole network" in failure.message) == (2, True)


@needs_namespaces
def test_a_scripts_own_service_gets_a_private_network(scheduler_of, tmp_path):
    body = (
        "ds = tf.data.Dataset.from_tensors(os.readlink('/proc/self/ns/net'))  # no DispatchServer() is needed"
    )
    assert run(scheduler_of("view, user"), tmp_path, body).result != [os.readlink("/proc/self/ns/net")]
