"""Running a user's script as far as its Datasets."""

import ast
import contextlib
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any
from unittest.mock import patch

import keras
import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.ops.describing import unread
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.source.source_text import remember, source_of
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.script_text import read_script
from tfdata_playground.jobs.requests import FIT_TRAIN, FIT_VAL, Script
from tfdata_playground.results.failures import Failure

ROLES = r"train|val|test|worker|shard|^ds$|^dataset$"


@dataclass
class Taken:
    datasets: dict[str, Dataset] = field(default_factory=dict)
    model: Any = None
    """The one that `fit` was called on."""


class _ReachedFit(BaseException):
    """Not an Exception, so that the script's own `except` lets it through."""


def run_script(script: Script, names: Sequence[str], guess: bool) -> Taken:
    """The Datasets with these names. An empty name stands for all that `Model.fit` is given.

    With `guess`, a script that never calls `fit` gives those of its Datasets that are named like outputs,
    or else those that nothing reads.
    """
    wants_fit = any(name in ("", FIT_TRAIN, FIT_VAL) for name in names)
    variables, taken = _run(script, names, wants_fit)
    if guess and not taken.datasets:
        return Taken(_final_datasets(variables))
    picked: dict[str, Dataset] = {}
    for name in names:
        from_fit = {key: dataset for key, dataset in taken.datasets.items() if name in ("", key)}
        picked |= from_fit or {name: _pick(variables, name)}
    return Taken(picked, taken.model if wants_fit else None)


def take_step(script: Script) -> Any:
    """The model or the step function that a script defines."""
    try:
        variables = _run(script, [script.name], wants_fit=False)[0]
    except (Exception, SystemExit) as error:
        failure = script_failure(error, str(script.path))
        place = f"{script.path.name}, line {failure.line}" if failure.line else script.path.name
        raise PlaygroundError(f"the step's script failed: {place}: {failure.message}") from None
    if not callable(variables.get(script.name)):
        raise PlaygroundError(f"{script.path.name} defines no model or step function called {script.name!r}.")
    return variables[script.name]


def _run(script: Script, names: Sequence[str], wants_fit: bool) -> tuple[dict[str, Any], Taken]:
    """Its variables at the end or at `fit`, and what `fit` was given."""
    filename = str(script.path)
    text = read_script(script.path) if script.source is None else script.source
    code = compile(text, filename, "exec")
    remember(filename, text)
    module = ModuleType("__main__" if wants_fit or _only_in_main(filename, names) else "__playground__")
    module.__file__, sys.modules[module.__name__] = filename, module
    sys.argv, sys.path[:0] = [filename, *script.args], [str(script.path.parent)]
    taken, variables = Taken(), vars(module)
    with _stopping_at_fit(taken, None if wants_fit else (names, variables)):
        try:
            exec(code, variables)
        except SystemExit as exit_:
            if exit_.code or not any(isinstance(value, tf.data.Dataset) for value in variables.values()):
                raise
    return variables, taken


@contextlib.contextmanager
def _stopping_at_fit(taken: Taken, awaited: tuple[Sequence[str], dict[str, Any]] | None) -> Iterator[None]:
    """`awaited` are names and the script's variables: a `fit` that comes before they exist is left to run."""
    original = keras.Model.fit

    def fit(model: Any, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        if awaited and not set(awaited[0]) <= awaited[1].keys():
            return original(model, x, *args, **kwargs)
        if not awaited and not isinstance(x, tf.data.Dataset):
            raise PlaygroundError(
                f"Model.fit was given a value of type {type(x).__name__}, not a tf.data.Dataset."
            )
        given = {FIT_TRAIN: x, FIT_VAL: kwargs.get("validation_data", args[6] if len(args) > 6 else None)}
        taken.datasets = {name: value for name, value in given.items() if isinstance(value, tf.data.Dataset)}
        taken.model = model
        raise _ReachedFit

    with patch.object(keras.Model, "fit", fit), contextlib.suppress(_ReachedFit):
        yield


def _only_in_main(filename: str, names: Sequence[str]) -> bool:
    """Whether a name is assigned under `if __name__ == "__main__"` and nowhere else."""
    source = source_of(filename)
    inside, outside = set[str](), set[str]()
    for statement in source.tree.body if source else ():
        guard = isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            outside.add(statement.name)
        else:
            stored = (
                n for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            )
            (inside if guard else outside).update(node.id for node in stored)
    return not (inside - outside).isdisjoint(names)


def _datasets(variables: dict[str, Any]) -> dict[str, Dataset]:
    return {name: value for name, value in variables.items() if isinstance(value, tf.data.Dataset)}


def _final_datasets(variables: dict[str, Any]) -> dict[str, Dataset]:
    found = _datasets(variables)
    if not found:
        raise PlaygroundError("the script never calls Model.fit, and has no Dataset at its top level.")
    named = {name: dataset for name, dataset in found.items() if re.search(ROLES, name.lower())} or found
    final = {id(dataset): dataset for dataset in unread(list(named.values()))}
    ordered = sorted(named, key=lambda name: "train" not in name.lower())
    return {name: final.pop(id(named[name])) for name in ordered if id(named[name]) in final}


def _pick(variables: dict[str, Any], name: str) -> Dataset:
    if name not in variables:
        found = list(_datasets(variables))
        hint = f"Its Datasets are {words.listing(found)}." if found else "It has no Dataset at its top level."
        problem = f"defines no {name!r}." if name else "never calls Model.fit, so add :name to the path."
        raise PlaygroundError(f"the script {problem} {hint}")
    value, verb = variables[name], "is"
    if callable(value):
        value, verb = value(), "returned"
    if not isinstance(value, tf.data.Dataset):
        raise PlaygroundError(f"{name} {verb} a value of type {type(value).__name__}, not a tf.data.Dataset.")
    return value


def script_failure(error: BaseException, filename: str) -> Failure:
    line = next(reversed(lines_in(error, filename)), None)
    if isinstance(error, PlaygroundError):
        return Failure(str(error), line=line)
    if isinstance(error, SyntaxError) and error.filename == filename:
        return Failure(f"SyntaxError: {error.msg}", line=error.lineno)
    if isinstance(error, SystemExit):
        usage = " Pass its arguments after --." if error.code == 2 else ""
        return Failure(
            f"the script exited ({error.code}) before its Dataset could be read.{usage}", line=line
        )
    cause, kind = last_line(str(error)), type(error).__name__
    return Failure(f"{kind}: {cause.removeprefix(f'{kind}: ')}", line=line)


def lines_in(error: BaseException, filename: str) -> list[int]:
    frames = traceback.walk_tb(error.__traceback__)
    return [line for frame, line in frames if frame.f_code.co_filename == filename]
