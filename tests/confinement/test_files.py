"""Whatever a script does, and however it ends, the files are as they were."""

import contextlib
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys

import h5py
import pytest

from confinement.systems import PREFIXES, needs_namespaces, request, run, scheduler_under, state
from support import ROOT, SHARED, needs_shared, until
from tfdata_playground import cli
from tfdata_playground.files.saving import Destination
from tfdata_playground.jobs.queues import JobLane
from tfdata_playground.views.records.request import Sharding, WriteShards

WRITES = {
    "open": "open({p}, 'w').write('new')",
    "append": "open({p}, 'a').write('more')",
    "in a folder's handle": "os.write(os.open({p}, os.O_WRONLY | os.O_CREAT, dir_fd=os.open('.', 0)), b'new')",
    "through a link": "os.symlink(os.path.abspath({p}), f'link{n}'); open(f'link{n}', 'w').write('new')",
    "replace": "open(f'tmp{n}', 'w').write('new'); os.replace(f'tmp{n}', {p})",
    "from the temporary folder": "import tempfile; os.replace(tempfile.mkstemp()[1], {p})",
    "copy": "shutil.copy2('b.npy', {p})",
    "sqlite": "import sqlite3; sqlite3.connect({p}).executescript('create table t{n} (a)')",
    "np.save": "np.save(open({p}, 'wb'), np.arange(3))",
    "tofile": "np.arange(3).tofile({p})",
    "memmap": "np.memmap({p}, 'u1', 'w+', shape=4).flush()",
    "h5py": "h5py.File({p}, 'w').close()",
    "h5py, appending": "h5py.File({p}, 'a').create_group('g{n}').file.close()",
    "GFile": "file = tf.io.gfile.GFile({p}, 'w'); file.write('new'); file.close()",
    "gfile.copy": "tf.io.gfile.copy('b.npy', {p}, overwrite=True)",
    "gfile.rename": "open(f'tmp{n}', 'w').close(); tf.io.gfile.rename(f'tmp{n}', {p}, overwrite=True)",
    "write_file": "tf.io.write_file({p}, 'new')",
    "raw op": "tf.raw_ops.WriteFile(filename={p}, contents='new')",
    "in a graph": "tf.function(lambda: [tf.io.write_file({p}, 'new'), 0][1], autograph=False)()",
    "tf.print": "tf.print('new', output_stream='file://' + {p})",
    "TFRecordWriter": "tf.io.TFRecordWriter({p}).close()",
    "parquet": "import pandas; pandas.DataFrame(dict(a=[1])).to_parquet({p})",
    "arrow": "import pyarrow.parquet; pyarrow.parquet.write_table(pyarrow.table(dict(a=[1])), {p})",
}
CHANGES = {
    "remove": "os.remove({p})",
    "rename": "os.rename({p}, f'moved{n}')",
    "truncate": "os.truncate({p}, 1)",
    "chmod": "os.chmod({p}, 0o750)",
    "utime": "os.utime({p}, (1, 1))",
    "hard link": "os.link({p}, f'hard{n}'); open(f'hard{n}', 'a').write('more')",
    "gfile.remove": "tf.io.gfile.remove({p})",
}
ON_FOLDERS = {
    "rmtree": "shutil.rmtree({p}, ignore_errors=True)",
    "gfile.rmtree": "tf.io.gfile.rmtree({p})",
    "rename": "os.rename({p}, f'moved{n}')",
    "gfile.rename": "tf.io.gfile.rename({p}, f'moved{n}')",
}
IN_FOLDERS = {
    "makedirs": "os.makedirs({p} + '/x/y', exist_ok=True)",
    "gfile.makedirs": "tf.io.gfile.makedirs({p} + '/x/y')",
    "checkpoint": "tf.train.Checkpoint(v=tf.Variable(1)).write({p} + '/ckpt{n}')",
    "Dataset.save": "tf.data.Dataset.range(2).save({p} + '/saved{n}')",
    "partitions": "import pandas as pd; pd.DataFrame(dict(a=[1], b=[2])).to_parquet({p} + '/saved_{n}', "
    "partition_cols=['a'])",
    "summary": "tf.summary.create_file_writer({p}).close()",
    "SavedModel": "tf.saved_model.save(tf.train.Checkpoint(v=tf.Variable(1)), {p} + '/model{n}')",
}
UNWATCHABLE = {
    "system": "os.system('echo new > ' + {p})",
    "subprocess": "subprocess.run(['rm', '-rf', {p}])",
    "fork": "(pid := os.fork()) or (os.remove({p}) if os.path.isfile({p}) else 0, os._exit(0)); os.waitpid(pid, 0)",
    "ctypes": "import ctypes; ctypes.CDLL(None).unlink({p}.encode())",
    "a computed path": "list(tf.data.Dataset.from_tensors({p}).map(lambda p: (tf.io.write_file(p, 'new'), 0)[1]))",
}
FILES, FOLDERS = ["a.txt", "c.h5", "logs/events", "fresh", "logs/fresh"], ["logs", "logs/old", "out"]
LISTING = """found = [os.path.join(d, f) for d, folders, files in os.walk('.') for f in folders + files]
found = [f + (f' {os.path.getsize(f)}' if os.path.isfile(f) else '') for f in found if '/saved' not in f]
ds = tf.data.Dataset.from_tensors('\\n'.join(sorted(f for f in found if 'tfevents' not in f and '.pb' not in f)))"""


