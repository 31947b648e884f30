"""Timed runs. These assert on the order and overlap of events; speed is for the benchmarks."""

import contextlib
import io
import re
import time
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from support import stage
from tfdata_playground.engine.plain.requests import FindDevices
from tfdata_playground.engine.timing import steps, stopwatch, tracing
from tfdata_playground.engine.timing.kernels import ORIGIN, Kernel
from tfdata_playground.engine.timing.models import fit_to
from tfdata_playground.engine.timing.tracing import Trace, read_space
from tfdata_playground.jobs.worker.main import answer_here
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.subject import DocumentSubject, ScriptSubject
from tfdata_playground.views.claims import headline
from tfdata_playground.views.timeline.causes import verdict
from tfdata_playground.views.timeline.method import device_use, gpus_fed
from tfdata_playground.views.timeline.overlap import overlap_html
from tfdata_playground.views.timeline.pace import paces
from tfdata_playground.views.timeline.reasons import input_pace, reasons
from tfdata_playground.views.timeline.request import Alone, TimelineSettings, TimeRun
from tfdata_playground.views.timeline.traces import for_tensorboard
from tfdata_playground.views.timeline.verdict import arithmetic
from tfdata_playground.views.timeline.windows import axis_seconds, windows

SIX = stage("range", stop=6)
SLOW = stage("map", cost_ms=20)
TO_DEVICE = edits.add(edits.remove(LANDING, "s9"), "prefetch_to_device", "s8")
PLACED = """
    ds = tf.data.Dataset.range(8).batch(2).apply(tf.data.experimental.prefetch_to_device("{device}"))
    assert next(iter(ds)).device.endswith("{name}")
"""


def calls(timeline, name):
    """The spans and rows of a stage's simulated calls."""
    lane = next(lane for lane in timeline.lanes if lane.name == name)
    slept = np.diff(lane.spans).ravel() >= 0.0195
    return lane.spans[slept], lane.rows[slept]


def overlaps_a_step(timeline):
    spans, steps = calls(timeline, "map")[0], timeline.traced.steps
    shared = np.minimum(spans[:, None, 1], steps[:, 1]) - np.maximum(spans[:, None, 0], steps[:, 0])
    return bool((shared > 0.01).any())


@pytest.fixture
def gpus(scheduler):
    return scheduler.run(FindDevices()).result.gpus or pytest.skip("there is no GPU")


def test_input_overlaps_the_step_only_with_a_prefetch(engine):
    assert not overlaps_a_step(engine.timeline(straight(SIX, SLOW), step_ms=20))
    assert overlaps_a_step(engine.timeline(straight(SIX, SLOW, "prefetch"), step_ms=20))


def test_tensorflows_own_rewrites_are_reported_and_only_when_switched_on(engine):
    stages = (SIX, stage("map", expression="x + 1"), "shuffle", "repeat")
    assert engine.timeline(straight(*stages), step_ms=0).rewrites == []
    rewrites = engine.timeline(straight(*stages, optimize=True), step_ms=0).rewrites
    assert set(rewrites) == {"added a prefetch", "fused shuffle and repeat", "made map parallel"}


def test_each_parallel_call_gets_a_row_even_beyond_the_core_count(engine):
    timeline = engine.timeline(
        straight(SIX, stage("map", cost_ms=100, num_parallel_calls=4)), step_ms=0, epochs=1
    )
    spans, rows = calls(timeline, "map")
    assert (len(spans), set(rows)) == (6, {0, 1, 2, 3})


def test_after_a_cache_the_second_epoch_reads_nothing(engine):
    timeline = engine.timeline(straight(stage("range", stop=6, cost_ms=20), "cache"), step_ms=0)
    assert timeline.traced.epoch_starts == [0, 6]
    assert calls(timeline, "range")[0].max() < timeline.traced.waits[6, 0]


def test_the_bottleneck_of_a_script_is_named_with_its_line_behind_a_prefetch(engine, script):
    source = script("""
        import time
        ds = tf.data.Dataset.range(12).map(lambda x: x + 1)
        ds = ds.map(lambda x: tf.numpy_function(lambda v: time.sleep(0.05) or v, [x], tf.int64), 2)
        ds = ds.shuffle(2).batch(2).prefetch(1)
    """)
    timeline = engine.timeline(source, step_ms=1, epochs=1)
    bottleneck = verdict(timeline).lane
    assert (bottleneck.name, bottleneck.line, timeline.traced.examples) == ("map", 5, 12)


