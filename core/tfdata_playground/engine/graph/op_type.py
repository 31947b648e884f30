"""What the record of a tf.data op holds. The records need TensorFlow, and are in `engine/ops`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from tfdata_playground.engine.graph.kinds import Argument, Ids, Kind, Trait
from tfdata_playground.engine.source.origins import Dataset

OpT = TypeVar("OpT")
Args = Mapping[str, Any]


@dataclass(frozen=True)
class Rebuild(Generic[OpT]):
    """One op that is being built again. Elements are `(ids, element)`, with `ids` empty if there are none."""

    op: OpT
    inputs: Sequence[Dataset]
    args: Args
    """The op's own, and what an experiment has put in their place or beside them."""
    with_ids: bool
    serial: bool
    """No work goes on in the background, so that one element is under way at a time."""
    scratch: str
    new_ids: Callable[[OpT], Dataset]
    """For a source: the ids of its elements."""
    seeds: Callable[[OpT], tuple[int, int]]
    """For a random op: its seeds, or those that stand in for missing ones."""

    @property
    def input(self) -> Dataset:
        return self.inputs[0]


class OpType(Generic[OpT]):
    kind: ClassVar[Kind]
    ids: ClassVar[Ids] = Ids.KEEP
    traits: ClassVar[tuple[Trait, ...]] = ()

    classes: ClassVar[tuple[str, ...]] = ()
    """The names of TensorFlow's classes for it."""
    function: ClassVar[str] = ""
    """The attribute that holds its traced function."""
    arguments: ClassVar[tuple[Argument, ...]] = ()
    left_out: ClassVar[Mapping[str, str]] = {}
    """The parameters of those classes that a rebuilt op does without, each with the reason."""

    buffer: ClassVar[str] = ""
    """The argument that says how many elements it holds at once."""
    lookahead: ClassVar[str] = ""
    """The argument that says how many elements it reads before it gives one, if that is not `buffer`."""
    amount: ClassVar[str] = ""
    """The argument that counts elements of the whole data, and so shrinks with a sample of it."""
    keep_all: ClassVar[Args] = {}
    """The arguments with which it drops nothing."""
    order_needs_values: ClassVar[bool] = False
    """Whether the values of the elements can affect which of them come out, or in what order."""

    def rebuild(self, job: Rebuild[OpT]) -> Dataset:
        raise NotImplementedError

    def rebuild_on_ids(self, job: Rebuild[OpT]) -> Dataset:
        """For inputs that have no values. It is never asked of an op whose order needs them."""
        return self.rebuild(job)
