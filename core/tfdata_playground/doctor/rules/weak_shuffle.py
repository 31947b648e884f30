"""A shuffle that leaves sorted classes apart."""

from collections.abc import Iterator

from tfdata_playground.changes import Set
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.memory import maps_just_above, shuffle_above
from tfdata_playground.doctor.mixing import poorly_mixed
from tfdata_playground.doctor.places import buffer_for, on_path, shuffle_after, shuffles
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import SORTED_ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, between, main_path, most_elements


class WeakShuffle(Rule):
    """A shuffle moves an element only about as far as its buffer is long. If the data is stored by class, a
    small buffer leaves batches of mostly one class. The batches are compared with ones drawn at random from
    the same labels. A small buffer on data that is already mixed is no fault, and without labels nothing is
    said.
    """

    id = "weak-shuffle"
    severity = "warning"
    symptom = "poor"
    summary = "batches hold mostly one class"
    ordering = SEQUENCE
    concerns = (
        Kind.BATCH,
        Kind.PADDED_BATCH,
    )
    follows_first_input = True
    consequence = "Each step pulls the model towards one class, and it forgets the others."
    advice = "Shuffle with a buffer as large as the data, while the elements are still paths, or store the data mixed."
    setup = SORTED_ROWS
    faulty = "ds = data.shuffle(8).batch(12)"
    corrected = "ds = data.shuffle(120).batch(12)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            mixing = [op for op in shuffles(end) if not op.batch_dims]
            if not mixing:
                if inner := next(
                    (op for op in main_path(end) if Kind.SHUFFLE in op.hidden and not op.inside), None
                ):
                    lab.doubt(f"the shuffle inside {inner.name} cannot be looked at by itself")
                continue
            readers = between(mixing[-1], end, Ids.RECORDS, Kind.CONCATENATE)
            if not readers and mixing[-1].args["buffer_size"] >= _in_one_pass(mixing[-1]):
                continue
            if poor := poorly_mixed(lab, name, end):
                yield Found(name, mixing[-1], poor.evidence, poor.exhibit, _fixes(lab, mixing[-1], readers))


def _in_one_pass(shuffle: Op) -> float:
    """How many elements it must hold to have all of the data, however often that is repeated."""
    first = next(iter(on_path(shuffle, Kind.REPEAT)), shuffle)
    is_split_later = between(first, shuffle, Ids.RECORDS, Ids.WINDOW, Kind.UNBATCH, Kind.CONCATENATE)
    return most_elements((shuffle if is_split_later else first).inputs[0])


def _fixes(lab: Lab, shuffle: Op, readers: list[Op]) -> list[Fix]:
    if readers:
        return [fix("Shuffle the records too.", shuffle_after(lab, readers[-1]))]
    size = buffer_for(lab, shuffle.inputs[0])
    fixes = [fix(f"Use a buffer of {size:,}.", Set(shuffle.key, "buffer_size", size))]
    for op in maps_just_above(shuffle)[:1]:
        if 10 * lab.elements.bytes_each(op.inputs[0]) < lab.elements.bytes_each(shuffle.inputs[0]):
            size = buffer_for(lab, op.inputs[0])
            description = f"Shuffle above {op.name}, where the elements are small, with a buffer of {size:,}."
            larger = Set(shuffle.key, "buffer_size", size)
            fixes[:0] = [fix(description, *move.changes, larger) for move in shuffle_above(shuffle, op)]
    return fixes