@pytest.mark.parametrize(
    ("chain", "model", "examples"),
    [
        (LANDING, "CNN", 288),
        (straight(stage("sample", name="photos"), "decode"), "CNN", 24),
        (straight("range", stage("batch", batch_size=5)), "MLP", 24),
        (straight("generator", "ragged_batch"), "MLP", 12),
        (straight("generator", "ragged_batch", "unbatch"), "MLP", 12),
        (straight(stage("values", values='{"a": ["x", "yz"], "b": [1, 2]}')), "MLP", 4),
    ],
)
def test_a_real_keras_step_fits_the_elements(engine, chain, model, examples):
    timeline = engine.timeline(chain)
    assert (timeline.step[-3:], timeline.traced.examples, timeline.step_simulated) == (model, examples, False)


def test_an_endless_chain_is_sampled_and_an_empty_one_is_explained(engine):
    assert engine.timeline(straight(SIX, stage("repeat", count=None)), step_ms=0).timed.truncated
    assert (
        "nothing to time" in engine.job(TimeRun, straight(stage("range", stop=0)), step_ms=0).failure.message
    )


@pytest.mark.slow
def test_a_second_logical_device_takes_the_gpus_code_path(engine, script):
    timeline = engine.timeline(TO_DEVICE, device="CPU:1")
    assert (timeline.device, timeline.traced.examples) == ("CPU:1", 288)
    assert "decode" in [lane.name for lane in timeline.lanes]
    assert (
        engine.timeline(script(PLACED.format(device="/cpu:1", name="CPU:1")), device="CPU:1").timed.examples
        == 16
    )


def test_a_pipeline_with_a_file_cache_is_traced_on_a_copy(engine, script, tmp_path):
    timeline = engine.timeline(
        script(f"ds = tf.data.Dataset.range(6).cache(r'{tmp_path}/x').shuffle(3)"), step_ms=0
    )
    assert [lane.name for lane in timeline.lanes] == ["range", "cache", "shuffle"]
    assert not list(tmp_path.glob("x*"))


def test_a_missing_gpu_is_refused(engine):
    assert "no GPU 64" in engine.job(TimeRun, straight(SIX), device="GPU:64").failure.message


def test_a_preview_sees_no_gpu(engine, script):
    assert (
        engine.elements(script("ds = tf.data.Dataset.range(len(tf.config.list_logical_devices('GPU')))"))
        == []
    )


def test_the_step_and_the_prefetch_run_on_the_gpu(engine, script, gpus):
    assert engine.timeline(TO_DEVICE, device="GPU:0").device == "GPU:0"
    assert (
        engine.timeline(script(PLACED.format(device="/gpu:0", name="GPU:0")), device="GPU:0").timed.examples
        == 16
    )


def test_the_gpus_worker_sees_one_gpu_with_memory_growth(engine, script, gpus):
    source = script("""
        (gpu,) = tf.config.get_visible_devices("GPU")
        ds = tf.data.Dataset.range(int(tf.config.experimental.get_memory_growth(gpu)))
    """)
    assert engine.timeline(source, device=f"GPU:{len(gpus) - 1}", epochs=1).timed.examples == 1


def test_a_stage_has_its_counts_its_parallelism_and_its_costliest_op(engine):
    chain = straight(
        stage("sample", name="photos"),
        stage("decode", num_parallel_calls="AUTOTUNE"),
        stage("resize", height=8, width=8, num_parallel_calls=3),
        stage("batch", batch_size=4),
        "prefetch",
    )
    timeline = engine.timeline(chain, step_ms=1)
    _, decode, resize, batch, prefetch = timeline.lanes
    assert (decode.calls, decode.elements, decode.per_batch, decode.ops[0][0]) == (24, 24, 4, "DecodeImage")
    assert (resize.parallelism, resize.element_bytes, batch.element_bytes) == (3, 772, 4 * 772)
    assert ("parallelism" in decode.series, "parallelism" in resize.series) == (True, False)
    assert prefetch.series["fill"][:, 1].max() >= 1
    # The four examples of one batch, found on the threads that made them.
    legs = {leg.name: leg.spans for leg in timeline.journeys[timeline.followed]}
    assert (len(legs["decode"]), len(legs["resize"])) == (4, 4)
    assert (
        min(end for _, end in legs["decode"])
        <= legs["resize"][0][0]
        < timeline.traced.steps[timeline.followed, 0]
    )
    with zipfile.ZipFile(io.BytesIO(for_tensorboard(timeline))) as logs:
        assert xplane_pb2.XSpace.FromString(logs.read(logs.namelist()[0])).planes


