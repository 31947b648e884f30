"""Finding GPUs, and giving a worker its device."""

import ctypes
import os
import platform
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from tfdata_playground.engine import internals
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.plain.devices import Devices, explain_no_gpu
from tfdata_playground.engine.timing.backends import choose_device, claim_memory_as_needed
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.platforms import usable_cores

_CARDS_AT_START = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
_fallback: list[str] = []


@dataclass(frozen=True)
class Placement:
    scope: str
    """For `tf.device`."""
    device: str
    """As the user numbers it."""
    name: str = ""
    note: str = ""
    """Why it is not the one that was asked for."""


def prepare(device: str | None, for_script: bool) -> None:
    """For a new worker. `device` is as "GPU:1" or "CPU:0", or `None` for one that never opens a GPU.

    A script's worker gets its device later, from `choose_at_start`, because the script may set up its own.
    """
    if device is not None:
        # The profiler's small records split glibc's freed blocks, so that each large tensor needs new pages. That
        # made traced image pipelines half as fast and grew by 700 MB a second. TensorFlow's own pool is not split.
        os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    else:
        os.environ.setdefault("TF_ONEDNN_USE_SYSTEM_ALLOCATOR", "true")  # its own pool never shrinks
        choose_device("CPU:0")
    claim_memory_as_needed()
    if for_script:
        return
    if device is None:
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    _use(device or "CPU:0")
    _start()


def choose_at_start(device: str, insist: bool) -> None:
    """When the first op starts TensorFlow's runtime. Unless it is to `insist`, a script's own choice stands.

    A GPU that nobody has asked for by number leaves all of them visible, as a script's strategy expects.
    """

    def choose(script_has_chosen: bool) -> None:
        if insist or not (script_has_chosen or device.startswith("GPU")):
            _use(device)
        _start()

    internals.before_runtime_starts(choose)


def in_use(device: str | None) -> Placement | None:
    """Once the runtime has started. "CPU:1" is a second logical CPU, which has placement and copies but no CUDA."""
    if device is None:
        return None
    if gpus := tf.config.get_visible_devices("GPU"):
        name = tf.config.experimental.get_device_details(gpus[0]).get("device_name", "GPU")
        hidden_before = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
        number = tf.config.list_physical_devices("GPU").index(gpus[0])
        card = (
            hidden_before[number]
            if hidden_before != _CARDS_AT_START and number < len(hidden_before)
            else number
        )
        more = f", and {len(gpus) - 1} more" if len(gpus) > 1 else ""
        return Placement("/gpu:0", f"GPU:{card}", name + more)
    cpu = device if device.startswith("CPU") else "CPU:0"
    return Placement(f"/{cpu.lower()}", cpu, note="".join(_fallback))


def _use(device: str) -> None:
    kind, _, number = device.partition(":")
    index = int(number)
    if kind == "GPU":
        gpus = tf.config.list_physical_devices("GPU")
        if index >= len(gpus):
            raise PlaygroundError(f"there is no GPU {index}: TensorFlow found {len(gpus)}.")
        tf.config.set_visible_devices(gpus[index], "GPU")
        if not tf.config.get_logical_device_configuration(gpus[index]):
            tf.config.experimental.set_memory_growth(gpus[index], True)
        return
    tf.config.set_visible_devices([], "GPU")
    if index:
        logical = [tf.config.LogicalDeviceConfiguration()] * (index + 1)
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], logical)


def _start() -> None:
    """A card can be listed and yet not start, as when its driver is too old or another program has locked it."""
    try:
        _open_each(tf.config.get_visible_devices("GPU"))
        tf.config.list_logical_devices()
    except (tf.errors.OpError, RuntimeError) as error:
        reason = last_line(str(error)).rstrip(".")
        _fallback.append(f"The GPU could not start, so this ran on the CPU. The reason given: {reason}.")
        tf.config.set_visible_devices([], "GPU")


def _open_each(gpus: list[Any]) -> None:
    """If one of several cards cannot be opened, TensorFlow fails with a lock held, and can never start again."""
    if len(gpus) < 2 or not _can_load("libcuda.so.1"):
        return
    driver, listed = ctypes.CDLL("libcuda.so.1"), tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        card, context, reason = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_char_p()
        driver.cuDeviceGet(ctypes.byref(card), listed.index(gpu))
        if code := driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), card):
            driver.cuGetErrorString(code, ctypes.byref(reason))
            raise RuntimeError(f"GPU {listed.index(gpu)}: {(reason.value or b'').decode() or code}")
        driver.cuDevicePrimaryCtxRelease_v2(card)


def find() -> Devices:
    gpus = [
        tf.config.experimental.get_device_details(gpu).get("device_name", "GPU")
        for gpu in tf.config.list_physical_devices("GPU")
    ]
    if gpus:
        return Devices(gpus, usable_cores(), versions=_versions())
    why, how = explain_no_gpu(
        system=platform.system(),
        built_with_cuda=tf.test.is_built_with_cuda(),
        hidden=os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"),
        driver_gpus=_driver_gpus(),
        has_nvml=_can_load("libnvidia-ml.so.1"),
    )
    return Devices([], usable_cores(), why, how, _versions())


def _versions() -> str:
    build = tf.sysconfig.get_build_info()
    cuda = (
        f", built for CUDA {build['cuda_version']} and cuDNN {build['cudnn_version']}"
        if "cuda_version" in build
        else ""
    )
    system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    return f"TensorFlow {tf.__version__}{cuda}; Keras {keras.__version__}; {system}"


def _can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _driver_gpus() -> int | None:
    """How many GPUs NVIDIA's driver reports, or `None` without a driver."""
    if not _can_load("libcuda.so.1"):
        return None
    driver = ctypes.CDLL("libcuda.so.1")
    count = ctypes.c_int(0)
    if driver.cuInit(0) == 0:
        driver.cuDeviceGetCount(ctypes.byref(count))
    return count.value
