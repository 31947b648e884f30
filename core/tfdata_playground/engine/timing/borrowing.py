"""Training a model that the caller still needs, and giving it back as it was."""

import contextlib
from collections.abc import Iterator
from typing import Any

from tfdata_playground.errors import Unsettled

TRACED = ("train_function", "test_function", "predict_function", "history", "stop_training")


def unbuilt_copy(model: Any) -> Any:
    """As it was before its first call, and compiled alike."""
    try:
        if type(model).__name__ == "Sequential":
            copy = type(model)([type(layer).from_config(layer.get_config()) for layer in model.layers])
        else:
            copy = type(model).from_config(model.get_config())
        optimizer = getattr(model, "optimizer", None)
        copy.compile(
            optimizer=None if optimizer is None else _fresh(optimizer),
            loss=getattr(model, "loss", None),
            steps_per_execution=getattr(model, "steps_per_execution", None) or 1,
        )
    except Exception:
        raise Unsettled("the model has no weights yet, and could not be copied. Build it first") from None
    return copy


@contextlib.contextmanager
def values_kept(model: Any, variables: list[Any]) -> Iterator[None]:
    saved = [(each, each.numpy().copy()) for each in [*variables, *getattr(model, "metrics_variables", ())]]
    try:
        yield
    finally:
        for variable, value in saved:
            variable.assign(value)


@contextlib.contextmanager
def borrowed(model: Any) -> Iterator[Any]:
    """A model that may be trained. Its own optimizers never see a step: new ones stand in for them."""
    if not model.built:
        yield unbuilt_copy(model)
        return
    optimizers = {name: value for name, value in vars(model).items() if hasattr(value, "apply_gradients")}
    earlier = {name: getattr(model, name, None) for name in TRACED} | optimizers
    with values_kept(model, list(model.variables)):
        try:
            vars(model).update({name: _fresh(each) for name, each in optimizers.items()}, train_function=None)
            yield model
        finally:
            vars(model).update(earlier)


def _fresh(optimizer: Any) -> Any:
    return type(optimizer).from_config(optimizer.get_config())
