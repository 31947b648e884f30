"""What each replica gets: the measured cases, and real strategies on chains that nobody picked."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf

from support import loud, only
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.views.claims import headline
from tfdata_playground.views.replicas import figure, verdict
from tfdata_playground.views.replicas.probe import dealing
from tfdata_playground.views.replicas.request import DealOut, Resume
from views import random_chains

BY_FUNCTION = """
def make(context):
    return {}
strategy = tf.distribute.MirroredStrategy(["CPU:0"])
ds = strategy.distribute_datasets_from_function(make)
"""
WORKER = "context.num_input_pipelines, context.input_pipeline_id"


@pytest.fixture(autouse=True)
def whole_batches(monkeypatch):
    monkeypatch.setattr(dealing, "IN_A_ROW", 10**6)
    monkeypatch.setattr(dealing, "IN_A_BATCH", 100)


@pytest.fixture
def files(tmp_path):
    """Each line is its place in the data."""
    for number in range(3):
        (tmp_path / f"{number}.txt").write_text("".join(f"{40 * number + line}\n" for line in range(40)))
    return [str(tmp_path / f"{number}.txt") for number in range(3)]


def answer(here, kind, chain, **settings):
    job = here.job(kind, parse(chain) if isinstance(chain, str) else chain, **settings)
    assert job.failure is None, job.failure
    return job.result


def batches(dealt):
    return [
        [step[replica].positions.tolist() for step in dealt.shown.values()]
        for replica in range(len(dealt.sizes))
    ]


def said(dealt):
    return headline(verdict.deal_verdict(dealt)).text


def test_a_short_last_batch_leaves_replicas_empty(here):
    dealt = answer(here, DealOut, "range(stop=10); batch(batch_size=8)")
    assert batches(dealt) == [[[0, 1], [8]], [[2, 3], [9]], [[4, 5], []], [[6, 7], []]]
    assert said(dealt).startswith(
        "Each step takes 8 examples: 2 for each of 4 GPUs. In the last step, 2 GPUs get nothing."
    )


def test_a_batch_that_cannot_be_shared_leaves_one_empty_at_every_step(here):
    assert batches(answer(here, DealOut, "range(stop=12); batch(batch_size=6)"))[3] == [[], []]


def test_from_a_function_each_replica_gets_a_whole_batch(here):
    dealt = answer(here, DealOut, "range(stop=24); batch(batch_size=4)", policy="function")
    assert dealt.sizes.tolist() == [[4, 4], [4, 4], [4, 0], [4, 0]]


@pytest.mark.parametrize(
    ("stage", "policy", "twice", "never"),
    [
        ("shuffle(buffer_size=200, seed=None)", None, range(25, 76), range(25, 76)),
        ("shuffle(buffer_size=200, seed=1)", None, [0], [0]),
        ("cache", "off", [200], [0]),
        ("repeat(count=3)", None, [0], [0]),
        ("repeat(count=None)", None, [0], [0]),
        ("shard; shuffle(buffer_size=200, seed=None)", "function", [0], [0]),
        ("shuffle(buffer_size=200, seed=None); shard", "function", range(25, 76), range(25, 76)),
    ],
)
def test_two_workers(here, stage, policy, twice, never):
    dealt = answer(here, DealOut, f"range(stop=200); {stage}; batch(batch_size=20)", workers=2, policy=policy)
    assert (dealt.seen_twice in twice, dealt.never_seen.count in never) == (True, True)
    assert dealt.used == (policy or "data")


def test_a_dropped_remainder_is_counted_and_is_no_concern(here):
    dealt = answer(here, DealOut, "range(stop=10); batch(batch_size=8, drop_remainder=True)")
    assert (dealt.never_seen.positions.tolist(), headline(verdict.deal_verdict(dealt)).tone) == (
        [8, 9],
        "plain",
    )


def test_files_are_divided_and_can_be_too_few(here, script, files):
    source = script(f"ds = tf.data.TextLineDataset({files}).batch(8)")
    dealt = answer(here, DealOut, source, workers=2)
    assert (dealt.used, dealt.sizes.sum(axis=1).tolist()) == ("file", [80, 40])
    assert "Worker 1 runs out after 10 of 20 steps" in said(dealt)
    assert "fewer files than workers" in here.job(DealOut, source, workers=4).failure.message


@pytest.mark.parametrize(
    ("chain", "policy", "cause"),
    [("range; batch", "file", "refuses the policy FILE"), ("range", None, "End the chain with a batch")],
)
def test_what_cannot_be_dealt_says_why(here, chain, policy, cause):
    assert cause in here.job(DealOut, parse(chain), policy=policy).failure.message


def test_a_scripts_function_is_called_for_each_worker(here, script, files):
    own = f"{files}[context.input_pipeline_id :: context.num_input_pipelines]"
    dealt = answer(
        here, DealOut, script(BY_FUNCTION.format(f"tf.data.TextLineDataset({own}).batch(8)")), workers=3
    )
    assert (dealt.used, dealt.seen_twice, dealt.never_seen.count) == ("function", 0, 0)
    assert [own[0][0] for own in batches(dealt)] == [0, 40, 80]


def test_a_shuffle_above_a_functions_shard_is_found_and_moved(here, script):
    source = script(BY_FUNCTION.format(f"tf.data.Dataset.range(90).shuffle(90).shard({WORKER}).batch(5)"))
    (finding,) = here.diagnose(source, workers=2, ignore=only("shard-overlap")).findings
    assert (finding.fix.description, finding.fix.verified) == ("Shard first, then shuffle.", True)


@pytest.mark.parametrize(("seed", "found"), [("", {"shard-overlap"}), (", seed=1", set())])
def test_check_with_workers(here, script, seed, found):
    source = script(f"ds = tf.data.Dataset.range(200).shuffle(200{seed}).batch(20)")
    diagnosis = here.diagnose(source, workers=2, ignore=only("shard-overlap"))
    assert (loud(diagnosis), diagnosis.checked) == (found, ["shard-overlap"])
    assert all("seed=0" in finding.fix.diff for finding in diagnosis.findings)


@pytest.mark.parametrize(
    ("layer", "loss", "severity"),
    [
        ("Identity", '"mse"', "note"),
        ("Identity", "lambda truth, guess: tf.sqrt(tf.reduce_mean(tf.square(truth - guess)))", "error"),
        ("BatchNormalization", '"mse"', "error"),
    ],
)
def test_an_empty_batch_is_an_error_only_if_it_spoils_the_model(here, script, layer, loss, severity):
    source = f"""
        import keras
        ds = tf.data.Dataset.from_tensor_slices((np.ones((33, 2), "f"), np.ones((33, 1), "f"))).batch(8)
        model = keras.Sequential([keras.Input((2,)), keras.layers.{layer}(), keras.layers.Dense(1)])
        model.compile("sgd", {loss})
        model.fit(ds)
    """
    (finding,) = here.diagnose(script(source, ""), workers=2, ignore=only("empty-replica")).findings
    assert finding.severity == severity


def test_a_script_does_not_join_its_cluster_and_its_workers_are_counted(engine, script):
    source = """
        import json, os
        cluster = {"worker": ["localhost:1", "localhost:2", "localhost:3"]}
        os.environ["TF_CONFIG"] = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": 0}})
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
        ds = strategy.experimental_distribute_dataset(tf.data.Dataset.range(12).batch(6))
    """
    assert answer(engine, DealOut, script(source)).sizes.tolist() == [[2, 2]] * 3


def test_the_command_gives_counts(command, tmp_path):
    (path := tmp_path / "chain.json").write_text(parse("range(stop=10); batch(batch_size=8)").to_json())
    result = json.loads(command("replicas", path, "--workers", 2, "--replicas", 2, "--json")[1])
    assert [(each["worker"], each["examples"], each["steps"]) for each in result["replicas"]] == [
        (0, 3, 2),
        (0, 2, 2),
        (1, 3, 2),
        (1, 2, 2),
    ]
    assert (result["empty_batches"], result["seen_twice"], result["never_seen"]) == (2, 0, 0)


def test_photos_are_drawn_as_thumbnails(engine):
    dealt = answer(engine, DealOut, LANDING)
    html = figure.deal_blocks(dealt, (), 300)[1].html
    assert (
        html.count("<img") == sum(len(cells.positions) for step in dealt.shown.values() for cells in step) > 0
    )


@pytest.mark.parametrize(("seed", "skip_is_right"), [(1, True), (None, False)])
def test_a_restart(here, seed, skip_is_right):
    resumed = answer(here, Resume, f"range(stop=100); shuffle(buffer_size=100, seed={seed})", stop_after=40)
    counts = {way: (each.seen_twice, each.never_seen.count) for way, each in resumed.restarts.items()}
    assert (counts["plain"] == (40, 40), counts["skip"] == (0, 0)) == (skip_is_right, skip_is_right)
    assert (counts["checkpoint"], resumed.restarts["checkpoint"].after.count) == ((0, 0), 60)
    assert resumed.checkpoint[0] > 60 * 8


@pytest.mark.parametrize(
    "function",
    [
        "lambda x: x + 1",
        "lambda x: x + tf.random.uniform([], 0, 9, tf.int64)",
        "lambda x: tf.numpy_function(abs, [x], tf.int64)",
        "lambda x: table.lookup(x)",
        "lambda x: x + shift",
        "lambda x: tf.cond(x > 2, lambda: x, lambda: -x)",
        "lambda x: tf.random.stateless_uniform([], [x, 1])",
        "lambda x: tf.io.read_file(os.devnull)",
    ],
)
def test_an_iterator_is_called_savable_only_if_tensorflow_saves_it(here, script, tmp_path, function):
    text = f"""
