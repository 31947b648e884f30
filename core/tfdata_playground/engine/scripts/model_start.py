"""The layers that a script's model puts its images through before anything is learnt."""

from typing import Any

RANDOM_LAYERS = ("Rand", "MixUp", "CutMix", "AugMix")


def leading_layers(model: Any) -> list[Any]:
    """Up to the last random one. None unless the model is a Sequential or a functional one with one input."""
    if not _is_graph(model) or len(getattr(model, "_inputs", None) or [None]) > 1:
        return []
    layers = []
    for layer in _in_order(model):
        if type(layer).__name__ == "InputLayer":
            continue
        if ".preprocessing." not in getattr(type(layer), "__module__", ""):
            break
        layers.append(layer)
    while layers and not type(layers[-1]).__name__.startswith(RANDOM_LAYERS):
        layers.pop()
    return layers


def _is_graph(layer: Any) -> bool:
    return any(base.__name__ in ("Sequential", "Functional") for base in type(layer).__mro__)


def _in_order(model: Any) -> list[Any]:
    """Keras 3 keeps arithmetic between layers among its operations. That ends the run of known layers."""
    steps = getattr(model, "operations", None) or model.layers
    return [inner for step in steps for inner in (_in_order(step) if _is_graph(step) else [step])]
