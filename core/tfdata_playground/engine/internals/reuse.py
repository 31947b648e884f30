"""Tracing a function once, however many Datasets use it."""

import contextlib
from collections.abc import Callable, Hashable
from typing import Any
from unittest.mock import patch

import tensorflow as tf
from tensorflow.python.data.ops import structured_function

from tfdata_playground.engine.source.origins import Dataset

_TRACE_KEY = "_playground_trace_key"
_Wrapper = structured_function.StructuredFunctionWrapper
_traces: dict[Hashable, Any] = {}
_ATTRIBUTES = "_playground_attributes"
KEPT_TRACES = 500
UNOPTIMIZED = {"experimental_ints_on_device": True}
"""tf.data runs a function with this attribute on one device, without the 5 ms graph optimizer first."""


def reusable(function: Callable[..., Any], *depends_on: Hashable) -> Callable[..., Any]:
    """Mark a function for tf.data whose trace depends only on its input's spec and on `depends_on`."""
    marked: Callable[..., Any] = tf.autograph.experimental.do_not_convert(function)
    setattr(marked, _TRACE_KEY, depends_on)
    return marked


def bookkeeping(function: Callable[..., Any], *depends_on: Hashable) -> Callable[..., Any]:
    """Mark a reusable function that needs no optimizing."""
    marked = reusable(function, function.__code__, *depends_on)
    setattr(marked, _ATTRIBUTES, UNOPTIMIZED)
    return marked


def reusing_traces() -> contextlib.AbstractContextManager[Any]:
    """While this holds, a `reusable` function is traced once. Tracing is most of the cost of an edit."""

    def wrapper(function: Any, transformation_name: str, dataset: Dataset = None, **rest: Any) -> Any:
        name = transformation_name
        if dataset is None or not hasattr(function, _TRACE_KEY):
            return _Wrapper(function, name, dataset, **rest)
        rest["defun_kwargs"] = dict(getattr(function, _ATTRIBUTES, {}))
        key = (getattr(function, _TRACE_KEY), name, repr(dataset.element_spec))
        _traces[key] = found = _traces.pop(key, None) or _Wrapper(function, name, dataset, **rest)
        if len(_traces) > KEPT_TRACES:
            del _traces[next(iter(_traces))]
        return found

    return patch.object(structured_function, "StructuredFunctionWrapper", wrapper)