def test_a_gpus_streams_become_kernel_and_copy_lanes():
    """On a made-up profile. Only a run on a GPU shows that real ones look like it."""
    space, trace = xplane_pb2.XSpace(), Trace()
    for plane_name, line_name, names in [
        ("/host:CPU", "python", [ORIGIN]),
        ("/device:GPU:0", "Stream #14(Compute,MemcpyH2D)", ["MemcpyH2D", "sgemm", "relu"]),
        ("/device:GPU:0", "Steps", ["0"]),
    ]:
        plane = space.planes.add(name=plane_name)
        line = plane.lines.add(name=line_name, timestamp_ns=500)
        for number, name in enumerate(names, 1):
            plane.event_metadata[number].name = name
            line.events.add(metadata_id=number, offset_ps=number * 10**12, duration_ps=10**12 // 2)
    read_space(space, trace)
    lanes = {lane.name: lane.spans.tolist() for lane in trace.device_lanes}
    assert lanes == {"GPU kernels": [[1, 1.5], [2, 2.5]], "GPU copies": [[0, 0.5]]}


def test_on_a_gpu_the_profiler_sees_kernels_or_the_method_says_why_not(engine, gpus):
    timeline = engine.timeline(TO_DEVICE, device="GPU:0", model="resnet")
    assert timeline.memory["GPU"][:, 1].max() > 90e6  # ResNet-50's weights
    assert ("busy" if timeline.device_lanes else "CUPTI") in device_use(timeline)


def test_the_resnet_takes_images_of_any_size():
    """A training step of it takes too long to trace here."""
    fit = fit_to(tf.TensorSpec([None, 20, 24, 1], tf.uint8), 1, "resnet")
    images, _ = fit.prepared(tf.zeros([2, 20, 24, 1], tf.uint8))
    assert fit.model()(images).shape == (2, 16)


def test_a_step_can_be_a_text_model_or_a_function_of_the_users(engine, script):
    assert "embedding classifier" in engine.timeline(straight("generator", "padded_batch"), model="text").step
    own = script("def train(x, y):\n    assert int(y) == int(x) // 4", "train")
    assert (
        engine.timeline(straight(SIX, stage("map", expression="(x, x // 4)")), step=own).timed.examples == 12
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            None,
            "the small CNN needs an image with a known number of channels in each example, but the elements are int64",
        ),
        ("def step(x):\n    return tf.matmul(x, x)", "the step cannot take the data"),
        ("def step(x):\n    raise tf.errors.ResourceExhaustedError(None, None, 'OOM')", "ran out of memory"),
        ("1 / 0", "line 3: ZeroDivisionError"),
    ],
)
def test_a_step_that_cannot_run_says_why_and_blames_no_stage(engine, script, body, cause):
    failure = engine.job(TimeRun, straight(SIX), model="cnn", step=body and script(body, "step")).failure
    assert (cause in failure.message, failure.stage) == (True, None)


def drawn(timeline):
    return overlap_html(timeline, axis_seconds([timeline], None))


def test_four_calls_are_four_rows_of_whole_loads_and_no_buffer(engine):
    chain = parse("range(stop=24); map(cost_ms=20, num_parallel_calls=4); batch(batch_size=4)")
    timeline = engine.timeline(chain, step_ms=40, epochs=1)
    loads = windows(timeline)[0].work[0]
    whole = np.diff(loads.spans).ravel() >= 0.0195
    assert (loads.calls, np.bincount(loads.batches[whole]).tolist()) == (4, [4] * 6)
    assert not arithmetic(timeline).take_turns
    html = drawn(timeline)
    assert len(set(re.findall(r'title="map, [^>]*top: ([\d.]+)%', html))) >= 4
    assert ("buffer" in html, "map: 4 calls" in html) == (False, True)


def test_the_wait_for_the_first_batch_is_drawn_in_a_break(engine):
    timeline = engine.timeline(
        parse("range(stop=20); map(cost_ms=30); cache; shuffle(buffer_size=20)"), step_ms=5
    )
    assert windows(timeline)[0].skipped > 0.5
    assert 'class="start-up"' in drawn(timeline).partition("Epoch 2")[0]


@pytest.mark.parametrize(
    ("chain", "advice"),
    [
        ("map(cost_ms=30); shuffle(buffer_size=16)", ["shuffle above map", "give map 4 parallel calls"]),
        ("map(cost_ms=30); prefetch", ["give map 4 parallel calls", "cache below map"]),
        ("map(cost_ms=30); take(count=12); prefetch", ["give map 4 parallel calls"]),
        (
            "sample(name='photos'); decode; random_flip(cost_ms=40); prefetch",
            ["give random_flip 4 parallel calls"],
        ),
        ("map(cost_ms=60, num_parallel_calls=2); prefetch", ["give map 4 parallel calls", "cache below map"]),
    ],
)
@pytest.mark.slow
def test_advice_fits_the_chain_and_gives_the_doctor_nothing_new(engine, chain, advice):
    subject = DocumentSubject.of(parse(chain if chain.startswith("sample") else f"range(stop=16); {chain}"))
    remedies = engine.timeline(subject.pipeline, step_ms=2).remedies
    assert [remedy.label for remedy in remedies] == advice
    before = {finding.rule for finding in engine.diagnose(subject.pipeline).findings}
    for remedy in remedies:
        changed = subject.changed(remedy.changes).pipeline
        assert changed != subject.pipeline
        # No remedy touches decode, and a race says whether its note comes, before as well as after.
        found = engine.diagnose(changed).findings
        assert {
            each.rule for each in found if (each.rule, each.stage_name) != ("serial-map", "decode")
        } <= before


