"""Following elements through a user's own Dataset, which also tests `engine/internals`."""

import numpy as np
import pytest

from support import first_values
from tfdata_playground.engine.plain.ids import RECORD_BITS

D = "tf.data.Dataset"
# In each of these, an example's first value says which source element it came from.
KEEPING = {
    "parallel map": f"{D}.range(9).shuffle(9, seed=1).map(lambda x: (x, x * x), 3).batch(2).prefetch(1)",
    "global seed": f"tf.random.set_seed(5) or {D}.range(9).shuffle(9).repeat(2).skip(3).shard(2, 1)",
    "unbatch and rebatch": f"{D}.range(9).batch(4).shuffle(3, seed=2).rebatch(2).unbatch().take(7)",
    "padded": f"{D}.range(9).map(lambda x: tf.fill([x % 3 + 1], x)).padded_batch(4, [5], tf.constant(-1, tf.int64))",
    "padded dict": f"{D}.range(9).map(lambda x: {{'a': x, 'b': tf.range(x)}}).padded_batch(4)",
    "ragged": f"{D}.range(9).map(lambda x: tf.fill([x % 3 + 1], x)).ragged_batch(4)",
    "buckets": f"{D}.range(9).map(lambda x: tf.fill([x % 3 + 1], x)).bucket_by_sequence_length(tf.size, [2], [2, 3])",
    "errors": f"{D}.range(9).map(lambda x: x + 0 // (x % 4)).ignore_errors().take_while(lambda x: x < 7)",
    "unique": f"{D}.from_tensor_slices([0, 1, 0, 3, 1, 5]).unique()",
    "enumerate": f"{D}.range(9).shuffle(4, seed=3).enumerate().map(lambda n, x: (x, n))",
    "windows": f"{D}.range(9).window(3, 2).map(lambda w: w.batch(3).get_single_element())",
    "zip": f"{D}.zip({D}.range(9).shuffle(5, seed=1), {D}.range(100, 109)).cache().filter(lambda a, b: a != 2)",
    "to a device": f"{D}.range(9).apply(tf.data.experimental.prefetch_to_device('/gpu:0'))",
}
OTHERS = {
    "interleave": f"{D}.range(3).interleave(lambda x: {D}.range(10 * x, 10 * x + 5), 3, 2, num_parallel_calls=2)",
    "concatenate": f"{D}.range(3).concatenate({D}.range(5, 8)).shuffle(6, seed=1)",
    "sample": f"{D}.sample_from_datasets([{D}.range(4), {D}.range(10, 14)], [0.3, 0.7], seed=4)",
    "rows": f"{D}.from_tensors(np.arange(12).reshape(6, 2)).unbatch()",
    "unknown node": f"{D}.range(6).scan(np.int64(0), lambda total, x: (total + x, total)).shuffle(3, seed=1)",
    "sparse": f"{D}.range(1, 5).map(lambda x: tf.sparse.from_dense(tf.one_hot(x, 5))).batch(2)",
}


def examples(preview):
    return [
        example
        for element in preview.samples[preview.stages[-1].key].elements
        for example in element.examples
    ]


@pytest.mark.parametrize("name", KEEPING)
def test_an_id_stays_with_its_element_and_changes_nothing(engine, script, name):
    preview = engine.preview(script(f"ds = {KEEPING[name]}"))
    found = examples(preview)
    assert found
    assert [example.id >> RECORD_BITS for example in found] == [
        example.values[0].data[0] for example in found
    ]
    assert preview.check == "same"


@pytest.mark.parametrize("name", OTHERS)
def test_records_and_merged_sources_get_distinct_ids(engine, script, name):
    preview = engine.preview(script(f"ds = {OTHERS[name]}"))
    ids = [example.id for example in examples(preview)]
    assert len(set(ids)) == len(ids) > 3
    assert preview.check == "same"


def test_ids_attach_before_the_shuffle_inside_list_files_and_name_file_and_record(engine, script, tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.txt").write_text(f"{number} 1\n{number} 2\n")
    preview = engine.preview(
        script(f"ds = tf.data.TextLineDataset({D}.list_files(r'{tmp_path}/*.txt', seed=1))")
    )
    lines = first_values(preview.samples[preview.stages[-1].key])
    assert [stage.name for stage in preview.stages] == ["list_files", "TextLineDataset"]
    assert lines != sorted(lines)
    assert ["{} {}".format(*divmod(example.id, 1 << RECORD_BITS)) for example in examples(preview)] == lines


def test_traced_functions_are_replayed_and_python_ones_are_not_called_again(engine, script):
    preview = engine.preview(
        script("""
            ds = tf.data.Dataset.range(3)
            for step in (1, 10):
                ds = ds.map(lambda x: x + step + np.random.randint(1000) * 100)
        """)
    )
    assert [value % 100 for value in first_values(preview.samples["2"])] == [11, 12, 13]
    assert preview.check == "same"


def test_a_generator_that_runs_once_is_reset_for_every_pass(engine, script):
    source = script("""
        numbers = iter(range(6))
        ds = tf.data.Dataset.from_generator(lambda: numbers, output_signature=tf.TensorSpec([], tf.int32)).take(2)
    """)
    preview = engine.preview(source)
    assert [first_values(preview.samples[key]) for key in "01"] == [[0, 1, 2, 3, 4, 5], [0, 1]]
    assert preview.check == "same"


def test_each_call_is_a_stage_with_its_line(engine, script):
    source = script("""
        def make():
            return (
                tf.data.Dataset.range(8)
                .shuffle(8)
                .batch(2)
            )
    """, "make")  # fmt: skip
    preview = engine.preview(source)
    assert [(stage.name, stage.line) for stage in preview.stages] == [
        ("range", 5),
        ("shuffle", 6),
        ("batch", 7),
    ]
    assert (preview.check, preview.check_note[:19]) == ("not checked", "a stage has no seed")


def test_a_users_file_cache_is_never_written(engine, script, tmp_path):
    (tmp_path / "cache").mkdir()
    source = script(f"ds = {D}.range(5).cache(r'{tmp_path}/cache/x').batch(5)")
    assert engine.elements(source) == [[0, 1, 2, 3, 4]]
    assert engine.order(source).epochs[1].positions.tolist() == [0, 1, 2, 3, 4]
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("between", ["", ".map(lambda x: x + 0 * x)"])
def test_the_order_with_ids_is_the_order_without_in_every_epoch(engine, script, between):
    made = f"ds = {D}.range(7).shuffle(7, seed=1){between}.repeat(2)"
    real = engine.elements(
        script(f"{made}\nds = {D}.from_tensor_slices([[int(x) for x in ds] for _ in range(3)])")
    )
    assert np.array([epoch.positions for epoch in engine.order(script(made)).epochs]).tolist() == real
