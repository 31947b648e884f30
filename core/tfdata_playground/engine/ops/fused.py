"""The ops that do the work of two, or of a map. Each is described as the plain ops that it stands for."""

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.internals import Traced, argument_of
from tfdata_playground.engine.ops.base import Record
from tfdata_playground.engine.ops.batches import Batch
from tfdata_playground.engine.ops.functions import Map
from tfdata_playground.engine.ops.order import Repeat, Shuffle
from tfdata_playground.engine.ops.pairs import as_written, with_spec
from tfdata_playground.engine.source.origins import Dataset


class Fused(Record):
    kind = Kind.OPAQUE


class MapAndBatch(Fused):
    classes = ("_MapAndBatchDataset",)

    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op:
        function = Traced(argument_of(dataset, "_map_func"))
        mapped = _map(inputs[0].dataset.map(as_written(lambda *x: function(_element(x, function)))), inputs)
        mapped.function, mapped.args["num_parallel_calls"] = (
            function,
            _number(dataset, "_num_parallel_calls_t"),
        )
        args = {argument.name: argument.default for argument in Batch.arguments}
        args["batch_size"] = _number(dataset, "_batch_size_t")
        args["drop_remainder"] = bool(_number(dataset, "_drop_remainder_t"))
        return Op(dataset, Batch(), [mapped], args)


class ShuffleAndRepeat(Fused):
    classes = ("_ShuffleAndRepeatDataset",)

    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op:
        args = {name: _number(dataset, f"_{name}") for name in ("buffer_size", "seed", "seed2")}
        one_pass = with_spec(inputs[0].dataset, dataset.element_spec)  # it has the same spec and length
        shuffle = Op(one_pass, Shuffle(), inputs, {**args, "reshuffle_each_iteration": True})
        return Op(dataset, Repeat(), [shuffle], {"count": _number(dataset, "_count")})


class ParseExample(Fused):
    """It keeps its features only while `recording` holds."""

    classes = ("_ParseExampleDataset",)

    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op | None:
        if (features := argument_of(dataset, "_features")) is None:
            return None
        mapped = inputs[0].dataset.map(as_written(lambda records: tf.io.parse_example(records, features)))
        if (
            mapped.element_spec.keys() != dataset.element_spec.keys()
        ):  # a map below it puts ragged ones together
            return None
        op = _map(mapped, inputs)
        op.dataset, op.args["num_parallel_calls"] = dataset, _number(dataset, "_num_parallel_calls")
        return op


def _map(mapped: Dataset, inputs: list[Op]) -> Op:
    op = Map().describe(mapped, inputs)
    assert op is not None
    return op


def _element(arguments: tuple[object, ...], function: Traced) -> object:
    return arguments if type(function.input_spec) is tuple else arguments[0]


def _number(dataset: Dataset, attribute: str) -> int:
    return int(argument_of(dataset, attribute))
