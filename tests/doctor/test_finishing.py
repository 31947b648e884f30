"""A check says when it did not finish, and gives one patch that it has run."""

import json
from pathlib import Path

import pytest

from support import applies, only, stage
from tfdata_playground.changes import Set
from tfdata_playground.doctor.findings import FULL_PASS, Diagnosis, NotChecked
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import Unfinished, Unsettled
from tfdata_playground.pipeline.document import straight
from tfdata_playground.views.blocks.terminal import as_text
from tfdata_playground.views.build.request import PreviewStages
from tfdata_playground.views.doctor.figure import diagnosis_blocks
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.doctor.verdict import headline

DATA = """import numpy as np
import tensorflow as tf
rows = tf.data.Dataset.from_tensor_slices((np.random.rand(200, 4).astype("float32"), np.arange(200) % 4))
"""
NOISY = "noisy = lambda x, y: (x + tf.random.normal([4]), y)\n"
TWO_FAULTS = "ds = rows.map(noisy).shuffle(200).cache().batch(8).prefetch(1)  # été\n"


def checked(here, tmp_path, text, *names):
    (tmp_path / "train.py").write_text(DATA + text)
    first, *others = (Script(tmp_path / "train.py", name) for name in names or ["ds"])
    return here.job(Diagnose, first, others=tuple(others)).result


def failing(error):
    def examine(*_):
        raise error

    return examine


@pytest.mark.parametrize(
    ("rule", "error", "incomplete"),
    [
        ("frozen-order", Unsettled(Unfinished("it ran out of time")), True),
        ("frozen-order", RuntimeError("broken"), True),
        ("frozen-order", Unsettled("it cannot be seen"), False),
        ("no-prefetch", RuntimeError("broken"), False),
    ],
)
def test_a_rule_for_faults_that_did_not_finish_leaves_the_check_incomplete(
    here, tmp_path, monkeypatch, rule, error, incomplete
):
    monkeypatch.setattr(type(RULES[rule]), "examine", failing(error))
    diagnosis = checked(here, tmp_path, "ds = rows.shuffle(200).batch(8)")
    assert (diagnosis.incomplete, diagnosis.ok) == (incomplete, not incomplete)
    assert headline(diagnosis).startswith("Incomplete") == incomplete


def test_the_structure_of_a_known_fault_is_a_suspicion_if_its_experiment_fails(here, tmp_path, monkeypatch):
    monkeypatch.setattr(type(RULES["frozen-order"]), "examine", failing(RuntimeError("broken")))
    (finding,) = checked(here, tmp_path, "ds = rows.shuffle(200).cache().batch(8)").faults
    assert (finding.rule, finding.suspected) == ("frozen-order", True)


@pytest.mark.slow
def test_order_leaks_and_frozen_draws_are_settled_without_running_a_slow_map_through(command, tmp_path):
    (tmp_path / "train.py").write_text(
        DATA
        + NOISY
        + """import time
def load(x, y):
    return tf.ensure_shape(tf.numpy_function(lambda x: time.sleep(1) or x, [x], tf.float32), [4]), y
rows = rows.shuffle(200)
train = rows.skip(50).map(load).map(noisy).cache().batch(8)
val = rows.take(50).map(load).batch(8)
"""
    )
    _, out, _ = command(
        "check", f"{tmp_path}/train.py:train", f"{tmp_path}/train.py:val", "--json", "--seconds", 20
    )
    found = {each["rule"] for each in json.loads(out)["findings"] if not each["suspected"]}
    assert found >= {"split-leak", "frozen-order", "frozen-augmentation"}


def as_notebook(*cells):
    listed = [{"cell_type": "code", "metadata": {}, "source": each.splitlines(True)} for each in cells]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4}, indent=1, ensure_ascii=False) + "\n"


