"""Calling a map's function directly, to see what it does with one element."""

import contextlib
import itertools
import pickle
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.arrays import Array, PassingElement, digest
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, between, carries_data
from tfdata_playground.engine.graph.values import arrays_of
from tfdata_playground.engine.internals import Traced
from tfdata_playground.engine.lab.elements import Elements, Item
from tfdata_playground.engine.lab.runs import Broken, Runs
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.source.frames import stack, user_sites
from tfdata_playground.engine.source.generators import yields_for_ever
from tfdata_playground.engine.source.reach import Reach, reach
from tfdata_playground.engine.timing.stopwatch import lap
from tfdata_playground.errors import Unfinished

EXAMPLES, DRAWS, RETRACES, MOST_CALLS = 8, 12, 40, 1_000
TIMED_CALLS, TIMED_SECONDS = 4, 0.008
RETIMINGS, SURELY_QUICK, SURELY_SLOW = 3, 0.0002, 0.03
"""A busy machine can hold up each of a few calls in a row, so a time between these seconds is taken again."""
FEWEST_DRAWS = 12
"""A flip leaves this many calls alike by chance about once in 2,000 times."""
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


@dataclass(frozen=True)
class Draws:
    """One example, and what repeated calls made of it."""

    before: list[Array]
    after: list[list[Array]]

    @property
    def distinct(self) -> int:
        return len(set(map(digest, self.after)))


@dataclass(frozen=True)
class FunctionCall:
    """A call that a function made to a Keras random layer or to one of TensorFlow's functions."""

    name: str
    site: Site | None
    given: Array | None
    result: Array | None
    drew: bool = False
    dtype: str = ""
    """One that it was asked for. The call is noted even if it fails."""


