import contextlib
import json
import os
import subprocess
import sys

import pytest

from support import ROOT, photo_folder, stage
from tfdata_playground import cli
from tfdata_playground.pipeline.codegen import generate
from tfdata_playground.pipeline.document import straight

CHAIN = straight(stage("range", stop=5), stage("map", expression="{'n': x, 'half': float(x) / 10}"), "batch")


@pytest.fixture
def command(scheduler, monkeypatch, capsys):
    """Run a command in this process, on the shared worker."""
    monkeypatch.setattr(cli, "_scheduler", lambda *_, **__: contextlib.nullcontext(scheduler))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tfdata-playground", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            cli.main()
        return exit_.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def saved(tmp_path):
    def save(pipeline):
        (tmp_path / "chain.json").write_text(pipeline.to_json())
        return tmp_path / "chain.json"

    return save


def test_run_prints_stages_and_elements(command, saved):
    code, out, _ = command("run", saved(CHAIN), "--json", "--take", 1)
    result = json.loads(out)
    assert code == 0
    assert [(s["name"], s["cardinality"]) for s in result["stages"]] == [
        ("range", 5),
        ("map", 5),
        ("batch", 2),
    ]
    assert result["elements"] == [{"n": [0, 1, 2, 3], "half": [0, 0.1, 0.2, 0.3]}]
    assert "{n: int64[None], half: float32[None]}" in command("run", saved(CHAIN))[1]


def test_run_takes_a_folder(command, tmp_path):
    result = json.loads(command("run", photo_folder(tmp_path, each=1), "--json")[1])
    assert [label for _, label in result["elements"]] == [0, 1]


def test_profile_names_the_slow_stage_and_says_what_was_simulated(command, saved):
    path = saved(straight(stage("range", stop=6), stage("map", cost_ms=30), stage("batch", batch_size=2)))
    result = json.loads(command("profile", path, "--step-ms", 1, "--json")[1])
    assert result["bottleneck"]["name"] == "map"
    assert result["examples_per_second"] == pytest.approx(2 * result["batches_per_second"])
    assert 0 < result["wait_share"] < 1
    assert (result["device"][:3], result["simulated"]) == ("CPU", True)
    assert "simulated 1 ms step" in command("profile", path, "--step-ms", 1)[1]


def test_export_prints_the_code_that_runs(command, saved):
    assert command("export", saved(CHAIN))[:2] == (0, generate(CHAIN).source)


def test_devices_lists_a_gpu_or_says_why_there_is_none(command):
    result = json.loads(command("devices", "--json")[1])
    assert bool(result["gpus"]) != bool(result["why_no_gpu"])


def test_unusable_input_exits_2_with_one_message(command, saved, script, tmp_path):
    uneven = script("ds = tf.data.Dataset.range(4).map(tf.range)\nds = ds.batch(2)").path
    for arguments, cause in [
        (["run", tmp_path / "gone.json"], "does not exist"),
        (
            ["run", f"{uneven}:ds"],
            f"{uneven.name}, line 4, batch: the elements of a batch must share one shape",
        ),
        (["run", uneven], "add :name to the path. Its Datasets are ds."),
        (["export", f"{uneven}:ds"], "already code"),
        (["profile", f"{uneven}:ds", "--gpu", 64], "no GPU 64"),
        (["run", f"{uneven}:ds", "--memory", "lots"], "such as 500MB"),
        (
            ["export", saved(straight("range", stage("batch", batch_size=0)))],
            "Stage 2, batch: batch_size should be",
        ),
    ]:
        code, out, err = command(*arguments)
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert cause in err


def test_stdout_holds_only_the_result_of_a_chatty_script(script, tmp_path):
    (tmp_path / "sibling.py").write_text("STOP = 2")
    source = script("from sibling import STOP\nprint('hello')\nds = tf.data.Dataset.range(STOP)")
    done = subprocess.run(
        [sys.executable, "-m", "tfdata_playground", "run", f"{source.path}:ds", "--json"],
        env={**os.environ, "PYTHONPATH": str(ROOT / "core")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, json.loads(done.stdout)["elements"], done.stderr) == (0, [0, 1], "hello\n")
