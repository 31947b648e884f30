"""Tune, the ladder and the service. The costs are sleeps that differ many times over, so no test is a close race."""

import json
import socket

import psutil
import pytest

from confinement.systems import needs_namespaces
from support import photo_folder, stage
from tfdata_playground.access import ANYWHERE
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.program import generate
from tfdata_playground.views.timeline.request import ClimbLadder, Serve, Tune

SLOW = straight(stage("range", stop=8), "shuffle", stage("map", expression="x * x", cost_ms=15), "batch")


def compared(engine, kind, pipeline, **options):
    job = engine.job(kind, pipeline, document=(pipeline.to_json(), ANYWHERE), time_budget=30, **options)
    assert job.failure is None, job.failure
    return job.result


def test_tune_finds_a_faster_chain_that_gives_the_same_batches(engine):
    tuning = compared(engine, Tune, SLOW, step_ms=1)
    tuned = applied(SLOW, tuning.changes)
    assert [node.kind for node in tuned.chain()][:4] == ["range", "map", "cache", "shuffle"]
    assert engine.elements(tuned) == engine.elements(SLOW)
    assert len(tuning.gains) == 5


def test_tune_never_caches_an_augmentation_or_maps_batches_to_other_values(engine, script):
    source = script("""
        ds = tf.data.Dataset.from_tensor_slices(np.arange(48.0).reshape(16, 3))
        ds = ds.map(lambda row: row + tf.random.uniform([], dtype=tf.float64))
        ds = ds.map(lambda row: row / tf.reduce_sum(row)).batch(8)
    """)
    tuning = engine.job(Tune, source, step_ms=10, time_budget=30).result
    risky = [trial.outcome for trial in tuning.trials if trial.description.startswith(("Cache", "Batch"))]
    assert risky == ["Refused: batches do not give the same values."]


def test_no_gain_is_an_answer(engine):
    tuning = compared(engine, Tune, straight(stage("range", stop=2), "prefetch"), step_ms=250, epochs=1)
    assert (tuning.changes, tuning.descriptions, tuning.speedup) == ((), [], 1)


def test_the_ladder_has_every_rung_and_on_a_device_one_more(engine):
    ladder = compared(engine, ClimbLadder, straight("range", "map", "cache", "batch"), device="CPU:1")
    rungs = ["naive", "parallel map", "prefetch", "cache", "all together", "all, with prefetch_to_device"]
    assert [rung.name for rung in ladder.rungs + ladder.in_fit] == [*rungs, "NumPy arrays", "a Dataset"]
    assert {len(set(rung.runs)) for rung in ladder.rungs + ladder.in_fit} == {3}


@pytest.mark.slow
def test_no_rung_beats_the_sleeps_that_it_has_to_wait_for(engine):
    chain = straight(stage("range", stop=2), stage("map", cost_ms=50, num_parallel_calls=2), "cache")
    rungs = {rung.name: rung for rung in compared(engine, ClimbLadder, chain, step_ms=0, epochs=3).rungs}
    # One call at a time gives at most 20 elements a second. Only a cache can spare two epochs of three.
    assert max(rungs["naive"].high, rungs["prefetch"].high) <= 20
    assert rungs["parallel map"].high <= 40
    assert rungs["naive"].low < rungs["cache"].high <= 60


def test_tune_gives_no_parallel_calls_to_seeds_that_must_stay_in_step(engine, script):
    source = script("""
        import keras
        flips = [keras.layers.RandomFlip(seed=1), keras.layers.RandomFlip(seed=1)]
        pairs = np.random.rand(2, 8, 8, 8, 1).astype("float32")
        ds = tf.data.Dataset.from_tensor_slices(tuple(pairs)).map(lambda x, y: (flips[0](x), flips[1](y))).batch(4)
    """)
    tuning = engine.job(Tune, source, step_ms=1).result
    assert tuning.trials
    assert not [trial for trial in tuning.trials if "parallel" in trial.description]


@pytest.mark.slow
@needs_namespaces
def test_a_service_shows_duplicates_and_a_death_and_leaves_no_process(engine):
    served = engine.job(
        Serve, straight(stage("range", stop=400), "batch", "service", "cache"), stage="s3"
    ).result
    assert [rung.name for rung in served.rates] == ["no service", "1 worker", "2 workers"]
    assert [(d.policy, d.received, d.duplicates, d.missing) for d in served.deliveries] == [
        ("OFF", 800, 400, 0),
        ("DYNAMIC", 400, 0, 0),
    ]
    assert (served.after_death.duplicates, served.after_death.received + served.after_death.missing) == (
        0,
        400,
    )
    commands = [
        " ".join(child.cmdline()) for child in psutil.Process().children(True) if child.status() != "zombie"
    ]
    assert not [command for command in commands if "timing.service" in command]


def test_an_address_in_a_document_is_exported_but_never_called(engine):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        chain = straight(stage("range", stop=3), stage("service", address=address))
        assert [row.name for row in engine.preview(chain).stages] == ["range", "service"]
        assert engine.timeline(chain, step_ms=0).timed.examples == 6
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert f'DISPATCHER = "{address}"' in generate(chain).source


def test_a_service_that_cannot_work_says_why(engine):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        failure = engine.job(Serve, straight("range"), address=address).failure
    assert f"no dispatcher answers at {address}" in failure.message
    assert "generator runs Python code" in engine.job(Serve, straight("generator")).failure.message


@pytest.mark.slow
@needs_namespaces
def test_a_service_delivers_the_examples_of_a_keras_loader(engine, script, tmp_path):
    photos = photo_folder(tmp_path / "photos")
    source = script(f"""
        import keras
        ds = keras.utils.image_dataset_from_directory({str(photos)!r}, image_size=(8, 8), batch_size=4)
    """)
    job = engine.job(Serve, source, workers=1)
    assert job.failure is None, job.failure
    assert [(d.policy, d.received, d.duplicates, d.missing) for d in job.result.deliveries] == [
        ("OFF", 8, 0, 0),
        ("DYNAMIC", 8, 0, 0),
    ]


@pytest.mark.slow
def test_a_change_to_a_notebook_names_the_cell_and_its_line(engine, tmp_path):
    texts = ["import tensorflow as tf\n", "ds = tf.data.Dataset.range(2)\nds = ds.map(tf.square)\n"]
    cells = [{"cell_type": "code", "metadata": {}, "source": text} for text in texts]
    (path := tmp_path / "train.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    tuning = engine.job(Tune, Script(path, "ds"), step_ms=1, epochs=1, time_budget=30).result
    assert "map (cell 2, line 2)" in " ".join(trial.description for trial in tuning.trials)
