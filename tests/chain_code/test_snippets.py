"""Tutorials' code, read as chains."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support import exported
from tfdata_playground.chain_code.reading import as_python, read
from tfdata_playground.pipeline.program import generate
from tfdata_playground.views import links

TEXT = Path(__file__).with_name("snippets.txt").read_text()
SNIPPETS = dict(part.split("\n", 1) for part in TEXT.split("#### ")[1:])
MOST = 40


def contents(dataset):
    """Its first elements, with their types."""
    import tensorflow as tf

    def plain(tensor):
        return tensor.dtype.name, np.asarray(tensor).tolist()

    return repr([tf.nest.map_structure(plain, each) for each in dataset.take(MOST)])


def datasets_of(pipeline):
    built = exported(pipeline)
    return built if isinstance(built, dict) else {pipeline.output(): built}


def run_in_python(code, monkeypatch, path):
    """The Datasets that it makes, and those of them that it loops over. None has been read yet."""
    import keras
    import tensorflow as tf

    made, looped, start = [], [], tf.data.Dataset.__init__

    def record(self, *args, **kwargs):
        made.append(self)
        start(self, *args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(tf.data.Dataset, "__init__", record)
        for name in ("__iter__", "as_numpy_iterator"):
            patch.setattr(tf.data.Dataset, name, lambda self: looped.append(self) or iter(()))
        path.write_text(as_python(code))
        names = {"tf": tf, "np": np, "keras": keras, "AUTOTUNE": tf.data.AUTOTUNE}
        names = runpy.run_path(str(path), names)
        if not made:
            names["make_dataset"]()
    return [each for each in made if not tf.is_symbolic_tensor(each._variant_tensor)], looped


@pytest.mark.parametrize("title", SNIPPETS)
def test_a_snippet_comes_through_whole_and_says_what_stands_in(title):
    pipeline = read(SNIPPETS[title]).pipeline
    assert not generate(pipeline).problems
    assert any(node.stand_in for node in pipeline.walk()) == title.startswith("stand-in")
    assert links.decode(links.encode(links.Workspace(pipeline=pipeline))).pipeline == pipeline
    for name, dataset in datasets_of(pipeline).items():
        assert len(list(dataset.take(2))), name


@pytest.mark.parametrize("title", [title for title in SNIPPETS if title.startswith("exact")])
def test_without_a_stand_in_the_elements_are_those_of_running_it(title, monkeypatch, tmp_path):
    ours = {contents(each) for each in datasets_of(read(SNIPPETS[title]).pipeline).values()}
    made, looped = run_in_python(SNIPPETS[title], monkeypatch, tmp_path / "snippet.py")
    theirs = {id(each): contents(each) for each in reversed(made) if not has_windows(each)}
    assert ours <= set(theirs.values())
    assert {theirs[id(each)] for each in looped} <= ours


def has_windows(dataset):
    return "DatasetSpec" in repr(dataset.element_spec)


def statements(n, flag):
    """Each goes from whole numbers to whole numbers."""
    return [
        f"map(lambda v: v * {n} + 1{', num_parallel_calls=AUTOTUNE' * flag})",
        f"map(lambda v: tf.where(v > {n}, v - {n}, tf.square(v)))",
        f"map(lambda v: tf.math.floormod(tf.add(v, SIZE), {n + 2}))",
        f"map(lambda v: v // 2 if v % 2 == 0 else v + {n})",
        f"map(lambda v: tf.cast(tf.cast(v, tf.float32) / {n}, tf.int64))",
        f"filter(lambda v: tf.logical_or(v % {n + 1} != 0, tf.greater(v, 9)))",
        f"shuffle(buffer_size=SIZE * {n}, seed={n}, reshuffle_each_iteration={flag})",
        f"take(SIZE * {n + 1}).repeat({n})",
        f"skip({n}).shard({n + 1}, index={int(flag)})",
        f"batch({n}, {flag}).map(tf.reduce_sum)",
        f"batch({n + 1}).map(lambda b: b[::-1]).unbatch()",
        f"window({n}, shift=1, drop_remainder={flag}).flat_map(lambda w: w.batch({n})).map(lambda w: w[-1] - w[0])",
        f"flat_map(lambda v: tf.data.Dataset.from_tensors(v).repeat(v % {n + 1}))",
        f"interleave(lambda v: tf.data.Dataset.range(v, v + 3).map(lambda u: -u), {n}, {1 + flag})",
        f"enumerate({n}).map(lambda i, v: {{'i': i, 'v': v}}).map(lambda row: row['i'] * row['v'])",
        "map(lambda v: (v, v + 1)).map(swap).map(lambda a, b: a - 2 * b)",
        f"concatenate(tf.data.Dataset.range({n})).cache().prefetch({n})",
    ]


CALLS = st.builds(
    lambda k, n, flag: statements(n, flag)[k], st.integers(0, 16), st.integers(1, 4), st.booleans()
)
SOURCES = ["range(14)", "range(20, 3, -2)", "from_tensor_slices(np.arange(12) * 3)"]


@settings(max_examples=30, phases=[Phase.generate])
@given(st.sampled_from(SOURCES), st.lists(CALLS, min_size=1, max_size=4), st.booleans())
def test_random_code_gives_the_elements_of_running_it(tmp_path_factory, source, calls, chained):
    import tensorflow as tf

    steps = [f"\n.{call}" if chained else f")\nds = (ds.{call}" for call in calls]
    code = f"SIZE = 3\ndef swap(a, b):\n    return b, a\nds = (tf.data.Dataset.{source}{''.join(steps)})\n"
    path = tmp_path_factory.mktemp("code") / "snippet.py"
    path.write_text(code)
    pipeline = read(code).pipeline
    assert not any(node.stand_in for node in pipeline.walk())
    theirs = runpy.run_path(str(path), {"tf": tf, "np": np, "AUTOTUNE": tf.data.AUTOTUNE})["ds"]
    assert contents(exported(pipeline)) == contents(theirs)
