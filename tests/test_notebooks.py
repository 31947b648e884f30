"""`show`, `timeline` and `check`, in this process and in a Jupyter kernel."""

import collections
import json
import queue
import random
import re
import threading
import time

import keras
import numpy as np
import pytest
import tensorflow as tf

from support import ROOT, needing, photo_folder, stage
from tfdata_playground import PlaygroundError, check, show, timeline
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notebook import notebook
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.pipeline.program import generate


def pictures():
    flip, images = (
        keras.layers.RandomFlip(seed=3),
        np.random.default_rng(0).random((24, 8, 8, 3), dtype="float32"),
    )
    data = tf.data.Dataset.from_tensor_slices((images, np.arange(24) % 2)).shuffle(24, seed=2)
    return data.map(lambda image, label: (flip(image), label)).batch(8)


def classifier(*declared):
    layers = [
        keras.layers.BatchNormalization(),
        keras.layers.Flatten(),
        keras.layers.Dense(2, activation="softmax"),
    ]
    model = keras.Sequential([*declared, *layers])
    model.compile("adam", "sparse_categorical_crossentropy")
    return model


@pytest.mark.parametrize(
    ("look", "drawn"),
    [
        (show, 'class="sheet batches"'),
        (lambda ds: timeline(ds, step_ms=2), "CPU prepares"),
        (check, "Show every rule"),
    ],
    ids=["show", "timeline", "check"],
)
def test_each_draws_itself_with_no_network_and_leaves_the_first_epoch_unread(look, drawn):
    looked_at, fresh = pictures(), pictures()
    html = look(looked_at)._repr_html_()
    assert drawn in html
    assert not re.search(r"""(src|href)=["']?(?!data:|["'])|url\((?!["']?data:)|@import""", html)
    for (own, _), (other, _) in zip(looked_at, fresh, strict=True):
        assert np.array_equal(own, other)


def test_text_in_a_dataset_stays_text():
    drawing = show(tf.data.Dataset.from_tensor_slices(["<script>alert(1)</script>"]))
    assert "<script>alert" not in drawing._repr_html_()
    assert "string" in repr(drawing)


@pytest.mark.slow
@pytest.mark.parametrize("state", ["not built", "built", "trained"])
def test_timeline_leaves_the_model_and_its_optimizer_as_they_were(state):
    model = classifier(*[keras.Input((8, 8, 3))] * (state != "not built"))
    if state == "trained":
        model.fit(pictures(), verbose=0)
    optimizer = model.optimizer

    def values():
        return [variable.numpy().tolist() for variable in (*model.variables, *model.optimizer.variables)]

    before = values()
    assert "training step of your model" in repr(timeline(pictures(), model))
    assert (values(), model.optimizer, model.built) == (before, optimizer, state != "not built")
    model.fit(pictures(), verbose=0)
    assert int(optimizer.iterations) == (6 if state == "trained" else 3)


def test_timeline_names_the_slow_stage():
    def read(number):
        return tf.numpy_function(lambda n: time.sleep(0.05) or n, [number], tf.int64)

    assert "map" in repr(timeline(tf.data.Dataset.range(8).map(read).batch(2).prefetch(1), step_ms=1))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: show([1]), "not a tf.data.Dataset"),
        (lambda: show(tf.data.Dataset.range(4).map(tf.range).batch(2)), "must share one shape"),
        (lambda: timeline(pictures(), step_ms=-1), "from 0 to"),
        (lambda: timeline(pictures(), classifier(), 5), "not both"),
        (lambda: timeline(pictures(), keras.Sequential([keras.layers.Dense(1)])), "not compiled"),
    ],
)
def test_what_cannot_be_drawn_raises_with_the_cause(call, cause):
    with pytest.raises(PlaygroundError, match=cause):
        call()


def outputs_of(text):
    import nbclient
    import nbformat

    book = nbclient.execute(nbformat.reads(text, 4), timeout=300)
    return [output for cell in book.cells for output in cell.get("outputs", ())]


@pytest.mark.parametrize(
    "book", [pytest.param(book, marks=needing("nbclient")) for book in ("example", "exported")]
)
def test_a_notebook_runs_in_a_jupyter_kernel(book):
    if book == "exported":
        assert "TensorSpec" in "".join(
            each.get("text", "") for each in outputs_of(notebook(LANDING, generate(LANDING)))
        )
        return
    outputs = outputs_of((ROOT / "docs/example.ipynb").read_text())
    shown, checked, timed = (each.data["text/html"] for each in outputs if "data" in each)
    assert "<img" in shown
    assert "frozen-augmentation" in checked.partition("Show every rule")[0]
    assert "CPU prepares" in timed