LAYOUTS = {
    "a script": {"train.py": DATA + NOISY + TWO_FAULTS},
    "Windows line ends": {"train.py": (DATA + NOISY + TWO_FAULTS).replace("\n", "\r\n")},
    "a notebook": {"train.ipynb": as_notebook(DATA, "%matplotlib inline\n" + NOISY, TWO_FAULTS)},
    "a module": {"train.py": "from feeding import ds\n", "feeding.py": DATA + NOISY + TWO_FAULTS},
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_patch_cures_all_and_fix_applies_it(command, tmp_path, monkeypatch, layout):
    monkeypatch.chdir(tmp_path)
    files = {name: text.encode() for name, text in LAYOUTS[layout].items()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    target, faulty = f"{next(iter(files))}:ds", list(files)[-1]

    code, out, _ = command("check", target, "--json")
    assert code == 1
    assert applies(json.loads(out)["patch"], tmp_path)
    (tmp_path / faulty).write_bytes(files[faulty])

    code, out, said = command("check", target, "--json", "--fix")
    assert (code, json.loads(out)["verdict"]) == (0, "clean"), said
    fixed = (tmp_path / faulty).read_bytes()
    assert b"rows.cache()" in fixed
    assert "# été".encode() in fixed
    assert fixed.count(b"\r\n") == files[faulty].count(b"\r\n")
    assert command("check", target)[0] == 0


@pytest.mark.slow
def test_fix_says_so_when_it_changes_nothing(command, tmp_path):
    text = DATA + "ds = rows.batch(8)\nif len(ds):\n    ds = ds.shuffle(25)\n"
    (tmp_path / "train.py").write_text(text)
    code, _, said = command("check", f"{tmp_path}/train.py:ds", "--fix")
    assert (code, said.startswith("Nothing was changed."), (tmp_path / "train.py").read_text()) == (
        1,
        True,
        text,
    )


@pytest.fixture
def long_table(tmp_path, monkeypatch):
    """More rows than an experiment follows."""
    monkeypatch.setattr("tfdata_playground.engine.lab.orders.MOST_EXAMPLES", 2_000)
    monkeypatch.setattr("tfdata_playground.engine.lab.orders.Orders.count", lambda *_: (2_000, False))

    def chain(label_of):
        rows = "".join(f"{number},{label_of(number)}\n" for number in range(6_000))
        (tmp_path / "rows.csv").write_text("x,label\n" + rows)
        source = stage("table", path=str(tmp_path / "rows.csv"))
        return straight(
            source, stage("features", label="label"), "cache", "shuffle", stage("batch", batch_size=16)
        )

    return chain


@pytest.mark.slow
def test_a_long_table_with_a_cache_is_settled_by_reading_every_row(here, long_table):
    diagnosis = here.diagnose(long_table(lambda number: number % 3), notes=False, pass_seconds=100)
    assert (diagnosis.findings, diagnosis.not_checked) == ([], [])


@pytest.mark.slow
def test_a_long_table_that_starts_with_one_class_is_not_called_well_mixed(here, long_table):
    diagnosis = here.diagnose(long_table(lambda number: number // 3_000), notes=False, pass_seconds=100)
    assert diagnosis.incomplete
    assert [each.rule for each in diagnosis.not_checked] == ["weak-shuffle"]


@pytest.mark.slow
def test_an_endless_generator_that_a_zip_cuts_short_is_no_endless_cache(here, tmp_path, monkeypatch):
    monkeypatch.setattr("tfdata_playground.engine.lab.orders.Orders.count", lambda *_: (100, False))
    text = (
        "def ones():\n    while True:\n        yield 1\n"
        "endless = tf.data.Dataset.from_generator(ones, output_signature=tf.TensorSpec([], tf.int32))\n"
        "ds = tf.data.Dataset.zip(endless, tf.data.Dataset.range(500)).cache().shuffle(500).batch(8)\n"
    )
    assert "endless-cache" not in [finding.rule for finding in checked(here, tmp_path, text).findings]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "call", "high"),
    [
        ("import random", "random.randint", "3 + 1"),
        ("from random import randint", "randint", "3 + 1"),
        ("from numpy import random", "random.randint", "3"),
        ("", "np.random.randint", "3"),
    ],
)
def test_a_frozen_draw_is_rewritten_with_the_range_that_it_had(here, tmp_path, start, call, high):
    text = f"{start}\nds = rows.map(lambda x, y: (tf.roll(x, {call}(0, 3), 0), y)).shuffle(200).batch(8)\n"
    (found,) = [each for each in checked(here, tmp_path, text).findings if each.rule == "trace-time-random"]
    assert f"tf.random.uniform([], 0, {high}, tf.int32)" in found.fix.diff


def test_an_edit_that_names_tf_imports_it(engine, tmp_path):
    (path := tmp_path / "plain.py").write_text(
        "from tensorflow import data\nds = data.Dataset.range(9).map(abs)\n"
    )
    stages = engine.preview(Script(path, "ds")).stages
    change = Set(stages[-1].key, "num_parallel_calls", "AUTOTUNE")
    job = engine.job(PreviewStages, Script(path, "ds", changes=(change,)))
    assert "+import tensorflow as tf" in job.built.diff


@pytest.mark.slow
def test_a_used_up_generator_is_found_although_its_label_comes_out_of_python(here, tmp_path):
    text = (
        "once = iter(range(60))\n"
        "numbers = tf.data.Dataset.from_generator(lambda: once, output_signature=tf.TensorSpec([], tf.int64))\n"
        "label = lambda n: tf.ensure_shape(tf.numpy_function(lambda value: value % 3, [n], tf.int64), [])\n"
        "ds = numbers.map(lambda n: (tf.cast(n, tf.float32), label(n))).shuffle(60).batch(8)\n"
    )
    assert "exhausted-generator" in [finding.rule for finding in checked(here, tmp_path, text).findings]


@pytest.mark.slow
def test_a_shuffle_of_an_unknown_cardinality_is_seen_to_hold_every_decoded_example(here, script):
    source = script("""
        kept = tf.data.Dataset.range(800).filter(lambda n: n % 2 == 0)
        images = kept.map(lambda n: tf.fill([256, 256, 3], tf.cast(n, tf.float32)))
        ds = images.shuffle(images.cardinality()).batch(8)
    """)
    (found,) = here.diagnose(source, ignore=only("shuffle-after-decode")).findings
    assert found.evidence.startswith("Its buffer holds 400 elements")


@pytest.mark.slow
def test_files_are_paired_by_their_numbers_whatever_zeros_lead_them(here, script, tmp_path):
    for number in range(1, 13):
        (tmp_path / f"image_{number}.png").touch()
        (tmp_path / f"mask_{number:03}.png").touch()
    source = script(f"""
        import glob
        images, masks = (sorted(glob.glob({str(tmp_path)!r} + name)) for name in ("/image_*", "/mask_*"))
        slices = tf.data.Dataset.from_tensor_slices
        ds = tf.data.Dataset.zip(slices(images), slices(masks)).batch(4)
    """)
    (found,) = here.diagnose(source, ignore=only("pairs-misaligned")).findings
    assert found.evidence == "33 of 36 pairs in 3 epochs had the wrong partner."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("joined", "endless"),
    [("tf.data.Dataset.zip(ones, many)", False), ("many.take(5).concatenate(ones)", True)],
)
def test_a_reading_is_called_endless_only_if_nothing_cuts_its_generator_short(here, script, joined, endless):
    source = script(f"""
        def for_ever():
            while True:
                yield 1
        ones = tf.data.Dataset.from_generator(for_ever, output_signature=tf.TensorSpec([], tf.int64))
        many = tf.data.Dataset.range(10**9)
        ds = {joined}
    """)
    read = here.diagnose(source, ignore=frozenset(RULES), time_budget=1, pass_seconds=1).read
    assert (read.startswith("The first"), "which is endless" in read) == (True, endless)


def test_a_check_that_was_killed_does_not_give_the_time_of_its_last_report_as_its_length():
    request = Diagnose(Script(Path("train.py"), "ds"))
    reported = Diagnosis(checked=list(RULES), not_checked=[NotChecked(FULL_PASS, "late")], seconds=0.3)

    def said(failure):
        return as_text(diagnosis_blocks(request.so_far(reported, failure)))

    assert "Measured on the CPU, in 300 ms." in said(None)
    assert "Measured on the CPU, until the run was stopped." in said(Failure("late", kind="limit"))


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "is_race"), [("1", True), ("2", False)])
def test_a_race_is_named_only_if_the_fault_needs_one(here, tmp_path, seed, is_race):
    text = f"""
masks = np.kron(np.random.randint(0, 3, (64, 3, 3, 1)), np.ones((1, 4, 4, 1))).astype("uint8")
flip = tf.image.random_flip_left_right
ds = tf.data.Dataset.from_tensor_slices((np.random.rand(64, 12, 12, 3).astype("float32"), masks))
ds = ds.map(lambda image, mask: (flip(image, seed=1), flip(mask, seed={seed})), num_parallel_calls=4).batch(8)
"""
    (finding,) = (each for each in checked(here, tmp_path, text).findings if each.rule == "pairs-misaligned")
    assert ("overtake" in finding.evidence, finding.fix.verified) == (is_race, is_race)
