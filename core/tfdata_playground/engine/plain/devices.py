"""Choosing and naming the device, and saying why there is no GPU."""

from dataclasses import dataclass

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError


@dataclass(frozen=True)
class Devices:
    gpus: list[str]
    cores: int
    why_no_gpu: str = ""
    how_to_get_one: str = ""
    versions: str = ""
    """Of TensorFlow, its CUDA and Keras, for a bug report."""
    private_network: bool = False
    """Whether a worker can have one, which a local tf.data service needs."""


CPU = -1
"""In place of a GPU's number."""
BY_TORCH = (
    "The Timeline's step can use one through PyTorch: install the torch extra, and choose that backend."
)


def explain_no_gpu(
    system: str, built_with_cuda: bool, hidden: bool, driver_gpus: int | None, has_nvml: bool = True
) -> tuple[str, str]:
    """The reason, and the next step."""
    if system == "Windows":
        return "TensorFlow has no GPU support on native Windows.", f"{BY_TORCH} Or run the app inside WSL2."
    if system != "Linux":
        return "TensorFlow has no CUDA support on this system.", BY_TORCH
    if hidden:
        return "CUDA_VISIBLE_DEVICES hides every GPU.", "Unset it, then start again."
    if driver_gpus is None:
        return (
            "No NVIDIA driver is installed.",
            "On a machine with an NVIDIA GPU, install it until nvidia-smi works.",
        )
    if driver_gpus == 0:
        return "The NVIDIA driver reports no GPU.", "Check nvidia-smi. In a container, pass the GPU through."
    if not has_nvml:
        return (
            "The driver's libnvidia-ml.so.1 is missing.",
            "Install the whole driver. In a container, pass its utility capability through.",
        )
    cause = "CUDA's libraries are missing." if built_with_cuda else "This build of TensorFlow has no CUDA."
    return cause, 'Install the gpu extra, or run pip install "tensorflow[and-cuda]".'


def choose(devices: Devices, gpu: int | None) -> str:
    """The GPU asked for, or else the first GPU, or else the CPU."""
    if gpu == CPU:
        return "CPU:0"
    if gpu is None:
        return "GPU:0" if devices.gpus else "CPU:0"
    if gpu < len(devices.gpus):
        return f"GPU:{gpu}"
    found = f"{words.count(len(devices.gpus), 'GPU')} found, numbered from 0."
    raise PlaygroundError(
        f"There is no GPU {gpu}. {f'{devices.why_no_gpu} {devices.how_to_get_one}'.strip() or found}"
    )


def label(devices: Devices, device: str) -> str:
    kind, _, number = device.partition(":")
    if kind == "GPU":
        return f"GPU {number}, {devices.gpus[int(number)]}"
    return f"CPU, {words.count(devices.cores, 'core')}"
