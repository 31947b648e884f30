"""Only a true repair passes a task.

Each task's chain and its solution get every single move, every deletion and extreme values of each setting. What a
true repair is stands here a second time, from the stages alone. Every other chain has to be refused.
"""

import contextlib
import random

import pytest
import tensorflow as tf

from support import exported, judged
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons import measures
from tfdata_playground.lessons.course import course
from tfdata_playground.lessons.lesson_file import Scene
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.stages.forms import form

pytestmark = pytest.mark.slow

TASKS = {name: scene for name, lesson in course().lessons.items() for scene in lesson.scenes if scene.task}
EXTREMES = (0, 1, 256, 1_000_000)
SLOW = {measures.preview: 0, measures.diagnosis: 2, measures.timing: 2}
HARMLESS = {"seed", "num_parallel_calls", "deterministic"}


def single_edits(pipeline):
    for node in pipeline.walk():
        yield f"without {node.kind}", edits.remove, (node.id,), {}
        for above in pipeline.walk():
            yield f"{node.kind} below {above.kind}", edits.move, (node.id, above.id), {}
        for field in form(node.definition):
            values = {"number": EXTREMES, "switch": (False, True), "choice": field.choices, "text": ("",)}
            for value in values[field.control]:
                yield f"{node.kind}.{field.name}={value!r}", edits.update, (node.id,), {field.name: value}


def neighbours(pipeline):
    seen = [pipeline]
    for label, edit, arguments, settings in single_edits(pipeline):
        with contextlib.suppress(PlaygroundError):
            if (edited := edit(pipeline, *arguments, **settings)) not in seen:
                seen.append(edited)
                yield label, edited


class Chain:
    def __init__(self, pipeline, scene):
        output = scene.workspace.view.output
        self.nodes = [inner for node in pipeline.chain(output) for inner in node.walk()]
        self.given = scene.workspace.pipeline.chain(output)
        self.kinds = [node.kind for node in self.nodes]

    def ordered(self, kinds):
        rest = iter(self.kinds)
        return all(kind in rest for kind in kinds.split())

    def get(self, setting, default=0):
        kind, name = setting.split(".")
        return next((node.params[name] for node in self.nodes if node.kind == kind), None) or default

    def same(self, entries):
        """Whole stages, or single settings, are as in the task."""
        for kind, _, name in (entry.partition(".") for entry in entries.split()):
            before = next(node.params for node in self.given if node.kind == kind)
            now = next((node.params for node in self.nodes if node.kind == kind), None)
            if now is None or any(
                now[each] != before[each] for each in ({name} if name else before.keys() - HARMLESS)
            ):
                return False
        return True

    def mixes(self, buffer):
        return self.get("shuffle.buffer_size") >= buffer

    def reshuffles(self, buffer):
        return self.mixes(buffer) and self.get("shuffle.reshuffle_each_iteration")


def photos(c):
    return (
        c.same("sample decode resize random_crop batch.batch_size")
        and c.ordered("decode resize cache shuffle batch")
        and c.ordered("cache random_crop batch")
        and c.reshuffles(12)
    )


def splitting(c):
    if not (c.same("range split batch.batch_size") and c.ordered("split shuffle batch")):
        return False
    place = c.kinds.index("split")
    above, below = (
        [n.params for n in part if n.kind == "shuffle"] for part in (c.nodes[:place], c.nodes[place:])
    )
    return not any(s["reshuffle_each_iteration"] and s["buffer_size"] > 1 for s in above) and any(
        s["reshuffle_each_iteration"] and s["buffer_size"] > 1 for s in below
    )


TRUE_REPAIR = {
    "throughput": lambda c: (
        c.same("range map batch.batch_size")
        and c.ordered("map batch")
        and c.get("map.num_parallel_calls") >= 4
    ),
    "specs": lambda c: (
        c.same("range map") and c.ordered("map padded_batch") and c.get("padded_batch.batch_size") == 2
    ),
    "map-and-filter": lambda c: c.same("range map filter") and c.ordered("filter map"),
    "batch": lambda c: c.same("range batch.batch_size") and c.get("batch.drop_remainder"),
    "shuffle-buffer": lambda c: (
        c.same("sample batch.batch_size") and c.ordered("shuffle batch") and c.mixes(1500)
    ),
    "shuffle-and-batch": lambda c: (
        c.same("sample batch.batch_size") and c.ordered("shuffle batch") and c.reshuffles(72)
    ),
    "shuffle-and-repeat": lambda c: (
        c.same("range repeat batch.batch_size")
        and c.ordered("shuffle repeat")
        and c.ordered("shuffle batch")
        and c.mixes(2)
    ),
    "cache": photos,
    "splitting": splitting,
    "sharding": lambda c: c.same("range shard") and c.ordered("shard shuffle") and c.mixes(2),
    "interleave": lambda c: (
        c.same("list_files.path parse_example map batch.batch_size")
        and c.get("interleave.cycle_length") >= 16
        and c.get("shuffle.buffer_size") * (32 if c.ordered("batch shuffle") else 1) <= 150
    ),
    "padding": lambda c: (
        c.same("generator")
        and c.get("bucket_by_sequence_length.batch_size") >= 4
        and c.get("bucket_by_sequence_length.boundaries") == "6"
    ),
    "speed": lambda c: c.same("range map") and c.get("map.num_parallel_calls") >= 3,
    "determinism": lambda c: (
        c.same("range map") and c.get("map.deterministic") and c.get("map.num_parallel_calls") > 1
    ),
    "text": lambda c: (
        c.same("table features split text_vectorization")
        and c.ordered("shuffle split text_vectorization")
        and c.mixes(200)
        and not c.reshuffles(2)
    ),
    "tfrecord": lambda c: c.same("tfrecord") and "= -1" in c.get("parse_example.features", ""),
    "shards": lambda c: c.same("sample") and c.mixes(900),
    "orders": photos,
    "masks-and-boxes": lambda c: (
        c.same("tfrecord parse_example.features boxes resize keras_translation.factor")
        and c.ordered("decode boxes keras_translation")
        and c.get("keras_translation.move_boxes")
        and c.get("keras_translation.training")
    ),
    "advice": photos,
    "series": lambda c: c.same("table features filter split windows") and c.ordered("split windows"),
    "balance": lambda c: c.same("range map split batch.batch_size") and c.ordered("split balance batch"),
    "sound": lambda c: (
        c.same("sound_folder decode_wav pad_or_trim spectrogram random_mask")
        and c.ordered("spectrogram cache random_mask")
    ),
    "memory": lambda c: (
        c.same("sample normalize batch.batch_size")
        and c.ordered("cache normalize")
        and c.ordered("cache batch")
    ),
    "replicas": lambda c: (
        c.same("range shuffle.buffer_size shuffle.reshuffle_each_iteration batch.batch_size")
        and c.ordered("shuffle batch")
        and next(node.params["seed"] for node in c.nodes if node.kind == "shuffle") is not None
    ),
    "resuming": lambda c: (
        c.same("sample decode resize shuffle batch.batch_size") and c.ordered("shuffle decode resize batch")
    ),
    "stalls": lambda c: (
        c.same("range map shuffle batch.batch_size")
        and (
            c.ordered("shuffle map batch")
            or (
                c.ordered("shuffle batch") and c.ordered("map batch") and c.get("map.num_parallel_calls") >= 8
            )
        )
    ),
}