import os
shift = tf.Variable(1, dtype=tf.int64)
table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2], tf.int64, tf.int64), 0)
ds = tf.data.Dataset.range(8).map({function}).batch(2)
"""
    source, namespace = script(text), {}
    exec(compile(source.path.read_text(), source.path, "exec"), namespace)
    try:
        saved = bool(tf.train.Checkpoint(place=iter(namespace["ds"])).write(str(tmp_path / "place")))
    except tf.errors.FailedPreconditionError:
        saved = False
    assert ("checkpoint" in answer(here, Resume, source).restarts) == saved


def random_case(rng, files, policies):
    """An element's value is its place in the source, so plain TensorFlow needs no ids."""
    policy, read = rng.choice(policies), "tf.data.TextLineDataset"
    names, numbers = (
        f"tf.data.Dataset.from_tensor_slices({files})",
        ".map(lambda line: tf.strings.to_number(line, tf.int64))",
    )
    sources = [
        f"{read}({files}){numbers}",
        f"{names}.shuffle(3, seed={rng.randint(1, 9)}).interleave({read}, cycle_length=2){numbers}",
        f"tf.data.Dataset.list_files({files}, seed=4).flat_map({read}){numbers}",
    ]
    source = rng.choice(
        sources if policy == "file" else [*sources, *[f"tf.data.Dataset.range({rng.randint(9, 50)})"] * 3]
    )
    stages = [
        stage.call
        for _ in range(3)
        if (stage := random_chains.arranging(rng, 30)).name in ("shuffle", "cache", "prefetch", "repeat")
    ]
    stages += [f"shard({WORKER})"] if policy == "function" else []
    stages.append(f"batch({rng.choice([3, 4, 6, 8, 13])}, drop_remainder={rng.random() < 0.3})")
    stages += rng.choice([[], ["prefetch(1)"], ["map(lambda x: x + 0)"]])
    chain = ".".join([source, *stages])
    text = f"def make(context):\n    return {chain}\n" if policy == "function" else f"ds = {chain}\n"
    return {"text": text, "policy": policy, "replicas": rng.randint(2, 8), "chain": chain}


