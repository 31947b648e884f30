"""A built Dataset as a graph of ops. Reading the graph needs no TensorFlow."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfdata_playground.engine.graph.kinds import Ids, Kind, Selector, Trait
from tfdata_playground.engine.graph.op_type import OpType
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.plain.specs import INFINITE, Form
from tfdata_playground.engine.source.origins import Dataset, Origin, UtilityCall

if TYPE_CHECKING:
    from tfdata_playground.engine.internals import Traced


@dataclass(eq=False)
class Op:
    """One node of a built Dataset, with its arguments as plain values."""

    dataset: Dataset
    type: OpType["Op"]
    inputs: list["Op"]
    args: dict[str, Any] = field(default_factory=dict)
    function: "Traced | None" = None
    origin: Origin | None = None
    key: str = ""
    name: str = ""
    """`key` and `name` are those of the stage that it is part of."""
    hidden: frozenset[Kind] = frozenset()
    """What is done inside it where no experiment can look. `OPAQUE` stands for anything."""
    inside: str = ""
    """The key of the `interleave` or `flat_map` whose function made it."""
    form: Form = ""
    as_reader: "Op | None" = None
    """For such an op, and for that reader: the reader of the outer elements, with its function ending here."""

    @property
    def kind(self) -> Kind:
        return self.type.kind

    def is_a(self, *selectors: Selector) -> bool:
        """Whether any of them describes it."""
        own = (self.type.kind, self.type.ids, *self.type.traits)
        return any(selector in own for selector in selectors)

    @property
    def traced(self) -> "Traced":
        assert self.function is not None
        return self.function

    @property
    def site(self) -> Site | None:
        return self.origin.sites[0] if self.origin and self.origin.sites else None

    @property
    def utility(self) -> UtilityCall | None:
        """The call of a Keras function that built it, among others."""
        return self.origin.utility if self.origin else None

    @property
    def is_parallel(self) -> bool:
        return self.args.get("num_parallel_calls") is not None

    @cached_property
    def cardinality(self) -> int:
        return int(self.dataset.cardinality())

    @cached_property
    def batch_dims(self) -> int:
        source = main_input(self)
        if source is None or self.is_a(Ids.START, Ids.RECORDS, Ids.WINDOW):
            return 0
        if self.is_a(Ids.BATCH):
            return source.batch_dims + 1
        if self.is_a(Kind.UNBATCH):
            return max(0, source.batch_dims - 1)
        return source.batch_dims


def upstream(*ends: Op, stop_at: tuple[Kind, ...] = ()) -> list[Op]:
    """These ops and all that lead to them, each after its inputs."""
    found: dict[Op, None] = {}

    def visit(op: Op) -> None:
        if op not in found:
            for source in () if op.kind in stop_at else op.inputs:
                visit(source)
            found[op] = None

    for end in ends:
        visit(end)
    return list(found)


def above(end: Op, *selectors: Selector) -> list[Op]:
    """The selected ops that the data passes on its way to `end`, as far as they can be replayed."""
    return [op for op in upstream(end, stop_at=(Kind.OPAQUE,)) if op.is_a(*selectors) and carries_data(op)]


def main_path(end: Op) -> list[Op]:
    """From the op where `end`'s ids begin, down to `end`."""
    path = [end]
    while not path[-1].is_a(Kind.OPAQUE) and (source := main_input(path[-1])):
        path.append(source)
    return path[::-1]


def between(op: Op, end: Op, *selectors: Selector) -> list[Op]:
    """The selected ops that `op`'s elements pass on their way to `end`."""
    reached = {op}
    for other in upstream(end):
        if not reached.isdisjoint(other.inputs):
            reached.add(other)
    return [other for other in above(end, *selectors) if other is not op and other in reached]


def id_paths(end: Op) -> list[list[Op]]:
    """Each way by which an id can come to `end`."""
    path = main_path(end)
    join = next((op for op in reversed(path) if op.is_a(Ids.MERGE)), None)
    if join is None:
        return [path]
    below = path[path.index(join) :]
    return [[*branch, *below] for side in filter(carries_data, joined(join)) for branch in id_paths(side)]


