"""The Keras functions that build a whole pipeline. Each is one stage, under its own name."""

import contextlib
import inspect
import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.internals import inputs_of, origin_of, recording, set_origin
from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.run import ScriptRun
from tfdata_playground.engine.source.origins import Dataset, UtilityCall
from tfdata_playground.errors import PlaygroundError

NAMES = (
    "image_dataset_from_directory",
    "text_dataset_from_directory",
    "audio_dataset_from_directory",
    "timeseries_dataset_from_array",
)


@hooks.before(*hooks.in_keras(*(f"utils.{name}" for name in NAMES)))
def _build(_: ScriptRun, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return built_as_one(original, *args, **kwargs)


def built_as_one(utility: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    arguments = inspect.signature(utility).bind(*args, **kwargs)
    arguments.apply_defaults()
    call, result = UtilityCall(utility, arguments.arguments), utility(*args, **kwargs)
    for part, dataset in enumerate(result if isinstance(result, list | tuple) else [result]):
        last = origin_of(dataset) if isinstance(dataset, tf.data.Dataset) else None
        pending = [dataset] if last else []
        while last and pending:
            node = pending.pop()
            tag = (origin_of(node) or last).tag
            set_origin(node, replace(last, tag=tag, method=utility.__name__, utility=call, part=part))
            pending += inputs_of(node)
    return result


def called_again(call: UtilityCall, changed: Mapping[str, Any]) -> list[Dataset]:
    try:
        with recording(""), contextlib.redirect_stdout(io.StringIO()):
            result = built_as_one(call.function, **{**_by_keyword(call), **changed})
    except (ValueError, TypeError) as error:
        raise PlaygroundError(f"{call.function.__name__} refuses that: {last_line(str(error))}") from None
    return list(result) if isinstance(result, list | tuple) else [result]


def _by_keyword(call: UtilityCall) -> dict[str, Any]:
    """Keras 2 gathers some arguments under `kwargs`."""
    arguments = dict(call.arguments)
    return {**arguments.pop("kwargs", {}), **arguments}
