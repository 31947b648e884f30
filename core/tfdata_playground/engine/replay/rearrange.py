"""Applying changes to built Datasets, so that a script's pipeline can be edited without running it again."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import tensorflow as tf

from tfdata_playground.changes import (
    Change,
    FunctionText,
    Insert,
    Keep,
    Move,
    Place,
    Remove,
    Rewrite,
    Set,
    Shift,
    Subset,
)
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.explain import explain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, main_input, main_path, upstream
from tfdata_playground.engine.internals import copy_of_options, naming, recording
from tfdata_playground.engine.ops.base import BY_METHOD
from tfdata_playground.engine.ops.describing import Describer
from tfdata_playground.engine.ops.nests import INSIDE
from tfdata_playground.engine.ops.pairs import as_written, with_no_ids, with_spec
from tfdata_playground.engine.replay.replay import Replay
from tfdata_playground.engine.scripts.utilities import called_again
from tfdata_playground.engine.source.origins import Dataset, Origin, UtilityCall
from tfdata_playground.engine.source.reach import rewritten
from tfdata_playground.errors import Misfit, PlaygroundError


def rearranged(chain: Chain, changes: Sequence[Change], scratch: str) -> Chain:
    """Stages keep their keys. A function is traced again only if its source or its input's spec has changed."""
    graph = _Graph(chain, scratch)
    for change in changes:
        graph.apply(change)
    return graph.built()


