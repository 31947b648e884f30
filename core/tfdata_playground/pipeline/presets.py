"""Chains to start from."""

from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.stages.base import Card

PHOTOS: Card = ("sample", {"name": "crops"})
DECODE: list[Card] = [
    ("decode", {"num_parallel_calls": 4, "draft_size": 256}),
    ("resize", {"height": 128, "width": 128, "num_parallel_calls": 4}),
]
SHUFFLE: Card = ("shuffle", {"buffer_size": 150})
AUGMENT: Card = ("random_crop", {"height": 88, "width": 88})
BATCH: Card = ("batch", {"batch_size": 8})
PREFETCH: Card = ("prefetch", {"buffer_size": 2})
SLOW_READ: Card = ("map", {"expression": "x", "cost_ms": 20})

LANDING = straight(
    PHOTOS,
    DECODE[0],
    ("resize", {"height": 192, "width": 192, "num_parallel_calls": 4}),
    "cache",
    SHUFFLE,
    ("random_crop", {"height": 160, "width": 160}),
    "normalize",
    ("batch", {"batch_size": 16}),
    PREFETCH,
)
"""Its batches are large enough that making one takes several milliseconds, which the Timeline can show."""

CACHED: list[Card | str] = [PHOTOS, *DECODE, "cache", SHUFFLE]
SHUFFLE_ONCE: Card = ("shuffle", {"buffer_size": 400, "reshuffle_each_iteration": False})
SENTENCES: Card = ("table", {"path": "sample:sentences.tsv"})
TEXT_AND_LABEL: Card = ("features", {"columns": "text", "label": "label"})


def _split(above: list[Card | str], below: list[Card | str]) -> Pipeline:
    return edits.add(straight(*above, *below), "split", f"s{len(above)}")


def _augmenting_both_sides() -> Pipeline:
    pipeline = _split([PHOTOS, SHUFFLE_ONCE], [SHUFFLE, *DECODE, AUGMENT, BATCH])
    return edits.add(pipeline, AUGMENT[0], pipeline.chain("val")[-2].id, AUGMENT[1])


