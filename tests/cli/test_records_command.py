import json

from tfdata_playground.access import SAMPLES
from tfrecord.making import read


def test_damage_is_reported_with_exit_code_1_and_its_repair_is_sound(command, tmp_path):
    code, out, _ = command(
        "records", SAMPLES / "damaged.tfrecord", "--json", "--repair", new := tmp_path / "new"
    )
    found = json.loads(out)
    assert (code, found["records"], found["compression"], len(read(new))) == (1, 342, "none", 342)
    assert [(at["index"], at["offset"]) for at in found["damage"]] == [(100, 20_356), (343, 70_131)]
    assert (found["features"]["sex"]["missing"], found["features"]["year"]["range"]) == (11, [2007, 2009])
    code, out, _ = command("records", new, "--record", 341)
    assert (code, "Record 341 of new" in out) == (0, True)
    assert (
        '"sex": tf.io.FixedLenFeature([], tf.string, default_value="")'
        in command("records", new, "--code")[1]
    )


def test_a_file_of_another_kind_is_refused_with_exit_code_2(command):
    code, out, error = command("records", SAMPLES / "penguins.csv", "--json")
    assert (code, out, "not a TFRecord file" in error) == (2, "", True)


def test_a_folder_of_photos_is_written_to_shards(command, tmp_path):
    _, out, _ = command(
        "records", SAMPLES / "crops", "--write", tmp_path / "out", "--shards", 3, "--deal", "--json"
    )
    assert [list(shard["classes"].values()) for shard in json.loads(out)["shards"]] == [[8] * 6] * 3
    found = json.loads(command("records", tmp_path / "out", "--json")[1])
    assert (found["records"], found["features"]["image"]["content"]) == (144, "PNG image")


def test_reading_keeps_to_the_limits_that_flags_set(command):
    code, out, error = command("records", SAMPLES / "damaged.tfrecord", "--memory", "1MB")
    assert (code, out, "memory limit of 1.0 MB" in error) == (2, "", True)
