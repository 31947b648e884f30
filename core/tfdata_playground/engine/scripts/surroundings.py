"""Giving a script what `python script.py`, `python -m` or Jupyter would."""

import ast
import contextlib
import importlib
import importlib.util
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock, patch

import keras
import tensorflow as tf

from tfdata_playground.engine.plain.messages import USERS_BACKEND
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.run import ScriptRun
from tfdata_playground.files.notebooks import is_notebook

NOT_MAIN = "__mp_main__"
"""The name under which multiprocessing runs a script without its main part, so a spawned Pool finds its functions."""
_OWN_KERAS = {name: module for name, module in sys.modules.items() if name.split(".")[0] == "keras"}
PREDEFINED = {"tf": "tensorflow", "np": "numpy", "keras": "keras"}


def module_for(script: Script, tree: ast.Module, as_main: bool) -> ModuleType:
    """An empty module to run it in, with the arguments, the path and the working folder set."""
    root, package = _package(script, tree)
    notebook = is_notebook(script.path.name)
    if script.folder:
        os.chdir(script.path.parent if notebook else script.folder)
    sys.argv = [str(script.path), *script.args]
    sys.path[:0] = [str(root)] if script.module else list(dict.fromkeys([str(script.path.parent), str(root)]))
    sys.path.append(os.getcwd())
    module = ModuleType("__main__" if as_main else NOT_MAIN)
    module.__file__, module.__package__ = str(script.path), package or None
    if script.module or _levels(tree):
        module.__spec__ = importlib.util.spec_from_file_location(
            f"{package}.{script.path.stem}".lstrip("."), script.path
        )
    if notebook:
        vars(module).update(display=print, get_ipython=MagicMock())
    if script.pasted:
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} & PREDEFINED.keys()
        vars(module).update({name: importlib.import_module(PREDEFINED[name]) for name in used})
    sys.modules["__main__"] = sys.modules[NOT_MAIN] = module
    return module


def _package(script: Script, tree: ast.Module) -> tuple[Path, str]:
    """The folder from which the script's package is imported, and that package's name."""
    if script.module:
        depth = script.module.count(".")
    else:
        depth = _levels(tree)
        while (script.path.parents[min(depth, len(script.path.parents) - 1)] / "__init__.py").exists():
            depth += 1
    root = script.path.parents[min(depth, len(script.path.parents) - 1)]
    return root, ".".join(script.path.parent.relative_to(root).parts)


def _levels(tree: ast.Module) -> int:
    """How far up its relative imports go."""
    return max((node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)), default=0)


@contextlib.contextmanager
def as_in_its_own_process(run: ScriptRun) -> Iterator[None]:
    """The worker has imported Keras already, and the script is not on its main thread."""

    def set_variable(run: ScriptRun, original: Any, name: bytes | str, value: bytes | str) -> None:
        original(name, value)
        imported = {value.__name__ for value in run.variables.values() if isinstance(value, ModuleType)}
        if imported.isdisjoint(["keras", "tensorflow"]):  # afterwards, Python itself would ignore it
            _choose_keras(run, os.fsdecode(name), os.fsdecode(value))

    _choose_keras(run, "KERAS_BACKEND", os.environ.get(USERS_BACKEND, ""))
    with (
        patch.object(os, "putenv", hooks.hooking(os.putenv, set_variable)),
        patch.object(signal, "signal", hooks.hooking(signal.signal, lambda *_: signal.SIG_DFL)),
        patch.object(sys, "dont_write_bytecode", True),
    ):
        yield


def with_edited_modules(texts: dict[str, str]) -> contextlib.AbstractContextManager[object]:
    original = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if loader.path in texts:
            return compile(texts[loader.path], loader.path, "exec", dont_inherit=True)
        return original(loader, name)

    return patch.object(SourceFileLoader, "get_code", get_code) if texts else contextlib.nullcontext()


def _choose_keras(run: ScriptRun, variable: str, value: str) -> None:
    if variable == "TF_USE_LEGACY_KERAS" and value.lower() in ("1", "true"):
        for name in [name for name in sys.modules if name.startswith("tensorflow.keras")]:
            del sys.modules[name]
        tf.keras = sys.modules["tensorflow.keras"] = importlib.import_module("tf_keras")
    elif variable == "KERAS_BACKEND" and value and value != sys.modules["keras"].backend.backend():
        if value.isidentifier() and importlib.util.find_spec(value):
            switch_keras(value)
            hooks.install_in(sys.modules["keras"])
        else:
            run.notes.append(
                f"The script asks Keras for {value}, which is not installed, so Keras ran on TensorFlow."
            )


def switch_keras(backend: str) -> None:
    """Import Keras anew. Whatever holds the earlier one keeps it."""
    if backend != sys.modules["keras"].backend.backend():
        with warnings.catch_warnings(action="ignore"), patch.object(os, "putenv", lambda *_: None):
            sys.modules["keras"].config.set_backend(backend)


def restore_keras() -> None:
    """Back to TensorFlow's backend, which the built-in models need. Keras imports some of its parts late."""
    if sys.modules["keras"] is not keras:
        for name in [name for name in sys.modules if name.split(".")[0] == "keras"]:
            del sys.modules[name]
        sys.modules.update(_OWN_KERAS)
