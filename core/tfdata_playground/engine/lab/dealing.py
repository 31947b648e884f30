"""Dealing one epoch to workers. Each reads a replay of its own, with its own draw for every missing seed."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.explain import explain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.labels import label_origin
from tfdata_playground.engine.graph.ops import (
    Op,
    above,
    carries_data,
    endless,
    id_paths,
)
from tfdata_playground.engine.graph.usage import Strategy
from tfdata_playground.engine.internals import bookkeeping, distributing, inline_map, raw_dataset
from tfdata_playground.engine.lab.orders import content_of, in_stored_order, labels_are_slow
from tfdata_playground.engine.lab.runs import Broken, Changes, Runs, TooSlow, without_endless_repeats
from tfdata_playground.engine.ops.pairs import to_variant
from tfdata_playground.engine.plain.dealing import Cluster, Deal, Policy, Stream
from tfdata_playground.engine.plain.ids import RECORD_MASK, Ints
from tfdata_playground.engine.replay.id_replay import CHUNK, IdReplay, Tag
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.errors import PlaygroundError, TooFewFiles, Unsettled
from tfdata_playground.limits import MAX_DEALT

FILE_READERS = ("TFRecordDataset", "TextLineDataset", "FixedLengthRecordDataset", "ArrayRecordDataset")
NOT_BATCHED = (
    "tf.distribute splits each batch among the GPUs, and no stage here makes batches whose examples can be followed. "
    "End the chain with a batch."
)


class _WorkerReplay(IdReplay):
    """Sharding by file is done here, because the ids beside the files hide them from TensorFlow's rewrite."""

    def __init__(self, *args: Any, readers: Sequence[Op], shard: tuple[int, int], **options: Any) -> None:
        super().__init__(*args, **options)
        self._shard = shard
        self._shuffles = {reader: above(reader, Kind.SHUFFLE) for reader in readers}

    def apply(self, op: Op, inputs: Sequence[Dataset]) -> Dataset:
        """As the rewrite does, it takes out every shuffle of the files, and puts the first back below the shard."""
        if any(op in shuffles for shuffles in self._shuffles.values()):
            self.lanes[op] = self.lanes[op.inputs[0]]
            return inputs[0]
        if op not in self._shuffles:
            return super().apply(op, inputs)
        files = raw_dataset(
            tf.raw_ops.ShardDataset,
            inputs[0].element_spec,
            input_dataset=to_variant(inputs[0]),
            num_shards=self._shard[0],
            index=self._shard[1],
            require_non_empty=True,
        )
        for shuffle in self._shuffles[op][:1]:
            files = super().apply(shuffle, [files])
        return super().apply(op, [files])