class Calls:
    def __init__(self, runs: Runs, elements: Elements) -> None:
        self._runs, self._elements = runs, elements
        self._traces: dict[Op, tuple[int, int]] = {}
        self._call_costs: dict[str, float] = {}
        self._carried: dict[Op, Any] = {}
        self._seeds = np.random.default_rng(0)

    def reach(self, op: Op) -> Reach:
        return reach(op.traced.python)

    def on(self, op: Op, item: Item, arrays: Sequence[Array] | None = None) -> PassingElement:
        """The traced function's output for an element, or for other `arrays` in its place.

        Seeds that are zipped in beside the data are drawn anew, as they would be in another epoch.
        """
        tensors, seeds = tf.nest.flatten(item.tensors), _seed_places(op)
        for place, tensor in enumerate(tensors):
            if place in seeds:
                tensors[place] = tf.constant(self._seeds.integers(0, 2**31, tensor.shape), tensor.dtype)
            elif arrays is not None and isinstance(tensor, tf.Tensor):
                tensors[place] = tf.constant(arrays[place], tensor.dtype)
        self._runs.session.check()
        try:
            result = self._elements.function(op)(tf.nest.pack_sequence_as(item.tensors, tensors))
        except tf.errors.OpError as error:
            raise Broken(error) from None
        return PassingElement(item.position, item.ids, arrays_of(result))

    def draws(self, op: Op) -> list[Draws]:
        return self._runs.once("draws", op, lambda: self._draw(op))

    def calls_without_change(self, op: Op) -> int | None:
        """How many calls on the same few elements gave the same results. `None` if one did not."""
        items, deadline = (
            self._elements.first(op.inputs[0], EXAMPLES),
            time.monotonic() + self._runs.time_budget / 6,
        )
        expected = [digest(self.on(op, item).arrays) for item in items]
        for calls in range(MOST_CALLS):
            if digest(self.on(op, items[calls % len(items)]).arrays) != expected[calls % len(items)]:
                return None
            if time.monotonic() > deadline:
                break
        return calls + 1

    def is_random(self, op: Op) -> bool:
        """Whether a map changes the data at random. The graph says so, unless Python does the work."""
        function = op.traced
        if function.augments or not function.runs_python:
            return function.augments
        varies = any(draw.distinct > 1 for draw in self.draws(op))
        if not varies and sum(len(draw.after) for draw in self.draws(op)) < FEWEST_DRAWS:
            self._runs.doubts.append(
                Unfinished(
                    f"the Python in {op.name} was too slow to call often enough to see if it is random"
                )
            )
        return varies

    def has_fresh_seeds(self, op: Op) -> bool:
        """Whether seeds are zipped in beside its data, which `on` draws anew."""
        return bool(_seed_places(op))

    def never_ends(self, op: Op) -> bool:
        """Whether it reads a generator that is written to go on for ever."""
        generator = op.traced.generator if op.is_a(Ids.RECORDS) and op.traced.runs_generator else None
        return generator is not None and yields_for_ever(generator)

    def reads_for_ever(self, end: Op) -> bool:
        """Whether a generator or a reader that never ends reaches `end`, with nothing to cut it short."""
        readers = [op for op in above(end, Ids.RECORDS) if self.never_ends(op) or op.traced.repeats_for_ever]
        return any(not between(op, end, Kind.TAKE, Kind.TAKE_WHILE, Kind.ZIP) for op in readers)

    def seconds(self, op: Op) -> float:
        """The least that one call took, beyond what calling any function from Python does."""
        return self._runs.once("seconds", op, lambda: self._time(op))

    def _time(self, op: Op) -> float:
        element, spec = self._an_element(op.inputs[0]), repr(op.traced.input_spec)

        def least(function: Traced) -> float:
            try:
                watch = lap(
                    self._runs.session, itertools.repeat(element), TIMED_SECONDS, TIMED_CALLS, function
                )
            except tf.errors.OpError as error:
                raise Broken(error) from None
            return min(tick.done - tick.received for tick in watch.ticks)

        if spec not in self._call_costs:
            self._call_costs[spec] = least(op.traced.idle())
        took = least(self._elements.function(op))
        for _ in range(RETIMINGS):
            if SURELY_QUICK < took - self._call_costs[spec] < SURELY_SLOW:
                took = min(took, least(self._elements.function(op)))
        return max(0.0, took - self._call_costs[spec])

    def uses_random_layer(self, op: Op) -> bool:
        objects = self.reach(op).objects
        of_keras_2 = (item for item in objects if type(item).__module__.startswith("tf_keras."))
        if not op.traced.draws and any(hasattr(item, "_random_generator") for item in of_keras_2):
            self._runs.doubts.append(
                f"{op.name} uses a random layer of Keras 2, whose draws cannot be watched"
            )
        return any(map(_is_random_layer, objects))

    def watched(self, op: Op, *functions: str, examples: int = 0) -> list[FunctionCall]:
        """Run the Python function eagerly, and note its calls to random layers and to these, as in "image.resize".

        It is run on one element, or on those that hold this many `examples`. With those, errors are passed over.
        """
        items = (
            self._elements.first(op.inputs[0], examples)
            if examples
            else self._elements.first(op.inputs[0])[:1]
        )
        calls = list[FunctionCall]()
        with contextlib.ExitStack() as context:
            context.callback(self._runs.chain.reset)
            context.callback(tf.config.run_functions_eagerly, tf.config.functions_run_eagerly())
            tf.config.run_functions_eagerly(True)
            context.enter_context(_generators_kept(self.reach(op)))
            context.enter_context(op.traced.patched())
            context.enter_context(patch.object(_keras().Layer, "__call__", _layer_spy(calls)))
            for module, _, name in (function.rpartition(".") for function in functions):
                owner = getattr(tf, module) if module else tf
                context.enter_context(patch.object(owner, name, _spy(name, getattr(owner, name), calls)))
            for element in (item.tensors for item in items):
                with contextlib.suppress(*([tf.errors.OpError] if examples else [])):
                    op.traced.python(*element) if type(element) is tuple else op.traced.python(element)
        return calls

    def traces(self, op: Op) -> tuple[int, int]:
        """Trace the function again and again, if that takes random numbers from Python or NumPy.

        Gives how many traces were made, and how many different ones.
        """
        if op not in self._traces:
            self._traces[op] = self._trace(op)
        count, different = self._traces[op]
        if different == 1 and 1 < count < RETRACES:
            self._runs.doubts.append(
                Unfinished(
                    f"the function of {op.name} draws in Python, and was too slow to trace often enough"
                )
            )
        return count, different

    def _an_element(self, op: Op) -> Any:
        """Carried through plain maps and filters by calling them. A run up to each map would take quadratic time."""
        if (
            op not in self._carried
            and op.is_a(Kind.MAP, Kind.FILTER)
            and not (op.traced.stateful or op.inside)
        ):
            given = self._an_element(op.inputs[0])
            with contextlib.suppress(tf.errors.OpError):
                result = op.traced(given)
                if op.is_a(Kind.MAP) or result:
                    self._carried[op] = result if op.is_a(Kind.MAP) else given
        return self._carried[op] if op in self._carried else self._elements.first(op)[0].tensors

    def _trace(self, op: Op) -> tuple[int, int]:
        found = self.reach(op)
        unowned = bool(found.names & {"default_rng", "RandomState", "Random", "SystemRandom"})
        if not (unowned or _generators(found)):
            return 0, 0
        deadline = time.monotonic() + self._runs.time_budget / 2
        with _generators_kept(found) as drew:
            prints = [op.traced.retraced().fingerprint]
            while (unowned or drew()) and len(prints) < (6 if len(set(prints)) > 1 else RETRACES):
                prints.append(op.traced.retraced().fingerprint)
                if time.monotonic() > deadline:
                    break
        return len(prints), len(set(prints))

    def _draw(self, op: Op) -> list[Draws]:
        found: list[Draws] = []
        deadline = time.monotonic() + self._runs.time_budget / 12
        count = min(EXAMPLES, self._runs.sample_size // 4)
        for item in self._elements.first(op.inputs[0], count):
            calls: list[list[list[Array]]] = []
            while len(calls) < DRAWS and (len(calls) < 3 or time.monotonic() < deadline):
                calls.append(_first_examples(self.on(op, item), count))
            found += [
                Draws(before, list(after))
                for before, *after in zip(_first_examples(item, count), *calls, strict=False)
            ]
            if time.monotonic() > deadline:
                break
        self._runs.chain.reset()
        return found


def _first_examples(element: PassingElement, count: int) -> list[list[Array]]:
    examples = zip(range(count), element.examples(), strict=False)
    return [[array.copy() for array in arrays] for _, (_, arrays) in examples]


def _seed_places(op: Op) -> set[int]:
    places, start = set[int](), 0
    for side in op.inputs[0].inputs if op.inputs[0].is_a(Kind.ZIP) else ():
        width = len(tf.nest.flatten(side.dataset.element_spec))
        places.update(() if carries_data(side) or not op.traced.draws else range(start, start + width))
        start += width
    return places


def _keras() -> Any:
    """The one that the script has: choosing another backend imports Keras anew."""
    return sys.modules["keras"]


def _is_random_layer(item: Any) -> bool:
    """A model's own dropout is left out: one that extracts features is rightly not training."""
    return isinstance(item, _keras().Layer) and bool(_seed_states(item)) and not item.trainable_weights


def _seed_states(layer: Any) -> list[Any]:
    return [value.state for value in vars(layer).values() if isinstance(value, _keras().random.SeedGenerator)]


def _layer_spy(calls: list[FunctionCall]) -> Callable[..., Any]:
    original = _keras().Layer.__call__
    inside_model = 0

    def call(layer: Any, *args: Any, **kwargs: Any) -> Any:
        nonlocal inside_model
        states = [np.asarray(state).tolist() for state in _seed_states(layer)]
        is_model = bool(layer.weights) and not states
        inside_model += is_model
        try:
            result = original(layer, *args, **kwargs)
        finally:
            inside_model -= is_model
        if states and not inside_model and args:
            drew = states != [np.asarray(state).tolist() for state in _seed_states(layer)]
            calls.append(_noted(type(layer).__name__, args[0], result, drew))
        return result

    return call


def _spy(name: str, original: Callable[..., Any], calls: list[FunctionCall]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        given, result = [*args, *kwargs.values()], None
        dtype = next((each.name for each in given if isinstance(each, tf.DType)), "")
        try:
            result = original(*args, **kwargs)
        finally:
            calls.append(replace(_noted(name, given[0], result), dtype=dtype))
        return result

    return call


def _noted(name: str, given: Any, result: Any, drew: bool = False) -> FunctionCall:
    given, result = (
        value.numpy() if isinstance(value, tf.Tensor) and hasattr(value, "numpy") else None
        for value in (given, result)
    )
    return FunctionCall(name, next(iter(user_sites(stack())), None), given, result, drew)


def _generators(found: Reach) -> list[Any]:
    """The generators of Python and NumPy that the function's code can get at."""
    owners = [getattr(item, "__self__", item) if callable(item) else item for item in found.objects]
    generators = [owner for owner in owners if isinstance(owner, GENERATORS)]
    modules = {item.__name__ for item in found.objects if isinstance(item, ModuleType)}
    if "random" in modules:
        generators.append(random.random.__self__)  # type: ignore[attr-defined]
    if "numpy.random" in modules or ("numpy" in modules and "random" in found.names):
        generators.append(np.random.random.__self__)  # type: ignore[attr-defined]
    return generators


@contextlib.contextmanager
def _generators_kept(found: Reach) -> Iterator[Callable[[], bool]]:
    """Afterwards they are as they were. Until then, the function given says whether one has been drawn from."""
    generators = _generators(found)

    def states() -> list[Any]:
        return [
            g.getstate()
            if isinstance(g, random.Random)
            else g.get_state()
            if hasattr(g, "get_state")
            else g.bit_generator.state
            for g in generators
        ]

    saved = states()
    try:
        yield lambda: pickle.dumps(states()) != pickle.dumps(saved)
    finally:
        for generator, state in zip(generators, saved, strict=True):
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = state
            else:
                (generator.setstate if isinstance(generator, random.Random) else generator.set_state)(state)
