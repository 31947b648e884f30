"""Labels that are all the same."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import elements, exhibits
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.places import zips_at_random
from tfdata_playground.doctor.rule import MODEL, ROWS, Found, Lab, Rule
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above, between, last_working
from tfdata_playground.engine.plain.ids import NO_CLASS

FEWEST = 16


class ConstantLabel(Rule):
    """Every training example has the same label. It is usually worked out from a path by a test that never holds,
    as with the wrong separator, or it is taken from the wrong folder. A placeholder that no loss of Keras reads, as
    for a GAN, is left alone.
    """

    id = "constant-label"
    severity = "error"
    symptom = "too-good"
    summary = "every example has the same label"
    reads_all = True
    concerns = (Kind.BATCH, Kind.PADDED_BATCH)
    consequence = "The model learns to give one answer, and its accuracy is 100% whatever it is shown."
    advice = "Print a few examples beside their labels. Split a path with os.sep, and check which part names the class."
    setup = (
        ROWS.partition("    y =")[0]
        + """    paths = [f"photos/{kind}/{n}.jpg" for kind in ("cat", "dog") for n in range(60)]\n"""
        + MODEL
    )
    outputs = ("",)
    faulty = """
        def labelled(row, path):
            return row, int(tf.strings.split(path, "/")[0] == "dog")

        model.fit(tf.data.Dataset.from_tensor_slices((x, paths)).shuffle(120).map(labelled).batch(10))
    """
    corrected = faulty.replace("[0]", "[1]")

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            origin, place = lab.elements.label(end)
            if origin is None or place is None or not _is_meant_to_vary(lab, origin, end):
                continue
            count, label = _only_label(lab, name, end, place)
            if count >= FEWEST:
                yield Found(
                    name,
                    origin[0] if origin[0].is_a(Kind.MAP) else last_working(end),
                    f"All {words.count(count, 'example')} of {name} have the label {label}.",
                    exhibits.strips("The first labels", (name, [Cell(label, True)] * min(count, 8))),
                )


def _is_meant_to_vary(lab: Lab, origin: tuple[Op, int], end: Op) -> bool:
    """A loss of Keras reads it or, where no model is known, a map works it out from the example."""
    draws = zips_at_random(end) or any(op.traced.draws for op in above(end, Kind.MAP))
    if draws and len(elements.leaves(lab, end, elements.INPUTS)) > 1:
        return False  # it draws negatives, and the true candidate always has the same place
    if lab.usage.model is not None:
        return not lab.model.has_own_step and lab.model.needs_labels
    maker, index = origin
    computed = maker.is_a(Kind.MAP) and not maker.utility and maker.traced.compares_text_for(index)
    return computed and not between(maker, end, Kind.FILTER)


def _only_label(lab: Lab, name: str, end: Op, place: int) -> tuple[int, str]:
    """How many examples there are, and their label. The count is 0 if two labels differ."""
    sample = [arrays[place] for arrays in lab.elements.examples(end, FEWEST)]
    if not all(np.array_equal(each, sample[0]) for each in sample):
        return 0, ""
    label, reading = str(exhibits.cell(sample[:1]).content), lab.orders.real
    numbers = reading.epochs[name][0].labels
    if numbers is not None and len(np.unique(numbers)) > 1:
        return 0, ""
    if reading.complete and numbers is not None and NO_CLASS not in numbers:
        return len(numbers), label
    tally = lab.survey.tally(end)
    seen = tally.labels.get(place)
    is_constant = seen is not None and seen.low == seen.high and sample[0].size == 1
    return tally.examples if is_constant and lab.survey.read(end).complete else 0, label
