"""The Keras functions that build a whole pipeline. Each is one stage, under its own name."""

import contextlib
import inspect
import io
import numbers
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.internals import inputs_of, origin_of, recording, set_origin
from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.run import ScriptRun, TrainingCall
from tfdata_playground.engine.source.origins import Dataset, UtilityCall
from tfdata_playground.errors import PlaygroundError

NAMES = (
    "image_dataset_from_directory",
    "text_dataset_from_directory",
    "audio_dataset_from_directory",
    "timeseries_dataset_from_array",
)


@hooks.before(*hooks.in_keras(*(f"utils.{name}" for name in NAMES)))
def _build(run: ScriptRun, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return built_as_one(original, args, kwargs, run.scopes(TrainingCall("loop", run.frames())))


def built_as_one(
    utility: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    scopes: Sequence[dict[str, Any]] = (),
) -> Any:
    arguments = inspect.signature(utility).bind(*args, **kwargs)
    arguments.apply_defaults()
    labels = arguments.arguments.get("labels")
    listings = tuple(_listings(scopes, len(labels))) if isinstance(labels, list | tuple) else ()
    call, result = UtilityCall(utility, arguments.arguments, listings), utility(*args, **kwargs)
    for part, dataset in enumerate(result if isinstance(result, list | tuple) else [result]):
        last = origin_of(dataset) if isinstance(dataset, tf.data.Dataset) else None
        pending = [dataset] if last else []
        while last and pending:
            node = pending.pop()
            tag = (origin_of(node) or last).tag
            set_origin(node, replace(last, tag=tag, method=utility.__name__, utility=call, part=part))
            pending += inputs_of(node)
    return result


def _listings(scopes: Sequence[dict[str, Any]], count: int) -> Iterator[tuple[str, ...]]:
    for value in (value for scope in scopes for value in list(scope.values())):
        is_table = type(value).__name__ == "DataFrame"
        for column in [each for _, each in value.items()] if is_table else [value]:
            is_list = isinstance(column, list | tuple | dict) or type(column).__name__ in (
                "Series",
                "ndarray",
            )
            if is_list and getattr(column, "ndim", 1) == 1 and len(column) == count:
                yield tuple(
                    str(each) for each in column if isinstance(each, str | os.PathLike | numbers.Integral)
                )


def called_again(call: UtilityCall, changed: Mapping[str, Any]) -> list[Dataset]:
    try:
        with recording(""), contextlib.redirect_stdout(io.StringIO()):
            result = built_as_one(call.function, (), {**_by_keyword(call), **changed})
    except (ValueError, TypeError) as error:
        raise PlaygroundError(f"{call.function.__name__} refuses that: {last_line(str(error))}") from None
    return list(result) if isinstance(result, list | tuple) else [result]


def _by_keyword(call: UtilityCall) -> dict[str, Any]:
    """Keras 2 gathers some arguments under `kwargs`."""
    arguments = dict(call.arguments)
    return {**arguments.pop("kwargs", {}), **arguments}
