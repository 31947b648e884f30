"""Building and reading replays within an experiment's time."""

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.explain import explain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import (
    Op,
    above,
    between,
    carries_data,
    endless,
    id_paths,
    is_constant,
    most_elements,
    upstream,
)
from tfdata_playground.engine.graph.values import is_small
from tfdata_playground.engine.internals.iterators import passes_of
from tfdata_playground.engine.lab.brake import braked, braking
from tfdata_playground.engine.lab.sampling import Sampler
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.ops.buffers import cache_written
from tfdata_playground.engine.replay.replay import Hook, Replay
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.errors import Unfinished, Unsettled

LARGEST_BUFFER = 4_000_000
"""A shuffle reserves its whole buffer at once, whether or not there is data to fill it."""
MOST_PASSES_MADE = 20
"""Any number puts two shuffles out of step, and each pass costs an iterator."""
T = TypeVar("T")
Changes = Mapping[Op, Mapping[str, Any]]


class TooSlow(Unsettled):
    pass


class Broken(Unsettled):
    """The replay raised an error."""

    def __init__(self, error: tf.errors.OpError) -> None:
        super().__init__(Unfinished(f"the pipeline fails: {explain(error.message).rstrip('.')}"))
        self.error = error


@dataclass
class Runs:
    session: Session
    chain: Chain
    time_budget: float
    """The seconds that one run may take."""
    sample_size: int = 256
    """About this many examples have their values looked at, and never more than twice as many."""
    pass_deadline: float | None = None
    """The session's time by which every element is to have been read. `None` if they are not all to be."""
    sampler: Sampler = field(default_factory=Sampler)
    sampling: dict[str, str] = field(default_factory=dict)
    """For each kind of experiment that took a sample, a sentence that says which."""
    doubts: list[str] = field(default_factory=list)
    """Why the rule that is running could have missed a fault."""
    errors: list[tf.errors.OpError] = field(default_factory=list)
    """Those that its replays have raised."""
    measured: dict[Hashable, Any] = field(default_factory=dict)
    """What `once` has measured."""
    in_any_order: bool = False
    """Whether `measured` is shared with copies of the chain whose stages differ only in their order."""

    def once(self, what: Hashable, op: Op, measure: Callable[[], T]) -> T:
        """A measurement of an op's values, which is taken only once. Its doubts are raised each time."""
        key = what, _maps_above(op) if self.in_any_order else op
        if key in self.measured:
            self.doubts += self.measured[key][1]
        else:
            known = len(self.doubts)
            self.measured[key] = measure(), self.doubts[known:]
        result: T = self.measured[key][0]
        return result

    def replay(
        self,
        *changes: Changes,
        kind: Callable[..., Any] = Replay,
        after: Hook | None = None,
        quick: bool = False,
        **options: Any,
    ) -> Any:
        """One that the brake can stop. Later `changes` win.

        A brake costs more than reading a record does. With `quick` there are brakes only above the ops that may
        read for long without giving anything, so the reader must ask for few elements at a time.
        """
        ops = self.chain.ops
        merged = {op: _fitted(op) | _copies_as_one(op) | _as_left_by_script(op, ops) for op in ops}
        for op, change in (item for some in changes for item in some.items()):
            merged[op] |= change
        filtered = {op.inputs[0] for op in ops if op.is_a(Kind.FILTER, Kind.UNIQUE)}
        noted = {op for op, _ in options.get("notes", ())}
        kinds = {op.kind for op in ops}
        # A cache takes its cardinality as a sign that it is full. With ignore_errors, asserting it would loop.
        keep_count = Kind.CACHE in kinds and Kind.IGNORE_ERRORS not in kinds

        holding = (
            Kind.SHUFFLE,
            Kind.SKIP,
            Kind.SHARD,
            Kind.FILTER,
            Kind.UNIQUE,
            Kind.IGNORE_ERRORS,
            Kind.WINDOW,
        )
        guarded = upstream(*(op for op in ops if op.is_a(*holding) and not merged[op].get("left_out")))
        # The brake below a light map also stops the op above it.
        unchanged = [op for op in ops if kind is Replay and not merged[op].keys() & {"left_out", "function"}]
        readers = Counter(source for op in ops for source in op.inputs)
        spared = {op.inputs[0] for op in unchanged if is_light_map(op) and readers[op.inputs[0]] == 1}

        def hook(op: Op, ds: Dataset) -> Dataset:
            ds = after(op, ds) if after else ds
            if op in spared or (quick and op not in guarded):
                return ds
            working = ds.element_spec[1] != () or op in noted
            if not working or not (op in filtered or op.is_a(Kind.MAP, Kind.SCAN, Kind.OPAQUE, Ids.RECORDS)):
                return ds
            count = int(ds.cardinality()) if keep_count else -2
            return (
                braked(ds).apply(tf.data.experimental.assert_cardinality(count)) if count > 0 else braked(ds)
            )

        return self.session.replay(self.chain, kind, after=hook, changes=merged, **options)

    def read(self, dataset: Dataset, share: float = 1, errors: bool = False) -> Generator[Any, None, None]:
        """Its elements, for this share of the time budget. With `errors`, an error is given like an element."""
        self.session.check()
        with braking(min(self.time_budget * share, self.session.remaining)) as stopped:
            iterator = iter(dataset)
            while not stopped.is_set():
                try:
                    element = next(iterator, None)
                except tf.errors.OpError as error:
                    if not (errors or stopped.is_set()):
                        self.errors.append(error)
                        raise Broken(error) from None
                    element = error
                self.session.check()
                if not stopped.is_set():
                    if element is None:
                        return
                    yield element
        self.session.check()
        raise TooSlow(
            Unfinished(
                f"its experiment needs more than {self.time_budget * share:g} s or too much memory. "
                "--seconds gives it longer"
            )
        )


