"""Noting what Keras's preprocessing layers are adapted on."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any
from unittest.mock import patch

import keras

from tfdata_playground.engine.graph.usage import Adapted
from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.run import ScriptRun
from tfdata_playground.engine.source.frames import stack, user_sites

LAYERS = ("Normalization", "Discretization", "TextVectorization", "StringLookup", "IntegerLookup")


@hooks.before(*hooks.in_keras(*(f"layers.{name}.adapt" for name in LAYERS)))
def _in_a_script(run: ScriptRun, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return _adapt(run.adapted, original, *args, **kwargs)


@contextlib.contextmanager
def noting() -> Iterator[list[Adapted]]:
    """For generated code, which has no run of its own."""
    calls: list[Adapted] = []

    def spy(layer: Any, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return _adapt(calls, original, layer, *args, **kwargs)

    with contextlib.ExitStack() as patches:
        for kind in (getattr(keras.layers, name) for name in LAYERS):
            patches.enter_context(patch.object(kind, "adapt", functools.partialmethod(spy, kind.adapt)))
        yield calls


def _adapt(
    calls: list[Adapted], original: Callable[..., Any], layer: Any, data: Any, *args: Any, **kwargs: Any
) -> Any:
    known = len(calls)
    result = original(layer, data, *args, **kwargs)
    # TextVectorization adapts a lookup of its own, which is not the script's call.
    calls[known:] = [Adapted(layer, data, next(iter(user_sites(stack())), None))]
    return result
