"""A user's model, stepped by Keras's own `fit`, so that everything that it was compiled with applies."""

import contextlib
import math
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.internals.iterators import noting_elements
from tfdata_playground.engine.ops.pairs import with_spec
from tfdata_playground.engine.plain.task import Task
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.stopwatch import Stopwatch
from tfdata_playground.engine.timing.training_step import Feeding, TrainingStep, blaming_the_step
from tfdata_playground.errors import PlaygroundError

ENDLESS_STEPS = 10**7


class FitStep(TrainingStep):
    def __init__(
        self, model: Any, fit: Callable[..., Any], name: str, scope: str = "", whose: str = "the script's"
    ) -> None:
        """`scope` is that of a `tf.device` around the script's call."""
        if getattr(model, "optimizer", None) is None:
            raise PlaygroundError(f"the model {name} is not compiled, so it has no training step.")
        self._model, self._fit, self._scope = model, fit, scope
        self._keras = sys.modules["tf_keras" if hasattr(model, "_steps_per_execution") else "keras"]
        backend = self._keras.backend.backend()
        super().__init__(
            f"training step of {whose} model, {name}"
            + (f", on {backend}" if backend != "tensorflow" else ""),
            lambda _: None,
            is_real=True,
            backend=backend,
            epoch_steps=getattr(fit, "keywords", {}).get("steps_per_epoch"),
        )
        asked = tf.DeviceSpec.from_string(scope)
        if asked.device_type == "CPU":
            self.device = f"CPU:{asked.device_index or 0}", ""
        self.at_once = int(getattr(model, "steps_per_execution", None) or 1)
        self._sample: Any = None
        self.spec: Any = None
        """The pipeline's. Warming up on a sample's own, narrower spec would leave a trace for the timed run."""

    def train(self, dataset: Dataset, epochs: int, feeding: Feeding) -> bool:
        known = self.epoch_steps or int(dataset.cardinality())
        watch, latest = feeding.watch, list[tuple[float, Any]]()
        state = {"stopped": False, "left": math.inf}

        def begin_epoch(*_: Any) -> None:
            state["left"] = known if known > 0 else math.inf
            feeding.begin_epoch()

        def end_step(*_: Any) -> None:
            """Keras has waited for the device, to turn the logs into numbers."""
            done, asked = watch.now(), watch.ticks[-1].done if watch.ticks else 0.0
            count = int(max(1, min(self.at_once, state["left"])))
            state["left"] -= count
            if count == self.at_once == 1 and latest:
                feeding.took(latest[-1][1])
                watch.tick(latest[-1][0], done)
            else:
                feeding.waits_inferred, share = True, (done - asked) / count
                for number in range(1, count + 1):
                    feeding.took(self._sample)
                    watch.tick(
                        asked + number * share - min(share, self.seconds or share), asked + number * share
                    )
            latest.clear()
            if feeding.is_over():
                state["stopped"] = self._model.stop_training = True

        def end_epoch(*_: Any) -> None:
            if not state["stopped"] and feeding.ends_between_epochs():
                state["stopped"] = self._model.stop_training = True

        def note(element: Any) -> None:
            if not (isinstance(element, dict) and "loss" in element):  # the step's logs come the same way
                latest.append((watch.now(), element))

        class Clock(self._keras.callbacks.Callback):  # type: ignore[name-defined,misc]
            on_train_begin = staticmethod(lambda *_: watch.restart())
            on_epoch_begin = staticmethod(begin_epoch)
            on_epoch_end = staticmethod(end_epoch)

            def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
                end_step()

        settings = {"steps_per_epoch": ENDLESS_STEPS} if known == tf.data.INFINITE_CARDINALITY else {}
        with (
            blaming_the_step(),
            tf.device(self._scope or None),
            self._reading_outside_graphs(),
            noting_elements(note),
            warnings.catch_warnings(action="ignore"),  # of an epoch whose length was not known
        ):
            self._fit(dataset, epochs=epochs, verbose=0, callbacks=[Clock()], shuffle=False, **settings)
        return bool(state["stopped"])

    @contextlib.contextmanager
    def _reading_outside_graphs(self) -> Iterator[None]:
        """Keras up to 3.13 takes each batch inside its step's graph, where the wait for it cannot be timed."""
        model = self._model
        plain = self._keras.__name__ == "keras" and self.backend == "tensorflow" and self.at_once == 1
        if not plain or model.distribute_strategy is not tf.distribute.get_strategy():
            yield
            return
        model.make_train_function()
        step = model.train_function
        model.train_function = lambda iterator: step([next(iterator)])
        try:
            yield
        finally:
            model.train_function = step

    def alone(self, task: Task, element: Any, seconds: float) -> tuple[float, float]:
        self._sample, before = element, self.seconds
        self.seconds, feeding, cpu = (
            0,
            _Alone(Stopwatch(task), seconds, 3 * self.at_once),
            time.process_time(),
        )
        try:
            copies = with_spec(tf.data.Dataset.from_tensors(element).repeat(), self.spec)
            self.train(copies, ENDLESS_STEPS, feeding)
        finally:
            self.seconds = before
        ticks = feeding.watch.ticks
        steps = [tick.done - tick.received for tick in ticks[self.at_once :]]
        return statistics.median(steps), (time.process_time() - cpu) / len(ticks)


class _Alone:
    def __init__(self, watch: Stopwatch, seconds: float, fewest: int) -> None:
        self.watch, self.waits_inferred = watch, False
        self._seconds, self._fewest = seconds, fewest

    def begin_epoch(self) -> None:
        pass

    def took(self, element: Any) -> None:
        pass

    def ends_between_epochs(self) -> bool:
        return False

    def is_over(self) -> bool:
        return len(self.watch.ticks) > self._fewest and self.watch.steady_seconds >= self._seconds