def carries_data(op: Op) -> bool:
    """False for random seeds and counters, and for what is made from nothing else."""
    while len(op.inputs) == 1:
        op = op.inputs[0]
    return any(map(carries_data, op.inputs)) if op.inputs else not op.is_a(Ids.NONE)


def splits_elements(op: Op) -> bool:
    """Whether an op makes several examples of one element, as a reader does of a file name."""
    return op.is_a(Ids.RECORDS) or (op.is_a(Kind.UNBATCH) and not op.inputs[0].batch_dims)


def main_input(op: Op) -> Op | None:
    """The input whose ids an op's elements go by."""
    if len(op.inputs) < 2:
        return next(iter(op.inputs), None)
    sides = (
        joined(op)[::-1] if op.name == "rejection_resample" else joined(op)
    )  # it zips its estimates on first
    return min(sides, key=lambda source: (not carries_data(source), is_constant(source)))


def joined(op: Op) -> list[Op]:
    """Its inputs, without one that only chooses among them."""
    return op.inputs[1:] if op.is_a(Kind.CHOOSE) else op.inputs


def zip_sides(op: Op) -> list[Op]:
    """A zip's inputs in the order of their ids: the main one first."""
    return [op.inputs[place] for place in zip_places(op)]


def zip_places(op: Op) -> list[int]:
    """Where those stand among its inputs, in which one op may stand twice."""
    main = op.inputs.index(main_input(op) or op.inputs[0])
    return [main, *(place for place in range(len(op.inputs)) if place != main)]


def room(op: Op) -> float:
    """The elements that a cache, a shuffle or a prefetch can hold. AUTOTUNE starts with one."""
    size: float = op.args.get("buffer_size", math.inf)
    if size < 0:  # as for `shuffle(ds.cardinality())`, where that is unknown
        return 1 if op.is_a(Kind.PREFETCH) else math.inf
    return size


def cache_behind(op: Op) -> Op | None:
    """The cache in memory whose very tensors it gives, if there is one."""
    while op.is_a(Trait.KEEPS_VALUES) and not op.is_a(Kind.CACHE, Ids.BATCH):
        op = op.inputs[0]
    return op if op.is_a(Kind.CACHE) and not op.args["filename"] else None


def different_among(held: float, op: Op) -> float:
    """How many of these elements of an op take memory of their own. A repeat below a cache makes no copies."""
    cache = cache_behind(op)
    return cache.cardinality if cache and 0 <= cache.cardinality < held else held


def is_constant(op: Op) -> bool:
    """One element, repeated."""
    return op.is_a(Kind.REPEAT) and op.inputs[0].is_a(Kind.SOURCE) and op.inputs[0].cardinality == 1


def most_elements(op: Op) -> float:
    """An upper bound on an op's elements: infinity if endless, NaN if nothing is known."""
    cardinality = op.cardinality
    if cardinality >= 0 or cardinality == INFINITE:
        return math.inf if cardinality == INFINITE else cardinality
    if op.is_a(Kind.TAKE) and op.args["count"] >= 0:
        return float(op.args["count"])
    source = main_input(op)
    if source is None:
        return math.nan
    bound = most_elements(source)
    return math.nan if op.is_a(Trait.MULTIPLIES) and bound != math.inf else bound


def endless(op: Op) -> bool:
    return most_elements(op) == math.inf


def gives_up_order(op: Op, end: Op) -> bool:
    """Whether its parallel calls may hand on elements as they become ready. `end` has the options."""
    if not op.is_parallel:
        return False
    if op.args["deterministic"] is None:
        return end.dataset.options().deterministic is False
    return not op.args["deterministic"]


def gets_a_prefetch(end: Op) -> bool:
    """TensorFlow adds one at the end, unless the options forbid it."""
    options = end.dataset.options()
    return (
        options.experimental_optimization.inject_prefetch is not False
        and options.autotune.enabled is not False
    )


def last_working(end: Op) -> Op:
    return next((op for op in reversed(main_path(end)) if not op.is_a(Kind.OPTIONS, Kind.SAME)), end)
