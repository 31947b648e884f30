"""A script is held at its first training step, and its data is taken from there."""

import json
import os
import re
import subprocess
import sys

import pytest

from support import ROOT, applies, files_in, photo_folder

START = """import numpy as np, tensorflow as tf, keras
x, y = np.random.rand(120, 4).astype("float32"), np.arange(120) % 3
rows = tf.data.Dataset.from_tensor_slices((x, y))
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def check(command, folder):
    def run(body, *arguments):
        (folder / "train.py").write_text(START + body)
        code, out, error = command("check", *(arguments or ["train.py"]), "--json")
        assert code < 2, error
        return json.loads(out)

    return run


def rules(result):
    return [finding["rule"] for finding in result["findings"]]


def test_nothing_runs_after_the_step(check, folder):
    check(
        """
import atexit
mark = lambda name: open(name, "w").close()
class Cleanup:
    __enter__ = lambda self: self
    __exit__ = lambda self, *_: mark("exit")
    __del__ = lambda self: mark("del")
atexit.register(mark, "atexit")
try:
    with Cleanup():
        model.fit(rows.batch(8), callbacks=[keras.callbacks.LambdaCallback(on_train_begin=lambda _: mark("callback"))])
except BaseException:
    mark("except")
finally:
    mark("finally")
model.evaluate(rows.batch(mark("argument")))
""",
        "train.py",
        "--allow-writes",
    )
    assert [path.name for path in folder.iterdir()] == ["train.py"]


def test_a_clean_verdict_is_followed_by_what_was_taken_and_what_was_not_saved(command, folder):
    (folder / "train.py").write_text(
        START + "model.save('first.keras')\ntrain, test = rows.take(90).batch(8), rows.skip(90).batch(8)\n"
        "model.fit(train)\nmodel.evaluate(test)"
    )
    code, out, _ = command("check", "train.py")
    assert (code, out.splitlines()[1:5]) == (
        0,
        [
            "Training data: train, which fit reads at train.py:8.",
            "Evaluation data: test, which evaluate would read at train.py:9.",
            "The script wrote first.keras; that was thrown away.",
        ],
    )


def test_a_fit_before_a_named_dataset_is_passed_over_and_leaves_the_weights(command, folder):
    (folder / "train.py").write_text(
        START + "before = model.get_weights()[0]\nmodel.fit(rows.batch(8), epochs=9)\n"
        "ds = tf.data.Dataset.from_tensors(np.array_equal(before, model.get_weights()[0]))"
    )
    assert json.loads(command("run", "train.py:ds", "--json")[1])["elements"] == [True]


def test_a_model_that_a_fit_would_have_built_can_be_saved_and_loaded(check):
    result = check("""
late = keras.Sequential([keras.layers.Dense(1)])
late.compile("sgd", "mse")
late.fit(x, y, callbacks=[keras.callbacks.ModelCheckpoint("best.keras")])
late.save_weights("late.weights.h5")
late.load_weights("late.weights.h5")
keras.models.load_model("best.keras").fit(rows.batch(8))
""")
    assert result["taken"][0]["role"] == "training"


def test_a_name_may_be_local_or_a_function_that_trains(check):
    body = "def main():\n    data = rows.shuffle(120).cache().batch(8)\n    model.fit(data)\n    open('after', 'w')\n"
    assert rules(check(body, "train.py:main")) == ["frozen-order"]
    assert rules(check(body + "if __name__ == '__main__':\n    main()", "train.py:data")) == ["frozen-order"]


def test_a_gradient_in_a_map_or_for_an_input_is_not_training(check):
    result = check("""
def attack(row, label):
    with tf.GradientTape() as tape:
        tape.watch(row)
        score = model(row)
    return row + tf.sign(tape.gradient(score, [row, *model.trainable_variables])[0]), label
for row, _ in rows.batch(8):
    with tf.GradientTape() as tape:
        tape.watch(row)
        score = model(row)
    tape.gradient(score, row)
    train = rows.batch(8).map(attack)
    break
