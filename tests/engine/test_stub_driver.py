"""Choosing a card, and a card that cannot start. TensorFlow lists two through a stand-in for NVIDIA's driver."""

import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf

from tfdata_playground.engine.plain.requests import FindDevices
from tfdata_playground.jobs.scheduler import Scheduler

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (sys.platform == "linux" and shutil.which("cc") and tf.test.is_built_with_cuda()),
        reason="it needs Linux, a C compiler and a TensorFlow with CUDA",
    ),
]
LIBRARIES = """
    cuda.so.1 nvidia-ml.so.1 cudart.so.12 cublas.so.12 cublasLt.so.12
    cufft.so.11 cusolver.so.11 cusparse.so.12 cudnn.so.9
"""
FELL_BACK = "The GPU could not start, so this ran on the CPU."
NAMING = """
import os
import tensorflow as tf
{setup}
ds = tf.data.Dataset.range(4).batch(2)
names = [tf.config.experimental.get_device_details(card)["device_name"] for card in {cards}]
open("seen.txt", "w").write(", ".join(names))
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    source = Path(__file__).with_name("stub_driver.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "stub.so", source], check=True)
    for name in LIBRARIES.split():
        shutil.copy(folder / "stub.so", folder / f"lib{name}")
    return folder


@pytest.fixture(scope="module")
def scheduler(driver):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LD_LIBRARY_PATH", str(driver))
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        with contextlib.closing(Scheduler(warm=False)) as own:
            yield own


def profile(command, *arguments):
    code, out, error = command("profile", *arguments, "--json")
    assert code == 0, error
    return json.loads(out)


def test_both_cards_are_listed(command):
    assert json.loads(command("devices", "--json")[1])["gpus"] == ["Stub card 0", "Stub card 1"]


@pytest.mark.parametrize(("is_script", "flags"), [(True, ()), (True, ("--gpu", 1)), (False, ())])
def test_a_card_that_cannot_start_gives_a_run_on_the_cpu_and_the_reason(
    command, tmp_path, script, flags, is_script
):
    (table := tmp_path / "table.csv").write_text("a,b\n1,0\n2,1\n3,0\n")
    target = f"{script('ds = tf.data.Dataset.range(4).batch(2)').path}:ds" if is_script else table
    result = profile(command, target, *flags, "--step-ms", 1)
    assert result["device"].startswith("CPU")
    assert result["notes"][0].startswith(FELL_BACK)
    assert "the card is busy or unavailable" in result["notes"][0]


def test_with_the_cpu_flag_no_card_is_tried(command, script):
    result = profile(command, f"{script('ds = tf.data.Dataset.range(4).batch(2)').path}:ds", "--cpu")
    assert (result["device"][:3], result["notes"]) == ("CPU", [])


def test_a_script_that_sets_the_variable_gets_that_card(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    setup, cards = 'os.environ["CUDA_VISIBLE_DEVICES"] = "1"', 'tf.config.list_physical_devices("GPU")'
    Path("train.py").write_text(NAMING.format(setup=setup, cards=cards))
    profile(command, "train.py:ds", "--step-ms", 1, "--allow-writes")
    assert Path("seen.txt").read_text() == "Stub card 1"


def test_the_device_test_reports_a_card_that_cannot_start(command):
    code, out, _ = command("devices", "--test", "--json")
    checks = {check["name"]: check for check in json.loads(out)["checks"]}
    trained = checks["A model trains on prefetched batches"]
    assert (code, checks["A GPU is listed"]["passed"], trained["passed"]) == (1, True, False)
    assert trained["detail"].startswith(FELL_BACK)


def test_a_driver_without_its_management_library_is_not_blamed_on_the_gpu_extra(
    driver, monkeypatch, tmp_path
):
    shutil.copytree(driver, tmp_path / "half", ignore=shutil.ignore_patterns("libnvidia-ml*"))
    if shutil.which("nvidia-smi"):
        pytest.skip("the real library would be found")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "half"))
    with contextlib.closing(Scheduler(warm=False)) as own:
        found = own.run(FindDevices()).result
    assert (found.gpus, found.why_no_gpu) == ([], "The driver's libnvidia-ml.so.1 is missing.")


def test_the_variable_is_read_once_as_by_a_real_driver(driver):
    program = """
import ctypes, os
cuda, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
early = cuda.cuDeviceGetCount(ctypes.byref(count))
cuda.cuInit(0)
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
print(early, cuda.cuInit(0), cuda.cuDeviceGetCount(ctypes.byref(count)), count.value)
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program], env={"LD_LIBRARY_PATH": str(driver)}, text=True
    )
    assert output == "3 0 0 2\n"