def is_light_map(op: Op) -> bool:
    """It does a little arithmetic, which costs less than handing its element on."""
    if not (op.is_a(Kind.MAP) and op.traced.is_plain):
        return False
    return is_small(op.traced.input_spec) and is_small(op.dataset.element_spec)


def _maps_above(op: Op) -> Hashable:
    """What decides the values of a sample there. Samples are read with no shuffling."""
    passing = (Kind.SHUFFLE, Kind.PREFETCH, Kind.OPTIONS)
    in_memory = [each for each in above(op, Kind.CACHE) if not each.args["filename"]]
    return tuple(
        (each.key, each.kind) for each in upstream(op) if not (each.is_a(*passing) or each in in_memory)
    )


def unshuffled(end: Op) -> dict[Op, dict[str, Any]]:
    """Changes that leave no shuffle buffer to fill before `end`'s first element."""
    return {shuffle: {"buffer_size": 1} for shuffle in above(end, Kind.SHUFFLE)}


def without_endless_repeats(end: Op) -> dict[Op, dict[str, Any]]:
    """Changes with which an endless `end` goes through its data once, in its own order."""
    repeats = above(end, Kind.REPEAT) if endless(end) else []
    return {op: {"count": 1} for op in repeats if op.args["count"] < 0 and not is_constant(op)}


def one_pass(end: Op, main_side: bool = False) -> dict[Op, dict[str, Any]]:
    """Changes with which `end` gives each of its examples once, soon and in little memory, in whatever order.

    With `main_side`, an endless zip ends with that side, and its others need not have been read whole.
    """
    changes: dict[Op, dict[str, Any]] = {}
    for op in dict.fromkeys(op for path in id_paths(end) for op in path):
        cuts = list(filter(_cuts_data, between(op, end, Kind.TAKE, Kind.SKIP, Kind.SHARD, Kind.ZIP)))
        cuts = [cut for cut in cuts if not (main_side and cut.is_a(Kind.ZIP) and endless(cut))]
        if op.is_a(Kind.SHUFFLE) and not cuts:
            changes[op] = {"left_out": True}
        elif op.is_a(Kind.REPEAT) and op.args["count"] and not is_constant(op):
            if all(cut.is_a(Kind.TAKE) for cut in cuts):  # a later pass would give a take nothing new
                changes[op] = {"count": 1}
        elif op.is_a(Kind.CACHE) and not cache_written(op.args["filename"]):
            changes[op] = {"left_out": True}
    return changes


def _cuts_data(op: Op) -> bool:
    return not op.is_a(Kind.ZIP) or all(map(carries_data, op.inputs))


def _as_left_by_script(op: Op, ops: Sequence[Op]) -> dict[str, Any]:
    """Two shuffles with one seed are out of step once the script has read one of them more often."""
    if not op.is_a(Kind.SHUFFLE) or op.args["seed"] == op.args["seed2"] == 0:
        return {}
    seeds = op.args["seed"], op.args["seed2"]
    twins = [
        each for each in ops if each.is_a(Kind.SHUFFLE) and (each.args["seed"], each.args["seed2"]) == seeds
    ]
    apart = [each for each in twins if each is op or not (each in upstream(op) or op in upstream(each))]
    return {
        "passes_made": min(
            MOST_PASSES_MADE, passes_of(op.dataset) - min(passes_of(each.dataset) for each in apart)
        )
    }


def _copies_as_one(op: Op) -> dict[str, Any]:
    return {"keeps_id": True} if op.is_a(Ids.RECORDS) and op.traced.makes_copies else {}


def _fitted(op: Op) -> dict[str, Any]:
    if not op.is_a(Kind.SHUFFLE) or op.args["buffer_size"] <= LARGEST_BUFFER:
        return {}
    available = most_elements(op.inputs[0])
    return {"buffer_size": max(1, int(available)) if available < LARGEST_BUFFER else LARGEST_BUFFER}
