"""Balancing that lasts only for the start of an epoch."""

from collections.abc import Iterator

from tfdata_playground.changes import Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import endless
from tfdata_playground.engine.plain.balance import first_to_run_out


class ClassRunsOut(Rule):
    """`sample_from_datasets` draws from each class at its weight only while that class lasts. A rare one that
    is not repeated is used up early, and the rest of the epoch is without it.
    """

    id = "class-runs-out"
    severity = "warning"
    symptom = "poor"
    summary = "a class runs out early in the epoch"
    concerns = (Kind.CHOOSE,)
    consequence = (
        "Every epoch ends on steps without that class, and the model forgets it just before it is scored."
    )
    advice = "Repeat each class's Dataset before drawing from them, and end the epoch with take or steps_per_epoch."
    setup = """
    rows = np.random.rand(400, 4).astype("float32")
    common = tf.data.Dataset.from_tensor_slices((rows[:380], [0] * 380)).shuffle(380)
    rare = tf.data.Dataset.from_tensor_slices((rows[380:], [1] * 20)).shuffle(20)
    """
    faulty = "ds = tf.data.Dataset.sample_from_datasets([common, rare], [0.5, 0.5]).batch(20)"
    corrected = faulty.replace("common, rare", "common.repeat(), rare.repeat()").replace(
        ".batch", ".take(400).batch"
    )

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, draw in lab.each(Kind.CHOOSE, among=lab.training):
            if draw.args["stop_on_empty_dataset"] or all(map(endless, draw.inputs[1:])):
                continue
            labels = lab.orders.whole.epochs[name][0].classes
            if labels is None or not (ended := first_to_run_out(labels)):
                continue
            label, until = ended
            called = exhibits.class_names(labels)[label]
            yield Found(
                name,
                draw,
                f"Class {called} comes for the last time after {until:,} of {len(labels):,} examples.",
                exhibits.counts(
                    "The epoch's examples",
                    (f"without class {called}", len(labels) - until),
                    ("with it", until),
                ),
                [fix("Repeat each class.", Set(draw.key, "repeat", True))] if draw.name == "balance" else [],
            )
            return
