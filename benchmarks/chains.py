"""Twenty chains, each with a stage that was made the slowest and a version that was tuned by reasoning."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tfdata_playground.access import ANYWHERE, SAMPLES, Access
from tfdata_playground.changes import Change, Insert, Move, Place, Scalar, Set, insert
from tfdata_playground.engine.plain.targets import Generated, Script, Target
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.program import generate

Step = tuple[str, dict[str, Scalar]]


@dataclass(frozen=True)
class Case:
    name: str
    subject: Pipeline | Script
    planted: str
    """The key of the slowest stage."""
    step_ms: float
    reasoned: tuple[Change, ...]
    real: bool = False
    images: bool = False

    def target(self, changes: tuple[Change, ...] = ()) -> Target:
        if isinstance(self.subject, Script):
            return Script(self.subject.path, self.subject.name, changes=changes)
        pipeline = applied(self.subject, changes)
        return Generated.of(pipeline, generate(pipeline))

    @property
    def document(self) -> tuple[str, Access] | None:
        return None if isinstance(self.subject, Script) else (self.subject.to_json(), ANYWHERE)


def stage(kind: str, **params: Scalar) -> Step:
    return kind, params


def slow(milliseconds: float, calls: int | None = None) -> Step:
    return stage("map", cost_ms=milliseconds, num_parallel_calls=calls)


def calls(key: str, count: Scalar) -> Change:
    return Set(key, "num_parallel_calls", count)


def ahead(key: str) -> Insert:
    return insert("prefetch", Place(key), buffer_size=2)


def cache(key: str) -> Change:
    return insert("cache", Place(key))


def simulated() -> list[Case]:
    few, many, four = stage("range", stop=48), stage("range", stop=100_000), stage("batch", batch_size=4)
    even, buffer = stage("filter", expression="x % 2 == 0"), stage("prefetch", buffer_size=2)
    files = edits.add(straight(stage("range", stop=400), four), "interleave", "s1", {"cycle_length": 4})
    files = edits.add(files, "map", files.nodes[1].id, {"cost_ms": 3})
    return [
        Case(
            "one slow map", straight(few, slow(8), four), "s2", 5, (calls("s2", 8), cache("s2"), ahead("s3"))
        ),
        Case(
            "the second of two",
            straight(many, slow(1), slow(6), four),
            "s3",
            5,
            (calls("s2", 2), calls("s3", 8), ahead("s4")),
        ),
        Case(
            "the first of two",
            straight(many, slow(6), slow(2), four),
            "s2",
            5,
            (calls("s2", 8), calls("s3", 4), ahead("s4")),
        ),
        Case(
            "behind a prefetch",
            straight(many, slow(6), buffer, slow(1), four, buffer),
            "s2",
            5,
            (calls("s2", 8), calls("s4", 2)),
        ),
        Case(
            "parallel, yet slowest",
            straight(many, slow(20, 2), slow(3), four, buffer),
            "s2",
            5,
            (calls("s2", 16), calls("s3", 4)),
        ),
        Case(
            "serial beside parallel",
            straight(many, slow(12, 6), slow(6), four, buffer),
            "s3",
            8,
            (calls("s2", 8), calls("s3", 4)),
        ),
        Case(
            "above a filter",
            straight(many, slow(3), even, slow(3), four),
            "s2",
            5,
            (calls("s2", 8), calls("s4", 4), ahead("s5")),
        ),
        Case(
            "below the batch",
            straight(many, slow(1), four, slow(25), buffer),
            "s4",
            8,
            (calls("s2", 2), calls("s4", 4)),
        ),
        Case(
            "below a cache",
            straight(few, slow(6), "cache", "shuffle", slow(4), four),
            "s5",
            4,
            (calls("s2", 8), calls("s5", 8), ahead("s6")),
        ),
        Case("after an interleave", files, files.nodes[2].id, 4, (calls(files.nodes[2].id, 8), ahead("s2"))),
    ]


def real(folder: Path) -> list[Case]:
    _write_photos(folder / "photos")
    photos = stage("folder", path=str(folder / "photos"))
    decode, small = stage("decode", reader="tensorflow"), stage("resize", height=96, width=96)
    eight, shuffle, forever = (
        stage("batch", batch_size=8),
        stage("shuffle", buffer_size=64),
        stage("repeat", count=None),
    )
    crops = [stage("sample", name="crops"), stage("decode")]
    sharp = stage("resize", height=320, width=320, method="lanczos3", antialias=True)
    documents = [
        Case(
            "JPEG decoding",
            straight(photos, shuffle, decode, small, eight),
            "s3",
            10,
            (calls("s3", 2), calls("s4", 2), Move("s2", Place("s4")), cache("s4"), ahead("s5")),
            True,
            True,
        ),
        Case(
            "decoding in Pillow",
            straight(photos, forever, "decode", small, eight),
            "s3",
            10,
            (calls("s3", 2), ahead("s5")),
            True,
            True,
        ),
        Case(
            "a sharp resize",
            straight(*crops, forever, sharp, eight),
            "s4",
            10,
            (calls("s4", 2), ahead("s5")),
            True,
            True,
        ),
        Case(
            "JPEG noise",
            straight(
                *crops,
                stage("resize", height=256, width=256, method="nearest"),
                "cache",
                forever,
                "random_jpeg_quality",
                eight,
            ),
            "s6",
            4,
            (calls("s6", 2), ahead("s7")),
            True,
            True,
        ),
        Case(
            "Keras rotation",
            straight(*crops, small, "cache", forever, eight, "keras_rotation"),
            "s7",
            2,
            (calls("s7", 2), ahead("s7")),
            True,
            True,
        ),
    ]
    scripts = [
        ("a script that decodes", "2", 10, (calls("2", 2), ahead("4")), True, f"""
            def load(path):
                return tf.image.resize(tf.io.decode_jpeg(tf.io.read_file(path), 3), [128, 128])
            ds = D.list_files({str(folder / "photos/*/*.jpg")!r}, seed=1).repeat().map(load)
            ds = ds.map(tf.image.random_flip_left_right).batch(8)"""),
        ("a script with NumPy", "2", 4, (calls("2", 2), ahead("3")), False, """
            def spectrum(n):
                return np.sort(np.sin(np.arange(60_000) * (n % 7 + 1)))[:64].astype("float32")
            ds = D.range(10**6).map(lambda n: n + 1).map(lambda n: tf.numpy_function(spectrum, [n], tf.float32))
            ds = ds.batch(8)"""),
        ("a script with a generator", "0", 5, (ahead("2"),), False, """
            def rows():
                for n in range(10**6):
                    yield sum(k * k for k in range(20_000)) % 7 + n
            ds = D.from_generator(rows, output_signature=tf.TensorSpec([], tf.int64))
            ds = ds.map(lambda n: n * 2).batch(8)"""),
        ("a script with small calls", "1", 1, (Move("1", Place("2")), ahead("1")), False, """
            ds = D.range(10**8).map(lambda n: tf.sqrt(tf.cast(n, tf.float32)) * 2 + 1).batch(1024)"""),
        ("a script that reads text", "2", 3, (calls("2", 2), ahead("3")), False, f"""
            def clean(line):
                return tf.strings.regex_replace(tf.strings.join([line] * 150), r"(\\w+) (\\w+)", r"\\2 \\1")
            ds = tf.data.TextLineDataset({str(SAMPLES / "sentences.tsv")!r}).repeat().map(clean).batch(16)"""),
    ]  # fmt: skip
    for number, (name, planted, step_ms, reasoned, images, body) in enumerate(scripts):
        path = folder / f"script_{number}.py"
        path.write_text(
            "import numpy as np\nimport tensorflow as tf\nD = tf.data.Dataset\n" + textwrap.dedent(body)
        )
        documents.append(Case(name, Script(path, "ds"), planted, step_ms, reasoned, True, images))
    return documents


def _write_photos(root: Path) -> None:
    """64 JPEGs of 1024 by 768 pixels: the bundled crops, enlarged, with a camera's noise."""
    rng = np.random.default_rng(0)
    for number, crop in enumerate(sorted((SAMPLES / "crops").rglob("*.jpg"))[::2][:64]):
        pixels = np.asarray(Image.open(crop).convert("RGB").resize((1024, 768))) + rng.normal(
            0, 4, (768, 1024, 3)
        )
        (root / str(number % 2)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.clip(0, 255).astype("uint8")).save(
            root / f"{number % 2}/{number}.jpg", quality=90
        )
