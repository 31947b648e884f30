import json
import os
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from support import ROOT, photo_folder, stage
from tfdata_playground import cli
from tfdata_playground.cli import devices
from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.requests import FindDevices
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.program import generate

CHAIN = straight(stage("range", stop=5), stage("map", expression="{'n': x, 'half': float(x) / 10}"), "batch")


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
        (["run", uneven], "Add :name to the path. Its Datasets are ds."),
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


LEAK = """
    import sys
    data = tf.data.Dataset.range(int(sys.argv[1])).shuffle(50, seed=1)
    train, val = data.take(40), data.skip(40)
"""


def test_check_exits_1_with_the_finding_and_0_when_its_rule_is_ignored(command, script):
    path = script(LEAK).path
    code, out, _ = command("check", f"{path}:train", f"{path}:val", "--json", "--", 50)
    result = json.loads(out)
    (finding,) = result["findings"]
    assert (code, finding["rule"], finding["severity"], finding["line"]) == (1, "split-leak", "error", 4)
    assert "reshuffle_each_iteration=False" in finding["fix"]["diff"]
    assert result["not_checked"] == []
    assert {"rule": "shard-overlap", "reason": "needs shards"} in result["not_applicable"]
    code, out, _ = command("check", f"{path}:train", f"{path}:val", "--ignore", "split-leak", "--", 50)
    assert (code, "Ignored: split-leak." in out.splitlines()) == (0, True)


def test_check_takes_all_outputs_of_a_pipeline_file(command, saved):
    path = saved(edits.add(straight(stage("range", stop=50), "shuffle"), "split", "s2"))
    code, out, _ = command("check", path)
    assert (code, out.splitlines()[:5:2]) == (
        1,
        ["Found 1 error.", "Validation is too good", "error: split-leak at shuffle"],
    )
    assert command("check", f"{path}:train")[0] == 0


def test_check_refuses_what_it_cannot_use(command, saved, script):
    failing = script(
        "ds = tf.data.Dataset.from_tensor_slices(['1', 'x'])\nds = ds.map(tf.strings.to_number)"
    ).path
    arrays = script("import keras\nkeras.Sequential().fit(np.ones(3))").path
    for arguments, cause in [
        ([f"{failing}:ds"], "line 4, map: StringToNumberOp could not correctly convert string: x"),
        ([saved(CHAIN), f"{arrays}"], f"{arrays.name}, line 4: Model.fit was given a value of type ndarray"),
        ([failing], "or makes a training step. Add :name to the path. Its Datasets are ds."),
        ([saved(CHAIN), "--ignore", "leak"], "There is no rule 'leak'"),
        ([saved(CHAIN), "--shards"], "two targets or more"),
        ([saved(CHAIN), "--", "x"], "takes no arguments"),
    ]:
        code, out, err = command("check", *arguments)
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert cause in err


@pytest.mark.slow
def test_a_script_that_hangs_gives_its_line_and_a_capped_check_gives_what_it_has(
    command, script, scheduler, monkeypatch
):
    monkeypatch.setattr(scheduler, "limits", replace(scheduler.limits, run_seconds=4))
    code, _, err = command("check", f"{script('import time' + chr(10) + 'time.sleep(99)').path}:ds")
    assert code == 2
    assert "line 4: the script was still here when the run was stopped at the time limit of 4 s" in err
    slow = script("""
        import time
        def keep(n):
            return tf.reshape(tf.numpy_function(lambda n: time.sleep(0.05) or True, [n], tf.bool), [])
        data = tf.data.Dataset.range(10**6).filter(keep)
        data.batch(2)
        ds = data.shuffle(10**5)
    """)
    code, out, _ = command("check", f"{slow.path}:ds", "--json")
    result = json.loads(out)
    assert (code, result["findings"][0]["rule"]) == (1, "discarded-result")
    assert (
        "stopped at its limit"
        in {item["rule"]: item["reason"] for item in result["not_checked"]}["weak-shuffle"]
    )


def test_profile_writes_a_page_that_needs_no_network_and_keeps_text_as_text(command, tmp_path):
    (path := tmp_path / "<b>chain.json").write_text(CHAIN.to_json())
    assert command("profile", path, "--step-ms", 1, "--html", tmp_path / "page.html")[0] == 0
    page = (tmp_path / "page.html").read_text()
    assert ("&lt;b&gt;chain.json" in page, "<b>chain" in page, "<script src" in page) == (True, False, False)
    assert page.count('class="plotly-graph-div"') == 3
    assert "script.py:name" in command("profile", path, "--step", "vgg")[2]


