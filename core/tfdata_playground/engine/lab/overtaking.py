"""Making a map's parallel calls overtake each other. Left alone, they do so only where cores are free."""

import random
import threading
import time
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.internals import Traced
from tfdata_playground.engine.source.origins import Dataset

THREADS, HELD_SHARE = 8, 0.4
LONGEST_HOLD_SECONDS, HEAD_START_SECONDS = 0.05, 0.001


def overtaken(function: Traced) -> Traced:
    """Before each draw, some calls wait until another has drawn. One waits at a time, so the others can."""
    holding, chance = threading.Lock(), random.Random(0)

    def gate() -> Any:
        passed = threading.Event()

        def arrive() -> bool:
            if chance.random() > HELD_SHARE or not holding.acquire(blocking=False):
                passed.set()
                return True
            passed.clear()
            passed.wait(LONGEST_HOLD_SECONDS)
            time.sleep(HEAD_START_SECONDS)
            holding.release()
            return True

        return tf.numpy_function(arrive, [], tf.bool)

    return function.with_pauses(gate)


def with_threads(dataset: Dataset) -> Dataset:
    """So that calls can overlap. TensorFlow's own pool has one thread for each core."""
    options = tf.data.Options()
    options.threading.private_threadpool_size = THREADS
    return dataset.with_options(options)
