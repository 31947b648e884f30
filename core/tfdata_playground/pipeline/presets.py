"""Chains to start from."""

from tfdata_playground.pipeline.document import Pipeline, Scalar, straight

Step = tuple[str, dict[str, Scalar]]

PHOTOS: Step = ("sample", {"name": "crops"})
DECODE: list[Step] = [
    ("decode", {"num_parallel_calls": 4}),
    ("resize", {"height": 128, "width": 128, "num_parallel_calls": 4}),
]
SHUFFLE: Step = ("shuffle", {"buffer_size": 150})
AUGMENT: Step = ("random_crop", {"height": 88, "width": 88})
BATCH: Step = ("batch", {"batch_size": 8})
PREFETCH: Step = ("prefetch", {"buffer_size": 2})
SLOW_READ: Step = ("map", {"expression": "x", "cost_ms": 20})

LANDING = straight(PHOTOS, *DECODE, "cache", SHUFFLE, AUGMENT, "normalize", BATCH, PREFETCH)

PRESETS: dict[str, Pipeline] = {
    "Photos, in the right order": LANDING,
    "Numbers: map, filter, batch": straight(
        ("range", {"stop": 10}),
        ("map", {"expression": "x * x"}),
        ("filter", {"expression": "x % 2 == 0"}),
        ("batch", {"batch_size": 2}),
    ),
    "Numbers: a small shuffle buffer": straight("range", ("shuffle", {"buffer_size": 3}), "batch"),
    "Fashion-MNIST, weakly shuffled": straight(
        ("sample", {"name": "fashion"}), "normalize", "shuffle", ("batch", {"batch_size": 32}), "prefetch"
    ),
    "Brightness leaves the range": straight(
        ("sample", {"name": "photos"}),
        *DECODE,
        "normalize",
        ("random_brightness", {"max_delta": 0.4}),
        "batch",
    ),
    "A slow read (simulated)": straight(("range", {"stop": 30}), SLOW_READ),
}
