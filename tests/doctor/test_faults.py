"""The faults that people report, in other styles than the rules' examples, and what they must not be taken for."""

import re
import warnings
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from support import loud, only, photo_folder
from tfdata_playground import PlaygroundError, check
from tfdata_playground.doctor.clues import names, raw_bytes
from tfdata_playground.doctor.clues.epochs import steps_run
from tfdata_playground.doctor.findings import FULL_PASS
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.views.blocks.terminal import as_text
from tfdata_playground.views.doctor.figure import diagnosis_blocks
from tfdata_playground.views.doctor.request import Diagnose

pytestmark = pytest.mark.slow

PREAMBLE, *SCRIPTS = (Path(__file__).parent / "faults.txt").read_text().split("\n\n", 1)[1].split("\n=== ")
REPORTED = {script.partition(":")[0] for script in SCRIPTS} & RULES.keys()
OTHERS = frozenset(RULES.keys() - REPORTED)
NOTES = frozenset(rule.id for rule in RULES.values() if rule.severity == "note")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.partition("\n")[0])
def test_a_script_gets_its_verdict(here, tmp_path, script):
    header, body = script.split("\n", 1)
    verdict, _, text = header.partition(": ")[0].partition(" ")
    (tmp_path / "train.py").write_text(PREAMBLE + body)
    job = here.job(Diagnose, Script(tmp_path / "train.py", ""), ignore=NOTES)
    if verdict == "fails":
        assert text in job.failure.message
        return
    assert job.failure is None
    unchecked = {f"?{item.rule}" for item in job.result.not_checked if item.rule in REPORTED}
    assert loud(job.result) | unchecked == {verdict, *text.split()} - {"clean"}
    assert not [item for item in job.result.not_checked if "experiment failed" in item.reason]


@pytest.mark.parametrize("length_known", [True, False])
@pytest.mark.parametrize("steps", [2, 4, 6, 9])
def test_the_predicted_epochs_are_those_of_keras(steps, length_known):
    data = tf.data.Dataset.from_tensor_slices((np.zeros((6, 1, 1)), np.zeros((6, 1, 1))))
    model, run = keras.Sequential([keras.Input((1,)), keras.layers.Identity()]), []
    model.compile(loss="mse", run_eagerly=True)
    counting = keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda *_, **__: run.append(0),
        on_train_batch_end=lambda *_, **__: run.append(run.pop() + 1),
    )
    with warnings.catch_warnings(action="ignore"):
        data = data if length_known else data.filter(lambda *_: True)
        model.fit(data, steps_per_epoch=steps, epochs=5, callbacks=[counting], verbose=0)
    assert steps_run(6, steps, 5, length_known) == run


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        *((lambda rng, t=t: rng.normal(size=400).astype(t), t) for t in ("float32", "float64")),
        *(
            (lambda rng, t=t: rng.integers(0, 256, 400).astype(t), t)
            for t in ("float32", "float64", "int32", "int64")
        ),
        (lambda rng: rng.integers(0, 256, 400).astype("uint8"), None),
        (lambda rng: rng.integers(50, 80, 400).astype("uint8"), None),
        (lambda rng: np.zeros(400), None),
    ],
)
def test_raw_bytes_tell_their_type(values, expected):
    assert raw_bytes.written_as([values(np.random.default_rng(0)).tobytes()]) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a/{}.jpg", "b/{}.png"),
        ("img_{}.png", "mask_{}.png"),
        ("case{}/ct.nii", "case{}/seg.nii"),
        ("{}.png", "{:03}_gt.png"),
    ],
)
def test_partners_get_one_key(first, second):
    own, theirs = names.partners(
        *([pattern.format(n) for n in range(10, 200, 10)] for pattern in (first, second))
    )
    assert own == theirs
    assert len(set(own)) == 19


def test_every_bad_file_is_listed(command, tmp_path):
    photo_folder(tmp_path / "photos", each=30)
    for name in ("ant/3.png", "ant/17.png", "bee/9.png"):
        (tmp_path / "photos" / name).write_text("not found")
    (tmp_path / "load.py").write_text(
        f"import keras\nds = keras.utils.image_dataset_from_directory({str(tmp_path / 'photos')!r}, image_size=(8, 8))"
    )
    code, _, error = command("check", f"{tmp_path / 'load.py'}:ds", "--thorough")
    assert (code, "3 of 60" in error) == (2, True)
    assert sorted(re.findall(r"(?:ant|bee)/\d+\.png", error)) == ["ant/17.png", "ant/3.png", "bee/9.png"]


def test_every_damaged_shard_is_listed(tmp_path):
    paths = [str(tmp_path / f"{number}.tfrecord") for number in range(5)]
    for number, path in enumerate(paths):
        with tf.io.TFRecordWriter(path) as writer:
            writer.write(b"a record")
        if number in (1, 4):
            Path(path).write_bytes(Path(path).read_bytes()[:-6] + b"broken")
    with pytest.raises(PlaygroundError, match=r"(?s)2 of 5.*1\.tfrecord.*4\.tfrecord"):
        check(tf.data.TFRecordDataset(paths).batch(2), ignore=RULES)