SORTED_SHARDS = "Tables: shards sorted by class"
# Lesson files name these, so a name keeps its chain.
PRESETS: dict[str, Pipeline] = {
    "Start: an empty chain": straight("range"),
    "Start: the first chain": LANDING,
    "Photos: the right order": straight(
        PHOTOS, *DECODE, "cache", SHUFFLE, AUGMENT, "normalize", BATCH, PREFETCH
    ),
    "Photos: augment after batch": straight(
        *CACHED, BATCH, "normalize", "random_brightness", "clip", PREFETCH
    ),
    "Photos: shuffle paths, then cache": straight(
        PHOTOS, SHUFFLE, *DECODE, "cache", AUGMENT, BATCH, PREFETCH
    ),
    "Photos: shuffle, then cache": straight(PHOTOS, *DECODE, SHUFFLE, "cache", AUGMENT, BATCH, PREFETCH),
    "Photos: augment, then cache": straight(PHOTOS, *DECODE, AUGMENT, "cache", SHUFFLE, BATCH, PREFETCH),
    "Photos: a split that leaks": _split([PHOTOS, SHUFFLE], [*DECODE, BATCH, PREFETCH]),
    "Photos: train and val": _split(
        [("list_files", {"shuffle": False}), SHUFFLE_ONCE, "label_from_folder"],
        [*DECODE, "cache", SHUFFLE, "random_flip", BATCH, PREFETCH],
    ),
    "Photos: val is augmented too": _augmenting_both_sides(),
    "Photos: brightness leaves the range": straight(
        ("sample", {"name": "photos"}),
        *DECODE,
        "normalize",
        ("random_brightness", {"max_delta": 0.4}),
        "batch",
    ),
    "Photos: with masks": straight(
        "images_with_masks", *DECODE, AUGMENT, ("random_flip", {"seed": 2}), "batch"
    ),
    "Photos: with boxes": parse("""
        tfrecord(path="sample:flowers.tfrecord")
        parse_example(features="image/encoded: string, object/ymin: float32[], object/xmin: float32[], \
object/ymax: float32[], object/xmax: float32[]")
        decode(part="image/encoded")
        boxes(corners="object/ymin, object/xmin, object/ymax, object/xmax")
        resize(height=128, width=128)
        keras_translation(factor=0.3, fill_mode="constant")
    """),
    "Photos: MixUp": straight(*CACHED, "one_hot", BATCH, ("keras_mixup", {"alpha": 1}), PREFETCH),
    "Photos: Keras layers": straight(("sample", {"name": "photos"}), *DECODE, "batch", "keras_rotation"),
    "Photos: Fashion-MNIST, weakly shuffled": straight(
        ("sample", {"name": "fashion"}), "normalize", "shuffle", ("batch", {"batch_size": 32}), "prefetch"
    ),
    "Numbers: map, filter, batch": straight(
        ("range", {"stop": 10}),
        ("map", {"expression": "x * x"}),
        ("filter", {"expression": "x % 2 == 0"}),
        ("batch", {"batch_size": 2}),
    ),
    "Numbers: a small shuffle buffer": straight("range", ("shuffle", {"buffer_size": 3}), "batch"),
    "Numbers: flat_map": parse("values; flat_map([each_repeat(count='x')])"),
    "Numbers: interleave": parse("range(stop=3); interleave([each_range], cycle_length=3, block_length=2)"),
    "Numbers: padded batches": straight("generator", ("padded_batch", {"batch_size": 3})),
    "Numbers: a slow read (simulated)": straight(("range", {"stop": 30}), SLOW_READ),
    "Text: sentences, train and val": _split(
        [SENTENCES, TEXT_AND_LABEL, SHUFFLE_ONCE],
        [SHUFFLE, "text_vectorization", "string_lookup", ("padded_batch", BATCH[1])],
    ),
    "Text: a corpus with a lookup": straight(
        SENTENCES,
        ("map", {"expression": '(split(lower(x["text"])), x["label"])'}),
        ("string_lookup", {"part": "0"}),
        ("string_lookup", {"part": "1"}),
        "padded_batch",
    ),
    "Text: buckets by length": straight(
        SENTENCES, TEXT_AND_LABEL, "text_vectorization", "string_lookup", "bucket_by_sequence_length"
    ),
    "Text: interleaved shards": parse(
        "list_files(path='sample:shards'); interleave([each_line], cycle_length=3)"
    ),
    "Tables: penguins, train and val": _split(
        [
            ("text_lines", {"path": "sample:penguins.csv", "skip_lines": 1}),
            "decode_csv",
            ("features", {"label": "species"}),
            SHUFFLE_ONCE,
        ],
        [SHUFFLE, "standardize", "string_lookup", BATCH],
    ),
    SORTED_SHARDS: parse("""
        list_files(path="sample:sorted_shards")
        interleave([each_tfrecord], cycle_length=4)
        parse_example(features="position: int64, label: int64")
        map(expression='(x["position"], x["label"])')
        shuffle(buffer_size=150, seed=1)
        batch(batch_size=32)
    """),
    "Tables: a rare class, balanced": parse("""
        range(stop=400)
        map(expression="(x, int(x % 20 == 3))")
        shuffle(buffer_size=400, reshuffle_each_iteration=False)
        split
        shuffle(buffer_size=400, seed=1)
        balance(classes=2)
        batch(batch_size=16)
    """),
    "Series: weekly CO2, in windows": parse("""
        table(path="sample:co2.csv")
        features(columns="co2")
        filter(expression="x == x")
        split(method="by time")
        windows(length=104, ahead=26, shift=13)
        shuffle(buffer_size=200)
        batch(batch_size=8)
    """),
    "Sounds: spectrograms, masked": parse("""
        sound_folder
        decode_wav(rate=8000)
        pad_or_trim(length=6000)
        cache
        shuffle(buffer_size=36)
        random_noise(deviation=0.02)
        spectrogram
        random_mask(seed=2)
        batch(batch_size=6)
    """),
    "Photos: cached as floats": straight(
        ("sample", {"name": "fashion"}),
        "normalize",
        "cache",
        ("shuffle", {"buffer_size": 3000}),
        ("batch", {"batch_size": 32}),
        PREFETCH,
    ),
    "Tables: a TFRecord file": straight("tfrecord", "batch", "parse_example"),
}


MISTAKE_EXAMPLES = (
    "Photos: augment after batch",
    "Photos: shuffle paths, then cache",
    "Photos: shuffle, then cache",
    "Photos: augment, then cache",
    "Photos: a split that leaks",
    "Photos: val is augmented too",
    "Photos: brightness leaves the range",
    "Photos: Fashion-MNIST, weakly shuffled",
    "Numbers: a small shuffle buffer",
    SORTED_SHARDS,
)
GROUP_TITLES = {
    "Start": "Start here",
    "Numbers": "First steps, with numbers",
    "Mistakes": "Mistakes to find",
    "Photos": "Photos",
    "Sounds": "Sounds",
    "Series": "Series",
    "Text": "Text",
    "Tables": "Tables",
}


def example_groups() -> list[tuple[str, list[str]]]:
    """The names of the examples, as the menu groups them."""
    topics = {name: "Mistakes" if name in MISTAKE_EXAMPLES else name.partition(":")[0] for name in PRESETS}
    return [
        (title, [name for name in PRESETS if topics[name] == topic]) for topic, title in GROUP_TITLES.items()
    ]
