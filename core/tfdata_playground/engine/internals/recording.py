"""Noting the call behind each Dataset while code runs."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any
from unittest.mock import patch

from tensorflow.core.framework import dataset_metadata_pb2
from tensorflow.python.data.ops import dataset_ops, interleave_op

from tfdata_playground.engine.source.frames import stack, user_sites
from tfdata_playground.engine.source.origins import Dataset, Origin

ORIGIN = "_playground_origin"
_TF_DATA = os.path.dirname(os.path.dirname(dataset_ops.__file__)) + os.sep


@contextlib.contextmanager
def recording(
    filename: str, counts: Callable[[int], bool] = lambda _: True
) -> Iterator[list[tuple[Origin, Dataset]]]:
    """Note the call and the line in `filename` behind each Dataset made, and name it for the profiler.

    A line that does not count, such as a helper's, stands for its caller's.
    """
    made: list[tuple[Origin, Dataset]] = []
    calls: dict[FrameType, int] = {}
    tags = itertools.count()

    def origin(dataset: Dataset) -> Origin:
        if ORIGIN not in vars(dataset):
            frames = list(stack())
            outermost = max(
                n for n, frame in enumerate(frames) if frame.f_code.co_filename.startswith(_TF_DATA)
            )
            entry, callers = frames[outermost], frames[outermost + 1 :]
            method = entry.f_code.co_name
            if method == "__init__":
                method = type(entry.f_locals["self"]).__name__.removesuffix("V2")
            line = next(
                (f.f_lineno for f in callers if f.f_code.co_filename == filename and counts(f.f_lineno)), None
            )
            noted = Origin(
                f"n{next(tags)}", calls.setdefault(entry, len(calls)), method, line, user_sites(callers)
            )
            setattr(dataset, ORIGIN, noted)
        found: Origin = vars(dataset)[ORIGIN]
        return found

    def initialize(dataset: Dataset, variant: Any) -> None:
        original(dataset, variant)
        made.append((origin(dataset), dataset))

    def interleave(dataset: Dataset, *args: Any, **kwargs: Any) -> None:
        """It is the one parallel node that does not keep this argument."""
        dataset._deterministic = {True: "true", False: "false"}.get(kwargs.get("deterministic"))  # type: ignore[arg-type]
        original_interleave(dataset, *args, **kwargs)

    original = dataset_ops.DatasetV2.__init__
    original_interleave = interleave_op._ParallelInterleaveDataset.__init__
    with (
        patch.object(interleave_op._ParallelInterleaveDataset, "__init__", interleave),
        patch.object(dataset_ops.DatasetV2, "__init__", initialize),
        patch.object(
            dataset_ops.DatasetV2, "_metadata", property(lambda dataset: _metadata(origin(dataset)))
        ),
    ):
        yield made


def naming(origin: Origin | None) -> contextlib.AbstractContextManager[Any]:
    """While this holds, new Datasets have `origin`'s name in a profiler trace."""
    return patch.object(dataset_ops.DatasetV2, "_metadata", _metadata(origin))


def _metadata(origin: Origin | None) -> Any:
    return dataset_metadata_pb2.Metadata(name=origin.tag.encode() if origin else b"")
