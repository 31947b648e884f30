"""Files that only seem whole, and commands that are cut short."""

import os
import signal
import subprocess
import sys
import zlib

import pytest

from support import until
from tfdata_playground import words
from tfdata_playground.engine.plain.messages import out_of_time
from tfdata_playground.subject.opening import split_arguments
from tfdata_playground.views.records.verdict import damage_table, headline
from tfrecord.making import example, inspected, read, write

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "tfdata_playground"]


def test_a_message_that_holds_examples_is_no_example(tmp_path):
    inner = example(score=1.0, name=b"a")
    ranking_list = (b"\x0a" + bytes([len(inner)]) + inner) * 2
    assert inspected(write(tmp_path / "lists.tfrecord", [ranking_list] * 3)).schema.kind == "other"


def test_joined_zlib_streams_are_damage_that_a_repair_mends(command, tmp_path):
    plain = write(tmp_path / "plain", [example(n=n) for n in range(3)]).read_bytes()
    (tmp_path / "two.tfrecord").write_bytes(zlib.compress(plain) * 2)
    code, out, _ = command("records", tmp_path / "two.tfrecord", "--repair", tmp_path / "one.tfrecord")
    assert (code, "TensorFlow reads only the first" in " ".join(out.split())) == (1, True)
    assert len(read(tmp_path / "one.tfrecord", "ZLIB")) == 6


def test_damage_to_a_compressed_file_is_not_called_small(tmp_path):
    path = write(tmp_path / "shard.tfrecord", [example(text=b"%d " % n * 30) for n in range(40)], "GZIP")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 4
    path.write_bytes(content)
    found = inspected(path)
    assert "one place can hold many records" in headline(found)
    assert damage_table(found).rows[-1][-1] == "all the rest"


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_write_leaves_nothing(tmp_path, sent):
    (tmp_path / "long.py").write_text("import tensorflow as tf\nds = tf.data.Dataset.range(10**9)")
    for name in ("out", "temp"):
        (tmp_path / name).mkdir()
    process = subprocess.Popen(
        [*COMMAND, "records", f"{tmp_path / 'long.py'}:ds", "--write", tmp_path / "out/shards"],
        env=os.environ | {"TMPDIR": str(tmp_path / "temp")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    until(lambda: any((tmp_path / "out").iterdir()) or process.poll() is not None)
    process.send_signal(sent)
    assert process.wait() in (130, 143)
    assert [*(tmp_path / "out").iterdir(), *(tmp_path / "temp").iterdir()] == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
def test_a_full_disk_is_one_sentence(tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*COMMAND, "records", write(tmp_path / "a", [b"x"])],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (done.returncode, done.stderr) == (
        2,
        "The result could not be written: No space left on device.\n",
    )


def test_a_visitor_is_not_told_to_use_a_flag_and_a_windows_path_keeps_its_backslashes():
    assert words.without_flags(out_of_time(3)) == "the run was stopped at the time limit of 3 s."
    assert split_arguments(r'--data C:\data "D:\my files"', windows=True) == (
        "--data",
        r"C:\data",
        r"D:\my files",
    )
