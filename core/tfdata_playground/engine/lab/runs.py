"""Building and reading replays within an experiment's time."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.explain import explain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, most_elements
from tfdata_playground.engine.lab.brake import braked, braking
from tfdata_playground.engine.lab.sampling import Sampler
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.replay.replay import Hook, Replay
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.errors import Unsettled

LARGEST_BUFFER = 4_000_000
"""A shuffle reserves its whole buffer at once, whether or not there is data to fill it."""
Changes = Mapping[Op, Mapping[str, Any]]


class TooSlow(Unsettled):
    pass


class Broken(Unsettled):
    """The replay raised an error."""

    def __init__(self, error: tf.errors.OpError) -> None:
        super().__init__(f"the pipeline fails: {explain(error.message).rstrip('.')}")
        self.error = error


@dataclass
class Runs:
    session: Session
    chain: Chain
    time_budget: float
    """The seconds that one run may take."""
    sampler: Sampler = field(default_factory=Sampler)
    sampling: dict[str, str] = field(default_factory=dict)
    """For each kind of experiment that took a sample, a sentence that says which."""

    def replay(
        self, *changes: Changes, kind: Callable[..., Any] = Replay, after: Hook | None = None, **options: Any
    ) -> Any:
        """One that the brake can stop. Later `changes` win."""
        ops = self.chain.ops
        merged = {op: _fitted(op) for op in ops}
        for op, change in (item for some in changes for item in some.items()):
            merged[op] |= change
        filtered = {op.inputs[0] for op in ops if op.is_a(Kind.FILTER, Kind.UNIQUE)}
        noted = {op for op, _ in options.get("notes", ())}
        kinds = {op.kind for op in ops}
        # A cache takes its cardinality as a sign that it is full. With ignore_errors, asserting it would loop.
        keep_count = Kind.CACHE in kinds and Kind.IGNORE_ERRORS not in kinds

        def hook(op: Op, ds: Dataset) -> Dataset:
            ds = after(op, ds) if after else ds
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
                        raise Broken(error) from None
                    element = error
                self.session.check()
                if not stopped.is_set():
                    if element is None:
                        return
                    yield element
        self.session.check()
        raise TooSlow(
            f"its experiment needs more than {self.time_budget * share:g} s or too much memory. "
            "--seconds gives it longer"
        )


def unshuffled(end: Op) -> dict[Op, dict[str, Any]]:
    """Changes that leave no shuffle buffer to fill before `end`'s first element."""
    return {shuffle: {"buffer_size": 1} for shuffle in above(end, Kind.SHUFFLE)}


def _fitted(op: Op) -> dict[str, Any]:
    if not op.is_a(Kind.SHUFFLE) or op.args["buffer_size"] <= LARGEST_BUFFER:
        return {}
    available = most_elements(op.inputs[0])
    return {"buffer_size": max(1, int(available)) if available < LARGEST_BUFFER else LARGEST_BUFFER}