LOADING = """
    import time
    def load(x):
        return tf.ensure_shape(tf.numpy_function(lambda v: time.sleep(0.03) or v, [x], tf.int64), [])
    ds = tf.data.Dataset.range(12).map(load).batch(1).prefetch(1)
    def step(x):
        time.sleep(1.5)
"""


def test_a_script_gets_a_real_step_and_the_pace_that_holds_on_any_device(engine, script):
    request = TimeRun.of(ScriptSubject(script(LOADING)), TimelineSettings(step="auto", epochs=1), "CPU:0")
    timeline = engine.scheduler.run(request).result
    assert not timeline.step_simulated
    assert input_pace(timeline).seconds >= 0.03
    assert re.search(
        r"so any quicker step waits, for map\(load\).* at \w+.py:6", headline(reasons(timeline)).text
    )


@pytest.mark.slow
def test_with_a_step_too_slow_for_the_limit_the_input_still_has_its_figures(here, script):
    source = script(LOADING)
    request = TimeRun(source, step=replace(source, name="step"))
    update = answer_here(request, 18)
    timeline = update.result
    assert (timeline.stepless, input_pace(timeline).seconds >= 0.03) == (True, True)
    assert headline(reasons(timeline)).text.startswith(
        "Could not tell whether the step waits: the step is too slow"
    )


def test_a_step_that_is_slow_on_each_new_shape_is_not_taken_for_a_slow_step(here, monkeypatch):
    """As a GPU's is, while cuDNN tunes itself. The clock is the test's own."""
    clock, shapes = [0.0], set()

    def step(_, images, *labels):
        clock[0] += 0.009 if images.shape in shapes else 2
        shapes.add(images.shape)

    monkeypatch.setattr(
        stopwatch, "time", SimpleNamespace(perf_counter=lambda: clock[0], process_time=time.process_time)
    )
    monkeypatch.setattr(steps, "_guarded", step)
    run = here.timeline(straight(stage("range", stop=30), stage("batch", batch_size=4)), once=True).timed
    assert (run.compiled, paces(run)[0].step) == ((7,), pytest.approx(0.009))


def test_another_backends_kernels_join_the_trace(monkeypatch, tmp_path):
    @contextlib.contextmanager
    def recording(backend, folder):
        kernels = []
        yield kernels
        kernels += [
            Kernel(trace.started + 1, trace.started + 3, "0", name) for name in (backend, "Memcpy HtoD")
        ]

    monkeypatch.setattr(tracing, "recording", recording)
    monkeypatch.setattr(tracing, "memory_in_use", lambda _: 7)
    with tracing.tracing(str(tmp_path), "torch") as trace:
        pass
    assert {lane.name: lane.spans.round(6).tolist() for lane in trace.device_lanes} == {
        "GPU kernels": [[1, 3]],
        "GPU copies": [[1, 3]],
    }
    assert trace.memory["GPU"][0, 1] == 7


@pytest.mark.parametrize(
    ("input_seconds", "fed"), [(0.01, "feed 4 GPUs"), (0.09, "feed only 50% of one GPU")]
)
def test_the_gpus_that_an_input_could_feed_are_predicted(input_seconds, fed):
    alone = Alone(step_seconds=0.045, input_seconds=input_seconds)
    assert fed in gpus_fed(SimpleNamespace(alone=alone))


@pytest.mark.slow
@pytest.mark.parametrize(("added", "advised"), [("0", True), ("np.random.randint(10**9)", False)])
def test_parallel_calls_are_advised_only_for_python_that_draws_nothing(here, script, added, advised):
    source = script(f"""
        import time
        def read(number):
            time.sleep(0.04)
            return number + {added}
        ds = tf.data.Dataset.range(12).map(lambda x: tf.numpy_function(read, [x], tf.int64)).prefetch(1)
    """)
    timeline = here.timeline(source, step_ms=2, epochs=1)
    assert verdict(timeline).cause == "slow-stage"
    assert any("parallel calls" in remedy.label for remedy in timeline.remedies) == advised
