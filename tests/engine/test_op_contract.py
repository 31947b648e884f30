"""The records in `engine/ops` against the installed TensorFlow."""

import ast
import inspect
from pathlib import Path

import pytest
import tensorflow as tf

from tfdata_playground import check
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.internals import recording
from tfdata_playground.engine.ops.base import BY_CLASS
from tfdata_playground.engine.ops.buffers import Wrapper
from tfdata_playground.engine.ops.describing import Describer, record_for
from tfdata_playground.engine.ops.fused import Fused
from tfdata_playground.engine.ops.sources import Source
from tfdata_playground.engine.plain.ids import RECORD_BITS
from tfdata_playground.engine.replay.replay import Replay

D, X = tf.data.Dataset, tf.data.experimental
ABSTRACT = {"DatasetV1", "DatasetSource", "UnaryDataset", "UnaryUnchangedStructureDataset"}


def subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from subclasses(subclass)


def dataset_classes():
    """TensorFlow imports an op's module only when the op is first used."""
    root = Path(inspect.getfile(D)).parents[1]
    for file in [*root.glob("ops/*.py"), *root.glob("experimental/ops/*.py")]:
        if any(isinstance(node, ast.ClassDef) for node in ast.parse(file.read_bytes()).body):
            __import__(".".join(["tensorflow.python.data", *file.relative_to(root).with_suffix("").parts]))
    found = {each for each in subclasses(D) if each.__module__.startswith("tensorflow.")}
    return sorted((each for each in found if each.__name__ not in ABSTRACT), key=str)


CLASSES = dataset_classes()
REBUILT = [each for each in CLASSES if not isinstance(record_for(each), Source | Wrapper | Fused | None)]


def test_every_dataset_class_is_known_or_unknown_on_purpose():
    assert [each.__name__ for each in CLASSES if record_for(each) is None] == []


def test_no_record_names_a_class_that_tensorflow_lacks():
    assert set(BY_CLASS) - {each.__name__ for each in CLASSES} == set()


@pytest.mark.parametrize("dataset_class", REBUILT, ids=lambda each: each.__name__)
def test_each_parameter_is_read_or_left_out_with_a_reason(dataset_class):
    assert record_for(dataset_class).unknown_parameters(dataset_class) == set()


def numbers():
    return D.range(12)


def pairs(number):
    return D.from_tensors(number).repeat(2)


def ragged():
    return numbers().map(tf.range)


