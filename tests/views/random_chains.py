"""Chains that nobody picked, and what plain TensorFlow gives for them.

An element's value rises with its place in the source, so the oracle needs no ids.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.subject import DocumentSubject, ScriptSubject

MOST_READ = 3_000
PICTURES = """
rng = np.random.default_rng(0)
images = rng.uniform(0.2, 0.8, ({count}, 8, 8, 3)).astype("float32")
images[..., 0] = np.arange({count})[:, None, None] / 100
ds = tf.data.Dataset.from_tensor_slices((images, np.arange({count}) // {per_class}))
"""


@dataclass(frozen=True)
class Stage:
    call: str
    """As a script writes it."""
    card: str = ""
    """In the notation of lessons. A chain with a stage that has none is run as a script."""

    @property
    def name(self):
        return self.call.partition("(")[0]


def same(name, **arguments):
    text = f"{name}({', '.join(f'{key}={value}' for key, value in arguments.items())})"
    return Stage(text, text)


def arranging(rng, count):
    """A stage that leaves values alone."""
    buffer = rng.choice([2, 5, max(2, count // 2), count + 1, 2 * count + 1])
    shuffle = same(
        "shuffle", buffer_size=buffer, seed=rng.randint(1, 99), reshuffle_each_iteration=rng.random() < 0.8
    )
    batch = same("batch", batch_size=rng.choice([1, 2, 3, 4, 8, 10, 32]), drop_remainder=rng.random() < 0.25)
    others = [
        same("cache"),
        same("prefetch", buffer_size=2),
        same("repeat", count=rng.randint(2, 3)),
        same("take", count=rng.randint(1, count + 2)),
        same("skip", count=rng.randint(1, 5)),
        same("shard", num_shards=3, index=rng.randint(0, 2)),
    ]
    return rng.choice([shuffle] * 3 + [batch] * 3 + others)


def computing(rng):
    n = rng.randint(2, 5)
    return rng.choice(
        [
            Stage(f"map(lambda x: x * 2 + {n})", f'map(expression="x * 2 + {n}")'),
            Stage(
                "map(lambda x: x + 1, num_parallel_calls=3)", 'map(expression="x + 1", num_parallel_calls=3)'
            ),
            Stage(
                f"filter(lambda x: tf.reduce_sum(x) % {n} != 0)", f'filter(expression="sum(x) % {n} != 0")'
            ),
        ]
    )


@dataclass(frozen=True)
class Chain:
    source: Stage
    stages: tuple[Stage, ...]
    count: int
    as_document: bool

    @property
    def text(self):
        lines = [self.source.call, *(f"ds = ds.{stage.call}" for stage in self.stages)]
        return "import numpy as np\nimport tensorflow as tf\n" + "\n".join(lines) + "\n"

    def subject(self, folder):
        if self.as_document:
            return DocumentSubject.of(parse("\n".join(each.card for each in (self.source, *self.stages))))
        path = folder / f"chain_{abs(hash(self))}.py"
        path.write_text(self.text)
        return ScriptSubject(Script(path, "ds"))

    def dataset(self):
        namespace = {}
        exec(self.text, namespace)
        options = tf.data.Options()
        if self.as_document:  # cards run as they are written
            options.experimental_optimization.apply_default_optimizations = False
        return namespace["ds"].with_options(options)

    def epochs(self, count=3):
        """Each is a list of elements, read to its end."""
        dataset = self.dataset()
        return [list(itertools.islice(dataset.as_numpy_iterator(), MOST_READ)) for _ in range(count)]

    def with_stages(self, stages):
        return replace(self, stages=tuple(stages))


def numbers(rng, fewest=1, most=5, labels=False, endless=False):
    count, stages, depth = rng.choice([3, 7, 12, 24, 50, 100, 300]), [], 0
    labelled_at = rng.randint(0, 1) if labels and rng.random() < 0.4 else None
    length = rng.randint(fewest, most)
    while len(stages) < length:
        has_labels = labelled_at is not None and len(stages) > labelled_at
        stage = arranging(rng, count) if has_labels or rng.random() < 0.7 else computing(rng)
        if len(stages) == labelled_at:
            pair = f"(x, x // {max(2, count // 4)})"
            stage = Stage(f"map(lambda x: {pair})", f'map(expression="{pair}")')
        elif stage.name == "batch" and depth:
            stage = same("unbatch")
        elif not (depth or has_labels) and rng.random() < 0.06:
            pieces = "lambda x: tf.data.Dataset.range(3 * x, 3 * x + 3)"
            stage = Stage(rng.choice([f"flat_map({pieces})", f"interleave({pieces}, cycle_length=4)"]))
        depth += {"batch": 1, "unbatch": -1}.get(stage.name, 0)
        stages.append(stage)
    if endless and rng.random() < 0.1:
        stages.insert(len(stages) - (stages[-1].name == "batch"), Stage("repeat()", "repeat(count=None)"))
    source = Stage(f"ds = tf.data.Dataset.range({count})", f"range(stop={count})")
    return Chain(source, tuple(stages), count, all(each.card for each in stages) and rng.random() < 0.5)


def pictures(rng):
    """The red of a picture says which it is. Noise makes a new version at each call."""
    count, stages = rng.choice([5, 10, 18, 40]), []
    maps = [
        Stage("map(lambda x, y: (x + tf.random.uniform(tf.shape(x), -0.1, 0.1) * [0, 1, 1], y))"),
        Stage("map(lambda x, y: (x[..., ::-1, :], y))"),
    ]
    length = rng.randint(1, 5)
    while len(stages) < length:
        stage = rng.choice([maps[0], *maps, same("cache"), arranging(rng, count), arranging(rng, count)])
        if not (stage.name == "batch" and any(each.name == "batch" for each in stages)):
            stages.append(stage)
    source = PICTURES.format(count=count, per_class=rng.choice([2, 4, 9])).strip()
    return Chain(Stage(source), tuple(stages), count, False)


def first_part(element):
    return np.asarray(element[0] if isinstance(element, tuple) else element)


def values(epoch):
    return [value for element in epoch for value in np.ravel(first_part(element)).tolist()]
