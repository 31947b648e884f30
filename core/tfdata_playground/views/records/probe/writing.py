"""Writing records with TensorFlow's writer, reading them back, and comparing them with loose files."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import google_crc32c
import tensorflow as tf

from tfdata_playground.engine.graph.ops import endless
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.engine.plain.task import Task, answer
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.tfrecord.framing import OVERHEAD
from tfdata_playground.tfrecord.paths import shard_name
from tfdata_playground.tfrecord.streams import tensorflow_name
from tfdata_playground.views.records.probe.encoding import Encoder
from tfdata_playground.views.records.probe.rates import BATCH, examples_per_second
from tfdata_playground.views.records.request import Sharding, WriteExample, WriteShards, Written, WrittenShard

TRIAL_EXAMPLES, TRIAL_BYTES, TRIAL_SECONDS = 5_000, 50_000_000, 6
LOOSE_FILES, LOOSE_BYTES, BATCH_BYTES = 1_000, 50_000_000, 8_000_000
CYCLE, MOST_CLASSES = 4, 10_000


@answer.register
def write_example(request: WriteExample, task: Task) -> bytes:
    namespace: dict[str, Any] = {}
    exec(request.source, namespace)
    namespace["write"](str(path := Path(task.scratch, "example")))
    return path.read_bytes()


@dataclass
class Spool:
    """The records in one file, because how many go into each shard is known only at the end."""

    file: BinaryIO
    ends: list[int] = field(default_factory=lambda: [0])
    labels: list[str | None] = field(default_factory=list)
    checksums: int = 0

    def add(self, record: bytes, label: str | None) -> None:
        self.ends.append(self.ends[-1] + self.file.write(record))
        self.labels.append(label)
        self.checksums += google_crc32c.value(record)

    def records(self, numbers: Iterable[int]) -> Iterator[bytes]:
        for number in numbers:
            self.file.seek(self.ends[number])
            yield self.file.read(self.ends[number + 1] - self.ends[number])


@answer.register
def write_shards(request: WriteShards, session: Session) -> Written:
    chain = checked_chain(session)
    if endless(chain.end):
        raise PlaygroundError(
            "the chain never ends, so it cannot be written. Give repeat a count, or add take."
        )
    dataset = session.untouched(chain)
    try:
        for _ in range(chain.end.batch_dims):
            dataset = dataset.unbatch()
    except (TypeError, ValueError):
        raise PlaygroundError(
            "a part of its batches has no batch axis. Write the chain without batch."
        ) from None
    return write_dataset(dataset, request, session)


def write_dataset(dataset: Dataset, request: WriteShards, task: Task) -> Written:
    encoder = Encoder(dataset.element_spec, request.parts, request.sharding.images)
    destination = request.destination or Destination(Path(task.scratch, "trial"))
    with destination.staged() as folder, folder.with_name("spool").open("w+b") as file:
        spool, whole, expected = Spool(file), True, int(dataset.cardinality())
        for count, element in enumerate(dataset):
            if request.destination is None and (
                count == TRIAL_EXAMPLES
                or spool.ends[-1] > TRIAL_BYTES
                or (count and task.elapsed > TRIAL_SECONDS)
            ):
                whole = False
                break
            spool.add(*encoder(element))
            destination.require_room(spool.ends[-1] + OVERHEAD * (count + 1))
            task.advance(0.8 * count / expected if expected > 0 else 0)
        if not spool.labels:
            raise PlaygroundError("nothing comes out of the chain, so there is nothing to write.")
        folder.mkdir()
        shards = list(_shards(spool, folder, request, task))
        read_back = _interleaved(folder, request.sharding)
        _verify(read_back, spool, task)
        disk_bytes, rates = _against_loose_files(read_back, spool, folder, task)
    kept = destination.path if request.destination else None
    return Written(kept, shards, whole, encoder.keys, disk_bytes, rates)


def _shards(spool: Spool, folder: Path, request: WriteShards, task: Task) -> Iterator[WrittenShard]:
    sharding = request.sharding
    total, count = len(spool.labels), sharding.shards
    classed = None not in spool.labels and len(set(spool.labels)) <= min(MOST_CLASSES, max(20, total // 2))
    for number in range(count):
        run = range(-(-number * total // count), -(-(number + 1) * total // count))
        numbers, path = (
            range(number, total, count) if sharding.dealt else run,
            folder / shard_name(request.prefix, number, count),
        )
        with tf.io.TFRecordWriter(str(path), tensorflow_name(sharding.compression)) as writer:
            for record in spool.records(numbers):
                writer.write(record)
                task.advance(0.8 + 0.1 * number / count)
        classes = Counter(str(spool.labels[n]) for n in numbers if classed)
        yield WrittenShard(path.name, len(numbers), path.stat().st_size, classes)


def _interleaved(folder: Path, sharding: Sharding) -> Dataset:
    literal = "".join(f"\\{letter}" if letter in "*?[]\\" else letter for letter in folder.as_posix())
    files = tf.data.Dataset.list_files(f"{literal}/*", shuffle=False)
    compression = tensorflow_name(sharding.compression)
    return files.interleave(lambda path: tf.data.TFRecordDataset(path, compression), cycle_length=CYCLE)


def _batch_size(spool: Spool) -> int:
    return max(1, min(BATCH, BATCH_BYTES * len(spool.labels) // (spool.ends[-1] + 1)))


def _verify(read_back: Dataset, spool: Spool, task: Task) -> None:
    count = checksums = 0
    for batch in read_back.batch(_batch_size(spool)).as_numpy_iterator():
        count, checksums = count + len(batch), checksums + sum(map(google_crc32c.value, batch))
        task.advance(0.9)
    if (count, checksums) != (len(spool.labels), spool.checksums):
        raise PlaygroundError(f"{count:,} of {len(spool.labels):,} records read back as they were written.")


def _against_loose_files(
    read_back: Dataset, spool: Spool, shards: Path, task: Task
) -> tuple[tuple[float, float], list[Rung]]:
    """The first records, each in a file of its own on the same disk."""
    (loose := shards.with_name("loose")).mkdir()
    numbers = itertools.takewhile(
        lambda n: spool.ends[n] < LOOSE_BYTES, range(min(LOOSE_FILES, len(spool.labels)))
    )
    for number, record in enumerate(spool.records(numbers)):
        (loose / str(number)).write_bytes(record)
    paths, batch = sorted(map(str, loose.iterdir())), _batch_size(spool)
    ways = {
        "Shards": read_back,
        "Loose files": tf.data.Dataset.from_tensor_slices(paths).map(tf.io.read_file),
    }
    rates = examples_per_second(task, {name: ds.repeat().batch(batch) for name, ds in ways.items()}, batch)
    return (_on_disk(shards) / len(spool.labels), _on_disk(loose) / len(paths)), rates


def _on_disk(folder: Path) -> int:
    """A file takes whole blocks, where the system says so."""
    found = (path.stat() for path in folder.iterdir())
    return sum(max(status.st_size, 512 * getattr(status, "st_blocks", 0)) for status in found)
