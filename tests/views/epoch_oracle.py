"""Build's claims about classes, lengths and windows, held against plain TensorFlow on chains that nobody picked."""

import ast
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tfdata_playground.views.build import epoch_verdict as verdict
from tfdata_playground.views.build.epoch import FindWindows, SurveyEpoch
from tfdata_playground.views.claims import CouldNotTell
from views.random_chains import Chain, Stage, arranging, same


def _arranged(rng, count, *names):
    drawn = (arranging(rng, count) for _ in range(rng.randint(0, 4)))
    return [stage for stage in drawn if stage.name in names]


def _script(source, stages, count):
    return Chain(Stage(source), tuple(stages), count, False)


def labelled(rng):
    count, classes = rng.choice([60, 150, 400]), rng.randint(2, 4)
    labels = rng.choices(range(classes), [1, *(rng.randint(2, 12) for _ in range(classes - 1))], k=count)
    source = f"labels = {labels}\nds = tf.data.Dataset.from_tensor_slices((np.arange({count}), labels))"
    by_class = "[ds.filter(lambda x, y, n=n: y == n){} for n in set(labels)]"
    draws = "tf.data.Dataset.sample_from_datasets(" + by_class + ", seed=3{})"
    balancing = rng.choice(
        [
            "ds",
            draws.format("", ""),
            draws.format("", ", stop_on_empty_dataset=True"),
            draws.format(".repeat()", "") + f".take({count})",
            f"ds.rejection_resample(lambda x, y: y, [1 / {classes}] * {classes}, seed=2).map(lambda _, x: x)",
        ]
    )
    stages = _arranged(rng, count, "shuffle", "cache", "repeat", "take", "skip", "shard")
    return _script(
        f"{source}\nds = {balancing}", [*stages, *[same("batch", batch_size=7)] * rng.randint(0, 1)], count
    )


def of_classes(chain, subject, ask):
    stored = ast.literal_eval(chain.source.call.partition("\n")[0].removeprefix("labels = "))
    found, (epoch,) = ask(SurveyEpoch(subject.target)).classes, chain.epochs(1)
    ids, labels = (
        [value for element in epoch for value in np.ravel(element[part]).tolist()] for part in (0, 1)
    )
    if found is None:
        assert len(set(labels)) > len(labels) // 2 or not labels
        return []
    (claim,) = verdict.classes_verdict(found, ())
    assert dict(zip(found.labels.tolist(), found.through.sum(axis=1).tolist(), strict=True)) == {
        n: labels.count(n) for n in found.labels.tolist()
    }
    match claim:
        case verdict.RunsOut(name, after):
            assert (len(labels) - labels[::-1].index(int(name))) / len(labels) == pytest.approx(after)
        case verdict.EvenClasses(classes, each):
            assert list(Counter(labels).values()) == [each] * classes
        case verdict.RarestShare(name, in_source, in_epoch, most_repeats):
            assert stored.count(int(name)) == min(Counter(stored).values())
            assert (in_source, in_epoch) == pytest.approx(
                (stored.count(int(name)) / len(stored), labels.count(int(name)) / len(labels))
            )
            own = Counter(example for example, label in zip(ids, labels, strict=True) if label == int(name))
            assert most_repeats == max(own.values(), default=0)
    return [claim]


