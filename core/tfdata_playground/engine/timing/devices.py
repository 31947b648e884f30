"""Finding GPUs, and giving a worker its device."""

import ctypes
import os
import platform

import tensorflow as tf

from tfdata_playground.analysis.devices import explain_no_gpu, usable_cores
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.results.probes import Devices


def configure(device: str | None, for_script: bool) -> str | None:
    """Let this process see only `device` ("GPU:1", "CPU:0"), and return the name to place ops under.

    Without a device, no GPU is opened. "CPU:1" is a second logical CPU: the same code path as a GPU.
    """
    if device is None and for_script:  # a script may list the GPUs and set them up
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    elif device is None:
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    else:
        # The profiler's small records split glibc's freed blocks, so that each large tensor needs new pages. That
        # made traced image pipelines half as fast and grew by 700 MB a second. TensorFlow's own pool is not split.
        os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    kind, _, number = (device or "CPU:0").partition(":")
    index = int(number)
    if kind == "GPU":
        gpus = tf.config.list_physical_devices("GPU")
        if index >= len(gpus):
            raise PlaygroundError(f"there is no GPU {index}: TensorFlow found {len(gpus)}.")
        tf.config.set_visible_devices(gpus[index], "GPU")
        tf.config.experimental.set_memory_growth(gpus[index], True)
        return "/gpu:0"
    tf.config.set_visible_devices([], "GPU")
    if index:
        logical = [tf.config.LogicalDeviceConfiguration()] * (index + 1)
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], logical)
    return device and f"/cpu:{index}"


def find() -> Devices:
    gpus = [
        tf.config.experimental.get_device_details(gpu).get("device_name", "GPU")
        for gpu in tf.config.list_physical_devices("GPU")
    ]
    if gpus:
        return Devices(gpus, usable_cores())
    why, how = explain_no_gpu(
        system=platform.system(),
        built_with_cuda=tf.test.is_built_with_cuda(),
        hidden=os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"),
        driver_gpus=_driver_gpus(),
    )
    return Devices([], usable_cores(), why, how)


def _driver_gpus() -> int | None:
    """How many GPUs NVIDIA's driver reports, or `None` without a driver."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    count = ctypes.c_int(0)
    if driver.cuInit(0) == 0:
        driver.cuDeviceGetCount(ctypes.byref(count))
    return count.value
