"""Stopping a running pipeline from outside. A shuffle that is filling its buffer does not return to Python."""

import contextlib
import threading
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

import psutil
import tensorflow as tf

from tfdata_playground.engine.internals import bookkeeping
from tfdata_playground.engine.plain.polling import every
from tfdata_playground.engine.source.origins import Dataset

MOST_GROWTH = 800_000_000
"""The bytes that one experiment may add to the process."""
POLL_SECONDS = 0.05


@cache
def _free() -> Any:
    with tf.device("/cpu:0"):
        return tf.Variable(True, trainable=False)


def braked(dataset: Dataset) -> Dataset:
    """The same elements, ending early once the brake is on."""
    free = _free()
    return dataset.take_while(bookkeeping(lambda *_: free.read_value()))


@contextlib.contextmanager
def braking(seconds: float) -> Iterator[threading.Event]:
    """Put the brake on after this long, or when memory has grown too much. The event says that it is on."""
    free, on, process = _free(), threading.Event(), psutil.Process()
    deadline, most = time.monotonic() + seconds, process.memory_info().rss + MOST_GROWTH

    def watch() -> None:
        if not on.is_set() and (time.monotonic() > deadline or process.memory_info().rss > most):
            on.set()
            free.assign(False)

    free.assign(True)
    try:
        with every(POLL_SECONDS, watch):
            yield on
    finally:
        free.assign(False)  # whatever still runs in the background stops