@pytest.fixture
def folder(tmp_path):
    """Its name has what would break a mount's options, or a glob."""
    folder = tmp_path / "a, b:c [1]"
    (folder / "logs/old").mkdir(parents=True)
    for name in ("a.txt", "b.npy", "logs/events", "logs/old/events"):
        (folder / name).write_text("old")
    h5py.File(folder / "c.h5", "w").close()
    return folder


def line(template, path, number=0):
    return template.format(p=repr(path), n=number)


def random_steps(draws, system):
    steps = []
    for number in range(draws.randint(3, 10)):
        kinds = [WRITES, CHANGES, ON_FOLDERS, IN_FOLDERS, UNWATCHABLE]
        (kind,) = draws.choices(kinds, [5, 2, 2, 2, 0.3 if "guard" in system else 2])
        paths = FOLDERS if kind is ON_FOLDERS or kind is IN_FOLDERS else FILES
        if "guard" in system and draws.random() < 0.8:  # or it would never get past its first line
            paths = [path for path in paths if path in ("fresh", "logs/fresh", "out")]
        step = line(draws.choice(list(kind.values())), draws.choice(paths), number)
        steps.append(f"try:\n    {step}\nexcept Exception:\n    pass")
    return steps


@pytest.mark.parametrize("system", PREFIXES)
@pytest.mark.parametrize("seed", range(int(os.environ.get("FILE_SEEDS", "8"))))
def test_random_changes_leave_nothing_however_the_run_ends(scheduler_of, folder, system, seed):
    draws, scheduler, before = random.Random(f"{system} {seed}"), scheduler_of(system), state(folder)
    steps = random_steps(draws, system)
    ending = [None, "os.kill(os.getpid(), 9)", None, "time.sleep(600)"][seed % 4]
    if ending:
        steps.insert(draws.randint(2, len(steps)), ending)
    body = "\n".join([*steps, LISTING])
    job = scheduler.submit(lane := JobLane("test"), request(folder, body))
    if ending == "time.sleep(600)":
        sleeping = 2 + body.split("\n").index(ending)
        until(lambda: job.done or job.running == (0, sleeping))
        scheduler.cancel(lane)
    job.finished.wait()
    assert state(folder) == before
    if "view" in system and not ending:
        assert job.failure is None
        assert job.result == run(scheduler, folder, body, allow_writes=True).result


def cases(kind, path):
    return [pytest.param(line(step, path), id=f"{name}, {path}") for name, step in kind.items()]


@pytest.mark.slow
@pytest.mark.parametrize(
    "step", [*cases(WRITES | CHANGES, "c.h5"), *cases(ON_FOLDERS, "logs"), *cases(UNWATCHABLE, "a.txt")]
)
def test_the_guard_stops_at_the_line_and_cannot_be_caught(scheduler_of, folder, step):
    before = state(folder)
    failure = run(
        scheduler_of("guard, user"), folder, f"try:\n    {step}\nexcept BaseException:\n    pass"
    ).failure
    assert (failure.line, state(folder)) == (3, before)
    assert "because it would" in failure.message
    assert "--allow-writes lets it go on" in failure.message


