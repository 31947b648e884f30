"""An iterator that is in a checkpoint, and cannot be saved."""

from collections.abc import Iterator

from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.rule import SHADED, Found, Lab, Rule
from tfdata_playground.engine.graph.ops import main_path


class UnsavableIterator(Rule):
    """A `tf.train.Checkpoint` holds an iterator, and a stage has a state that TensorFlow cannot save, such as
    a random op, a generator or a Python function. The first save raises an error, perhaps hours into the run.
    """

    id = "unsavable-iterator"
    severity = "error"
    symptom = "crashes"
    summary = "its iterator cannot be saved"
    by_ids = True
    needs = "a checkpoint of an iterator"
    consequence = "Training stops at its first checkpoint, and nothing is saved."
    advice = (
        "Use stateless random ops, with seeds from enumerate or Dataset.random, and map over indices in place of a "
        "generator. If only a function's state would be lost, experimental_external_state_policy can be IGNORE."
    )
    setup = SHADED
    faulty = """
        ds = data.shuffle(64).map(shade).batch(8)
        checkpoint = tf.train.Checkpoint(iterator=iter(ds))
    """
    corrected = """
        def shade_by(count, example):
            return example[0] * tf.random.stateless_uniform([], [count, 1], 0.7, 1.0), example[1]

        ds = data.shuffle(64).repeat().enumerate().map(shade_by).batch(8)
        checkpoint = tf.train.Checkpoint(iterator=iter(ds))
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        for output in (name for name in lab.usage.checkpointed if name in lab.outputs):
            if obstacle := lab.obstacle_to_saving(output):
                op, reason = obstacle
                stages = {each.key: each.name for each in main_path(lab.outputs[output])}
                cells = [Cell(name, key == op.key) for key, name in stages.items()]
                evidence = f"Saving the iterator failed, at 1 of its {len(stages)} stages: {reason}."
                yield Found(output, op, evidence, exhibits.strips("The stages", (output, cells)))
