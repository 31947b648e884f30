"""The ops that call a function on each element. Ids pass around the function."""

from typing import Any

from tfdata_playground.engine.graph.kinds import Argument, Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, is_constant
from tfdata_playground.engine.internals import bookkeeping, inline_map, reusable
from tfdata_playground.engine.ops.base import (
    DETERMINISTIC,
    LEGACY_FUNCTION,
    Job,
    KeepsOrder,
    Record,
    parallel_arguments,
)
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.ops.sources import Source
from tfdata_playground.engine.source.origins import Dataset


class Map(KeepsOrder):
    """An experiment may give a `function` in place of the traced one."""

    kind = Kind.MAP
    classes = ("_MapDataset", "_ParallelMapDataset")
    method = "map"
    function = "_map_func"
    arguments = (
        Argument("num_parallel_calls", editable=True),
        DETERMINISTIC,
        Argument("synchronous", "_force_synchronous", default=False),
        Argument("use_unbounded_threadpool", default=False),
    )
    left_out = {
        "use_inter_op_parallelism": "no public method changes it",
        "preserve_cardinality": "no public method changes it",
        **LEGACY_FUNCTION,
    }

    def rebuild(self, job: Job) -> Dataset:
        traced = job.op.traced
        function = job.args.get("function", traced)
        if function is traced and _is_light(job):
            paired = bookkeeping(lambda ids, x: (ids, traced.inlined(x)), traced)
        else:
            paired = reusable(lambda ids, x: (ids, function(x)), "map", function)
        if parallel := parallel_arguments(job):
            unbounded = job.args["use_unbounded_threadpool"]
            return job.input.map(paired, use_unbounded_threadpool=unbounded, **parallel)
        if _is_untimed(job) and function is traced and traced.can_run_inline:
            return inline_map(job.input, paired)
        return job.input.map(paired, synchronous=job.args["synchronous"])


class Scan(Record):
    kind = Kind.SCAN
    order_needs_values = True
    classes = ("_ScanDataset",)
    function = "_scan_func"
    arguments = (Argument("initial_state", as_tensors=True),)
    left_out = {"use_default_device": "no public method changes it"}

    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op | None:
        if is_constant(inputs[0]):  # `Dataset.counter` is made this way
            return Op(dataset, Source(), [])
        return super().describe(dataset, inputs)

    def rebuild(self, job: Job) -> Dataset:
        def step(state: Any, pair: Any) -> Any:
            ids, x = pair
            state, x = job.op.traced((state, x))
            return state, (ids, x)

        return job.input.scan(job.args["initial_state"], as_written(step))


class Filter(Record):
    kind = Kind.FILTER
    ids = Ids.DROP
    traits = (Trait.KEEPS_VALUES, Trait.SPLITS)
    order_needs_values = True
    classes = ("_FilterDataset",)
    method = "filter"
    function = "_predicate"
    left_out = LEGACY_FUNCTION

    def rebuild(self, job: Job) -> Dataset:
        return job.input.filter(_predicate(job))


class TakeWhile(Record):
    kind = Kind.TAKE_WHILE
    ids = Ids.DROP
    traits = (Trait.KEEPS_VALUES,)
    order_needs_values = True
    classes = ("_TakeWhileDataset",)
    function = "_predicate"

    def rebuild(self, job: Job) -> Dataset:
        return job.input.take_while(_predicate(job))


def _predicate(job: Job) -> Any:
    traced = job.op.traced
    if _is_light(job):
        return bookkeeping(lambda _, x: traced.inlined(x), traced)
    return reusable(lambda _, x: traced(x), "filter", traced)


def _is_light(job: Job) -> bool:
    """Setting up a small function takes longer than a preview's calls of it."""
    return _is_untimed(job) and job.op.traced.is_plain


def _is_untimed(job: Job) -> bool:
    """A timed replay has no ids."""
    return job.with_ids or "untimed" in job.args