model.fit(train)
""")
    assert result["taken"][0]["description"] == "train, which fit reads at train.py:19"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("model.evaluate(train)\nmodel.predict(train.take(1))\nmodel.predict(rows.batch(8))", []),
        ("for batch in rows.take(3):\n    print(batch)", []),
        ("test = rows.skip(60)\ntest = test.batch(8)\nmodel.evaluate(test)", ["split-leak"]),
        ("model.evaluate(x[:30], y[:30])", ["split-leak"]),
        ("model.predict(held_out.map(lambda row, _: row))", ["split-leak"]),
        ("def score(data):\n    return [model(row) for row, _ in data]\nscore(held_out)", ["split-leak"]),
    ],
)
def test_evaluation_data_is_found_in_the_rest_of_the_script(check, later, expected):
    result = check(
        f"train, held_out = rows.take(90).batch(8), rows.skip(60).batch(8)\nmodel.fit(train)\n{later}"
    )
    assert (rules(result), result["not_checked"]) == (expected, [])


def test_evaluation_data_that_cannot_be_had_is_not_checked_and_fails_strict(check, command):
    result = check("model.fit(rows.batch(8))\ntest = json.load(open('later.json'))\nmodel.evaluate(test)")
    reasons = {item["rule"]: item["reason"] for item in result["not_checked"]}
    assert reasons["split-leak"].startswith("test, which evaluate would read at train.py:8")
    code, out, _ = command("check", "train.py", "--strict")
    assert (
        code,
        bool(re.search(r"Nothing found, but 6 of \d+ rules were not checked: test, which", out)),
    ) == (1, True)


def test_each_command_runs_the_script_once_and_writes_no_cache_or_snapshot(command, folder):
    (folder / "train.py").write_text(
        START + "open('log', 'a').write('ran ')\n"
        "made = tf.data.Dataset.from_generator(lambda: zip(x, y), output_signature=rows.element_spec)\n"
        "train = made.cache('cached').snapshot('snapshot').batch(8)\nnext(iter(train))\nmodel.fit(train)"
    )
    for arguments in (["run"], ["check"], ["profile", "--step", "train.py:model", "--run-seconds", 0.3]):
        assert command(arguments[0], "train.py", "--allow-writes", *arguments[1:])[0] == 0
    assert sorted(path.name for path in folder.iterdir()) == ["log", "train.py"]
    assert (folder / "log").read_text() == "ran " * 3


def test_a_step_function_that_was_held_can_be_timed(command, folder):
    (folder / "train.py").write_text(
        START + "@tf.function\ndef step(row, label):\n    with tf.GradientTape() as tape:\n"
        "        loss = tf.reduce_mean(model(row))\n"
        "    model.optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)\n"
        "for batch in rows.batch(8):\n    step(*batch)"
    )
    result = json.loads(command("profile", "train.py", "--step", "train.py:step", "--json")[1])
    assert (result["step"], result["steps"]) == ("step function step", 30)


def test_a_module_runs_as_with_python_m_and_its_diff_applies_to_a_file_from_windows(command, folder):
    (folder / "pkg/data").mkdir(parents=True)
    loader = "\ufeffimport tensorflow as tf\r\nds = tf.data.Dataset.range(40).shuffle(40).cache()"
    (folder / "pkg/data/loader.py").write_bytes(loader.encode())
    (folder / "pkg/__main__.py").write_text("from .data.loader import ds\n" + START + "model.fit(ds)")
    before = files_in(folder)
    (finding,) = json.loads(command("check", "-m", "pkg", "--json", "--ignore", "spec-mismatch")[1])[
        "findings"
    ]
    assert files_in(folder) == before
    assert applies(finding["fix"]["diff"], folder)
    fixed = loader.replace("shuffle(40).cache()", "cache().shuffle(40)")
    assert (folder / "pkg/data/loader.py").read_bytes() == fixed.encode()
    assert "no module pkg.gone" in command("check", "-m", "pkg.gone")[2]


def test_a_notebook_skips_its_magics_names_the_cell_and_takes_its_diff(command, folder):
    cells = [
        ("markdown", "# Title"),
        ("code", "%%bash\ntouch from_bash"),
        ("code", "!pip install 'it\nfiles = !ls\n%matplotlib inline\n" + START),
        ("code", "size = (120\n    % 1000)\ntrain = rows.shuffle(size).cache().batch(8)\n!touch from_shell"),
        ("code", "%time model.fit(train)"),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in cells]}
    (folder / "my book.ipynb").write_text(json.dumps(notebook, indent=1))
    (finding,) = json.loads(command("check", "my book.ipynb", "--json")[1])["findings"]
    assert (finding["rule"], finding["cell"], finding["line"]) == ("frozen-order", 4, 3)
    assert "frozen-order at my book.ipynb, cell 4, line 3, cache" in command("check", "my book.ipynb")[1]
    assert applies(finding["fix"]["diff"], folder)
    assert json.loads((folder / "my book.ipynb").read_text())["cells"][3]["source"][-1] == "!touch from_shell"
    assert command("check", "my book.ipynb")[0] == 0
    assert len(list(folder.iterdir())) == 1

    notebook["cells"][3]["source"] = "\n1 / 0"
    (folder / "my book.ipynb").write_text(json.dumps(notebook))
    assert "my book.ipynb, cell 4, line 2: ZeroDivisionError" in command("check", "my book.ipynb")[2]
    (folder / "my book.ipynb").write_text("{")
    assert "is not a Jupyter notebook" in command("check", "my book.ipynb")[2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "rule", "in_diff"),
    [
        (
            "train = READ, batch_size=4).cache().shuffle(99)\nmodel.fit(train)",
            "batch-before-shuffle",
            "batch_size=None",
        ),
        (
            "train = READ, batch_size=4)\ntrain = train.cache()\nmodel.fit(train)",
            "frozen-order",
            "batch_size=None",
        ),
        (
            "train, val = READ, batch_size=4, validation_split=0.3, subset='both', seed=1)\n"
            "train = train.cache().shuffle(99)\nmodel.fit(train, validation_data=val)",
            "batch-before-shuffle",
            ".unbatch()",
        ),
        (
            "data = READ, batch_size=4)\ndata = data.map(lambda x, y: (x / 255, y))\n"
            "model.fit(data.take(12), validation_data=data.skip(12))",
            "split-leak",
            'validation_split=0.2, subset="validation"',
        ),
        (
            "train = READ, validation_split=0.3, subset='training', seed=1)\n"
            "val = READ, validation_split=0.3, subset='validation', seed=2)\nmodel.fit(train, validation_data=val)",
            "split-leak",
            "subset='validation', seed=1",
        ),
        (
            "train, val = READ, validation_split=0.3, subset='both', shuffle=False)\n"
            "model.fit(train, validation_data=val)",
            "skewed-split",
            "shuffle=True",
        ),
    ],
)
def test_a_keras_utility_is_one_stage_and_gets_a_diff_that_repairs_it(
    check, command, folder, body, rule, in_diff
):
    photo_folder(folder / "photos", classes="abc", each=20, size=(9, 9))
    call = "image_dataset_from_directory('photos', image_size=(8, 8)"
    model = "model = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(1)])\nmodel.compile('sgd', 'mse')"
    result = check(
        f"from keras.utils import image_dataset_from_directory\n{model}\n{body.replace('READ', call)}\n"
    )
    assert [each for each in rules(result) if each != "never-shuffled"] == [rule]
    stages = json.loads(command("run", "train.py", "--json", "--take", 0)[1])["stages"]
    assert stages[0]["name"] == "image_dataset_from_directory"
    assert "from_tensor_slices" not in [stage["name"] for stage in stages]
    diff = result["findings"][-1]["fix"]["diff"]
    assert in_diff in diff
    assert applies(diff, folder)
    assert command("check", "train.py")[0] == 0


@pytest.mark.slow
def test_a_scripts_output_is_folded_unless_it_fails(folder):
    (folder / "train.py").write_text(
        "import tensorflow as tf\nfor n in range(50):\n    print(n)\nds = tf.data.Dataset.range(2)"
    )

    def error_lines(name):
        command = [sys.executable, "-m", "tfdata_playground", "run", f"train.py:{name}"]
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "core")}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stderr.splitlines()

    folded, whole = error_lines("ds"), error_lines("gone")
    assert ("45 lines" in folded[0], folded[1:]) == (True, ["45", "46", "47", "48", "49"])
    assert whole[:-1] == list(map(str, range(50)))


@pytest.mark.parametrize(
    ("body", "is_looped"),
    [
        ("for fold in range(3):\n    model.fit(rows.batch(8))", True),
        ("def run():\n    model.fit(rows.batch(8))\nwhile True:\n    run()", True),
        ("for loss in model.fit(rows.batch(8)).history:\n    pass", False),
    ],
)
def test_a_fit_in_a_loop_is_said_to_be_the_first_round(check, body, is_looped):
    assert ("first round of a loop" in check(body)["taken"][0]["description"]) == is_looped


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "loop", "found"),
    [
        ("rows.batch(8)", "model.train_on_batch(*next(iter(ds)))", True),
        ("rows.repeat().batch(8)", "batch = next(iter(ds))\n    model.train_on_batch(*batch)", True),
        ("rows.shuffle(120).batch(8)", "model.train_on_batch(*next(iter(ds)))", False),
        ("rows.batch(1000)", "model.train_on_batch(*next(iter(ds)))", False),
        ("rows", "ds = rows.skip(step).batch(8)\n    model.train_on_batch(*next(iter(ds)))", False),
        ("rows.batch(8)\nbatch = next(iter(ds))", "model.train_on_batch(*batch)", False),
        (
            "rows.batch(8)",
            "shown = next(iter(ds))\n    for batch in ds:\n        model.train_on_batch(*batch)",
            False,
        ),
    ],
)
def test_a_loop_that_only_ever_gets_the_first_batch_is_found(check, data, loop, found):
    assert ("restarted-iterator" in rules(check(f"ds = {data}\nfor step in range(50):\n    {loop}"))) == found


@pytest.mark.slow
def test_classes_that_are_balanced_above_the_split_are_counted_as_they_come(check):
    result = check("""