def uneven(rng):
    """A sequence holds its own length in every place."""
    count, fixed, size = rng.choice([9, 40, 200]), rng.randint(9, 30), rng.choice([2, 5, 16])
    lengths = [rng.choice([rng.randint(2, 9), rng.randint(2, 40)]) for _ in range(count)]
    padding = rng.choice(
        [
            f"padded_batch({size}, drop_remainder={rng.random() < 0.3})",
            f"padded_batch({size}, padded_shapes=[45])",
            f"bucket_by_sequence_length(lambda x: tf.shape(x)[0], [6, 15], [{size}, 3, 4])",
            f"bucket_by_sequence_length(lambda x: tf.shape(x)[0], [9, 50], [{size}] * 3, pad_to_bucket_boundary=True)",
            f"map(lambda x: tf.ensure_shape(tf.pad(x, [[0, {fixed}]])[:{fixed}], [{fixed}])).batch({size})",
        ]
    )
    source = f"ds = tf.data.Dataset.from_tensor_slices({lengths}).map(lambda n: tf.fill([n], n))"
    stages = [
        *_arranged(rng, count, "shuffle", "cache", "repeat", "skip"),
        Stage(padding),
        *_arranged(rng, 4, "take", "prefetch"),
    ]
    return _script(source, stages, count)


def of_lengths(chain, subject, ask):
    found, (epoch,) = ask(SurveyEpoch(subject.target)).lengths, chain.epochs(1)
    rows = [row for batch in epoch for row in batch]
    if not rows:
        assert found is None
        return []
    claim, kept = verdict.padding_of(found), sum(map(np.count_nonzero, rows))
    assert claim.padding == pytest.approx(1 - kept / sum(map(len, rows))), claim
    assert claim.cut == pytest.approx(1 - kept / sum(int(row[0]) for row in rows)), claim
    assert claim.trimmed == sum(row[0] > len(row) for row in rows), claim
    return [claim]


def windowed(rng):
    """The whole part of a value is its step."""
    steps, length, ahead, shift = (
        rng.choice([80, 300]),
        rng.randint(3, 12),
        rng.randint(0, 4),
        rng.randint(1, 6),
    )
    size, border = length + ahead, rng.randint(steps // 2, steps - 20)
    cut = (
        f"lambda part: part.window({size}, {shift}, drop_remainder=True).flat_map(lambda w: w.batch({size}))"
    )
    cut += f".map(lambda w: (w[:{length}], w[-1]))"
    arguments = f"series[start:end], series[start + {size - 1}:end], {length}, {shift}, batch_size=None"
    keras = f"lambda start, end: keras.utils.timeseries_dataset_from_array({arguments})"
    sides = rng.choice(
        [
            f"cut(steps.take({border})), cut(steps.skip({border}))",
            "cut(steps).skip(4), cut(steps).take(4)",
            "mixed.skip(4), mixed.take(4)",
            f"by_keras(0, {border}), by_keras({border}, {steps})",
        ]
    )
    source = f"""import keras
series = (np.arange({steps}) + np.random.default_rng(0).uniform(0, 0.9, {steps})).astype("float32")
steps, cut, by_keras = tf.data.Dataset.from_tensor_slices(series), {cut}, {keras}
mixed = cut(steps).shuffle(99, seed=1, reshuffle_each_iteration=False)
ds, val = {sides}"""
    return _script(source, [*_arranged(rng, 20, "shuffle", "cache"), same("batch", batch_size=5)], steps)


def of_windows(chain, subject, ask):
    target, namespace = subject.target, {}
    found = ask(FindWindows(target, (replace(target, name="val"),)))
    exec(chain.text, namespace)
    train, val = (
        [(np.floor(x).astype(int).tolist(), int(y)) for x, y in ds.as_numpy_iterator()]
        for ds in (namespace["ds"].unbatch(), namespace["val"])
    )
    claims, used = (
        verdict.series_verdict(found),
        {step for window, target in train for step in (*window, target)},
    )
    assert not isinstance(claims[0], CouldNotTell), claims
    (window, target), side = train[0], claims[0].side
    assert (side.starts.tolist(), side.span, side.ahead) == (
        sorted(each[0] for each, _ in train),
        len(window),
        (target - window[-1],),
    )
    assert (claims[1].sharing, claims[1].windows) == (
        sum(not used.isdisjoint([*each, own]) for each, own in val),
        len(val),
    )
    assert (verdict.TargetInside() in claims) == (target in window)
    return claims
