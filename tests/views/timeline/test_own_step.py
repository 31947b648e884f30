"""The step that a script really has, and the built-in ones on other backends."""

import json
import os
import subprocess
import sys

import pytest

from support import ROOT, needing, stage
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.pipeline.document import straight
from tfdata_playground.views.build.request import TakeElements
from tfdata_playground.views.timeline.causes import verdict
from tfdata_playground.views.timeline.request import Tune

SLOW_PAIRS = """
import time
def read(n):
    n = tf.reshape(tf.numpy_function(lambda n: time.sleep(0.03) or n, [n], tf.int64), [])
    return tf.fill([3], float(n)) / 10, n % 2
train = tf.data.Dataset.range(16).map(read).batch(2).prefetch(1)
"""
MODEL = "model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])\n"
LOSS = "keras.losses.SparseCategoricalCrossentropy(from_logits=True)"
FIT = f"import {{}} as keras\n{MODEL}model.compile('sgd', {LOSS}, {{}})\nmodel.fit(train, epochs=50, {{}})"
LOOP = f"""
import keras
{MODEL}
optimizer = keras.optimizers.SGD()
@tf.function
def learn(x, y):
    with tf.GradientTape() as tape:
        loss = {LOSS}(y, model(x))
    optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
for x, y in train:
    learn(x, y)
"""
ON_SECOND_DEVICE = f"""
import keras
with tf.device("/cpu:1"):
    noise = keras.layers.GaussianNoise(0.1, seed=1)
    {MODEL}
    model.compile("sgd", {LOSS}, jit_compile=True)
train = tf.data.Dataset.range(7).map(lambda n: (noise(tf.ones(3), training=True), n % 2)).batch(2)
with tf.device("/cpu:1"):
    model.fit(train)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("training", "step", "inferred"),
    [
        (FIT.format("keras", "jit_compile=True", "class_weight={0: 1.0, 1: 3.0}"), "script's model", False),
        (FIT.format("keras", "steps_per_execution=4", ""), "script's model", True),
        (LOOP, "script's own step, learn", False),
        pytest.param(FIT.format("tf_keras", "", ""), "script's model", True, marks=needing("tf_keras")),
    ],
    ids=["class weights and XLA", "steps_per_execution", "a loop", "Keras 2"],
)
def test_a_scripts_own_step_is_timed_and_its_slow_stage_is_found(engine, script, training, step, inferred):
    timeline = engine.timeline(script(SLOW_PAIRS + training, ""), epochs=1)
    found = verdict(timeline)
    assert step in timeline.step
    assert (found.cause, found.lane.name, found.lane.line) == ("slow-stage", "map + batch", 7)
    assert (len(timeline.timed.steps), timeline.timed.waits_inferred) == (8, inferred)


@pytest.mark.slow
def test_a_step_that_reads_inside_its_graph_is_traced_before_the_clock_starts(engine, script):
    counting = f"""
import keras
class Counting(keras.Sequential):
    def train_step(self, data):
        assert data[0].shape[0] is None, "it was traced for one batch size, and will be traced again"
        return super().train_step(data)
model = Counting([keras.Input((3,)), keras.layers.Dense(2)])
model.compile("sgd", {LOSS}, steps_per_execution=4)
model.fit(train)
"""
    assert engine.timeline(script(SLOW_PAIRS + counting, ""), epochs=1).timed.examples == 16


@pytest.mark.slow
def test_class_weights_reach_the_step(engine, script):
    checking = f"""
import keras
class Checking(keras.Sequential):
    def train_step(self, data):
        tf.debugging.assert_equal(tf.reduce_max(data[2]), 3.0, "no weight of 3")
        return super().train_step(data)
model = Checking([keras.Input((3,)), keras.layers.Dense(2)])
model.compile("sgd", {LOSS})
model.fit(train, class_weight={{0: 1.0, 1: 3.0}})
"""
    assert engine.timeline(script(SLOW_PAIRS + checking, ""), epochs=1).timed.examples == 16


@pytest.mark.slow
def test_a_seed_and_a_compiled_model_on_another_device_are_timed_and_tuned(engine, script):
    source = script(ON_SECOND_DEVICE, "")
    timeline = engine.timeline(source, device="CPU:1", device_chosen=True)
    assert (timeline.device, timeline.timed.examples) == ("CPU:1", 14)
    job = engine.job(Tune, source, device="CPU:1", device_chosen=True, step_ms=1)
    assert job.failure is None, job.failure
    assert not [trial for trial in job.result.trials if "parallel" in trial.description]


BACKENDS = [pytest.param(name, marks=needing(name)) for name in ("jax", "torch")]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_built_in_model_steps_on_another_backend(command, tmp_path, backend):
    chain = straight(stage("range", stop=12), "batch")
    (path := tmp_path / "chain.json").write_text(chain.to_json())
    code, out, error = command("profile", path, "--backend", backend, "--cpu", "--json")
    assert code == 0, error
    result = json.loads(out)
    assert (f"on {backend}" in result["step"], result["device"][:3], result["simulated"]) == (
        True,
        "CPU",
        False,
    )


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_gpu_benchmark_runs_where_tensorflow_is_not_installed(backend):
    paths = os.pathsep.join([str(ROOT / "core"), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-m", "benchmarks.gpu", backend]
    done = subprocess.run(
        command, cwd=ROOT, env={**os.environ, "PYTHONPATH": paths}, capture_output=True, text=True
    )
    heading, _, row = (line.split(" | ") for line in done.stdout.splitlines())
    assert (row[0], len(row), done.returncode) == (f"| {backend}", len(heading), 0), done.stderr


@pytest.mark.parametrize("backend", BACKENDS[:1])
def test_a_preview_keeps_jax_on_the_cpu(engine, script, backend):
    source = script("import jax\nds = tf.data.Dataset.from_tensors(jax.config.jax_platforms)")
    assert engine.job(TakeElements, source).result == ["cpu"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_scripts_own_backend_is_honoured(engine, tmp_path, backend):
    choice = f"import os\nos.environ['KERAS_BACKEND'] = '{backend}'\nimport tensorflow as tf"
    (path := tmp_path / "train.py").write_text(choice + SLOW_PAIRS + FIT.format("keras", "", ""))
    timeline = engine.timeline(Script(path, ""), epochs=1)
    assert (timeline.step.endswith(f"on {backend}"), verdict(timeline).cause) == (True, "slow-stage")


def test_the_device_test_runs_each_check_and_fails_only_for_the_lack_of_a_gpu(command):
    code, out, _ = command("devices", "--test", "--json")
    checks = json.loads(out)["checks"]
    failed = [check for check in checks if not check["passed"]]
    assert [check["name"] for check in failed] in ([], ["A GPU is listed"]), failed
    assert (code, len(checks) >= 5) == (int(bool(failed)), True)
