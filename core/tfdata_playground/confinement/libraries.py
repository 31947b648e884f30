"""Where compiled libraries write files, which Python's audit events do not show."""

import functools
import os
import sys
import tempfile
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

import wrapt

from tfdata_playground.confinement.guard import Watch

KNOWN = frozenset(
    """
    PIL albumentations cv2 datasets flax google grpc h5py huggingface_hub imageio jax jaxlib kagglehub keras keras_cv
    keras_hub librosa matplotlib ml_dtypes nltk numpy optax optree pandas psutil pyarrow pydantic regex requests
    safetensors scipy seaborn skimage sklearn soundfile tables tensorflow tensorflow_datasets tensorflow_hub
    tensorflow_text tf_keras tokenizers torch torchvision tqdm transformers wrapt yaml
    """.split()  # noqa: SIM905
)
"""The packages whose compiled code, and whatever they load, may run under the guard. Their writers are listed here."""
TENSORFLOW_FILES = "tensorflow.python.lib.io._pywrap_file_io"
WRITERS = (
    (TENSORFLOW_FILES, "WritableFile", 0, "filename"),
    (TENSORFLOW_FILES, "WriteStringToFile", 0, "filename"),
    (TENSORFLOW_FILES, "CopyFile", 1, "target"),
    ("tensorflow.python.lib.io.tf_record", "TFRecordWriter.__init__", 1, "path"),
    ("h5py.h5f", "create", 0, "name"),
    ("pyarrow", "output_stream", 0, "source"),
    ("pyarrow", "create_memory_map", 0, "path"),
    ("pyarrow.csv", "write_csv", 1, "output_file"),
    ("pyarrow.feather", "write_feather", 1, "dest"),
    ("pyarrow.ipc", "RecordBatchFileWriter.__init__", 1, "sink"),
    ("pyarrow.ipc", "RecordBatchStreamWriter.__init__", 1, "sink"),
    ("pyarrow.orc", "ORCWriter.__init__", 1, "where"),
    ("pyarrow.parquet", "ParquetWriter.__init__", 1, "where"),
    ("cv2", "imwrite", 0, "filename"),
    ("cv2", "imwritemulti", 0, "filename"),
    ("cv2", "VideoWriter", 0, "filename"),
    ("torch", "save", 1, "f"),
    ("torch.jit", "save", 1, "f"),
    ("safetensors", "serialize_file", 1, "filename"),
)
"""The module, the function, and the position and name of the argument with the path."""
OPENERS = (
    ("pyarrow", "OSFile", 0, "path"),
    ("pyarrow", "memory_map", 0, "path"),
    ("tables", "open_file", 0, "filename"),
    ("soundfile", "SoundFile.__init__", 1, "file"),
    ("dbm.gnu", "open", 0, "filename"),
    ("dbm.ndbm", "open", 0, "filename"),
)
"""Likewise, where the next argument is a mode, which is "r" unless it is given."""
CHECKPOINT = (".index*", ".data-*")
OPS = {
    "WriteFile": (0, "filename", ()),
    "PrintV2": (2, "output_stream", ()),
    "DatasetToTFRecord": (1, "filename", ()),
    "SaveV2": (0, "prefix", CHECKPOINT),
    "MergeV2Checkpoints": (1, "destination_prefix", CHECKPOINT),
    "CreateSummaryFileWriter": (1, "logdir", ("/events.out.tfevents.*.{pid}.*",)),
    "SaveDataset": (1, "path", ("/*",)),
    "SaveDatasetV2": (1, "path", ("/*",)),
}
"""TensorFlow's ops that write: the position and name of the path, and globs for what they add to it."""


