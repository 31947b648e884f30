"""Pairs of chains to train on: A is right, and B makes one mistake."""

from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.notation import parse

FASHION, BATCHES = 'sample(name="fashion")', ("batch(batch_size=32)", "normalize")
FULL, ONCE = "shuffle(buffer_size=3000)", "shuffle(buffer_size=3000, reshuffle_each_iteration=False)"
FEW, FEW_MIXED = "shard(num_shards=8)", "shuffle(buffer_size=500, seed=2)"
SHIFT = ("pad(height=34, width=34)", "cache", "random_crop(height=28, width=28)")


def _chain(*stages: str) -> Pipeline:
    return parse("\n".join([FASHION, *stages, *BATCHES]))


def _zipped(seed: int) -> Pipeline:
    labels = f'{FASHION}, map(expression="label"), shuffle(buffer_size=3000, seed={seed})'
    return _chain('map(expression="image")', FULL, f"zip([{labels}])")


MISTAKES: dict[str, tuple[Pipeline, Pipeline]] = {
    "A weak shuffle": (_chain(FULL), _chain("shuffle(buffer_size=100)")),
    "A split that leaks": (
        _chain(FEW, ONCE, "split(validation_share=0.4)", FEW_MIXED),
        _chain(FEW, FULL, "split(validation_share=0.4)", FEW_MIXED),
    ),
    "Frozen augmentation": (
        _chain(FEW, *SHIFT, FEW_MIXED),
        _chain(FEW, SHIFT[0], SHIFT[2], "cache", FEW_MIXED),
    ),
    "Misaligned labels": (_zipped(0), _zipped(1)),
    "One order in every epoch": (_chain(FULL), _chain(FULL, "cache")),
}
