"""The list of records, and what several of them share."""

import inspect
from collections.abc import Mapping
from typing import Any, ClassVar

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Argument
from tfdata_playground.engine.graph.op_type import Args, OpType, Rebuild
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.internals import Traced, argument_of
from tfdata_playground.engine.source.origins import Dataset

Job = Rebuild[Op]
BY_CLASS: dict[str, "Record"] = {}
BY_METHOD: dict[str, "Record"] = {}
"""The records of the ops that a change can insert."""

DETERMINISTIC = Argument("deterministic")
SEEDS = (Argument("seed"), Argument("seed2"))
LEGACY_FUNCTION = {"use_legacy_function": "only TensorFlow 1 sets it"}
ENDLESS_COUNT = 2**62
INPUTS = {
    "self",
    "name",
    "input_dataset",
    "dataset",
    "datasets",
    "dataset_to_concatenate",
    "selector_input",
    "data_inputs",
}


class Record(OpType[Op]):
    """Defining a subclass registers it."""

    method: ClassVar[str] = ""
    """The name by which a change inserts it, with `added_to`."""

    def __init_subclass__(cls) -> None:
        own = vars(cls)
        BY_CLASS.update(dict.fromkeys(own.get("classes", ()), cls()))
        if "method" in own:
            BY_METHOD[cls.method] = cls()

    def added_to(self, dataset: Dataset, params: Args) -> Dataset:
        """A new op of this type below `dataset`, for a change that inserts one into a script's pipeline."""
        return getattr(dataset, self.method)(**params)

    def unknown_parameters(self, dataset_class: type) -> set[str]:
        """Those of one of its classes that it neither reads nor leaves out on purpose."""
        read = {name for argument in self.arguments for name in (argument.name, argument.attribute[1:])}
        return _parameters(dataset_class) - INPUTS - read - {self.function[1:], *self.left_out}

    def can_read(self, dataset: Dataset) -> bool:
        """Whether the class still has the parameters and the attributes that this record was written for."""
        taken = _parameters(type(dataset))
        needed = [
            each.attribute or f"_{each.name}"
            for each in self.arguments
            if each is not DETERMINISTIC and {each.name, each.attribute[1:]} & taken
        ]
        needed += [self.function] if self.function else []
        return not self.unknown_parameters(type(dataset)) and all(name in vars(dataset) for name in needed)

    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op | None:
        """`None` if this use of the class is not one that the record can build again."""
        args = {argument.name: _read(dataset, argument) for argument in self.arguments}
        function = Traced(argument_of(dataset, self.function)) if self.function else None
        return Op(dataset, self, inputs, args, function)


class KeepsOrder(Record):
    """It gives one element for each that it takes, in the same order, so a replay of ids leaves it out."""

    def rebuild_on_ids(self, job: Job) -> Dataset:
        # Something must stand in its place, or TensorFlow could fuse its neighbours and change their order.
        return job.input.take(ENDLESS_COUNT)


def parallel_arguments(job: Job) -> dict[str, Any]:
    """TensorFlow warns of `deterministic` without parallel calls."""
    if job.serial or job.args["num_parallel_calls"] is None:
        return {}
    return {name: job.args[name] for name in ("num_parallel_calls", "deterministic")}


def seed_arguments(job: Job) -> Mapping[str, Any]:
    """For one of `tf.raw_ops`: the public methods would mix the global seed in a second time."""
    seed, seed2 = job.args["seed"], job.args["seed2"]
    if seed == seed2 == 0:
        seed, seed2 = job.seeds(job.op)
    return {"seed": seed, "seed2": seed2, "seed_generator": tf.raw_ops.DummySeedGenerator()}


def _parameters(dataset_class: type) -> set[str]:
    return set(inspect.signature(dataset_class.__init__).parameters)  # type: ignore[misc]


def _read(dataset: Dataset, argument: Argument) -> Any:
    value = argument_of(dataset, argument.attribute or f"_{argument.name}")
    if value is None:
        return argument.default
    if argument is DETERMINISTIC:
        return {"true": True, "false": False}.get(value)
    if tf.is_tensor(value) and not argument.as_tensors:
        return tf.get_static_value(value).tolist() if value.dtype != tf.string else tf.get_static_value(value)
    return value
