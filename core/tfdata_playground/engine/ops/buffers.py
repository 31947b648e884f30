"""The ops that pass their elements on unchanged: caches, prefetching, options and wrappers."""

import glob
import os
import shutil
import tempfile
from typing import ClassVar

from tfdata_playground.engine.graph.kinds import Argument, Kind, Trait
from tfdata_playground.engine.internals import cache_prefix
from tfdata_playground.engine.ops.base import LEGACY_FUNCTION, Job, KeepsOrder, Record
from tfdata_playground.engine.ops.pairs import with_spec
from tfdata_playground.engine.source.origins import Dataset


class Cache(Record):
    """A user's file cache is never written. With ids it is kept in memory; without, a copy of it is used."""

    kind = Kind.CACHE
    traits = (Trait.KEEPS_VALUES,)
    classes: ClassVar[tuple[str, ...]] = ("CacheDataset",)
    method = "cache"
    arguments = (Argument("filename"),)

    def rebuild(self, job: Job) -> Dataset:
        if not job.args["filename"] or job.with_ids:
            return job.input.cache()
        prefix = cache_prefix(job.args["filename"])
        folder = tempfile.mkdtemp(dir=job.scratch)
        if cache_written(prefix):
            for file in [f"{prefix}.index", *glob.glob(f"{glob.escape(prefix)}.data-*")]:
                _link_or_copy(file, folder)
        return job.input.cache(os.path.join(folder, os.path.basename(prefix)))


class Snapshot(Record):
    """To the elements it is a file cache. A user's snapshot is neither read nor written."""

    kind = Kind.CACHE
    traits = (Trait.KEEPS_VALUES,)
    classes = ("_SnapshotDataset",)
    arguments = (Argument("filename", "_path"), Argument("compression"))
    left_out = {
        **dict.fromkeys(("shard_func", "reader_func"), "a replay keeps the stored order"),
        "pending_snapshot_expiry_seconds": "a replay has a new folder",
        **LEGACY_FUNCTION,
    }

    def rebuild(self, job: Job) -> Dataset:
        if job.with_ids:
            return job.input.cache()
        return job.input.snapshot(tempfile.mkdtemp(dir=job.scratch), job.args["compression"])


class Prefetch(KeepsOrder):
    kind = Kind.PREFETCH
    traits = (Trait.KEEPS_VALUES, Trait.NO_EFFECT)
    classes = ("_PrefetchDataset",)
    method = "prefetch"
    arguments = (Argument("buffer_size", editable=True),)
    left_out = {"slack_period": "no public method changes it"}
    buffer = "buffer_size"

    def rebuild(self, job: Job) -> Dataset:
        return job.input if job.serial else job.input.prefetch(job.args["buffer_size"])


class Options(Record):
    kind = Kind.OPTIONS
    traits = (Trait.KEEPS_VALUES, Trait.NO_EFFECT)
    classes = ("_OptionsDataset",)
    left_out = {"options": "they hold for the whole pipeline, so a replay applies them all at its end"}

    def rebuild(self, job: Job) -> Dataset:
        return job.input


class Same(KeepsOrder):
    """Its elements are its input's tensors, perhaps nested or typed another way."""

    kind = Kind.SAME
    traits = (Trait.KEEPS_VALUES, Trait.NO_EFFECT)
    classes: ClassVar[tuple[str, ...]] = (
        "_AssertCardinalityDataset",
        "_RestructuredDataset",
        "_CopyToDeviceDataset",
    )
    left_out = {
        "element_spec": "the op's own spec is put back",
        "expected_cardinality": "a sample of the data has another count",
        **dict.fromkeys(("target_device", "source_device"), "a replay stays on the CPU"),
    }

    def rebuild(self, job: Job) -> Dataset:
        return with_spec(job.input, (job.input.element_spec[0], job.op.dataset.element_spec))


class Wrapper(Same):
    """A class that only stands for a Dataset which it has built, and which is then its input."""

    classes = (
        "TFRecordDatasetV2",
        "TextLineDatasetV2",
        "FixedLengthRecordDatasetV2",
        "_DenseToRaggedDataset",
        "DatasetV1Adapter",
    )


def cache_written(filename: bytes | str) -> bool:
    return bool(filename) and os.path.exists(f"{cache_prefix(filename)}.index")


def _link_or_copy(file: str, folder: str) -> None:
    """A finished cache is only read, so a link will do where one may be made."""
    try:
        os.symlink(os.path.abspath(file), os.path.join(folder, os.path.basename(file)))
    except OSError:
        shutil.copy(file, folder)
