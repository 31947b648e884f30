"""Finding the data that a held script would evaluate on."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.internals import inputs_of, origin_of, set_origin
from tfdata_playground.engine.scripts import utilities
from tfdata_playground.engine.scripts.names import is_for_evaluation, is_for_training, name_of
from tfdata_playground.engine.scripts.reads import dataset_of
from tfdata_playground.engine.scripts.run import Run, Step, place_of
from tfdata_playground.engine.source.discarding import EFFECTS
from tfdata_playground.engine.source.later import UNKNOWN, Later, Use
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.jobs.requests import FIT_VAL
from tfdata_playground.results.failures import Site

LONGEST_NAME = 30
WRITING = re.compile(
    r"save|tofile|dump|\w*memmap|to_(?!numpy|dict|list)|plot|hist|\w*Writer|HDF|apply|pipe|map|eval"
)
"""What in NumPy and pandas writes a file, draws, or calls a function that it is given."""
HARMLESS = (
    *utilities.NAMES,
    "experimental_distribute_dataset",
    "to_categorical",
    "join",
    "glob",
    "get_matching_files_v2",
)
READERS = {"evaluate": "evaluate would read", "predict": "predict would read", "loop": "a loop would read"}


@dataclass
class Evaluation:
    datasets: dict[str, Dataset] = field(default_factory=dict)
    described: dict[str, str] = field(default_factory=dict)
    """By output: what it is in the script."""
    unseen: list[str] = field(default_factory=list)
    """Why other data that the script evaluates on cannot be looked at."""


def is_harmless(function: Any) -> bool:
    """Whether it only describes a Dataset or reshapes an array, and so may be called for a line that was not run."""
    name, module = getattr(function, "__name__", ""), str(getattr(function, "__module__", None) or "")
    if module.startswith("tensorflow.python.data"):
        return name == "cardinality" or (
            name not in EFFECTS and not name.endswith(("Writer", "write", "Server"))
        )
    owner = getattr(function, "__self__", None)
    if module.startswith(("numpy", "pandas")) or isinstance(owner, np.ndarray | dict | list | str):
        return not WRITING.match(name)
    return (
        module.startswith(("keras", "tf_keras", "tensorflow", "posixpath", "ntpath", "glob"))
        and name in HARMLESS
    )


def find(run: Run, step: Step, later: Later) -> Evaluation:
    found, scopes = Evaluation(), run.scopes(step)
    trained = [*step.datasets, *(dataset_of(use.values[0]) for use in later.uses if use.how == "fit")]

    def add(output: str, dataset: Dataset, description: str) -> None:
        known = [*trained, *found.datasets.values()]
        if not any(_is_made_from(dataset, other) for other in known if other is not None):
            if output in found.datasets:
                output = f"{len(found.datasets) + 1}: {output}"
            found.datasets[output], found.described[output] = dataset, description

    if step.validation is not None:
        place = place_of(step.site)
        if (dataset := _as_dataset(step.validation, step.site, "validation_data")) is None:
            found.unseen.append(
                f"validation_data at {place} is a {type(step.validation).__name__}, and not a Dataset or arrays"
            )
        else:
            name = name_of(dataset, scopes)
            found.datasets[FIT_VAL] = dataset
            found.described[FIT_VAL] = ", ".join(filter(None, [name, f"the validation_data at {place}"]))
    for dataset, site in run.evaluated:
        name = name_of(dataset, scopes) or "data"
        if not is_for_training(name):
            add(f"{name} (evaluate)", dataset, f"{name}, which evaluate read at {place_of(site)}")
    for use in later.uses:
        if use.how == "fit":
            continue
        dataset = dataset_of(use.values[0])
        if dataset is None and use.how == "evaluate":
            dataset = _as_dataset(use.values if len(use.values) > 1 else use.values[0], use.site, "evaluate")
        name = (dataset is not None and name_of(dataset, scopes)) or words.shorten(use.text, LONGEST_NAME)
        description = f"{name}, which {READERS[use.how]} at {place_of(use.site)}"
        if dataset is None:
            if _seems_evaluation(use):
                found.unseen.append(f"{description}, is not there until the training has run")
        elif _is_held_out(use, name, dataset, step):
            add(f"{name} ({use.how})", dataset, description)
    return found


def _is_held_out(use: Use, name: str, dataset: Dataset, step: Step) -> bool:
    """Scripts also score, predict and plot their training data, and the whole from which it was cut."""
    if is_for_evaluation(name) or is_for_evaluation(use.text):
        return True
    whole = any(_is_made_from(train, dataset) for train in step.datasets)
    return use.how == "evaluate" and not (whole or is_for_training(name) or is_for_training(use.text))


def _seems_evaluation(use: Use) -> bool:
    if is_for_training(use.text):
        return False
    dataset_like = is_for_evaluation(use.text) and re.search(
        r"ds\b|ds_|data|set|batches|loader", use.text.lower()
    )
    return use.how == "evaluate" or (use.values[0] is UNKNOWN and bool(dataset_like))


def _is_made_from(dataset: Dataset, source: Dataset) -> bool:
    return dataset is source or any(_is_made_from(each, source) for each in inputs_of(dataset))


def _as_dataset(data: Any, site: Site | None, name: str) -> Dataset | None:
    """Arrays become a Dataset of their rows, as they do in Keras."""
    if (dataset := dataset_of(data)) is not None:
        return dataset
    try:
        dataset = tf.data.Dataset.from_tensor_slices(_arrays(data))
    except (TypeError, ValueError, IndexError, tf.errors.OpError):
        return None
    if origin := origin_of(dataset):
        set_origin(
            dataset,
            replace(origin, method=name, line=site.line if site else None, sites=(site,) if site else ()),
        )
    return dataset


def _arrays(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _arrays(item) for key, item in data.items()}
    if isinstance(data, tuple) or (
        isinstance(data, list) and len(data) < 10 and all(hasattr(item, "shape") for item in data)
    ):
        return tuple(_arrays(item) for item in data if item is not None)
    if tf.is_tensor(data):
        return data
    if not (isinstance(data, list) or hasattr(data, "__array__")):
        raise TypeError
    return np.asarray(data)
