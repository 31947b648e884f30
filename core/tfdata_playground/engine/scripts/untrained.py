"""Letting a script go on after a fit that was passed over, which has built no model and run no callback."""

import os
from collections.abc import Callable
from typing import Any

from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.run import ScriptRun

Original = Callable[..., Any]


@hooks.before(*hooks.in_keras("Model.save", "Model.save_weights", "Model.export"))
def _save(run: ScriptRun, original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
    """Keras refuses to save a model that has no weights yet."""
    return None if run.passed_over and not model.built else original(model, *args, **kwargs)


@hooks.before(
    *hooks.in_keras("saving.load_model", "models.load_model"), "tensorflow:saved_model.load", "torch:load"
)
def _load(run: ScriptRun, original: Original, *args: Any, **kwargs: Any) -> Any:
    """The model in memory stands for the one that a callback would have saved."""
    if _is_missing(run, next(iter([*args, *kwargs.values()]), None)):
        return run.passed_over[-1][0].model or original(*args, **kwargs)
    return original(*args, **kwargs)


@hooks.before(*hooks.in_keras("Model.load_weights"))
def _load_weights(
    run: ScriptRun, original: Original, model: Any, filepath: Any, *args: Any, **kwargs: Any
) -> Any:
    if _is_missing(run, filepath) or (run.passed_over and not model.built):
        return None
    return original(model, filepath, *args, **kwargs)


def _is_missing(run: ScriptRun, path: Any) -> bool:
    return bool(run.passed_over) and isinstance(path, str | os.PathLike) and not os.path.exists(path)