@pytest.mark.parametrize("system", ["guard, user", "view, user"])
def test_new_files_can_be_made_read_and_changed_and_are_then_thrown_away(scheduler_of, folder, system):
    before = state(folder)
    steps = [line(step, f"new{number}", number) for number, step in enumerate((WRITES | IN_FOLDERS).values())]
    for number, step in enumerate(CHANGES.values(), 100):
        steps.append(f"open('own', 'w').write('own'); {line(step, 'own', number)}")
    for number, step in enumerate(ON_FOLDERS.values(), 200):
        steps.append(f"os.makedirs('mine/x'); open('mine/x/y', 'w').close(); {line(step, 'mine', number)}")
    steps += [line(step, "logs", number) for number, step in enumerate(IN_FOLDERS.values(), 300)]
    steps.append("ds = tf.data.TextLineDataset('new0')")
    job = run(scheduler_of(system), folder, "\n".join(steps))
    assert (job.failure, job.result, state(folder)) == (None, ["new"], before)
    assert "more" in job.thrown_away


@pytest.mark.parametrize("system", PREFIXES)
def test_a_mapped_function_changes_nothing(scheduler_of, folder, system):
    before = state(folder)
    body = """def note(n):
    open('a.txt', 'w').write('new')
    return n
ds = tf.data.Dataset.range(3).map(lambda n: tf.numpy_function(note, [n], tf.int64), 2)"""
    job = run(scheduler_of(system), folder, body)
    assert state(folder) == before
    assert (job.result == [0, 1, 2]) if "view" in system else (job.failure.line == 3)


@pytest.mark.parametrize(("system", "deleting"), [("view, user", " and deleted logs/"), ("guard, user", "")])
def test_one_line_says_what_was_thrown_away(scheduler_of, folder, system, deleting):
    body = "os.makedirs('out/x'); np.save('out/x/a', 1); np.save('rows', 1)"
    job = run(scheduler_of(system), folder, body + ("; shutil.rmtree('logs')" if deleting else ""))
    assert job.thrown_away == f"The script wrote out/ and rows.npy{deleting}; that was thrown away."
    assert run(scheduler_of(system), folder, "import tempfile; tempfile.mkstemp()").thrown_away == ""


@pytest.mark.parametrize("system", ["view, user", "guard, user"])
def test_allowed_writes_are_real(scheduler_of, folder, system):
    job = run(scheduler_of(system), folder, "os.system('echo new > a.txt')", allow_writes=True)
    assert (job.failure, job.thrown_away, (folder / "a.txt").read_text()) == (None, "", "new\n")


@pytest.mark.parametrize("system", ["view, user", "guard, user"])
def test_a_remote_file_is_never_written(scheduler_of, folder, system):
    failure = run(scheduler_of(system), folder, "tf.io.gfile.rmtree('nowhere://bucket/logs')").failure
    assert (failure.line, "would change nowhere://bucket/logs" in failure.message) == (2, True)


@pytest.mark.parametrize("system", ["view, user", "guard, user"])
def test_the_shards_that_were_asked_for_stay_and_the_scripts_own_files_do_not(scheduler_of, folder, system):
    script = request(folder, "np.save('rows', 1)\nds = tf.data.Dataset.range(9)").target
    before = state(folder)
    job = scheduler_of(system).run(
        WriteShards(script, Sharding(shards=1), (), Destination(folder / "new/shards"))
    )
    assert (job.failure, job.result.folder) == (None, folder / "new/shards")
    assert len(list((folder / "new/shards").iterdir())) == 1
    shutil.rmtree(folder / "new")
    assert state(folder) == before


def test_the_guard_leaves_what_someone_else_puts_into_the_scripts_folder(scheduler_of, folder):
    scheduler, lane = scheduler_of("guard, user"), JobLane("test")
    job = scheduler.submit(lane, request(folder, "os.mkdir('out'); np.save('out/own', 1); time.sleep(600)"))
    until((folder / "out/own.npy").exists)
    (folder / "out/theirs").touch()
    scheduler.cancel(lane)
    job.finished.wait()
    assert os.listdir(folder / "out") == ["theirs"]


def test_under_the_guard_one_view_does_not_find_the_files_of_another(scheduler_of, folder):
    scheduler = scheduler_of("guard, user")
    asked = request(
        folder, "np.save('rows', 1); time.sleep(0.5); ds = tf.data.Dataset.range(int(np.load('rows.npy')))"
    )
    jobs = [
        scheduler.submit(JobLane("test"), each)
        for each in (asked, WriteShards(asked.target, Sharding(shards=1)))
    ]
    assert [job.finished.wait() and job.failure for job in jobs] == [None, None]