data = tf.data.Dataset.from_tensor_slices((np.random.rand(600, 4), (np.arange(600) % 20 == 0).astype(int)))
rare, common = (data.filter(lambda _, label: label == each).shuffle(600).repeat() for each in (1, 0))
mixed = tf.data.Dataset.sample_from_datasets([rare, common], seed=0)
model.fit(mixed.skip(200).batch(8), validation_data=mixed.take(200).batch(8), steps_per_epoch=60)
""")
    assert ("split-leak" in rules(result), "skewed-split" in rules(result)) == (True, False)


@pytest.mark.slow
def test_negatives_that_are_drawn_by_a_shuffled_zip_are_no_fault_and_get_no_patch(check):
    result = check("""
users, items = np.random.rand(2, 300, 4)
pairs, others = map(tf.data.Dataset.from_tensor_slices, [(users, items), items])
ds = tf.data.Dataset.zip(pairs, others.shuffle(300)).map(lambda pair, other: ((*pair, other), 1.0))
inputs = [keras.Input((4,)) for _ in range(3)]
ranker = keras.Model(inputs, keras.layers.Dense(1, "sigmoid")(inputs[0] * (inputs[1] - inputs[2])))
ranker.compile("sgd", "binary_crossentropy")
ranker.fit(ds.shuffle(300).batch(8).prefetch(1))
""")
    assert (result["verdict"], result["patch"]) == ("clean", None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("train", "val"),
    [
        ("data.take(k * 40).concatenate(data.skip(k * 40 + 40))", "data.skip(k * 40).take(40)"),
        ("data.take(k * 40 + 20)", "data.skip(k * 40 + 20)"),
    ],
)
def test_the_patch_for_a_leak_shuffles_all_training_data_of_every_fold(check, train, val):
    result = check(f"""
data = rows.shuffle(120)
for k in range(3):
    train = {train}.batch(8)
    model.fit(train, validation_data={val}.batch(8))
""")
    added = rf"\+    train = {re.escape(train)}\.shuffle\(120\)\.batch\(8\)"
    assert re.search(added, result["patch"])
