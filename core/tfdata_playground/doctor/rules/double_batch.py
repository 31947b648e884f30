"""Batches of batches."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Remove
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.places import on_path, shuffles
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, between


class DoubleBatch(Rule):
    """Data that is batched already, as a Keras utility's is, is batched again. `batch` is also a way to cut a
    stream into sequences; that is told from its full, unshuffled batches, or from a map that reshapes them.
    """

    id = "double-batch"
    severity = "warning"
    symptom = "crashes"
    summary = "batches are batched again"
    concerns = (
        Kind.BATCH,
        Kind.PADDED_BATCH,
    )
    follows_first_input = True
    consequence = (
        "Inputs and labels have an axis too many, which a model may broadcast over without an error."
    )
    advice = "Batch once. With a Keras utility, pass batch_size=None or leave out your own batch."
    faulty = "ds = data.shuffle(120).batch(10).batch(4)"
    corrected = "ds = data.shuffle(120).batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            batches = on_path(end, Ids.BATCH)
            if end.batch_dims < 2 or _cuts_sequences(lab, batches[-2], batches[-1]):
                continue
            item = lab.elements.first(batches[-1].inputs[0], 1)[0]
            size, shapes = batches[-1].args["batch_size"], [array.shape for array in item.arrays[:3]]
            size = min(size, lab.orders.count(batches[-1].inputs[0], size * 1024)[0])
            doubled = [words.shape((size, *shape)) for shape in shapes]
            yield Found(
                name,
                batches[-1],
                f"Its input is batches of {words.listing(list(map(words.shape, shapes)))} already, so it gives "
                f"{words.listing(doubled)}.",
                exhibits.strips(
                    "Shapes",
                    ("before it", [Cell(words.shape(shape)) for shape in shapes]),
                    ("after it", [Cell(shape, True) for shape in doubled]),
                ),
                [fix("Remove the second batch.", Remove(batches[-1].key))],
            )


def _cuts_sequences(lab: Lab, inner: Op, outer: Op) -> bool:
    given, taken = lab.elements.tensors(inner), lab.elements.tensors(outer.inputs[0])
    if {(info.shape or ())[:1] for info in given} != {(info.shape or ())[:1] for info in taken}:
        return True
    if outer.is_a(Kind.GROUP_BY_WINDOW) or (outer.is_a(Kind.PADDED_BATCH) and len(given) == 1):
        return True
    if len(given) == 1 and between(inner, outer, Kind.MAP, Kind.FILTER) and len(given[0].shape or ()) == 1:
        return True
    same_size = inner.args.get("batch_size") == outer.args["batch_size"] and len(given) > 1
    return bool(inner.args.get("drop_remainder")) and not shuffles(inner) and not same_size
