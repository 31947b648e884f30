"""A small model trained on the chain with several seeds, and scored on examples that the chain never saw."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.labels import label_index
from tfdata_playground.engine.graph.ops import Op, endless
from tfdata_playground.engine.graph.values import spec_of
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.ops.pairs import with_spec
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.specs import spec_text
from tfdata_playground.engine.plain.task import Failed, answer
from tfdata_playground.engine.replay.replay import Replay
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.views.doctor.request import Train, Training

CLASSES, HIDDEN = 10, 128
MOST_EPOCHS, MOST_STEPS, SCORES = 40, 1_000, 10


class Learner:
    """One model, traced once and started afresh for each seed."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        layers = keras.layers
        self._shape = shape
        self._model = keras.Sequential(
            [keras.Input(shape), layers.Flatten(), layers.Dense(HIDDEN, "relu"), layers.Dense(CLASSES)]
        )
        self._optimizer = keras.optimizers.Adam()
        self._optimizer.build(self._model.trainable_variables)
        self._at_rest = [variable.numpy() for variable in self._optimizer.variables]
        self.train, self.accuracy = tf.function(self._train), tf.function(self._accuracy)

    def restart(self, seed: int) -> None:
        for number, weights in enumerate(self._model.trainable_variables):
            start = keras.initializers.GlorotUniform(100 * seed + number) if weights.ndim > 1 else tf.zeros
            weights.assign(start(weights.shape))
        for variable, value in zip(self._optimizer.variables, self._at_rest, strict=True):
            variable.assign(value)

    def _step(self, images: Any, labels: Any) -> None:
        with tf.GradientTape() as tape:
            logits = self._model(tf.cast(images, tf.float32))
            loss = tf.reduce_mean(
                tf.nn.softmax_cross_entropy_with_logits(tf.one_hot(labels, CLASSES), logits)
            )
        weights = self._model.trainable_variables
        self._optimizer.apply(tape.gradient(loss, weights), weights)

    def _train(self, batches: Any) -> Any:
        """One epoch. Returns its steps and examples."""
        steps = examples = tf.constant(0)
        for images, labels in batches:
            self._step(images, labels)
            steps, examples = steps + 1, examples + tf.size(labels)
        return steps, examples

    def _accuracy(self, batches: Any) -> Any:
        """And the count. Images of another size than in training are cut or padded around their centre."""
        right = total = tf.constant(0)
        for images, labels in batches:
            fitted = tf.image.resize_with_crop_or_pad(tf.cast(images, tf.float32), *self._shape[:2])
            guesses = tf.argmax(self._model(fitted), -1)
            right += tf.math.count_nonzero(guesses == tf.cast(labels, tf.int64), dtype=tf.int32)
            total += tf.size(labels)
        return right / tf.maximum(1, total), total


@answer.register
def run(request: Train, session: Session) -> Training:
    chain = checked_chain(session)
    *own, held_out = chain.ends.values()
    for end in own:
        _check(end)
    learner = Learner(tuple(own[0].dataset.element_spec[0].shape[1:]))
    unseen = held_out.dataset.cache()
    true: list[tuple[float, ...]] = []
    reported: list[tuple[float, ...]] = []
    scored: tuple[int, ...] = ()
    for seed in range(request.seeds):
        train, *validation = _reseeded(session, chain, own, seed)
        learner.restart(seed)
        for epoch in itertools.count(1):
            session.check()
            steps, examples = map(int, learner.train(iter(train)))
            if not steps:
                raise Failed(Failure("it gives no elements, so there is nothing to train on.", own[0].key))
            scored = scored or _scored_epochs(min(request.examples / examples, MOST_STEPS / steps))
            if epoch not in scored:
                continue
            scores = [learner.accuracy(iter(data)) for data in (unseen, *validation)]
            for curves, (accuracy, _) in zip((true, reported), scores, strict=False):
                curves.append((*(curves.pop() if epoch > 1 else ()), float(accuracy)))
            counts = tuple(int(count) for _, count in scores)
            result = Training(scored, request.seeds, tuple(true), tuple(reported), counts, session.elapsed)
            session.report(result, progress=(seed + epoch / scored[-1]) / request.seeds)
            if epoch == scored[-1]:
                break
    return result


def _check(end: Op) -> None:
    spec = end.dataset.element_spec
    if endless(end):
        raise Failed(
            Failure("training here goes by epochs, but the chain is endless. Remove repeat.", end.key)
        )
    pair = isinstance(spec, tuple) and len(spec) == 2 and label_index(spec, 1) == 1
    pair = pair and spec[1].dtype.is_integer and spec[1].shape.rank == 1
    if not (
        pair and end.batch_dims == 1 and spec[0].shape.rank == 4 and spec[0].shape[1:].is_fully_defined()
    ):
        found = spec_text(spec_of(spec))
        raise Failed(Failure(f"the model needs batches of (image, label), but gets {found}.", end.key))


def _reseeded(session: Session, chain: Chain, ends: list[Op], seed: int) -> Iterator[Dataset]:
    """The outputs, sharing what they shared. Seeds all move together, so equal ones stay equal."""
    moved = {
        op: {"seed2": op.args["seed2"] + seed}
        for op in chain.ops
        if op.args.get("seed") or op.args.get("seed2")
    }
    chain.reset()
    replay = Replay(chain, session.scratch, session.salt + seed, ids=False, changes=moved)
    for end in ends:
        yield replay.finish(with_spec(replay.build(end), end.dataset.element_spec).prefetch(4), end)


def _scored_epochs(epochs: float) -> tuple[int, ...]:
    last = min(MOST_EPOCHS, max(2, math.ceil(epochs)))
    return tuple(np.unique(np.linspace(1, last, min(last, SCORES)).round().astype(int)).tolist())
