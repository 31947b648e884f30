"""Looking inside the functions of `interleave` and `flat_map`.

The stages in such a function become ops between the outer elements and the reader, so that they are found
as any others are. The reader still runs its whole function. One of them alone is run as the same reader, with
its function ending there.
"""

import itertools
import re
from collections.abc import Callable
from dataclasses import replace

import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, main_path, upstream
from tfdata_playground.engine.internals import Traced, argument_of, inputs_of, origin_of, recording, traced_at
from tfdata_playground.engine.ops.describing import record_for
from tfdata_playground.engine.ops.functions import Map
from tfdata_playground.engine.ops.pairs import with_spec
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.plain.specs import UNKNOWN
from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.origins import Dataset, Origin

Identify = Callable[[Origin], tuple[str, str]]
INSIDE = "/"
"""In the key of a script's stage, it parts the reader's key from the stage's number within it."""
KINDS = {
    "ShuffleDataset": Kind.SHUFFLE,
    "ShuffleAndRepeatDataset": Kind.SHUFFLE,
    "CacheDataset": Kind.CACHE,
    "SnapshotDataset": Kind.CACHE,
    "RepeatDataset": Kind.REPEAT,
    "BatchDataset": Kind.BATCH,
    "ParallelBatchDataset": Kind.BATCH,
    "PaddedBatchDataset": Kind.PADDED_BATCH,
    "ZipDataset": Kind.ZIP,
    "WindowDataset": Kind.WINDOW,
    "DirectedInterleaveDataset": Kind.CHOOSE,
    "IgnoreErrorsDataset": Kind.IGNORE_ERRORS,
    "MapDataset": Kind.MAP,
    "ParallelMapDataset": Kind.MAP,
    "MapAndBatchDataset": Kind.MAP,
    "ScanDataset": Kind.MAP,
    "FilterDataset": Kind.FILTER,
    "TakeDataset": Kind.TAKE,
    "TakeWhileDataset": Kind.TAKE,
    "SkipDataset": Kind.SKIP,
    "ShardDataset": Kind.SHARD,
    "GeneratorDataset": Kind.SOURCE,
}
"""By the name of an op in a graph, without its version."""


def opened(chain: Chain, identify: Identify | None = None) -> Chain:
    """A copy with the stages inside its readers. Without `identify`, they are numbered."""
    copies: dict[Op, Op] = {}
    for op in upstream(*chain.ends.values(), *chain.unread):
        copies[op] = replace(op, inputs=[copies[source] for source in op.inputs])
        if op.is_a(Ids.RECORDS):
            _open(copies[op], identify)
    ends = {name: copies[end] for name, end in chain.ends.items()}
    result = Chain(ends, chain.key_of_tag, [copies[op] for op in chain.unread])
    result.closed = chain
    return result


def _open(reader: Op, identify: Identify | None) -> None:
    whole = replace(reader, inputs=list(reader.inputs))
    reader.hidden = _hidden(whole, maps_seen=0)
    function = None if Kind.OPAQUE in reader.hidden else _recorded(whole)
    stages = _stages(function.returned) if function else []
    if function is None or len(stages) < 2:
        return
    previous = reader.inputs[0]
    for number, (origin, dataset) in enumerate(stages):
        shell = with_spec(reader.dataset, dataset.element_spec)  # for its spec alone
        cut = replace(whole, dataset=shell, function=function.ending_at(dataset))
        if number and isinstance(record := record_for(type(dataset)), Map):
            defaults = {argument.name: argument.default for argument in record.arguments}
            op = Op(shell, record, [previous], defaults, Traced(argument_of(dataset, record.function)))
        else:
            op = replace(cut, inputs=[previous])
        place = traced_at(dataset)
        op.origin = replace(origin, sites=(Site(*place, (0, 0)),) if place else ())
        op.key, op.name = identify(origin) if identify else (f"{reader.key}{INSIDE}{number}", origin.method)
        op.inside, op.as_reader = reader.key, cut
        vars(op)["cardinality"] = UNKNOWN
        previous = op
    reader.inputs, reader.as_reader = [previous], replace(whole, function=function)
    reader.hidden = _hidden(
        whole, sum(op.is_a(Kind.MAP) and op.inside == reader.key for op in main_path(previous))
    )


def _recorded(reader: Op) -> Traced | None:
    """Its function, with the Datasets that it makes. One that was traced unwatched is traced again, if that agrees."""
    function = reader.traced
    if function.returned is not None:
        return function
    if not (_is_users(function) and Kind.MAP in _kinds(function)):
        return None
    try:
        with recording(""):
            again = function.retraced()
    except Exception:  # the user's function runs here
        return None
    return again if again.fingerprint == function.fingerprint and again.returned is not None else None


def _stages(returned: Dataset) -> list[tuple[Origin, Dataset]]:
    """The user's calls that lead to it, each with the Dataset that it returned."""
    path = [returned]
    while inputs := inputs_of(path[0]):
        path.insert(0, inputs[0])
    calls = [(origin.inner, each) for each in path if (origin := origin_of(each)) and origin.inner]
    return [list(group)[-1] for _, group in itertools.groupby(calls, lambda pair: pair[0].call)]


def _kinds(function: Traced) -> list[Kind]:
    names = (re.sub(r"V\d$", "", name) for name in function.dataset_ops)
    return [KINDS[name] for name in names if name in KINDS]


def _is_users(function: Traced) -> bool:
    code = getattr(function.python, "__code__", None)
    return code is None or is_users(code.co_filename)


def _hidden(reader: Op, maps_seen: int) -> frozenset[Kind]:
    function, source = reader.traced, reader.inputs[0]
    given = tf.nest.flatten(source.dataset.element_spec)
    takes_datasets = any(isinstance(spec, tf.data.DatasetSpec) for spec in given)
    of_windows = takes_datasets and any(op.is_a(Kind.WINDOW) for op in main_path(source))
    if function.captures_dataset or (takes_datasets and not of_windows):
        return frozenset([Kind.OPAQUE])
    kinds = _kinds(function)
    hidden = set(kinds) - {Kind.MAP, Kind.SOURCE}
    # A generator comes with a map of TensorFlow's own, and a library's maps are taken to parse and no more.
    maps = kinds.count(Kind.MAP) - kinds.count(Kind.SOURCE)
    if function.draws_itself or (maps > maps_seen and (_is_users(function) or function.draws)):
        hidden.add(Kind.MAP)
    if of_windows or function.batches_only_windows:  # that is how a window becomes a tensor
        hidden -= {Kind.BATCH, Kind.PADDED_BATCH, Kind.ZIP}
    if "TensorDataset" in function.dataset_ops and "TensorSliceDataset" not in function.dataset_ops:
        hidden -= {Kind.REPEAT}  # copies of one element
    windows = [op for op in main_path(source) if op.is_a(Kind.WINDOW)] if of_windows else []
    if source.batch_dims or any(window.inputs[0].batch_dims for window in windows):
        hidden.add(Kind.BATCH)  # all that comes of a batch goes by the id of its first example
    return frozenset(hidden)
