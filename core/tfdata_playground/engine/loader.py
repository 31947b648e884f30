"""From a target to a Chain. Generated code and a user's script take the same way."""

import contextlib
import io
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine import internals
from tfdata_playground.engine.chain import Chain
from tfdata_playground.engine.explain import explain, last_line
from tfdata_playground.engine.internals import Origin
from tfdata_playground.engine.requests import Generated, Script, Target
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.results import MODEL, Failure

GENERATED_FILE = "<pipeline>"
TOP_LEVEL = re.compile(r"^def (\w+).*(?:\n+ .*)*|^(\w+) = .*(?:\n[ }].*)*", re.MULTILINE)
"""A function or a constant in generated code, where text is always escaped onto one line."""


@dataclass(frozen=True)
class Loaded:
    chain: Chain | None
    """After a failure, the stages above it, if there are any."""
    failure: Failure | None = None
    model_layers: Callable[[Any], Any] | None = None
    """What the model does to a batch of images first."""


def load(target: Target, placement: str | None, show_model: bool) -> Loaded:
    """Without a `placement` this is a preview: no copy to a device, and no simulated cost.

    With `show_model`, layers at the start of the model are added as a last stage, to be looked at.
    """
    with contextlib.nullcontext() if placement else internals.without_device_placement():
        return (
            _load_script(target)
            if isinstance(target, Script)
            else _load_generated(target, placement, show_model)
        )


def _load_generated(target: Generated, placement: str | None, show_model: bool) -> Loaded:
    lines, names = dict(target.lines), dict(target.names)

    def identify(origin: Origin) -> tuple[str, str]:
        return (lines[origin.line], names[lines[origin.line]]) if origin.line else (MODEL, "in the model")

    namespace: dict[str, Any] = {"__name__": "pipeline"}
    layers = None
    with (
        internals.recording(GENERATED_FILE) as made,
        contextlib.redirect_stdout(io.StringIO()),  # adapting a layer prints a progress bar
    ):
        try:
            exec(compile(target.source, GENERATED_FILE, "exec"), namespace)
            namespace.update(SIMULATE_COST=placement is not None, DEVICE=placement or "/cpu:0")
            _mark_reusable(namespace, target.source, placement)
            # Generated code has no Python control flow on tensors, so AutoGraph would only cost time.
            built = tf.autograph.experimental.do_not_convert(namespace["build"])()
            dataset, failure = built[target.output] if target.output else built, None
            if target.model_input is not None:
                layers = namespace["make_model_augmentation"]()
                dataset = _through(dataset, layers, target.model_input) if show_model else dataset
        except Exception as error:
            keys = [lines[line] for line in _lines_in(error, GENERATED_FILE) if line in lines]
            failure = Failure(explain(str(error)), keys[-1] if keys else None)
            latest = {identify(origin)[0]: dataset for origin, dataset in made}
            dataset = next(
                (latest[key] for key in target.path[::-1] if key in latest and key not in keys), None
            )
    return Loaded(
        None if dataset is None else Chain(dataset, identify, [origin for origin, _ in made]), failure, layers
    )


def _through(dataset: Any, layers: Callable[[Any], Any], index: int) -> Any:
    def apply(*element: Any) -> Any:
        tensors = tf.nest.flatten(element)
        tensors[index] = layers(tensors[index])
        return tf.nest.pack_sequence_as(dataset.element_spec, tensors)

    return dataset.map(tf.autograph.experimental.do_not_convert(apply))


def _mark_reusable(namespace: dict[str, Any], source: str, placement: str | None) -> None:
    """A generated function's trace follows from its text and that of the top-level names that it uses."""
    texts = {match[1] or match[2]: match[0] for match in TOP_LEVEL.finditer(source)}
    for name in (name for name in texts if callable(namespace[name]) and name != "build"):
        needed = [name]
        for user in needed:
            needed += sorted(set(re.findall(r"\w+", texts[user])) & texts.keys() - set(needed))
        namespace[name] = internals.reusable(namespace[name], placement, *map(texts.get, needed))


def _load_script(target: Script) -> Loaded:
    filename = str(target.path)
    tf.random.set_seed(None)  # an earlier run of it may have set one
    module = sys.modules["__playground__"] = ModuleType("__playground__")
    module.__file__ = filename
    sys.argv, sys.path[:0] = [filename], [str(target.path.parent)]
    with internals.recording(filename) as made, contextlib.redirect_stderr(sys.stdout):
        try:
            exec(compile(target.path.read_bytes(), filename, "exec"), vars(module))
            dataset = _pick(vars(module), target.name)
        except PlaygroundError as error:
            return Loaded(None, Failure(str(error)))
        except (Exception, SystemExit) as error:
            return Loaded(None, _script_failure(error, filename))
    origins = [origin for origin, _ in made]
    return Loaded(Chain(dataset, lambda origin: (str(origin.call), origin.method), origins))


def _pick(names: dict[str, Any], name: str) -> Any:
    if name not in names:
        datasets = [key for key, value in names.items() if isinstance(value, tf.data.Dataset)]
        hint = (
            f"Its Datasets are {words.listing(datasets)}."
            if datasets
            else "It has no Dataset at its top level."
        )
        raise PlaygroundError(
            f"the script defines no {name!r}. {hint}" if name else f"add :name to the path. {hint}"
        )
    value, verb = names[name], "is"
    if callable(value):
        value, verb = value(), "returned"
    if not isinstance(value, tf.data.Dataset):
        raise PlaygroundError(f"{name} {verb} a value of type {type(value).__name__}, not a tf.data.Dataset.")
    return value


def _script_failure(error: BaseException, filename: str) -> Failure:
    line = next(reversed(_lines_in(error, filename)), None)
    if isinstance(error, SyntaxError) and error.filename == filename:
        return Failure(f"SyntaxError: {error.msg}", line=error.lineno)
    if isinstance(error, SystemExit):
        return Failure(f"the script exited ({error.code}) before its Dataset could be read.", line=line)
    cause, kind = last_line(str(error)), type(error).__name__
    return Failure(f"{kind}: {cause.removeprefix(f'{kind}: ')}", line=line)


def _lines_in(error: BaseException, filename: str) -> list[int]:
    frames = traceback.walk_tb(error.__traceback__)
    return [line for frame, line in frames if frame.f_code.co_filename == filename]
