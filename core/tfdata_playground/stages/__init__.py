"""Stage definitions, one file for each family. Defining a `Stage` subclass with a `kind` registers it."""

from tfdata_playground.stages import (  # noqa: F401, I001 (the menu keeps this order)
    sources,
    elements,
    order,
    speed,
    images,
    augment,
    keras_layers,
    structure,
    nested,
    branches,
    parsing,
    boxes,
    numbers,
    text,
    sound,
    sampling,
)
from tfdata_playground.stages.base import STAGES

__all__ = ["STAGES"]