class Dealer:
    def __init__(self, runs: Runs, end: Op, strategy: Strategy, labels: bool = False) -> None:
        self._runs, self._strategy = runs, strategy
        self._chain = Chain({"": runs.chain.closed.by_key[end.key].op})
        self._labels = labels and not labels_are_slow(self._chain)
        self._deadline = runs.session.elapsed + runs.time_budget
        if not carries_data(end):
            raise Unsettled("it holds no examples, only random numbers")

    def deal(self, cluster: Cluster) -> Deal:
        end = self._chain.end
        cluster = replace(cluster, policy=cluster.policy or self._own_policy())
        used = self._used(cluster)
        if used != "function" and cluster.size > 1 and not end.batch_dims:
            raise Unsettled(NOT_BATCHED)
        by_hand = replace(cluster, workers=1) if used == "function" else None
        alone, everything = self.epoch(by_hand, share=2 / (cluster.workers + 2))
        most: float = math.inf
        if endless(end):  # a function's batches are each for one replica, and the others for a whole step
            most = max(1, len(alone.sizes) // (cluster.size if by_hand else 1)) * cluster.replicas
        try:
            shares = [
                self.read(self._on_worker(cluster, used, worker), 1 / (cluster.workers - worker), most)
                for worker in range(cluster.workers)
            ]
        except Broken as broken:
            if "FILE based sharding" not in broken.error.message:
                raise
            self._runs.errors.remove(broken.error)  # the pipeline itself does not fail
            raise TooFewFiles(
                f"TensorFlow raises an error on {cluster.workers} workers: it shards by file, and there are fewer "
                "files than workers. Write more files, or choose the policy DATA."
            ) from None
        if by_hand and cluster.workers == 1 and distributing.has_static_shapes(end.dataset):
            shares = [shares[0].part(0, len(shares[0].sizes) // cluster.replicas * cluster.replicas)]
        shuffles = above(end, Kind.SHUFFLE)
        loose = [
            op.key
            for op in shuffles
            if op.args["seed"] == op.args["seed2"] == 0 or self._unseeded_by_keras(op)
        ]
        finite = [op for op in above(end, Kind.REPEAT) if op.args["count"] > 1]
        return Deal(
            cluster,
            used,
            shares,
            alone,
            everything,
            endless(end),
            bool(finite or above(end, Ids.MERGE)),
            tuple(loose),
            self._caveat(cluster, used),
        )

    def epoch(self, by_hand: Cluster | None = None, share: float = 1) -> tuple[Stream, Stream]:
        """On one device, and with nothing cut off. An endless epoch has the whole batches that one pass would fill."""
        chain, changes = self._as_built(by_hand, 0)
        uncut: dict[Op, dict[str, Any]] = {
            op: {"drop_remainder": False}
            for op in above(chain.end, Kind.BATCH, Kind.PADDED_BATCH)
            if op.args["drop_remainder"]
        }
        uncut |= without_endless_repeats(chain.end)
        everything = self.read(self.ids(chain, 0, changes, uncut), share / 2 if uncut else share)
        if not uncut:
            return everything, everything
        most = math.inf
        if endless(chain.end):
            most = max(1, len(everything.ids) // everything.sizes.max(initial=1))
        return self.read(self.ids(chain, 0, changes), share / 2, most), everything

    def in_process(self, process: int) -> Dataset:
        """As `ids`, for the pipeline as it stands."""
        return self.ids(self._chain, process)

    def ids(
        self, chain: Chain, process: int, *changes: Changes, readers: Sequence[Op] = (), workers: int = 1
    ) -> Dataset:
        """Its elements are dicts with an id for each example, and perhaps a digest and a label."""
        end, runs = chain.end, replace(self._runs, chain=chain)
        replay = runs.replay(
            {op: self._unseeded_by_keras(op) for op in above(end, Kind.SHUFFLE)},
            *changes,
            kind=_WorkerReplay,
            process=process,
            ends=[end],
            notes=self._notes(end),
            readers=readers,
            shard=(workers, process),
        )
        built = replay.build(end)
        lanes = tuple((name, replay.lanes[end].index(name)) for name in dict.fromkeys(replay.lanes[end]))

        def pick(ids: tuple[Any, ...], _: Any) -> dict[str, Any]:
            return {name: tf.cast(ids[place], tf.int64) for name, place in lanes}

        return replay.finish(inline_map(built, bookkeeping(pick, lanes)))

    def read(self, ids: Dataset, share: float = 1, most: float = math.inf) -> Stream:
        """Up to `most` elements, in this share of the time that is left."""
        return self.gather(in_chunks(ids.take(int(most)) if most < math.inf else ids, CHUNK), share)

    def gather(self, chunks: Any, share: float = 1) -> Stream:
        """`chunks` are from `in_chunks`, or an iterator over that."""
        columns: dict[str, list[Ints]] = {
            name: [np.zeros(0, np.int64)] for name in ("size", *chunks.element_spec)
        }
        left = max(0, self._deadline - self._runs.session.elapsed) / self._runs.time_budget
        count, complete = 0, False
        with (
            contextlib.suppress(TooSlow),
            contextlib.closing(self._runs.read(chunks, share * left)) as reading,
        ):
            for chunk in reading:
                present = chunk["id"].numpy() >= 0
                columns["size"].append(present.reshape(len(present), -1).sum(axis=1))
                for name, lane in chunk.items():
                    columns[name].append(lane.numpy()[present])
                if (count := count + int(present.sum())) > MAX_DEALT:
                    break
            else:
                complete = True
        found = {name: np.concatenate(parts) for name, parts in columns.items()}
        names = found.get("digest", found["id"])
        if "digest" in found and in_stored_order(
            self._chain.end
        ):  # the digest is of the file, for all of its records
            names = names + (found["id"] & RECORD_MASK)
        return Stream(found["size"], found["id"], names, found.get("label"), complete)

    def _unseeded_by_keras(self, shuffle: Op) -> dict[str, int]:
        """Without a seed, a utility draws one from NumPy in each process, and shuffles its whole list with it."""
        if (
            not shuffle.utility
            or shuffle.utility.arguments.get("seed", 0) is not None
            or self._strategy.seeds_python
        ):
            return {}
        return {
            "seed": 0,
            "seed2": 0,
            "buffer_size": max(shuffle.args["buffer_size"], shuffle.inputs[0].cardinality),
        }

    def _notes(self, end: Op) -> list[tuple[Op, Tag]]:
        """An id is a place in a source, which says nothing if that reorders itself or each worker has its own."""
        label = label_origin(end) if self._labels else None
        notes = [(label[0], Tag("label", label[1]))] if label else []
        if not in_stored_order(end):
            return notes + [(op, Tag("digest")) for path in id_paths(end) if (op := content_of(path))]
        return notes + [(path[0], Tag("digest")) for path in id_paths(end) if self._strategy.build]

    def _caveat(self, cluster: Cluster, used: Policy) -> str:
        if cluster.workers == 1:
            return ""
        if used == "off" and above(self._chain.end, Kind.SHARD):
            return (
                "every worker has the same index in shard, so choose the policy function to give each its own"
            )
        if self._strategy.python_shuffle and not self._strategy.build:
            place = self._strategy.python_shuffle
            return f"the script ran once, but each real worker would shuffle in its own way at {place}"
        return ""

    def _own_policy(self) -> Policy:
        if self._strategy.build:
            return "function"
        own = self._chain.dataset.options().experimental_distribute.auto_shard_policy
        if own == tf.data.experimental.AutoShardPolicy.HINT:
            raise Unsettled("the sharding policy HINT cannot be followed. Choose another policy.")
        policy: Policy = own.name.lower()
        return policy

    def _used(self, cluster: Cluster) -> Policy:
        """TensorFlow's own rewrite is tried on the real Dataset."""
        assert cluster.policy is not None
        if cluster.policy not in ("auto", "file"):
            return cluster.policy
        try:
            distributing.sharded_by_file(self._chain.dataset)
        except tf.errors.NotFoundError:
            if cluster.policy == "auto":
                return "data"
            raise PlaygroundError(
                "TensorFlow refuses the policy FILE, because not all of this pipeline's elements come from a reader "
                "of files, such as TFRecordDataset. Choose DATA or AUTO."
            ) from None
        except tf.errors.OpError as error:
            raise PlaygroundError(f"TensorFlow cannot shard it: {explain(error.message)}") from None
        return "file"

    def _as_built(self, by_hand: Cluster | None, worker: int) -> tuple[Chain, Changes]:
        """Without a function of a script's, the chain is taken for one, and each shard gets the worker's numbers."""
        if by_hand is None:
            return self._chain, {}
        if self._strategy.build:
            return self._strategy.build(by_hand, worker, self._strategy.changes), {}
        numbers = {"num_shards": by_hand.workers, "index": worker}
        return self._chain, dict.fromkeys(above(self._chain.end, Kind.SHARD), numbers)

    def _on_worker(self, cluster: Cluster, used: Policy, worker: int) -> Dataset:
        chain, changes = self._as_built(cluster if used == "function" else None, worker)
        readers = _file_readers(chain.end) if used == "file" else []
        ids = self.ids(chain, worker, changes, readers=readers, workers=cluster.workers)
        if used == "function" or cluster.size == 1:
            return ids
        context = tf.distribute.InputContext(cluster.workers, worker, cluster.size)
        dealt = distributing.on_worker(
            distributing.with_policy(ids, "data" if used == "data" else "off"), chain.dataset, context
        )
        dealt._playground_replay = ids  # see `Replay.finish`
        return dealt


def in_chunks(ids: Dataset, size: int) -> Dataset:
    """Padding keeps an empty batch, which has no example to stand for it."""
    return ids.padded_batch(size, padding_values=tf.constant(-1, tf.int64))


def _file_readers(op: Op) -> list[Op]:
    """On each way up from `op`, the first stage that opens files."""
    if op.is_a(Ids.RECORDS) and any(name.startswith(FILE_READERS) for name in op.traced.dataset_ops):
        return [op]
    if not op.inputs or op.is_a(Kind.OPAQUE):
        raise Unsettled(f"TensorFlow shards it by file inside {op.name}, where the files cannot be followed")
    return [reader for source in op.inputs for reader in _file_readers(source)]