def held_against(mode, cases, here, script, tmp_path):
    (path := tmp_path / "cases.json").write_text(json.dumps(cases))
    plain = json.loads(
        subprocess.check_output([sys.executable, Path(__file__).with_name("plain.py"), path, mode])
    )
    if plain is None:
        pytest.skip("this machine forbids a network namespace")
    for case, expected in zip(cases, plain, strict=True):
        source = script(BY_FUNCTION.format(case["chain"]) if case["policy"] == "function" else case["text"])
        shape = {"workers": 2, "replicas": 1} if mode == "cluster" else {"replicas": case["replicas"]}
        dealt = answer(here, DealOut, source, policy=case["policy"], **shape)
        assert (batches(dealt) if dealt.sizes.size else []) == expected, case


@pytest.mark.slow
def test_a_mirrored_strategy_on_logical_devices_gives_the_same(here, script, files, tmp_path):
    cases = [
        random_case(random.Random(seed), files, ["auto", "file", "data", "off", "function"])
        for seed in range(60)
    ]
    held_against("mirrored", cases, here, script, tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it needs a network namespace")
def test_two_real_workers_get_the_same_under_each_policy(here, script, files, tmp_path):
    policies = ["auto", "file", "data", "off", "function"] * 6
    cases = [random_case(random.Random(seed), files, [policy]) for seed, policy in enumerate(policies)]
    held_against("cluster", cases, here, script, tmp_path)


@pytest.mark.parametrize(
    ("before", "seed", "overlaps"), [("", None, True), ("", 1, False), ("np.random.seed(1)", None, False)]
)
def test_a_keras_utility_draws_its_own_seed_in_each_process(here, script, before, seed, overlaps):
    call = f"timeseries_dataset_from_array(np.arange(99), None, 2, shuffle=True, seed={seed})"
    source = script(f"from keras.utils import timeseries_dataset_from_array\n{before}\nds = {call}")
    dealt = answer(here, DealOut, source, workers=2)
    assert (dealt.seen_twice > 0) == overlaps


@pytest.mark.parametrize(
    ("source", "said_of_it"),
    [
        ("ds = tf.data.Dataset.from_tensor_slices(np.random.permutation(64)).batch(8)", "Could not tell"),
        (
            "ds = tf.data.Dataset.from_generator(lambda: np.random.default_rng().permutation(64), 'int64').batch(8)",
            "twice",
        ),
    ],
)
def test_a_shuffle_in_python_is_never_called_clear(here, script, source, said_of_it):
    assert said_of_it in said(answer(here, DealOut, script(source), workers=2))


def test_a_generator_cannot_be_saved_under_any_policy(here, script):
    source = """
        options = tf.data.Options()
        options.experimental_external_state_policy = tf.data.experimental.ExternalStatePolicy.IGNORE
        ds = tf.data.Dataset.from_generator(lambda: range(9), tf.int64, []).with_options(options)
    """
    assert "generator" in answer(here, Resume, script(source)).obstacle


@pytest.mark.parametrize(("reduce", "severity"), [("reduce_mean", "error"), ("reduce_sum", "note")])
def test_a_loops_step_is_tried_on_an_empty_batch(engine, script, reduce, severity):
    source = f"""
        cpu = tf.config.list_physical_devices("CPU")[0]
        tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
        strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
        with strategy.scope():
            weight = tf.Variable(1.0)

        def on_replica(x):
            with tf.GradientTape() as tape:
                loss = tf.{reduce}(x * weight)
            tape.gradient(loss, [weight])
            return loss

        @tf.function
        def step(batch):
            return strategy.reduce("sum", strategy.run(on_replica, (batch,)), None)

        for batch in strategy.experimental_distribute_dataset(tf.data.Dataset.from_tensor_slices(tf.ones(9)).batch(4)):
            step(batch)
    """
    (finding,) = engine.diagnose(script(source, ""), ignore=only("empty-replica")).findings
    assert (finding.severity, "not tried" in finding.evidence) == (severity, False), finding.evidence
