"""The Doctor and a user's own code: what it leaves alone, what it takes from fit, and changing it."""

import random
import subprocess
from dataclasses import replace

import pytest

from support import loud, only
from tfdata_playground.changes import Move, Place, Remove, Set, insert
from tfdata_playground.engine.plain.requests import FindOutputs
from tfdata_playground.views.build.request import PreviewStages, TakeElements

TRAINING = """
    import argparse, keras

    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--batch", type=int, required=True)
        size = parser.parse_args().batch
        data = tf.data.Dataset.from_tensor_slices((np.random.rand(60, 3), np.arange(60) % 2)).shuffle(60)
        model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)], name="tiny")
        model.compile("sgd", "sparse_categorical_crossentropy", metrics=["accuracy"])
        try:
            model.fit(data.take(40).batch(size), validation_data=data.skip(40).batch(size), epochs=10**6)
        except Exception:
            pass
        raise AssertionError("it went on after fit")

    if __name__ == "__main__":
        main()
"""


def test_a_training_script_stops_at_fit_and_gives_its_datasets_and_model(engine, script):
    training = replace(script(TRAINING, ""), args=("--batch", "5"))
    (finding,) = engine.diagnose(training, ignore=only("split-leak")).findings
    assert (finding.output, finding.line) == ("val (fit)", 9)
    timeline = engine.timeline(training, epochs=1)
    assert (timeline.step, len(timeline.timed.steps)) == ("training step of the script's model, tiny", 8)
    assert "exited (2)" in engine.failing(replace(training, args=())).failure.message


def test_a_name_under_the_main_guard_is_found_and_a_fit_after_it_does_not_run(engine, script):
    source = script("""
        if __name__ == "__main__":
            import keras
            ds = tf.data.Dataset.range(2)
            keras.Sequential().fit(ds)
    """)
    assert engine.elements(source) == [0, 1]


def test_the_outputs_of_a_script_without_fit_are_guessed(engine, script):
    source = script(
        "dataset = tf.data.Dataset.range(9)\nval = dataset.take(2)\ntrain = dataset.skip(2)\nfew = train.take(1)",
        "",
    )
    assert engine.job(FindOutputs, source).result == ("train", "val")


def test_the_script_runs_once_and_the_experiments_write_nothing(engine, script, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    source = script(f"""
        open(r"{folder}/log", "a").write("ran")
        ds = tf.data.Dataset.range(40).map(lambda n: tf.cast(n, tf.float32) * np.random.uniform(1, 2))
        ds = ds.shuffle(40).cache(r"{folder}/cache").snapshot(r"{folder}/snapshot").batch(4)
    """)
    diagnosis = engine.diagnose(replace(source, allow_writes=True))
    assert loud(diagnosis) == {"trace-time-random", "frozen-order"}
    assert all(finding.fix.verified for finding in diagnosis.findings)
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"log": "ran"}


def test_a_file_cache_above_an_unknown_stage_is_left_unwritten_and_unchecked(engine, script, tmp_path):
    source = script(f"""
        ds = tf.data.Dataset.range(9).cache(r"{tmp_path}/kept")
        ds = ds.group_by_window(lambda n: n % 2, lambda _, group: group.take(1), 2)
    """)
    assert any("write a file cache" in item.reason for item in engine.diagnose(source).not_checked)
    assert not list(tmp_path.glob("kept*"))


def test_a_finding_in_an_imported_module_names_that_file(engine, script, tmp_path):
    (tmp_path / "loading.py").write_text("def prepare(data):\n    return data.batch(4).shuffle(9)\n")
    source = script("from loading import prepare\nds = prepare(tf.data.Dataset.range(40))")
    (finding,) = engine.diagnose(source).findings
    assert (finding.file, finding.line) == (str(tmp_path / "loading.py"), 2)
    assert "+    return data.shuffle(40).batch(4)" in finding.fix.diff


def test_a_large_pipeline_is_sampled_and_says_how(engine, script):
    source = script("ds = tf.data.Dataset.range(200_000).shuffle(5000).cache().batch(50)")
    diagnosis = engine.diagnose(source, ignore=only("frozen-order"))
    assert loud(diagnosis) == {"frozen-order"}
    assert "Whole epochs were run on one example in" in " ".join(diagnosis.sampling)


def test_an_experiment_that_runs_out_of_time_is_not_checked_and_never_clean(engine, script):
    source = script("""
        import time
        slow = lambda n: tf.numpy_function(lambda n: time.sleep(0.3) or True, [n], tf.bool)
        ds = tf.data.Dataset.range(1000).filter(lambda n: tf.reshape(slow(n), [])).shuffle(900).cache()
    """)
    diagnosis = engine.diagnose(source, ignore=only("frozen-order"), time_budget=0.5)
    assert (diagnosis.checked, [item.rule for item in diagnosis.not_checked]) == ([], ["frozen-order"])