class _Graph:
    """Copies of a chain's ops, to be rewired. Those whose inputs or arguments have changed are built again."""

    def __init__(self, chain: Chain, scratch: str) -> None:
        self._chain, self._replay = chain, Replay(chain, scratch, None, ids=False)
        copies: dict[Op, Op] = {}
        for op in upstream(*chain.ends.values(), *chain.unread):
            copies[op] = replace(op, inputs=[copies[source] for source in op.inputs], args=dict(op.args))
        self._original = {copy: op for op, copy in copies.items()}
        self._ends = {name: copies[end] for name, end in chain.ends.items()}
        self._unread = [copies[op] for op in chain.unread]
        self._rewrites: dict[str, list[Rewrite]] = {}
        self._tags = dict(chain.key_of_tag)
        self._utility_arguments: dict[UtilityCall, dict[str, Any]] = {}
        """Gathered, because `validation_split` is refused without `subset`."""

    def apply(self, change: Change) -> None:
        if not isinstance(change, Set):
            self._call_utilities()
        match change:
            case Move(stage, to) if stage != to.stage:
                self._link(*self._unlink(stage), to)
            case Remove(stage):
                self._unlink(stage)
            case Set(stage, name, value):
                self._set(stage, name, value)
            case Insert(kind, at, params):
                self._insert(kind, dict(params), at)
            case Keep(stage):
                self._keep(stage)
            case Rewrite(stage):
                self._rewrites.setdefault(stage.partition(INSIDE)[0], []).append(change)
            case Subset():
                self._subset(change)
            case Shift(stage, name, start) if utility := self._ops(stage)[-1].utility:
                self._set(stage, name, utility.arguments[name][start:])

    def built(self) -> Chain:
        self._call_utilities()
        for op in upstream(*self._ends.values()):
            self._build(op)
        for name, end in self._ends.items():
            if end.dataset is not self._chain.ends[name].dataset:
                end.dataset = end.dataset.with_options(copy_of_options(self._chain.ends[name].dataset))
        return Chain(self._ends, self._tags, self._unread)

    def _ops(self, stage: str) -> list[Op]:
        if INSIDE in stage:
            raise PlaygroundError("that stage is inside a function of the script. Change it in the file.")
        if not (ops := [op for op in upstream(*self._ends.values()) if op.key == stage]):
            raise PlaygroundError("the pipeline no longer has the stage that a change names.")
        return ops

    def _entry(self, stage: str) -> Op:
        """The op by which a stage's elements come in."""
        for op in self._ops(stage):
            if len(op.inputs) == 1 and op.inputs[0].key != stage:
                return op
        raise PlaygroundError("a source or a join stays in place, and nothing goes just before it.")

    def _rewire(self, old: Op, new: Op) -> None:
        for op in upstream(*self._ends.values()):
            op.inputs = [new if source is old else source for source in op.inputs]
        self._ends = {name: new if end is old else end for name, end in self._ends.items()}

    def _unlink(self, stage: str) -> tuple[Op, Op]:
        entry, last = self._entry(stage), self._ops(stage)[-1]
        self._rewire(last, entry.inputs[0])
        return entry, last

    def _link(self, entry: Op, last: Op, place: Place) -> None:
        entry.inputs = []
        if place.before:
            reader = self._entry(place.stage)
            entry.inputs, reader.inputs = reader.inputs, [last]
        else:
            source = self._ops(place.stage)[-1]
            self._rewire(source, last)
            entry.inputs = [source]

    def _set(self, stage: str, name: str, value: Any) -> None:
        if utility := self._ops(stage)[-1].utility:
            if name not in utility.arguments:
                raise PlaygroundError(f"the stage has no setting {name}.")
            self._utility_arguments.setdefault(utility, {})[name] = value
            return
        if (name, value) == ("shuffle", False):  # the one inside `list_files`
            name, value = "buffer_size", 1
        arg = "filename" if name == "file" else name
        fitting = [op for op in self._ops(stage) if arg in op.args]
        if not fitting:
            raise PlaygroundError(f"the stage has no setting {name}.")
        op = fitting[-1]
        op.args[arg] = -1 if (name, value) == ("count", None) else _argument(value)
        if name == "seed":
            op.args["seed"], op.args["seed2"] = (int(seed or 0) for seed in tf.compat.v1.get_seed(value))

    def _insert(self, kind: str, params: dict[str, Any], at: Place) -> None:
        if kind not in BY_METHOD:
            raise PlaygroundError(f"{kind} cannot be added to a script's pipeline.")
        source = self._entry(at.stage).inputs[0] if at.before else self._ops(at.stage)[-1]
        for op in upstream(source):
            self._build(op)
        key = next(key for number in itertools.count() if (key := f"+{number}") not in self._tags.values())
        arguments = {name: _argument(value) for name, value in params.items()}
        try:
            dataset = BY_METHOD[kind].added_to(source.dataset, arguments)
        except (TypeError, ValueError) as error:
            raise PlaygroundError(f"{kind} cannot be added there: {explain(str(error))}") from None
        last = Describer(lambda _: (key, kind), [source])(dataset)
        added = [op for op in upstream(last) if op.key == key]
        for op in added:
            op.origin = Origin(f"added{key[1:]}", -1, kind, None)
            self._tags[op.origin.tag] = key
            self._original[op] = replace(op, inputs=[], args=dict(op.args))
        self._link(added[0], last, at)

    def _call_utilities(self) -> None:
        while self._utility_arguments:
            utility, arguments = self._utility_arguments.popitem()
            lasts = {op.key: op for op in upstream(*self._ends.values()) if op.utility is utility}
            datasets = called_again(utility, arguments)
            for last in lasts.values():
                assert last.origin is not None
                self._rewire(last, self._adopted(datasets[last.origin.part], last.key, last))

    def _subset(self, change: Subset) -> None:
        cut = self._ops(change.stage)[-1]
        path = main_path(cut)[:-1]
        start = next((op for op in reversed(path) if op.utility), None)
        maps = path[path.index(start) + 1 :] if start else []
        if not (start and start.utility) or not all(op.is_a(Kind.MAP) for op in maps):
            raise PlaygroundError("only maps may stand between the Keras utility and the split.")
        (dataset,) = called_again(start.utility, change.arguments(start.utility.arguments["seed"]))
        last = self._adopted(dataset, cut.key, start)
        for op in maps:
            last = replace(op, inputs=[last], args=dict(op.args), key=f"{cut.key}+{op.key}")
            self._original[last] = self._original[op]
        self._rewire(cut, last)

    def _adopted(self, dataset: Dataset, key: str, old: Op) -> Op:
        """The ops of a utility's new Dataset, at the place in the script of `old`."""
        last = Describer(lambda _: (key, old.name))(dataset)
        for op in upstream(last):
            assert op.origin is not None
            assert old.origin is not None
            op.origin = replace(old.origin, utility=op.origin.utility)
            self._original[op] = replace(
                op, inputs=[replace(source) for source in op.inputs], args=dict(op.args)
            )
        return last

    def _keep(self, stage: str) -> None:
        last, used = next(op for op in self._unread if op.key == stage), set(upstream(*self._ends.values()))
        entry = next(op for op in upstream(last) if op not in used and main_input(op) in used)
        self._unread.remove(last)
        self._link(entry, last, Place(entry.inputs[0].key))

    def _build(self, op: Op) -> None:
        was = self._original[op]
        inputs = [source.dataset for source in op.inputs]
        same_inputs = list(map(id, inputs)) == [id(source.dataset) for source in was.inputs]
        rewrites = self._rewrites.pop(op.key, []) if op.is_a(Kind.MAP, Ids.RECORDS) else []
        if same_inputs and not rewrites and _equal(op.args, was.args):
            return
        if op.is_a(Kind.OPAQUE):
            raise PlaygroundError(f"{op.name} cannot be built again, so nothing above it can change.")
        specs = [dataset.element_spec for dataset in inputs]
        for cached in ("cardinality", "batch_dims"):
            vars(op).pop(cached, None)
        try:
            if op.function and rewrites:
                patched = functools.partial(rewritten, op.function.python, rewrites)
                op.function = replace(op.function, patched=patched)
            if op.function and not op.is_a(Kind.SCAN) and (rewrites or specs[0] != op.function.input_spec):
                with recording(""):  # so that the stages inside it can be found
                    op.function = op.function.retraced(specs[0])
            with naming(op.origin):
                op.dataset = self._dataset(op, inputs, specs != [s.dataset.element_spec for s in was.inputs])
        except PlaygroundError:
            raise
        except Exception as error:
            raise Misfit(f"{op.name} cannot take its new input: {explain(str(error))}", op.key) from None
        self._original[op] = replace(op, inputs=[replace(source) for source in op.inputs], args=dict(op.args))

    def _dataset(self, op: Op, inputs: list[Dataset], new_specs: bool) -> Dataset:
        if op.is_a(Kind.ZIP):
            leaves = tf.nest.flatten([dataset.element_spec for dataset in inputs])
            spec = tf.nest.pack_sequence_as(op.dataset.element_spec, leaves)
            return with_spec(tf.data.Dataset.zip(tuple(inputs)), spec)
        if op.is_a(Kind.SAME) and new_specs:
            return inputs[0]
        paired = self._replay.apply(op, list(map(with_no_ids, inputs)))
        return with_spec(paired, paired.element_spec[1])


def _equal(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    return first.keys() == second.keys() and all(value is second[name] for name, value in first.items())


def _argument(value: Any) -> Any:
    if isinstance(value, FunctionText):
        return as_written(eval(value, {"tf": tf}))
    return tf.data.AUTOTUNE if value == "AUTOTUNE" else value
