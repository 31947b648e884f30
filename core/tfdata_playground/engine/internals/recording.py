"""Noting the call behind each Dataset while code runs."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from types import FrameType
from typing import Any
from unittest.mock import patch

import tensorflow as tf
from tensorflow.core.framework import dataset_metadata_pb2
from tensorflow.python.data.experimental.ops import parsing_ops
from tensorflow.python.data.ops import dataset_ops, interleave_op

from tfdata_playground.engine.source.frames import is_converted, is_users, stack, user_sites
from tfdata_playground.engine.source.origins import Dataset, Origin

ORIGIN = "_playground_origin"
TF_DATA = os.path.dirname(os.path.dirname(dataset_ops.__file__)) + os.sep
_MADE_IN_GRAPH = "_playground_datasets"


@contextlib.contextmanager
def recording(filename: str, counts: Callable[[int], bool] = lambda _: True) -> Iterator[list[Dataset]]:
    """Note the call and the line in `filename` behind each Dataset made, and name it for the profiler.

    A line that does not count, such as a helper's, stands for its caller's.
    """
    made: list[Dataset] = []
    calls: dict[FrameType, int] = {}
    tags = itertools.count()

    def noted(tag: str, frames: list[FrameType]) -> Origin:
        """For the outermost call into tf.data among `frames`, which run outwards."""
        outermost = max(n for n, frame in enumerate(frames) if frame.f_code.co_filename.startswith(TF_DATA))
        entry = frames[outermost]
        callers = list(stack(entry.f_back)) if entry.f_back else []
        method = entry.f_code.co_name
        if method == "__init__":
            method = type(entry.f_locals["self"]).__name__.removesuffix("V2")
        line = next(
            (f.f_lineno for f in callers if f.f_code.co_filename == filename and counts(f.f_lineno)), None
        )
        return Origin(tag, calls.setdefault(entry, len(calls)), method, line, user_sites(callers))

    def origin(dataset: Dataset) -> Origin:
        if ORIGIN not in vars(dataset):
            frames, tag = list(stack()), f"n{next(tags)}"
            outer = noted(tag, frames)
            inner = noted(tag, list(itertools.takewhile(_is_library, frames)))
            setattr(dataset, ORIGIN, outer if inner.call == outer.call else replace(outer, inner=inner))
        found: Origin = vars(dataset)[ORIGIN]
        return found

    def initialize(dataset: Dataset, variant: Any) -> None:
        original(dataset, variant)
        if any(frame.f_code.co_filename.startswith(TF_DATA) for frame in stack()):
            origin(dataset)
            made.append(dataset)
        if tf.is_symbolic_tensor(variant):
            made_in(variant.graph).append(dataset)

    def interleave(dataset: Dataset, *args: Any, **kwargs: Any) -> None:
        """It is the one parallel node that does not keep this argument."""
        dataset._deterministic = {True: "true", False: "false"}.get(kwargs.get("deterministic"))  # type: ignore[arg-type]
        original_interleave(dataset, *args, **kwargs)

    def parse(dataset: Dataset, source: Dataset, features: Any, *args: Any, **kwargs: Any) -> None:
        dataset._features = features
        original_parse(dataset, source, features, *args, **kwargs)

    original = dataset_ops.DatasetV2.__init__
    original_interleave = interleave_op._ParallelInterleaveDataset.__init__
    original_parse = parsing_ops._ParseExampleDataset.__init__
    with (
        patch.object(interleave_op._ParallelInterleaveDataset, "__init__", interleave),
        patch.object(parsing_ops._ParseExampleDataset, "__init__", parse),
        patch.object(dataset_ops.DatasetV2, "__init__", initialize),
        patch.object(
            dataset_ops.DatasetV2, "_metadata", property(lambda dataset: _metadata(origin(dataset)))
        ),
    ):
        yield made


def _is_library(frame: FrameType) -> bool:
    return not (is_users(frame.f_code.co_filename) or is_converted(frame.f_code.co_filename))


def made_in(graph: Any) -> list[Dataset]:
    """The Datasets that were made in a function's graph while `recording` held."""
    if not hasattr(graph, _MADE_IN_GRAPH):
        setattr(graph, _MADE_IN_GRAPH, [])
    found: list[Dataset] = getattr(graph, _MADE_IN_GRAPH)
    return found


def set_origin(dataset: Dataset, origin: Origin) -> None:
    setattr(dataset, ORIGIN, origin)


def naming(origin: Origin | None) -> contextlib.AbstractContextManager[Any]:
    """While this holds, new Datasets have `origin`'s name in a profiler trace."""
    return patch.object(dataset_ops.DatasetV2, "_metadata", _metadata(origin))


def _metadata(origin: Origin | None) -> Any:
    return dataset_metadata_pb2.Metadata(name=origin.tag.encode() if origin else b"")