def install(watch: Watch) -> None:
    """For all threads. A library is not imported for this."""

    def writing(position: int, name: str, *args: Any, **kwargs: Any) -> None:
        watch.write(_argument(position, name, args, kwargs))

    def opening(position: int, name: str, *args: Any, **kwargs: Any) -> None:
        if _argument(position + 1, "mode", args, kwargs) not in (None, "r", "rb"):
            writing(position, name, *args, **kwargs)

    def profiling(logdir: Any, *_: Any, **__: Any) -> None:
        if not os.fspath(logdir).startswith(tempfile.gettempdir()):
            watch.unwatchable("write a profile")

    for module, function, position, name in WRITERS:
        before(module, function, functools.partial(writing, position, name))
    for module, function, position, name in OPENERS:
        before(module, function, functools.partial(opening, position, name))
    before("h5py.h5f", "open", lambda name, flags=1, *_, **__: watch.write(name) if flags & 1 else None)
    before(
        "pyarrow.dataset",
        "write_dataset",
        lambda _, base_dir, *__, **___: watch.write_matching(os.path.join(base_dir, ""), "*"),
    )
    for function in ("DeleteFile", "DeleteRecursively"):
        before(TENSORFLOW_FILES, function, lambda path: watch.change(path, "delete"))
    for function in ("CreateDir", "RecursivelyCreateDir"):
        before(TENSORFLOW_FILES, function, lambda path: watch.make(path, parents=True))
    before(TENSORFLOW_FILES, "RenameFile", lambda source, target, *_: watch.move(source, target))
    before("tensorflow.python.profiler.profiler_v2", "start", profiling)
    _watch_ops(watch)


def _watch_ops(watch: Watch) -> None:
    def running(op: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        position, name, patterns = OPS[op]
        tf = sys.modules["tensorflow"]
        value = _argument(position, name, args, kwargs)
        if tf.is_tensor(value):
            value = tf.get_static_value(value)
        if value is None:
            if not _is_called_by(
                "to_proto"
            ):  # a SavedModel holds a function that saves, and does not call it
                watch.unwatchable(f"run {op} on a path that is computed")
            return
        path = os.fsdecode(value.item() if hasattr(value, "item") else value)
        if op == "PrintV2" and not path.startswith("file://"):
            return
        if not patterns:
            watch.make(os.path.dirname(path.removeprefix("file://")), parents=True)
            watch.write(path)
        for pattern in patterns:
            start = os.path.join(path, "") if pattern.startswith("/") else path
            watch.write_matching(start, pattern.removeprefix("/").format(pid=os.getpid()))

    def eagerly(original: Callable[..., Any]) -> Callable[..., Any]:
        def execute(context: Any, op: str, name: str | None, *args: Any) -> Any:
            if op in OPS:
                running(op, args, {})
            return original(context, op, name, *args)

        return execute

    def in_a_graph(op: str, name: str | None = None, **inputs: Any) -> None:
        if op in OPS:
            running(op, (), inputs)

    wrap("tensorflow.python.pywrap_tfe", "TFE_Py_FastPathExecute", eagerly)
    before("tensorflow.python.framework.op_def_library", "_apply_op_helper", in_a_graph)


def before(module: str, function: str, action: Callable[..., object]) -> None:
    """Have `action` called first, with the same arguments."""

    def call(original: Callable[..., Any], instance: Any, args: Any, kwargs: Any) -> Any:
        action(*(args if instance is None else (instance, *args)), **kwargs)
        return original(*args, **kwargs)

    wrap(module, function, lambda original: wrapt.FunctionWrapper(original, call))


def wrap(module: str, function: str, wrapper: Callable[[Any], Any]) -> None:
    """Now, or when the module is imported. A version that does not have the function needs no wrapper."""

    def replace(imported: ModuleType) -> None:
        class_name, _, name = function.rpartition(".")
        owner = getattr(imported, class_name, None) if class_name else imported
        if owner is not None and hasattr(owner, name):
            setattr(owner, name, wrapper(getattr(owner, name)))

    wrapt.register_post_import_hook(replace, module)


def _argument(position: int, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return args[position] if len(args) > position else kwargs.get(name)


def _is_called_by(function: str) -> bool:
    return any(frame.f_code.co_name == function for frame, _ in traceback.walk_stack(sys._getframe()))