# By TensorFlow's name for the op: a Dataset in which none of its arguments has the default.
EXAMPLES = {
    "MapDataset": lambda: numbers().map(tf.square, synchronous=True),
    "ParallelMapDatasetV2": lambda: numbers().map(tf.square, 1, False, use_unbounded_threadpool=True),
    "ScanDataset": lambda: numbers().scan(tf.constant(5, tf.int64), lambda total, n: (total + n, total)),
    "FilterDataset": lambda: numbers().filter(lambda n: n > 3),
    "TakeWhileDataset": lambda: numbers().take_while(lambda n: n < 3),
    "FlatMapDataset": lambda: numbers().flat_map(pairs),
    "InterleaveDataset": lambda: numbers().interleave(pairs, 3, 2),
    "ParallelInterleaveDatasetV4": lambda: numbers().interleave(pairs, 3, 2, 3, deterministic=True),
    "LegacyParallelInterleaveDatasetV2": lambda: numbers().apply(
        X.parallel_interleave(pairs, 3, 2, False, 4, 5)
    ),
    "ShuffleDatasetV3": lambda: numbers().shuffle(5, seed=3, reshuffle_each_iteration=False),
    "RandomDatasetV2": lambda: D.random(3, rerandomize_each_iteration=True).take(4),
    "RepeatDataset": lambda: numbers().repeat(3),
    "TakeDataset": lambda: numbers().take(3),
    "SkipDataset": lambda: numbers().skip(3),
    "ShardDataset": lambda: numbers().shard(3, 1),
    "UniqueDataset": lambda: numbers().repeat(2).unique(),
    "IgnoreErrorsDataset": lambda: numbers().map(lambda n: 6 // n).ignore_errors(),
    "BatchDatasetV2": lambda: numbers().batch(5, drop_remainder=True),
    "ParallelBatchDataset": lambda: numbers().batch(5, True, num_parallel_calls=3, deterministic=True),
    "PaddedBatchDatasetV2": lambda: ragged().padded_batch(5, [20], tf.constant(-1, tf.int64), True),
    "GroupByWindowDataset": lambda: ragged().bucket_by_sequence_length(tf.size, [4], [2, 3]),
    "WindowDataset": lambda: numbers().window(3, 2, 2, True).flat_map(lambda window: window.batch(3)),
    "UnbatchDataset": lambda: numbers().batch(5).unbatch(),
    "RebatchDatasetV2": lambda: numbers().batch(4).rebatch([2, 3], drop_remainder=True),
    "ZipDataset": lambda: D.zip({"b": numbers(), "a": numbers().skip(1)}),
    "ConcatenateDataset": lambda: numbers().concatenate(D.range(3)),
    "DirectedInterleaveDataset": lambda: D.choose_from_datasets([numbers(), D.range(2)], D.range(2).repeat()),
    "CacheDatasetV2": lambda: numbers().cache(),
    "PrefetchDataset": lambda: numbers().prefetch(3),
}


def described(build):
    with recording(__file__):
        dataset = build()
    return Describer(lambda origin: (str(origin.call), origin.method))(dataset)


def settings(dataset, op_name):
    """The attributes and constant inputs of the op, as TensorFlow's runtime gets them."""
    graph = tf.compat.v1.GraphDef.FromString(dataset._as_serialized_graph().numpy())
    constants = {node.name: node.attr["value"].tensor for node in graph.node if node.op == "Const"}
    (node,) = (node for node in graph.node if node.op == op_name)
    attributes = {
        name: value for name, value in node.attr.items() if name != "metadata" and not value.HasField("func")
    }
    inputs = [constants[name] for name in node.input if name in constants]
    return attributes, [tensor for tensor in inputs if tensor.dtype != tf.resource.as_datatype_enum]


def plain(elements):
    return [[tensor.numpy().tolist() for tensor in tf.nest.flatten(element)] for element in elements]


@pytest.mark.parametrize("op_name", EXAMPLES)
def test_a_rebuilt_op_has_all_of_its_arguments_and_gives_the_same_elements(op_name, tmp_path):
    end = described(EXAMPLES[op_name])
    chain = Chain({"ds": end})
    without_ids = Replay(chain, str(tmp_path), None, ids=False).build(end)
    with_ids = Replay(chain, str(tmp_path), None).build(end)
    assert settings(without_ids, op_name) == settings(end.dataset, op_name)
    expected = plain(end.dataset)
    assert plain(element for _, element in without_ids) == expected
    assert plain(element for _, element in with_ids) == expected


def test_the_examples_cover_every_class_that_is_rebuilt():
    ops = [op for build in EXAMPLES.values() for op in Chain({"ds": described(build)}).ops]
    ops += Chain({"ds": described(lambda: numbers().snapshot("unused"))}).ops
    passed_on = (Kind.SAME, Kind.OPTIONS)
    wanted = {each.__name__ for each in REBUILT if record_for(each).kind not in passed_on}
    assert wanted - {type(op.dataset).__name__ for op in ops} == {
        "RandomDatasetV2"
    }  # a subclass, and no more


def records():
    example = tf.train.Example()
    example.features.feature["n"].int64_list.value.append(3)
    return D.from_tensors(example.SerializeToString()).repeat(5).batch(2)


STAND_INS = {
    "map_and_batch": lambda: (
        numbers().enumerate().apply(X.map_and_batch(lambda n, m: n * m, 5, drop_remainder=True))
    ),
    "shuffle_and_repeat": lambda: numbers().apply(X.shuffle_and_repeat(5, 1, seed=3)),
    "parse_example": lambda: records().apply(
        X.parse_example_dataset({"n": tf.io.FixedLenFeature([], tf.int64)})
    ),
    "batched groups": lambda: numbers().group_by_window(
        lambda n: n % 2, lambda key, group: group.batch(key + 2), 5
    ),
    "plain groups": lambda: numbers().group_by_window(lambda n: n % 2, lambda _, group: group, 3),
}


@pytest.mark.parametrize("name", STAND_INS)
def test_a_fused_or_grouping_op_is_followed_and_gives_the_same_elements(name, tmp_path):
    end = described(STAND_INS[name])
    chain = Chain({"ds": end})
    replayed = list(Replay(chain, str(tmp_path), None).build(end))
    assert Kind.OPAQUE not in [op.kind for op in chain.ops]
    assert plain(element for _, element in replayed) == plain(end.dataset)
    assert all(ids[0].shape == tf.nest.flatten(element)[0].shape for ids, element in replayed)


def test_a_class_without_a_record_starts_new_ids():
    class Later(type(numbers().take(1))):
        pass

    assert described(lambda: Later(numbers(), 3)).kind == Kind.OPAQUE


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_newer_tensorflow_is_read_while_its_classes_are_as_they_were(monkeypatch, name):
    monkeypatch.setattr(tf, "__version__", "2.99.0")
    assert not [
        op
        for op in Chain({"ds": Describer(lambda _: ("", ""))(EXAMPLES[name]())}).ops
        if op.is_a(Kind.OPAQUE)
    ]


def test_what_a_newer_tensorflow_keeps_elsewhere_is_not_checked(monkeypatch):
    monkeypatch.setattr(tf, "__version__", "2.99.0")
    frozen = D.range(40).shuffle(40, reshuffle_each_iteration=False)
    vars(frozen)["_reshuffles"] = vars(frozen).pop("_reshuffle_each_iteration")
    diagnosis = check(frozen.batch(4))
    assert (diagnosis.findings, diagnosis.checked) == ([], [])
    assert "frozen-order" in [item.rule for item in diagnosis.not_checked]


def test_each_side_of_a_dataset_that_is_zipped_with_itself_has_its_own_ids(tmp_path):
    end = described(lambda: D.zip((numbers().shuffle(12, seed=1),) * 2))
    replayed = list(Replay(Chain({"ds": end}), str(tmp_path), None).build(end).as_numpy_iterator())
    pairs = [pair for _, pair in replayed]
    assert any(left != right for left, right in pairs)
    assert [tuple(each >> RECORD_BITS for each in ids) for ids, _ in replayed] == pairs
