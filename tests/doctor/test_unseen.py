"""What the Doctor says of what it could not see, and of pipelines that fail."""

import json

import pytest

from support import only
from tfdata_playground.engine.lab import races
from tfdata_playground.views.doctor import verdict


def reasons(diagnosis):
    return {item.rule: item.reason for item in diagnosis.not_checked}


def test_nothing_above_an_unknown_op_is_called_clear(command, script):
    path = script("ds = tf.data.Dataset.range(40).map(tf.range).sparse_batch(4, [40])").path
    code, listed, _ = command("check", f"{path}:ds", "--json")
    assert (code, json.loads(listed)["checked"]) == (0, [])
    code, out, _ = command("check", f"{path}:ds", "--strict")
    count = len(json.loads(listed)["not_checked"])
    headline = f"Nothing found, but {count} of {count} rules were not checked: the stages above "
    headline += f"sparse_batch ({path.name}:3)"
    assert (code, headline in " ".join(out.split())) == (1, True)


def test_strict_passes_a_pipeline_that_was_seen_whole(command, script):
    code, out, _ = command(
        "check", f"{script('ds = tf.data.Dataset.range(99_000).batch(99)').path}:ds", "--strict"
    )
    assert (code, "first" in out) == (0, False)


def test_enumerate_hides_nothing(here, script):
    assert here.diagnose(script("ds = tf.data.Dataset.range(40).enumerate().batch(4)")).not_checked == []


def test_too_few_examples_are_not_checked(here, script):
    path = script("""
        data = tf.data.Dataset.from_tensor_slices((np.random.rand(40, 2), np.arange(40) // 20))
        train, val = data.take(36).batch(4), data.skip(36).batch(4)
        few = data.take(3).shuffle(3).cache()
    """).path
    assert (
        "with 4 examples"
        in reasons(here.diagnose(path, "train", "val", ignore=only("skewed-split")))["skewed-split"]
    )
    assert "too few" in reasons(here.diagnose(path, "few", ignore=only("frozen-order")))["frozen-order"]


def test_a_race_that_a_busy_machine_may_have_spoiled_is_not_checked(here, script, monkeypatch):
    source = script("""
        import time
        read = lambda n: tf.numpy_function(lambda n: time.sleep(0.01) or n, [n], tf.int64)
        ds = tf.data.Dataset.range(80).map(read)
    """)
    monkeypatch.setattr(races, "_rate", lambda *_: 100)
    monkeypatch.setattr(races, "other_cpu_seconds", iter([0, 10**6]).__next__)
    assert "too busy" in reasons(here.diagnose(source, ignore=only("serial-map")))["serial-map"]
    monkeypatch.setattr(races, "other_cpu_seconds", lambda: 0)
    assert here.diagnose(source, ignore=only("serial-map")).checked == ["serial-map"]


def test_elements_that_there_was_no_time_to_read_are_not_checked(here, script):
    diagnosis = here.diagnose(
        script("ds = tf.data.Dataset.range(10**12)"), ignore=only("full-pass"), time_budget=0.2
    )
    assert verdict.headline(diagnosis).startswith(
        "Nothing found, but not every element was read: only the first"
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "ds = tf.data.Dataset.range(3000).map(lambda n: (tf.ones(2), 9 // (n - 2990))).shuffle(9).cache().repeat()",
            "line 3, map: a whole number was divided by zero. It failed on 2990.",
        ),
        (
            "def rows():\n    yield from range(700)\n    raise KeyError('label')\n"
            "ds = tf.data.Dataset.from_generator(rows, tf.int32).batch(8)",
            "line 6, from_generator: KeyError: 'label'. It failed on its 701st element.",
        ),
        (
            "def rows():\n    yield from range(700)\n    raise KeyError('label')\nonce = rows()\n"
            "ds = tf.data.Dataset.from_generator(lambda: once, tf.int32).batch(8)",
            "KeyError: 'label'",
        ),
    ],
    ids=["with another fault", "in a generator", "in a generator that runs once"],
)
def test_a_pipeline_that_fails_anywhere_exits_2_with_the_element(command, script, body, message):
    code, out, error = command("check", f"{script(body).path}:ds")
    assert (code, out, message in error) == (2, "", True), error


def test_shared_shards_are_found_without_reading_them_all(here, script, tmp_path):
    path = script(f"""
        paths = [rf"{tmp_path}/{{n}}.txt" for n in range(12)]
        for number, path in enumerate(paths):
            np.savetxt(path, number * 10**6 + np.arange(8_000), "%d")
        train, val = tf.data.TextLineDataset(paths[:11]), tf.data.TextLineDataset(paths[10:])
    """).path
    (finding,) = here.diagnose(path, "train", "val", ignore=only("split-leak")).findings
    assert finding.evidence == "1 of the 2 files that val reads are also read by train."


def test_evidence_counts_one_pass_of_val_and_tells_windows_apart(here, script):
    path = script("""
        windows = tf.data.Dataset.range(105).window(6, 1, drop_remainder=True).flat_map(lambda w: w.batch(6))
        windows = windows.shuffle(100)
        train, val = windows.take(70), windows.skip(70)
    """).path
    (finding,) = here.diagnose(path, "train", "val", ignore=only("split-leak")).findings
    assert " of 30 examples in val" in finding.evidence
    assert len({cell.content for cell in finding.exhibit.rows[0][1]}) > 20


@pytest.mark.parametrize(
    "body",
    [
        "ds = tf.data.Dataset.range(60).map(lambda n: n + 1, 4, deterministic=False)",
        "ds = tf.data.Dataset.from_tensor_slices([__file__] * 9)"
        ".repeat().shuffle(9).interleave(tf.data.TextLineDataset)",
    ],
    ids=["no seed", "file names"],
)
def test_a_plain_choice_gets_no_note(here, script, body):
    assert (
        here.diagnose(
            script(body), ignore=only("nondeterministic-order") - {"repeat-before-shuffle"}
        ).findings
        == []
    )
