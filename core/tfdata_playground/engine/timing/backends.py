"""The built-in models, and their step on any of Keras's backends. It imports neither TensorFlow nor the engine."""

import importlib
import os
import sys
from typing import Any

import numpy as np

CLASSES = 16
"""Labels are folded into this many classes, and tokens into TOKENS."""
FEATURES, TOKENS = 64, 20_000


def build(kind: str, channels: int | None) -> Any:
    """With whichever Keras is imported now. `channels` are those of an image."""
    keras = importlib.import_module("keras")
    layers = keras.layers
    if kind == "resnet":
        body = [keras.applications.ResNet50(False, None, input_shape=(None, None, channels), pooling="avg")]
    elif kind == "cnn":
        convolutions = [
            layers.Conv2D(n, 3, strides=2, padding="same", activation="relu") for n in (16, 32, 64)
        ]
        body = [keras.Input((None, None, channels)), *convolutions, layers.GlobalAveragePooling2D()]
    elif kind == "text":
        body = [
            keras.Input((None,), dtype="int32"),
            layers.Embedding(TOKENS, 64),
            layers.GlobalAveragePooling1D(),
        ]
    else:
        body = [keras.Input((FEATURES,)), *(layers.Dense(128, activation="relu") for _ in range(2))]
    return keras.Sequential([*body, layers.Dense(CLASSES)])


class BackendStep:
    def __init__(self, kind: str, channels: int | None) -> None:
        self._keras = keras = importlib.import_module("keras")
        self._model = build(kind, channels)
        self._model.compile(
            keras.optimizers.SGD(1e-7), keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        )

    def __call__(self, inputs: np.ndarray, labels: np.ndarray) -> float:
        """Copies the batch to the device. Reading the loss waits for the device to finish."""
        copied = [self._keras.ops.convert_to_tensor(array) for array in (inputs, labels)]
        return float(self._model.train_on_batch(*copied))


def device_in_use() -> tuple[str, str]:
    """For JAX or PyTorch: as in ("GPU:0", "NVIDIA H100"), or ("CPU:0", "")."""
    keras = importlib.import_module("keras")
    placed = keras.ops.zeros(1).device
    if keras.backend.backend() == "jax":
        return ("CPU:0", "") if placed.platform == "cpu" else (f"GPU:{placed.id}", placed.device_kind)
    if placed.type == "cuda":
        return f"GPU:{placed.index}", importlib.import_module("torch").cuda.get_device_name(placed)
    return ("CPU:0", "") if placed.type == "cpu" else ("GPU:0", placed.type.upper())


def choose_device(device: str) -> None:
    """For JAX and PyTorch, before either has started. `device` is as "GPU:1" or "CPU:0".

    CUDA_VISIBLE_DEVICES would come too late, because the driver read it when TensorFlow listed the cards.
    """
    kind, _, number = device.partition(":")
    option, value = ("jax_cuda_visible_devices", number) if kind == "GPU" else ("jax_platforms", "cpu")
    os.environ |= {option.upper(): value, "KERAS_TORCH_DEVICE": f"cuda:{number}" if kind == "GPU" else "cpu"}
    if jax := sys.modules.get("jax"):  # TensorFlow has imported it, and it has read its variables
        jax.config.update(option, value)


def claim_memory_as_needed() -> None:
    """Otherwise JAX takes three quarters of a card, and TensorFlow nearly all."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


def memory_in_use(backend: str) -> int:
    """Bytes of the GPU that JAX or PyTorch has given to tensors."""
    if backend == "jax":
        return int(
            (importlib.import_module("jax").local_devices()[0].memory_stats() or {}).get("bytes_in_use", 0)
        )
    torch = importlib.import_module("torch")
    if torch.cuda.is_available():
        return int(torch.cuda.memory_allocated(os.environ.get("KERAS_TORCH_DEVICE")))
    return int(torch.mps.current_allocated_memory())