def test_one_bad_value_in_thousands_is_found_and_the_report_says_what_was_read():
    rows = np.random.default_rng(0).random((3_000, 4))
    asked = {"ignore": only("not-finite") - {FULL_PASS}}
    clean = check(tf.data.Dataset.from_tensor_slices(rows).batch(32), **asked)
    assert clean.read == "All 3,000 elements were read."
    rows[2_777, 1] = np.nan
    diagnosis = check(tf.data.Dataset.from_tensor_slices(rows).batch(32), **asked)
    assert re.match(r"1 of 3,000 examples .* example 2,778 ", diagnosis.findings[0].evidence)
    assert "\nThe loss is NaN\n" in str(diagnosis)


def test_a_pass_that_runs_out_of_time_is_not_clear(here, script):
    long = script("ds = tf.data.Dataset.range(10**12).map(lambda n: tf.cast(n, tf.float32)).batch(8)")
    diagnosis = here.diagnose(long, ignore=only("not-finite") - {FULL_PASS}, time_budget=1)
    assert {item.rule for item in diagnosis.not_checked} == {FULL_PASS, "not-finite"}
    assert diagnosis.read.startswith("The first ")


@pytest.mark.parametrize("declared", [[keras.Input((4,))], []], ids=["built", "not built"])
def test_check_takes_a_model_and_leaves_it_as_it_was(declared):
    layers = [
        keras.layers.BatchNormalization(),
        keras.layers.Dropout(0.5),
        keras.layers.Dense(3, activation="softmax"),
    ]
    model = keras.Sequential([*declared, *layers])
    model.compile("adam", "sparse_categorical_crossentropy")
    before = [variable.numpy() for variable in model.variables]
    rng = np.random.default_rng(0)
    data = (
        tf.data.Dataset.from_tensor_slices((rng.random((90, 4)), rng.integers(1, 4, 90))).shuffle(90).batch(8)
    )
    assert loud(check(data, model=model, steps_per_epoch=11)) == {"label-range", "steps-mismatch"}
    right = data.map(lambda x, y: (x, y - 1)).repeat()
    assert [(f.rule, f.severity) for f in check(right, model=model).findings] == [("endless-epoch", "note")]
    assert check(right, model=model, steps_per_epoch=12).findings == []
    assert (model.built, int(model.optimizer.iterations)) == (bool(declared), 0)
    assert all(map(np.array_equal, before, model.variables))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"model": "resnet"}, "not a Keras model"), ({"steps_per_epoch": 2.5}, "whole number")],
)
def test_check_refuses_what_fit_would(arguments, cause):
    with pytest.raises(PlaygroundError, match=cause):
        check(tf.data.Dataset.range(4), **arguments)


def test_two_folders_of_unrelated_pictures_may_be_zipped_at_random(tmp_path):
    def side(name):
        (tmp_path / name).mkdir()
        rng = np.random.default_rng(len(name))
        for number in rng.choice(9_000, 20, replace=False):
            picture = rng.integers(0, 255, (8, 8, 3), "uint8")
            tf.io.write_file(str(tmp_path / name / f"{number}.png"), tf.io.encode_png(picture))
        files = tf.data.Dataset.list_files(str(tmp_path / name / "*.png"))
        return files.map(lambda path: tf.image.resize(tf.io.decode_png(tf.io.read_file(path), 3), (8, 8)))

    zipped = tf.data.Dataset.zip(side("summer"), side("fog")).batch(2)
    assert [each.severity for each in check(zipped, ignore=only("pairs-misaligned")).findings] == ["note"]


def test_what_predict_reads_is_other_data_and_a_long_loop_says_what_was_left(here, script):
    looping = script(
        "import keras\n"
        "model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])\n"
        "for part in range(7):\n"
        "    model.predict(tf.data.Dataset.from_tensor_slices(tf.ones([4, 2])).batch(2), verbose=0)\n"
    )
    diagnosis = here.diagnose(replace(looping, name=""), ignore=only("shuffled-evaluation"))
    assert [each.role for each in diagnosis.intake.taken] == ["other"] * 5
    assert diagnosis.checked == ["shuffled-evaluation"]
    report = as_text(diagnosis_blocks(diagnosis))
    assert "Training data: none." in report
    assert "only these 5 were checked" in report


def test_a_trial_prediction_on_the_training_data_is_not_remarked_on(here, tmp_path):
    (tmp_path / "train.py").write_text(
        PREAMBLE + "ds = tf.data.Dataset.from_tensor_slices((np.random.rand(40, 2), np.random.rand(40)))\n"
        "ds = ds.shuffle(40).batch(4)\n"
        "model = keras.Sequential([layers.Dense(1)])\n"
        "model.compile('adam', 'mse')\n"
        "model.predict(ds.take(1)), model.predict(ds, steps=1), model.fit(ds)\n"
    )
    diagnosis = here.diagnose(Script(tmp_path / "train.py", ""), ignore=OTHERS)
    assert diagnosis.findings == []
    assert {"shuffled-evaluation", "steps-mismatch"} <= set(diagnosis.checked)
