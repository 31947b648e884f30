"""Profiles that were recorded elsewhere."""

import json
import shutil
import time

import pytest
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from support import SHARED, needs_shared

TRACES = SHARED / "files/traces"


def profile(command, path):
    code, out, error = command("profile", path, "--json")
    assert code == 0, error
    return json.loads(out)


def events(result, kind):
    return sum(lane["events"] for lane in result["devices"] if lane["name"].endswith(kind))


@needs_shared
def test_a_profile_of_tensorflow_on_a_gpu_has_kernels_copies_and_a_verdict(command):
    result = profile(command, TRACES / "tf-gpu-multi-worker.xplane.pb")
    assert (events(result, "kernels"), events(result, "copies")) == (1330, 226)
    assert result["verdict"] == "model-bound"


@needs_shared
def test_a_profile_without_tf_data_gets_no_verdict(command, tmp_path):
    run = tmp_path / "logs [1]/plugins/profile/2024_01_01"
    run.mkdir(parents=True)
    shutil.copy(TRACES / "jax-mi300-conv.xplane.pb", run)
    result = profile(command, tmp_path / "logs [1]")
    assert (events(result, "copies"), result["verdict"], result["wait_share"]) == (35, None, None)
    page = tmp_path / "page.html"
    assert "the input was not judged" in " ".join(command("profile", run, "--html", page)[1].split())
    assert "the input was not judged" in page.read_text()


def test_a_log_directory_of_a_slow_pipeline_names_its_stage(command, tmp_path):
    def read(number):
        return tf.numpy_function(lambda value: time.sleep(0.05) or value, [number], tf.int64)

    dataset = tf.data.Dataset.range(8).map(read).batch(2).prefetch(1)
    with tf.profiler.experimental.Profile(str(tmp_path)):
        assert len(list(dataset)) == 4
    result = profile(command, tmp_path)
    assert (result["cause"], result["devices"]) == ("slow-stage", [])
    assert "Map" in result["bottleneck"]["name"]


def test_every_event_of_a_long_stream_counts_towards_its_utilization(command, tmp_path):
    space = xplane_pb2.XSpace()
    plane = space.planes.add(name="/device:GPU:0")
    plane.event_metadata[1].name = "sgemm"
    line = plane.lines.add(name="Stream #14(Compute)")
    for number in range(100_000):
        line.events.add(metadata_id=1, offset_ps=number * 10**7, duration_ps=9 * 10**6)
    (path := tmp_path / "busy.xplane.pb").write_bytes(space.SerializeToString())
    (lane,) = profile(command, path)["devices"]
    assert (lane["events"], lane["utilization"]) == (100_000, pytest.approx(0.9, abs=0.001))


@pytest.mark.parametrize("content", [b"", b"not a profile", b"\x0a\xff\xff\x03cut off"])
def test_a_file_that_is_no_profile_is_refused_by_name(command, tmp_path, content):
    (path := tmp_path / "host.xplane.pb").write_bytes(content)
    code, out, error = command("profile", path)
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert "host.xplane.pb" in error
