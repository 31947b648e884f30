"""The step of a script's own training loop, as a function that can be given another batch."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.internals.iterators import graph_call
from tfdata_playground.engine.scripts.run import ScriptRun
from tfdata_playground.engine.source.frames import is_users

StepCall = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]


def loop_step(run: ScriptRun) -> tuple[str, Callable[[Any], Any]] | None:
    """With its name: the outermost call under way that was given the loop's batch, or parts of it, as they came."""
    step = run.step
    element = run.reads.latest_element(step.datasets[0]) if step and len(step.datasets) == 1 else None
    if step is None or element is None:
        return None
    places = {id(tensor): place for place, tensor in enumerate(tf.nest.flatten(element))}
    for function, args, kwargs in [*_calls(step.frames), *filter(None, [step.call])]:
        given = tf.nest.flatten([_if_plain(value) for value in (*args, *kwargs.values())])
        if any(id(value) in places for value in given):
            name = getattr(getattr(function, "func", function), "__name__", "step")
            return name, functools.partial(_call_with, (function, args, kwargs), places, element)
    return None


def _call_with(call: StepCall, places: dict[int, int], _: Any, element: Any) -> Any:
    """The third argument keeps the first batch alive, and so its tensors' ids its own."""
    tensors = tf.nest.flatten(element)

    def swapped(value: Any) -> Any:
        if not any(id(leaf) in places for leaf in tf.nest.flatten(_if_plain(value))):
            return value
        return tf.nest.map_structure(
            lambda leaf: tensors[places[id(leaf)]] if id(leaf) in places else leaf, value
        )

    function, args, kwargs = call
    return function(*map(swapped, args), **{name: swapped(value) for name, value in kwargs.items()})


def _if_plain(value: Any) -> Any:
    is_batch = tf.is_tensor(value) or isinstance(value, tf.distribute.DistributedValues)
    return value if is_batch or type(value) in (tuple, list, dict) else None


def _calls(frames: Sequence[FrameType]) -> Iterator[StepCall]:
    for frame in reversed(frames):
        if call := graph_call(frame):
            yield call
            return
        if is_users(frame.f_code.co_filename) and (function := _function_of(frame)):
            names = inspect.getargvalues(frame).args
            if all(name in frame.f_locals for name in names):
                yield function, (), {name: frame.f_locals[name] for name in names}


def _function_of(frame: FrameType) -> Callable[..., Any] | None:
    name = frame.f_code.co_name
    found = [frame.f_globals.get(name), getattr(type(frame.f_locals.get("self")), name, None)]
    found += [frame.f_back.f_locals.get(name)] if frame.f_back else []
    return next((each for each in found if getattr(each, "__code__", None) is frame.f_code), None)
