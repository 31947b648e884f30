"""Building a pipeline again, with an id beside every element.

A replay is fresh: its shuffles are at epoch 1 and its caches are empty. Its elements are `(ids, element)`,
where `ids` has one tensor for each source that was zipped in. Ids attach at the source, before any shuffle,
and pass around the user's functions. Each op's record in `engine/ops` says how they pass through it.
"""

import contextlib
import zlib
from collections.abc import Callable, Mapping, Sequence

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.op_type import Args, Rebuild
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.internals import copy_of_options, naming
from tfdata_playground.engine.ops.pairs import count_from
from tfdata_playground.engine.plain.ids import RECORD_BITS, SOURCE_SHIFT
from tfdata_playground.engine.source.origins import Dataset

Hook = Callable[[Op, Dataset], Dataset]
SOURCES = 1 << (63 - SOURCE_SHIFT)
"""How many sources an id has room for."""


class Replay:
    def __init__(
        self,
        chain: Chain,
        scratch: str,
        salt: int | None,
        *,
        after: Hook | None = None,
        ids: bool = True,
        serial: bool = False,
        changes: Mapping[Op, Args] = {},
    ) -> None:
        """`after` may change each op's output. `salt` stands in for missing seeds, so that replays agree.

        `serial` leaves out all background work: one element is then under way at a time.
        `changes` replaces arguments of ops. With `left_out`, an op hands its input on.
        """
        self._chain = chain
        self._scratch = scratch
        self._salt = salt
        self._after = after
        self._ids = ids
        self._serial = serial
        self._changes = changes
        self._built: dict[Op, Dataset] = {}

    def build(self, op: Op) -> Dataset:
        """An op that two others read is built once, as it was: sharing a shuffle changes results."""
        if op not in self._built:
            inputs = [] if op.is_a(Kind.OPAQUE) else list(map(self.build, self._as_run(op).inputs))
            with contextlib.nullcontext() if self._ids else naming(op.origin):
                dataset = self.apply(op, inputs)
            self._built[op] = self._after(op, dataset) if self._after else dataset
        return self._built[op]

    def apply(self, op: Op, inputs: Sequence[Dataset]) -> Dataset:
        job = self._job(op, inputs)
        return job.input if job.args.get("left_out") else job.op.type.rebuild(job)

    def finish(self, dataset: Dataset, end: Op | None = None) -> Dataset:
        """Apply the pipeline's own options. They matter: fusing shuffle with repeat changes epoch 2."""
        options = copy_of_options((end or self._chain.end).dataset)
        if self._ids:  # nothing may run ahead of the probe, or spread its bookkeeping over threads
            options.experimental_optimization.inject_prefetch = False
            options.experimental_optimization.map_parallelization = False
            options.experimental_optimization.map_and_batch_fusion = False
        finished = dataset.with_options(options)
        # A Python callback lives as long as its Dataset object, which a raw op below it does not hold on to.
        finished._playground_replay = self
        return finished

    def _as_run(self, op: Op) -> Op:
        """An op inside a reader runs there, unless an experiment puts a function in its place or leaves it out."""
        taken_out = {"function", "left_out"} & self._changes.get(op, {}).keys()
        return op if taken_out else op.as_reader or op

    def _job(self, op: Op, inputs: Sequence[Dataset]) -> Rebuild[Op]:
        as_run = self._as_run(op)
        args = {**as_run.args, **self._changes.get(op, {})}
        return Rebuild(
            as_run, inputs, args, self._ids, self._serial, self._scratch, self._new_ids, self._seeds
        )

    def _new_ids(self, op: Op) -> Dataset:
        sources = [other for other in self._chain.ops if other.is_a(Ids.START)]
        stride = self._changes.get(op, {}).get("stride", 1)
        return count_from((sources.index(op) % SOURCES) << SOURCE_SHIFT, stride << RECORD_BITS)

    def _seeds(self, op: Op) -> tuple[int, int]:
        """By stage, so that a changed copy of the pipeline draws the same. Two zeros mean no seed."""
        if self._salt is None:
            return 0, 0
        in_stage = [other for other in self._chain.ops if other.key == op.key]
        return self._salt, zlib.crc32(f"{op.key} {in_stage.index(op)}".encode()) + 1
