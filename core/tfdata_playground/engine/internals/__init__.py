"""Every use of TensorFlow's private names. `tests/engine/test_identity.py` holds them to account."""

from tfdata_playground.engine.internals.building import (
    build_datasets_directly,
    copy_of_options,
    inline_map,
    raw_dataset,
    without_device_placement,
)
from tfdata_playground.engine.internals.functions import Traced, from_tensors, tensor_specs
from tfdata_playground.engine.internals.recording import naming, recording
from tfdata_playground.engine.internals.reuse import UNOPTIMIZED, bookkeeping, reusable, reusing_traces

__all__ = [
    "UNOPTIMIZED",
    "Traced",
    "bookkeeping",
    "build_datasets_directly",
    "copy_of_options",
    "from_tensors",
    "inline_map",
    "naming",
    "raw_dataset",
    "recording",
    "reusable",
    "reusing_traces",
    "tensor_specs",
    "without_device_placement",
]
