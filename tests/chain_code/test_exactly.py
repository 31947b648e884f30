"""A program that holds all that it needs is refused at a line, or gives the elements that Python gives.

For a longer run: PROGRAM_SEEDS=0:5000 pytest tests/code/test_exactly.py
"""

import os
import runpy
import warnings
from collections import Counter

import pytest
from programs import program

from support import exported
from tfdata_playground.chain_code.reading import read
from tfdata_playground.chain_code.values import Unreadable

SEEDS = range(*map(int, os.environ.get("PROGRAM_SEEDS", "0:150").split(":")))
RANGE = "ds = tf.data.Dataset.range(6)\n"


def elements(dataset):
    return [(each.dtype.name, each.numpy().tolist()) for each in dataset.take(30)]


def outcome(code, path):
    """It raises if the code is misread."""
    try:
        pipeline = read(code).pipeline
    except Unreadable as refusal:
        return "refused" if refusal.line else f"refused with no line: {refusal}"
    path.write_text(code)
    try:
        with warnings.catch_warnings(action="ignore"):
            theirs = elements(runpy.run_path(str(path))["ds"])
    except Exception:
        return "fails in Python"
    assert [node.stand_in for node in pipeline.walk() if node.stand_in] == []
    built = exported(pipeline)
    assert elements(built["ds"] if isinstance(built, dict) else built) == theirs
    return "exact"


def test_random_programs_are_refused_or_read_exactly(tmp_path):
    outcomes, misread = Counter(), {}
    for seed in SEEDS:
        try:
            outcomes[outcome(program(seed), tmp_path / f"program_{seed}.py")] += 1
        except Exception as error:
            misread[seed] = f"{type(error).__name__}: {str(error)[:150]}"
    print(outcomes)
    assert misread == {}
    assert outcomes.keys() <= {"exact", "refused", "fails in Python"}
    assert outcomes["exact"] > len(SEEDS) / 3


@pytest.mark.parametrize(
    "code",
    [
        "n = 1\ndef more():\n    global n\n    n = 4\nmore()\nds = tf.data.Dataset.range(n)",
        RANGE
        + "def twice(f):\n    return lambda v: f(f(v))\n@twice\ndef up(v):\n    return v + 1\nds = ds.map(up)",
        RANGE + "ds = ds.filter(lambda x: ~(x < 2) & (x != 4))",
        RANGE + "ds.shuffle(10)",
        "class Settings:\n    size = 2\n" + RANGE + "ds = ds.batch(Settings.size)",
        "def make(stop):\n    def count():\n        n = 0\n        while n < stop:\n"
        "            yield n\n            n += 1\n"
        "    return tf.data.Dataset.from_generator(count, tf.int32)\nds = make(3)",
    ],
)
def test_these_are_read(code, tmp_path):
    assert outcome("import tensorflow as tf\n" + code, tmp_path / "program.py") == "exact"


@pytest.mark.parametrize(
    ("code", "line"),
    [
        (RANGE + "ds = ds.map(lambda x: x & 1)", 2),
        (RANGE + "ds = ds.map(lambda x: ~x)", 2),
        (
            RANGE
            + "strategy = tf.distribute.MirroredStrategy()\nds = strategy.experimental_distribute_dataset(ds)",
            3,
        ),
        ("x = np.arange(5)\nnp.random.shuffle(x)\nds = tf.data.Dataset.from_tensor_slices(x)", 2),
        ("x = [1, 2]\ny = x\ny.reverse()\nds = tf.data.Dataset.from_tensor_slices(x)", 3),
        ("x = [1]\nds = tf.data.Dataset.from_generator(lambda: x, tf.int32)\nx.append(2)", 3),
        ("n = 1 << 2\n" + RANGE + "ds = ds.batch(n)", 1),
    ],
)
def test_these_are_refused_at_their_line(code, line):
    with pytest.raises(Unreadable) as raised:
        read(code)
    assert (raised.value.line, raised.value.needs_python) == (line, True)
