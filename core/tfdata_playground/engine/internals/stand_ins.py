"""Stand-ins for what a script must not touch or may not find: its cache files, and a GPU."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import tensorflow as tf
from tensorflow.python.data.ops import cache_op, snapshot_op
from tensorflow.python.eager import context

_cache_files: dict[str, str] = {}
_NO_GPU = context.PhysicalDevice("/physical_device:GPU:none", "GPU")


def cache_prefix(filename: bytes | str) -> str:
    """Where a file cache's data is, if anywhere: under its own name if that is complete, or else in its stand-in."""
    path = os.path.abspath(os.fsdecode(filename))
    return path if os.path.exists(f"{path}.index") else _cache_files.get(path, path)


@contextlib.contextmanager
def caches_kept_in(scratch: str) -> Iterator[None]:
    """While this holds, new file caches and snapshots write there, and keep their names for show.

    A script that is held in mid-epoch would otherwise leave a lock file, on which its next real run fails.
    """
    make_cache, make_snapshot = cache_op.CacheDataset.__init__, snapshot_op._SnapshotDataset.__init__
    _cache_files.clear()

    def cache(dataset: Any, input_dataset: Any, filename: Any, name: str | None = None) -> None:
        given = tf.get_static_value(tf.convert_to_tensor(filename, tf.string))
        if not given:
            return make_cache(dataset, input_dataset, filename, name)  # type: ignore[no-any-return]
        stand_in = os.path.join(tempfile.mkdtemp(dir=scratch), "cache")
        _cache_files.setdefault(os.path.abspath(os.fsdecode(given)), stand_in)
        make_cache(dataset, input_dataset, cache_prefix(given), name)
        dataset._filename = tf.constant(given)
        return None

    def snapshot(dataset: Any, input_dataset: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        make_snapshot(dataset, input_dataset, tempfile.mkdtemp(dir=scratch), *args, **kwargs)
        dataset._path = path

    with (
        patch.object(cache_op.CacheDataset, "__init__", cache),
        patch.object(snapshot_op._SnapshotDataset, "__init__", snapshot),
    ):
        yield


class _NoGpus(list[Any]):
    """Empty, but with something to give to `set_memory_growth(gpus[0], True)`."""

    def __getitem__(self, index: Any) -> Any:
        return [] if isinstance(index, slice) else _NO_GPU


@contextlib.contextmanager
def gpu_setup_allowed() -> Iterator[None]:
    """While this holds, setting up a GPU does nothing on a machine that has none."""
    runtime = context.Context
    listed = runtime.list_physical_devices

    def list_devices(self: Any, device_type: str | None = None) -> Any:
        return listed(self, device_type) or (_NoGpus() if device_type == "GPU" else [])

    def lenient(setter: Any) -> Any:
        def call(self: Any, device: Any, *args: Any, **kwargs: Any) -> Any:
            absent = device is _NO_GPU or (isinstance(device, list) and _NO_GPU in device)
            return None if absent else setter(self, device, *args, **kwargs)

        return call

    with contextlib.ExitStack() as patches:
        patches.enter_context(patch.object(runtime, "list_physical_devices", list_devices))
        for name in ("set_memory_growth", "set_visible_devices", "set_logical_device_configuration"):
            patches.enter_context(patch.object(runtime, name, lenient(getattr(runtime, name))))
        yield