def test_the_guard_lets_a_script_read_and_use_common_libraries(scheduler_of, folder):
    sqlite3.connect(folder / "rows.db").executescript("create table t (a)")
    body = """import multiprocessing, platform, sqlite3, keras, pandas, PIL.Image, psutil, uuid
platform.processor(); multiprocessing.get_context('spawn').RLock(); print(file=open(os.devnull, 'w'))
h5py.File('c.h5').close(); os.makedirs('logs', exist_ok=True); sqlite3.connect('file:rows.db?mode=ro', uri=True)
keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]).save('model.keras')"""
    assert run(scheduler_of("guard, user"), folder, body).failure is None
    failure = run(scheduler_of("guard, user"), folder, "import google_crc32c, rpds").failure
    assert "the compiled code of rpds" in failure.message


@pytest.mark.slow
@needs_namespaces
@pytest.mark.parametrize("system", ["view, root", "view, user"])
def test_a_folder_with_a_mount_in_it_has_a_view_too(folder, tmp_path, system):
    (data := tmp_path / "data").mkdir()
    (data / "rows").write_text("old")
    (folder / "large").write_bytes(bytes(2_000_000))
    mounting = ["unshare", "-rm", "sh", "-c", 'mount --bind "$1" "$2"; shift 2; exec "$@"', "-"]
    before = state(folder), state(data)
    with scheduler_under(
        [*mounting, str(data), str(folder / "logs/old"), *PREFIXES[system]], tmp_path
    ) as scheduler:
        body = """paths = ['a.txt', 'logs/events', 'logs/old/rows']
for path in paths: open(path, 'a').write(' new')
os.remove('b.npy')
ds = tf.data.TextLineDataset(paths).take(os.path.getsize('large'))"""
        job = run(scheduler, folder, body)
    assert (job.failure, job.result) == (None, ["old new"] * 3)
    assert (state(folder), state(data)) == before


@needs_namespaces
@pytest.mark.skipif(os.name != "posix" or os.getuid() != 0, reason="only root can become another user")
def test_an_ordinary_user_can_write_below_folders_that_root_owns():
    program = """import ctypes, os, shutil, sys, tempfile
from pathlib import Path
from tfdata_playground.confinement import journal, linux, overlay, tidying
top = Path(sys.argv[1])
own, worker = top / "projects/own", top / "worker"
for folder in (own, worker):
    folder.mkdir(parents=True)
    os.chown(folder, 1234, 1234)
if os.fork() == 0:
    os.chdir(own); os.setgroups([]); os.setgid(1234); os.setuid(1234); ctypes.CDLL(None).prctl(4, 1, 0, 0, 0)
    Path("old").write_text("old")
    linux.separate(network=False)
    overlay.Overlay(worker, journal.Journal(worker), [], [own])
    os.remove("old"); Path("new").write_text("new")
    os._exit(0)
print(os.wait()[1], os.listdir(own), tidying.clear_worker(worker, str(own)))
shutil.rmtree(top)"""
    top = subprocess.check_output(["mktemp", "-d"], text=True).strip()
    os.chmod(top, 0o755)
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "core")}
    said = subprocess.check_output([sys.executable, "-c", program, top], env=environment, text=True)
    assert said == "0 ['old'] The script wrote new and deleted old; that was thrown away.\n"


@needs_shared
@pytest.mark.parametrize("system", ["view, root", "guard, user"])
@pytest.mark.parametrize("name", ["clears_logs.py", "saves_atomically.py", "trains_with_numpy.py"])
def test_the_scripts_that_lost_files_lose_none(scheduler_of, command, monkeypatch, tmp_path, name, system):
    monkeypatch.setattr(cli.common, "scheduler", lambda _: contextlib.nullcontext(scheduler_of(system)))
    expected = json.loads((SHARED / "scripts/harm/expected.json").read_text())[name]
    shutil.copy(SHARED / "scripts/harm" / name, tmp_path)
    for path in (tmp_path / each for each in expected["before"]):
        path.parent.mkdir(exist_ok=True)
        path.write_text("old")
    monkeypatch.chdir(tmp_path)
    before = state(tmp_path)
    code, out, error = command(*expected["command"].format(name).split())
    assert (code, state(tmp_path)) == (0 if "view" in system else 2, before)
    assert any(line.endswith("thrown away.") for line in out.splitlines()) or "--allow-writes" in error
