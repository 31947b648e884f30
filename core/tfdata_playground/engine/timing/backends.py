"""The built-in models, and their step on any of Keras's backends. It imports neither TensorFlow nor the engine.

`python -m tfdata_playground.engine.timing.backends cnn` times a step on made-up data, with KERAS_BACKEND's backend.
"""

import importlib
import statistics
import sys
import time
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


def main(kind: str) -> None:
    shape = {"mlp": (FEATURES,), "text": (100,)}.get(kind, (96, 96, 3))
    batch = np.ones((32, *shape), "int32" if kind == "text" else "float32"), np.zeros(32, "int32")
    step, times = BackendStep(kind, 3), []
    for _ in range(13):
        started = time.perf_counter()
        step(*batch)
        times.append(time.perf_counter() - started)
    print(
        f"{' '.join(device_in_use()).strip()}: {statistics.median(times[3:]) * 1000:.1f} ms for a batch of 32"
    )


if __name__ == "__main__":
    main(sys.argv[1])
