"""`tfdata_playground.check`, in this process."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tfdata_playground import PlaygroundError, check


def test_check_finds_a_leak_and_prints_the_evidence():
    data = tf.data.Dataset.range(50).shuffle(50, seed=1)
    diagnosis = check(data.take(40), data.skip(40))
    assert [(f.rule, f.line, f.fix.verified) for f in diagnosis.findings] == [("split-leak", None, True)]
    assert not diagnosis.ok
    assert "examples in val were also in train" in str(diagnosis)
    assert [item.rule for item in diagnosis.not_checked] == ["discarded-result"]
    assert check(data.take(40), data.skip(40), ignore=["split-leak"]).ok
    assert check(data.shard(2, 0), data.shard(2, 1), shards=True).findings[0].rule == "shard-overlap"


def test_check_leaves_the_datasets_first_epoch_and_numpys_generator_as_they_were():
    def build():
        flip, rng = keras.layers.RandomFlip(seed=3), np.random.default_rng(0)
        images = np.random.default_rng(0).random((12, 6, 6, 3), dtype="float32")
        ds = tf.data.Dataset.from_tensor_slices(images).shuffle(12, seed=2)
        return ds.map(lambda image: flip(image) * rng.uniform(0.9, 1)).batch(12), rng

    (checked, first), (fresh, second) = build(), build()
    assert not check(checked).ok
    assert np.array_equal(next(iter(checked)), next(iter(fresh)))
    assert first.random() == second.random()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: check([1, 2]), "type list, not a tf.data.Dataset"),
        (lambda: check(tf.data.Dataset.range(2), ignore="split-leek"), "Did you mean split-leak"),
        (lambda: check(tf.data.Dataset.range(2), shards=True), "two Datasets"),
        (lambda: check(tf.data.Dataset.range(4).map(tf.range).batch(2)), "must share one shape"),
    ],
)
def test_what_cannot_be_checked_raises_with_the_cause(call, cause):
    with pytest.raises(PlaygroundError, match=cause):
        call()


def test_check_names_a_function_looks_inside_readers_and_takes_a_distributed_dataset(capfd):
    def jitter(number):
        return number + tf.random.normal([3])

    rows = np.random.default_rng(0).random((600, 3), dtype="float32")
    nested = tf.data.Dataset.range(3).flat_map(
        lambda n: tf.data.Dataset.from_tensor_slices(rows + float(n)).map(jitter)
    )
    spread = tf.distribute.OneDeviceStrategy("/cpu:0").experimental_distribute_dataset
    for dataset in (
        nested.cache(),
        spread(tf.data.Dataset.from_tensor_slices(rows).map(jitter).cache().batch(4)),
    ):
        (finding,) = check(dataset).findings
        assert (finding.rule, finding.function, finding.file) == ("frozen-augmentation", "jitter", __file__)
    assert "did not fully read" not in capfd.readouterr().err