@pytest.mark.slow
def test_tune_prints_the_gain_the_changes_and_the_code(command, saved):
    path = saved(straight(stage("range", stop=3), stage("map", cost_ms=80)))
    result = json.loads(command("tune", path, "--step-ms", 1, "--json")[1])
    assert result["changes"][0] == "Cache after map."
    assert result["spread"][0] <= result["speedup"] <= result["spread"][1]
    assert "ds = ds.cache()" in result["code"]


def test_export_prints_a_notebook_of_the_same_code(command, saved):
    code, out, _ = command("export", saved(CHAIN), "--notebook")
    cells = [cell["source"] for cell in json.loads(out)["cells"] if cell["cell_type"] == "code"]
    assert (code, any("def build():" in cell for cell in cells)) == (0, True)


@pytest.mark.parametrize(
    ("text", "nbytes"), [("8GB", 8 * 10**9), ("8GiB", 8 * 2**30), ("1.5 g", 1_500_000_000)]
)
def test_memory_is_read_in_decimal_and_binary_units(text, nbytes):
    assert cli.common.Caps(memory=text).limits().memory_bytes == nbytes


def test_run_prints_a_picture_as_its_shape_and_range(command, script):
    path = script(
        "ds = tf.data.Dataset.from_tensors((np.arange(192).reshape(8, 8, 3), 7)).repeat(2).batch(2)"
    ).path
    assert command("run", f"{path}:ds")[1].splitlines()[-1].strip() == "[<2×8×8×3, 0 to 191>, [7, 7]]"


def test_the_device_test_passes_where_only_another_backend_has_a_gpu(monkeypatch):
    """As on a Mac."""

    def run(request):
        if isinstance(request, FindDevices):
            return SimpleNamespace(result=Devices([], 8, "No CUDA.", "Use PyTorch."), failure=None)
        device, name = ("GPU:0", "MPS") if request.backend == "torch" else (request.device, "")
        timeline = SimpleNamespace(
            device=device, device_name=name, timed=None, notes=(), lanes=[SimpleNamespace(name="map")]
        )
        return SimpleNamespace(result=timeline, failure=None)

    monkeypatch.setattr(devices.importlib.util, "find_spec", lambda name: name == "torch")
    monkeypatch.setattr(devices, "pace", lambda _: SimpleNamespace(step=0.01))
    checks = {check.name: check for check in devices._checks(SimpleNamespace(run=run))}
    assert all(check.passed for check in checks.values())
    assert checks["A GPU is listed"].detail == "MPS, for torch alone"


@pytest.mark.slow
def test_run_prints_the_elements_that_came_before_its_limit(command, tmp_path, scheduler, monkeypatch):
    (tmp_path / "slow.py").write_text(
        "import time, tensorflow as tf\n"
        "def numbers():\n    time.sleep(0.3)\n    yield 7\n    time.sleep(600)\n"
        "ds = tf.data.Dataset.from_generator(numbers, output_signature=tf.TensorSpec([], tf.int64))\n"
    )
    monkeypatch.setattr(scheduler, "limits", replace(scheduler.limits, preview_seconds=6))
    code, out, err = command("run", f"{tmp_path / 'slow.py'}:ds", "--json")
    assert (code, json.loads(out)["elements"]) == (3, [7])
    assert "the first 1 of the 10 elements" in err
    assert "time limit of 6 s" in err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["replicas", "check"])
def test_a_command_says_once_what_was_chosen_in_reading_the_files(command, saved, tmp_path, name):
    photos = photo_folder(tmp_path / "photos")
    chain = parse(f"folder(path={str(photos)!r}); split; batch")
    path, notes = saved(chain), generate(chain).notes
    said = command(name, *([f"{path}:train", f"{path}:val"] if name == "check" else [path]))[2]
    assert " ".join(said.split()).count(notes["s1"]) == 1


def test_a_name_picks_an_output_of_a_data_folder(command, tmp_path):
    photo_folder(tmp_path / "photos/train", each=3)
    photo_folder(tmp_path / "photos/valid", each=2)
    result = json.loads(command("run", f"{tmp_path / 'photos'}:valid", "--json")[1])
    assert result["stages"][0]["cardinality"] == 4
    assert [note.partition(";")[0] for note in result["notes"]] == ["train: 6 pictures", "valid: 4 pictures"]
    code, _, said = command("run", f"{tmp_path / 'photos'}:test")
    assert (code, "has no output 'test', only train and valid" in said) == (2, True)
