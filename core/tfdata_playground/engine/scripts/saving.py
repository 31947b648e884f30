"""The calls that save a model. They do nothing, because the model has not been trained."""

import builtins
import contextlib
import io
import os
import tempfile
from collections.abc import Callable, Iterator
from typing import Any
from unittest.mock import patch

import tensorflow as tf

from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.run import Run

Original = Callable[..., Any]


@hooks.before(
    *hooks.in_keras(
        "Model.save", "Model.save_weights", "Model.export", "saving.save_model", "models.save_model"
    ),
    "keras:saving.save_weights",
    "tensorflow:saved_model.save",
    "tensorflow:train.Checkpoint.save",
    "tensorflow:train.Checkpoint.write",
    "torch:save",
)
def _save(run: Run, original: Original, *args: Any, **kwargs: Any) -> str | None:
    saved, path, *_ = [*args, *kwargs.values(), None]
    if not isinstance(path, str | os.PathLike):  # a buffer in memory, or a file that is open already
        return original(*args, **kwargs)  # type: ignore[no-any-return]
    run.unsaved[os.path.abspath(path)] = saved
    run.note(f"Saving at {{place}} did nothing: {os.fspath(path)} is as it was.")
    return os.fspath(path)


@hooks.before("tensorflow:train.CheckpointManager.save", "tensorflow:compat.v1.train.Saver.save")
def _save_checkpoint(run: Run, *_: Any, **__: Any) -> None:
    run.note("Saving a checkpoint at {place} did nothing.")


@hooks.before("tensorflow:summary.create_file_writer")
def _log(*_: Any, **__: Any) -> Any:
    return tf.summary.create_noop_writer()


@hooks.before(
    *hooks.in_keras("saving.load_model", "models.load_model"), "tensorflow:saved_model.load", "torch:load"
)
def _load(run: Run, original: Original, *args: Any, **kwargs: Any) -> Any:
    """It gives what the script believes that it has saved, or that a callback of a fit has."""
    path = next(iter([*args, *kwargs.values()]), None)
    if isinstance(path, str | os.PathLike):
        if os.path.abspath(path) in run.unsaved:
            return run.unsaved[os.path.abspath(path)]
        if (
            run.passed_over
            and not os.path.exists(path)
            and (model := run.passed_over[-1][0].model) is not None
        ):
            return model
    return original(*args, **kwargs)


@hooks.before(*hooks.in_keras("Model.load_weights"))
def _load_weights(run: Run, original: Original, model: Any, filepath: Any, *args: Any, **kwargs: Any) -> Any:
    never_written = run.passed_over and not os.path.exists(filepath)
    if never_written or os.path.abspath(filepath) in run.unsaved:
        return None
    return original(model, filepath, *args, **kwargs)


@contextlib.contextmanager
def results_kept() -> Iterator[None]:
    """While this holds, a script whose training was passed over cannot write over the results of a real run."""
    made: set[str] = set()

    def guard(run: Run, original: Original, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if isinstance(file, str | os.PathLike) and ("w" in mode or "a" in mode):
            path = os.path.abspath(file)
            if not os.path.exists(path):
                made.add(path)
            elif run.passed_over and path not in made and os.path.isfile(path) and not _is_scratch(path):
                run.note(f"Writing at {{place}} did nothing: {os.fspath(file)} is as it was.")
                file = os.devnull
        return original(file, mode, *args, **kwargs)

    guarded = hooks.hooking(open, guard)
    with patch.object(builtins, "open", guarded), patch.object(io, "open", guarded):
        yield


def _is_scratch(path: str) -> bool:
    """A worker has a temporary folder of its own."""
    return path.startswith(tempfile.gettempdir() + os.sep)
