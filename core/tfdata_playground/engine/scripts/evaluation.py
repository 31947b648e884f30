"""Finding the data that a held script would evaluate on."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.internals import inputs_of, origin_of, set_origin
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.plain.intake import DataRole, Taken
from tfdata_playground.engine.plain.targets import FIT_VAL
from tfdata_playground.engine.scripts import utilities
from tfdata_playground.engine.scripts.names import name_of
from tfdata_playground.engine.scripts.reads import dataset_of
from tfdata_playground.engine.scripts.run import Scoring, ScriptRun, TrainingCall, place_of
from tfdata_playground.engine.source.discarding import EFFECTS
from tfdata_playground.engine.source.later import UNKNOWN, Later, Use
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.splits import is_for_evaluation, is_for_training

LONGEST_NAME = 30
MOST_OTHERS = 5
"""A script may predict in a loop, with a Dataset for each file."""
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
    trained: list[Dataset] = field(default_factory=list)
    datasets: dict[str, Dataset] = field(default_factory=dict)
    taken: list[Taken] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)
    """Why other data that the script evaluates on cannot be looked at."""
    unseen_calls: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def add(self, dataset: Dataset, taken: Taken) -> None:
        """Unless it is made from one that is known."""
        if any(_is_made_from(dataset, other) for other in [*self.trained, *self.datasets.values()]):
            return
        if taken.role == "other" and sum(each.role == "other" for each in self.taken) >= MOST_OTHERS:
            self.notes.append(f"Of the other data, only these {MOST_OTHERS} were checked.")
            return
        if taken.output in self.datasets:
            taken = replace(taken, output=f"{len(self.datasets) + 1}: {taken.output}")
        self.datasets[taken.output] = dataset
        self.taken.append(taken)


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


def without_training(run: ScriptRun) -> Evaluation:
    """What a script that never trains has given to `evaluate` and `predict`."""
    found = Evaluation()
    for each in run.scorings:
        found.add(each.dataset, _scored(each, name_of(each.dataset, run.scopes()), "other"))
    return found


def find(run: ScriptRun, step: TrainingCall, later: Later) -> Evaluation:
    fitted = (dataset_of(use.values[0]) for use in later.uses if use.how == "fit")
    found = Evaluation([*step.datasets, *(dataset for dataset in fitted if dataset is not None)])
    scopes, others = run.scopes(step), list[tuple[Dataset, Taken]]()
    if step.validation is not None:
        place = place_of(step.site)
        if (dataset := _as_dataset(step.validation, step.site, "validation_data")) is None:
            found.unseen.append(
                f"validation_data at {place} is a {type(step.validation).__name__}, and not a Dataset or arrays"
            )
        else:
            description = ", ".join(
                filter(None, [name_of(dataset, scopes), f"the validation_data at {place}"])
            )
            found.datasets[FIT_VAL] = dataset
            found.taken.append(Taken(FIT_VAL, "evaluation", description))
    for each in run.scorings:
        name = name_of(each.dataset, scopes)
        if each.how == "evaluate" and not is_for_training(name):
            found.add(each.dataset, _scored(each, name, "evaluation"))
        elif each.how == "predict" and not _is_whole(each.dataset, step):
            others.append((each.dataset, _scored(each, name, "other")))
    other_training = False
    for use in later.uses:
        dataset = dataset_of(use.values[0])
        if use.how == "fit":
            other_training = dataset is not None and not _is_related(dataset, step)
            if other_training:
                found.notes.append(
                    f"The later training at {place_of(use.site)} has other data, which was not checked."
                )
            continue
        if dataset is None and use.how == "evaluate":
            dataset = _as_dataset(use.values if len(use.values) > 1 else use.values[0], use.site, "evaluate")
        name = (dataset is not None and name_of(dataset, scopes)) or words.shorten(use.text, LONGEST_NAME)
        reads = "a later fit would validate on" if use.call == "validation" else READERS[use.how]
        description = f"{name}, which {reads} at {place_of(use.site)}"
        taken = Taken(f"{name} ({use.how})", "evaluation", description)
        if dataset is None:
            if _seems_evaluation(use):
                found.unseen.append(f"{description}, is not there until the training has run")
                found.unseen_calls.add(use.how)
            continue
        # Scripts also score, predict and plot their training data, and the whole from which it was cut.
        apart = not (_is_whole(dataset, step) or is_for_training(name) or is_for_training(use.text))
        held_out = is_for_evaluation(name) or is_for_evaluation(use.text) or (apart and use.how == "evaluate")
        of_another = other_training and use.call and step.model is not None and use.model is not step.model
        if held_out and not of_another:
            found.add(dataset, taken)
        elif (held_out or use.how == "predict") and not _is_whole(dataset, step):
            others.append((dataset, replace(taken, role="other")))
    for dataset, taken in others:  # last, so that one that is evaluated too counts as that
        found.add(dataset, taken)
    return found


def _scored(scoring: Scoring, name: str, role: DataRole) -> Taken:
    name = name or "data"
    return Taken(
        f"{name} ({scoring.how})", role, f"{name}, which {scoring.how} read at {place_of(scoring.site)}"
    )


def _is_whole(dataset: Dataset, step: TrainingCall) -> bool:
    return any(_is_made_from(train, dataset) for train in step.datasets)


def _is_related(dataset: Dataset, step: TrainingCall) -> bool:
    """Whether it is the training data, or shares its stages."""
    return _is_whole(dataset, step) or any(_is_related(source, step) for source in inputs_of(dataset))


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
