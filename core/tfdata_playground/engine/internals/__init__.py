"""Every use of TensorFlow's private modules. The tests of `engine/ops` hold them to account."""

from tfdata_playground.engine.internals.building import (
    before_runtime_starts,
    build_datasets_directly,
    copy_of_options,
    device_scope,
    inline_map,
    legacy_parallel_interleave,
    raw_dataset,
    without_device_placement,
)
from tfdata_playground.engine.internals.datasets import (
    argument_of,
    inputs_of,
    origin_of,
    traced_at,
    wrapped_by,
)
from tfdata_playground.engine.internals.functions import Traced, from_tensors, tensor_specs
from tfdata_playground.engine.internals.recording import naming, recording, set_origin
from tfdata_playground.engine.internals.reuse import UNOPTIMIZED, bookkeeping, reusable, reusing_traces
from tfdata_playground.engine.internals.stand_ins import cache_prefix, caches_kept_in, gpu_setup_allowed

__all__ = [
    "UNOPTIMIZED",
    "Traced",
    "argument_of",
    "before_runtime_starts",
    "bookkeeping",
    "build_datasets_directly",
    "cache_prefix",
    "caches_kept_in",
    "copy_of_options",
    "device_scope",
    "from_tensors",
    "gpu_setup_allowed",
    "inline_map",
    "inputs_of",
    "legacy_parallel_interleave",
    "naming",
    "origin_of",
    "raw_dataset",
    "recording",
    "reusable",
    "reusing_traces",
    "set_origin",
    "tensor_specs",
    "traced_at",
    "without_device_placement",
    "wrapped_by",
]
