"""How one epoch is divided among workers and their replicas, and what that repeats or leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tfdata_playground.engine.plain.identity import Flags
from tfdata_playground.engine.plain.ids import Ints

Policy = Literal["auto", "file", "data", "off", "function"]
"""TensorFlow's four, and `distribute_datasets_from_function`, which neither shards nor splits a batch."""


@dataclass(frozen=True)
class Cluster:
    workers: int = 1
    replicas: int = 1
    """On each worker."""
    policy: Policy | None = None
    """Without one, the pipeline's own."""

    @property
    def size(self) -> int:
        return self.workers * self.replicas


@dataclass(frozen=True)
class Stream:
    """Elements in the order in which they came. Each column has a row for each example."""

    sizes: Ints
    """The examples in each element."""
    ids: Ints
    names: Ints
    """What tells one example from another in every process."""
    labels: Ints | None = None
    complete: bool = True

    @cached_property
    def starts(self) -> Ints:
        return np.concatenate([[0], np.cumsum(self.sizes)])

    def part(self, first: int, end: int) -> "Stream":
        """These elements."""
        rows = slice(*self.starts[np.minimum([first, end], len(self.sizes))])
        labels = None if self.labels is None else self.labels[rows]
        return Stream(self.sizes[first:end], self.ids[rows], self.names[rows], labels, self.complete)


@dataclass(frozen=True)
class Tally:
    """The names of the examples that came too often, and of those that did not come."""

    twice: Ints
    never: Ints

    @classmethod
    def of(cls, parts: Sequence[Stream], due: Stream, everything: Stream) -> "Tally":
        """An example may come as often as it does in `due`, as after a `repeat`, and once in any case."""
        names, counts = np.unique(np.concatenate([part.names for part in parts]), return_counts=True)
        in_order = np.sort(due.names)
        allowed = np.searchsorted(in_order, names, "right") - np.searchsorted(in_order, names)
        return cls(names[counts > np.maximum(1, allowed)], np.setdiff1d(everything.names, names))


@dataclass(frozen=True)
class Deal:
    cluster: Cluster
    """With the policy that was asked for."""
    used: Policy
    """Never "auto"."""
    shares: list[Stream]
    """One for each worker, whose replicas take its elements in turn."""
    alone: Stream
    """The same epoch on one device."""
    everything: Stream
    """As `alone`, with the examples that `drop_remainder` or the end of an endless epoch cuts off."""
    endless: bool = False
    repeats: bool = False
    """Whether an example may be meant to come again, later in the epoch."""
    unseeded: tuple[str, ...] = ()
    """The keys of the stages that shuffle in another way in each process."""
    caveat: str = ""
    """Why real workers may get other examples."""

    @property
    def complete(self) -> bool:
        return all(stream.complete for stream in (*self.shares, self.alone, self.everything))

    @property
    def worker_steps(self) -> list[int]:
        """A worker that ends before the others gets empty batches from then on."""
        return [-(-len(share.sizes) // self.cluster.replicas) for share in self.shares]

    @cached_property
    def sizes(self) -> Ints:
        """By replica and step. If time ran out, for the steps that every worker has reached."""
        each = self.cluster.replicas
        steps = min(
            (len(s.sizes) // each for s in self.shares if not s.complete), default=max(self.worker_steps)
        )
        table = np.zeros((len(self.shares), steps * each), np.int64)
        for row, share in zip(table, self.shares, strict=True):
            row[: len(share.sizes)] = share.sizes[: len(row)]
        return np.concatenate([row.reshape(steps, each).T for row in table])

    def batch(self, replica: int, step: int) -> Stream:
        worker, own = divmod(replica, self.cluster.replicas)
        number = step * self.cluster.replicas + own
        return self.shares[worker].part(number, number + 1)

    @cached_property
    def tally(self) -> Tally:
        """Of an epoch that was not read to its end, it holds only what is certain."""
        found, none = Tally.of(self.shares, self.alone, self.everything), np.zeros(0, np.int64)
        return found if self.complete else Tally(none if self.repeats else found.twice, none)

    @property
    def cut_off(self) -> int:
        """How many examples one device would not get either."""
        return len(np.unique(self.everything.names)) - len(np.unique(self.alone.names))

    def shared(self, worker: int) -> Flags:
        """Which of its examples come too often, because another worker gets them too."""
        names = self.shares[worker].names
        others = [share.names for number, share in enumerate(self.shares) if number != worker]
        return np.isin(names, self.tally.twice) & np.isin(names, np.concatenate([names[:0], *others]))