def one_shots(folder):
    """Each gives 0 to 999, once."""
    rows, left, waiting = (n for n in range(1000)), list(range(1000))[::-1], queue.Queue()
    (folder / "rows").write_text("\n".join(map(str, range(1000))))
    lines = (folder / "rows").open()
    for n in [*range(1000), None]:
        waiting.put(n)

    def from_a_list():
        while left:
            yield left.pop()

    def from_a_queue():
        while not waiting.empty() and (n := waiting.get()) is not None:
            yield n

    def in_chunks():
        while chunk := left[:-9:-1]:
            del left[-8:]
            yield from chunk

    class Cursor:
        def __init__(self):
            self.position = 0

        def __call__(self):
            while self.position < 1000:
                self.position += 1
                yield self.position - 1

    return [lambda: rows, lambda: map(int, lines), from_a_list, from_a_queue, in_chunks, Cursor()]


@pytest.mark.parametrize("kind", range(6))
@pytest.mark.slow
def test_a_generator_that_runs_once_still_gives_everything_after_any_looks(tmp_path, kind):
    spec = tf.TensorSpec((), tf.int64)
    ds = tf.data.Dataset.from_generator(one_shots(tmp_path)[kind], output_signature=spec).batch(4).prefetch(2)
    looks = [show, show, check, lambda ds: timeline(ds, step_ms=20)]
    random.Random(kind).shuffle(looks)
    for look in looks:
        found = look(ds)
        if look is check:
            assert "exhausted-generator" in [finding.rule for finding in found.findings]
    assert list(ds.unbatch().as_numpy_iterator()) == list(range(1000))
    assert list(ds) == []


def test_the_generator_itself_is_whole_too_and_one_that_starts_anew_is_left_alone():
    rows, stop, spec = (n for n in range(500)), [5], tf.TensorSpec((), tf.int64)
    show(tf.data.Dataset.from_generator(lambda: rows, output_signature=spec))
    assert list(rows) == list(range(500))
    show(ds := tf.data.Dataset.from_generator(lambda: range(stop[0]), output_signature=spec))
    stop[0] = 2
    assert list(ds.as_numpy_iterator()) == [0, 1]


def test_generators_inside_a_flat_map_and_short_ones_are_given_back():
    parts, spec = [iter(range(n, n + 50)) for n in (0, 50, 100)], tf.TensorSpec((), tf.int64)
    ds = tf.data.Dataset.range(3).flat_map(
        lambda n: tf.data.Dataset.from_generator(lambda k: parts[k], args=(n,), output_signature=spec)
    )
    show(ds)
    drawn = timeline(ds, step_ms=0.1)
    assert ["What was read again is simulated" in each for each in (str(drawn), drawn._repr_html_())] == [
        True
    ] * 2
    assert list(ds.as_numpy_iterator()) == list(range(150))


def test_elements_that_cannot_be_pickled_are_given_back():
    row = collections.namedtuple("Row", "number half")
    rows = (row(number, number / 2) for number in range(50))
    spec = (tf.TensorSpec([], tf.int32), tf.TensorSpec([], tf.float32))
    ds = tf.data.Dataset.from_generator(lambda: rows, output_signature=spec).batch(5)
    show(ds)
    assert [int(number) for number, _ in ds.unbatch()] == list(range(50))


def test_a_map_that_works_in_place_leaves_what_is_given_back_as_it_was():
    def halve(row):
        row /= 2
        return row

    rows = (np.full(5_000, 8, "float32") for _ in range(50))
    ds = tf.data.Dataset.from_generator(lambda: rows, output_signature=tf.TensorSpec([5_000]))
    ds = ds.map(lambda row: tf.numpy_function(halve, [row], tf.float32))
    show(ds)
    assert [float(row[0]) for row in ds] == [4] * 50


def test_elements_that_cannot_be_copied_are_given_back():
    class Guarded:
        def __init__(self, number):
            self.number, self.lock = number, threading.Lock()

        def __array__(self, dtype=None, copy=None):
            return np.array(self.number, dtype)

    rows = map(Guarded, range(50))
    ds = tf.data.Dataset.from_generator(lambda: rows, output_signature=tf.TensorSpec([], tf.int64))
    show(ds)
    assert list(ds.as_numpy_iterator()) == list(range(50))


@pytest.mark.slow
def test_show_draws_the_rows_of_a_series_although_a_later_step_fails():
    steps = tf.data.Dataset.from_tensor_slices(np.append(np.arange(900.0), np.nan))
    steps = steps.map(lambda x: tf.debugging.check_numerics(x, "step"))
    windows = steps.window(4, 1, drop_remainder=True).flat_map(lambda window: window.batch(4))
    assert "flat_map" in repr(show(windows))


def test_an_exported_notebook_says_that_its_sheet_is_missing(tmp_path):
    photo_folder(tmp_path, classes=("photos",))
    sheet = tmp_path / "labels.csv"
    sheet.write_text("file,label\n0.png,a\n1.png,b\n2.png,a\n3.png,b\n")
    chain = straight(stage("images_with_sheet", path=str(tmp_path), sheet=sheet.name))
    first_code = json.loads(notebook(chain, generate(chain)))["cells"][1]["source"]
    exec(first_code, {})
    sheet.unlink()
    with pytest.raises(FileNotFoundError, match=r"labels\.csv is not on this machine.* set SHEET"):
        exec(first_code, {})
