"""From a built Dataset to its graph of ops."""

from collections.abc import Callable, Sequence

import tensorflow as tf

from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.internals import inputs_of, origin_of, wrapped_by
from tfdata_playground.engine.ops.base import BY_CLASS, Record
from tfdata_playground.engine.ops.buffers import Wrapper
from tfdata_playground.engine.ops.fused import Fused
from tfdata_playground.engine.ops.sources import Opaque, Source
from tfdata_playground.engine.source.origins import Dataset, Origin

NEWEST_TESTED = (2, 22)


class Describer:
    """Gives the op for a Dataset. A node that two Datasets share is one op."""

    def __init__(self, identify: Callable[[Origin], tuple[str, str]], known: Sequence[Op] = ()) -> None:
        """`identify` gives a stage's key and name."""
        self._identify = identify
        self._ops = {id(op.dataset): op for op in known}

    def __call__(self, dataset: Dataset) -> Op:
        if id(dataset) not in self._ops:
            op = self._describe(dataset)
            op.origin = origin_of(dataset)
            op.key, op.name = self._identify(op.origin or Origin("", -len(self._ops) - 1, str(op.kind), None))
            for part in op.inputs:
                if not part.key:  # the first half of a fused op
                    part.origin, part.key, part.name = op.origin, op.key, op.name
            self._ops[id(dataset)] = op
        return self._ops[id(dataset)]

    def _describe(self, dataset: Dataset) -> Op:
        record = record_for(type(dataset))
        if record is None or isinstance(record, Wrapper):
            if (inner := wrapped_by(dataset)) is not None:
                return Op(dataset, Wrapper(), [self(inner)])
            record = None
        inputs = list(map(self, inputs_of(dataset)))
        if (
            record
            and is_newer_than_tested()
            and not (isinstance(record, Source | Fused) or record.can_read(dataset))
        ):
            record = None
        op = record.describe(dataset, inputs) if record else None
        return op or Op(dataset, Opaque() if inputs else Source(), inputs)


def is_newer_than_tested() -> bool:
    return tuple(map(int, tf.__version__.split(".")[:2])) > NEWEST_TESTED


def record_for(dataset_class: type) -> Record | None:
    """TensorFlow 1's classes all stand for a Dataset of TensorFlow 2's."""
    names = [base.__name__ for base in dataset_class.__mro__]
    return BY_CLASS.get("DatasetV1Adapter" if "DatasetV1Adapter" in names else names[0])


def unread(datasets: Sequence[Dataset]) -> list[Dataset]:
    """Those that none of the others reads, however indirectly."""
    read: set[int] = set()
    pending = [source for dataset in datasets for source in inputs_of(dataset)]
    while pending:
        source = pending.pop()
        if id(source) not in read:
            read.add(id(source))
            pending += inputs_of(source)
    return [dataset for dataset in datasets if id(dataset) not in read]