STYLES = {
    "one line": "ds = D.range(9).map(lambda n: n * 2).batch(2).shuffle(3, seed=1).take(3)  # é",
    "statements": "ds = D.range(9)\nds = ds.map(lambda n: "
    "n * 2)\nds = ds.batch(2)\nds = ds.shuffle((3), seed=1)\nds = ds.take(3)",
    "a chain": "ds = (\n    D.range(9)\n    .map(lambda n: "
    "n * 2)\n    .batch(2)\n    .shuffle(\n        3, seed=1,\n    )\n    .take(3)\n)",
}
CHANGES = (
    Move("3", Place("0")),
    Set("3", "buffer_size", 5),
    Move("1", Place("2")),
    Move("4", Place("3")),
    Set("2", "drop_remainder", True),
    insert("prefetch", Place("1"), buffer_size=1),
)


@pytest.mark.parametrize("style", STYLES)
def test_changes_to_a_scripts_pipeline_give_what_their_diff_gives(engine, script, tmp_path, style):
    source = script(f"D = tf.data.Dataset\n{STYLES[style]}\n")
    text = source.path.read_text()
    job = engine.job(TakeElements, replace(source, changes=CHANGES))
    assert [stage.name for stage in job.stages] == ["range", "shuffle", "take", "batch", "map", "prefetch"]
    assert source.path.read_text() == text
    subprocess.run(["git", "apply", "-"], input=job.built.diff, text=True, cwd=tmp_path, check=True)
    assert engine.elements(source) == job.result
    assert len(job.result) == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_a_moved_stage_takes_its_comments_along(engine, script, tmp_path, seed):
    draw = random.Random(seed)
    start, indent, prefix, end = [
        ("ds = D.range(9)\n", "", "ds = ds", ""),
        ("ds = (\n    D.range(9)\n", "    ", "", ")\n"),
    ][seed % 2]
    blocks = {}
    for number, call in enumerate(["skip(1)", "cache()", "take(7)", "prefetch(1)", "repeat(2)"], 1):
        above = f"{indent}# above {number}\n" * draw.randrange(3)
        beside = draw.choice(["", f"  # beside {number}"])
        blocks[str(number)] = f"{above}{indent}{prefix}.{call}{beside}\n"
    source = script(f"D = tf.data.Dataset\n{start}{''.join(blocks.values())}{end}")
    head = source.path.read_text().partition(start)[0]
    order, moves = list(blocks), []
    for stage in draw.sample(order, 2):
        order.remove(stage)
        place = Place(draw.choice(order), before=draw.random() < 0.5)
        order.insert(order.index(place.stage) + (not place.before), stage)
        moves.append(Move(stage, place))
    job = engine.job(TakeElements, replace(source, changes=tuple(moves)))
    if order != list(blocks):
        subprocess.run(["git", "apply", "-"], input=job.built.diff, text=True, cwd=tmp_path, check=True)
    assert source.path.read_text().strip() == f"{head}{start}{''.join(map(blocks.get, order))}{end}".strip()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("oversampled", "stage"),
    [
        ("data.flat_map(lambda n: D.from_tensors(n).repeat(1 + 3 * (n % 2)))", "flat_map"),
        ("data.concatenate(data.filter(lambda n: n % 2 == 1).repeat(3))", "concatenate"),
        ("data.repeat(3)", "repeat"),
    ],
)
def test_copies_above_a_split_are_counted_as_plain_tensorflow_gives_them(engine, script, oversampled, stage):
    source = script(f"""
        D = tf.data.Dataset
        data = D.range(100)
        mixed = {oversampled}.shuffle(999, seed=0, reshuffle_each_iteration=False)
        train, val = mixed.skip(60).batch(5), mixed.take(60).batch(5)
        ds = mixed.batch(999)
    """)
    (numbers,) = engine.elements(source)
    val, train = set(numbers[:60]), set(numbers[60:])
    (finding,) = engine.diagnose(source.path, "train", "val", ignore=only("split-leak")).findings
    assert finding.evidence.startswith(f"{len(val & train)} of {len(val)} examples in val")
    assert finding.stage_name == stage


def test_a_change_that_cannot_be_written_has_no_diff_and_one_that_cannot_run_is_refused(engine, script):
    source = script("""
        def prepare(data, shuffled):
            if shuffled:
                data = data.shuffle(9)
            return data.batch(3).map(lambda rows: rows[0])
        ds = prepare(tf.data.Dataset.range(9), True)
    """)
    moved = engine.job(TakeElements, replace(source, changes=(Move("1", Place("2")),)))
    assert (sorted(moved.result), moved.built.diff) == ([0, 3, 6], "")
    failure = engine.job(PreviewStages, replace(source, changes=(Remove("2"),))).failure
    assert (failure.kind, failure.message[:29]) == ("refused", "map cannot take its new input")