def passes(scheduler, scene, pipeline):
    """The first goal that is missed settles it, so the quick ones go first."""
    checks = sorted(scene.checks, key=lambda claim: SLOW.get(claim.measure.request, 1))
    scene = Scene.model_validate(
        scene.model_dump() | {"claims": {c.sentence: scene.claims[c.sentence] for c in checks}}
    )
    return all(outcome.holds for _, outcome in judged(scheduler, scene, pipeline))


@pytest.mark.parametrize("name", TASKS)
def test_what_passes_is_a_true_repair(scheduler, name):
    scene, is_repair = TASKS[name], TRUE_REPAIR[name]
    assert is_repair(Chain(scene.solved, scene))
    assert not is_repair(Chain(scene.workspace.pipeline, scene))
    wrong = {
        f"{start}, {label}": edited
        for start, pipeline in (("task", scene.workspace.pipeline), ("solution", scene.solved))
        for label, edited in neighbours(pipeline)
        if not is_repair(Chain(edited, scene))
    }
    assert len(wrong) > 5
    assert [label for label, edited in wrong.items() if passes(scheduler, scene, edited)] == []


def test_a_repair_need_not_be_the_lessons_own(scheduler):
    other = "range(stop=12); filter(expression='x % 2 == 1'); shuffle(buffer_size=6, seed=1)"
    assert passes(scheduler, TASKS["sharding"], parse(other))


ADDED = [
    ("take", {"count": 5}),
    ("skip", {"count": 2}),
    ("shard", {"num_shards": 2}),
    ("repeat", {"count": 2}),
    ("batch", {"batch_size": 2}),
    ("unbatch", {}),
]


def edited_twice(pipeline, rng):
    """Each edit is as likely to add a stage as to be one of the single edits."""
    for _ in range(2):
        kind, params = rng.choice(ADDED)
        edit = edits.add, (kind, rng.choice(pipeline.chain()).id, params), {}
        if rng.random() < 0.5:
            _, *edit = rng.choice([each for each in single_edits(pipeline) if "1000000" not in each[0]])
        with contextlib.suppress(PlaygroundError):
            pipeline = edit[0](pipeline, *edit[1], **edit[2])
    return pipeline


def batch_sizes(pipeline, output):
    """By plain TensorFlow. An element that is no batch counts by its own first length."""
    built = exported(pipeline)
    dataset = built[pipeline.output(output)] if isinstance(built, dict) else built
    return sorted(tuple(tf.nest.flatten(element)[-1].shape[:1]) for element in dataset)


@pytest.mark.parametrize("name", TASKS)
def test_what_passes_after_two_edits_or_with_added_stages_has_the_solutions_batches(scheduler, name):
    scene, rng = TASKS[name], random.Random(name)
    output, passing = scene.workspace.view.output, [scene.solved]
    for start in [scene.solved] * 6 + [scene.workspace.pipeline] * 2:
        edited = edited_twice(start, rng)
        passing += [edited] if edited not in passing and passes(scheduler, scene, edited) else []
    assert all(batch_sizes(each, output) == batch_sizes(scene.solved, output) for each in passing[1:])


@pytest.mark.parametrize(
    "stages",
    [
        "batch(batch_size=8); unbatch; shuffle(buffer_size=150)",
        "shuffle(buffer_size=150); take(count=72); batch(batch_size=8)",
    ],
)
def test_a_mix_that_loses_the_batches_or_half_of_the_photos_is_no_repair(scheduler, stages):
    assert not passes(scheduler, TASKS["shuffle-and-batch"], parse(f"sample(name='crops'); {stages}"))
