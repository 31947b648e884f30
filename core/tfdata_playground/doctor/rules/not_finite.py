"""NaN or infinity in what the model is given."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import insert
from tfdata_playground.doctor import elements, exhibits, feeds
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import after, on_path
from tfdata_playground.doctor.roles import VALUES
from tfdata_playground.doctor.rule import ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, between
from tfdata_playground.engine.plain.failures import GENERATED_FILE
from tfdata_playground.engine.plain.ids import source_index

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.elements import Item


SAMPLED = 64
FEW = 0.1
"""Up to this share of the examples, leaving them out is offered as a fix."""


class NotFinite(Rule):
    """An input or a label holds NaN or infinity, from the data itself or from a map that divides by zero or takes
    a logarithm. Every element is read, because one is enough. It is no fault if the model replaces the values
    before its first layer with weights, and a note in labels that a loss of the script's own may mask.
    """

    id = "not-finite"
    severity = "error"
    symptom = "nan"
    summary = "some values are NaN or infinite"
    ordering = VALUES
    reads_all = True
    consequence = "One such example turns the loss into NaN, and after that step every weight."
    advice = "Fill in or drop the missing values before they become a Dataset. dropna() leaves infinities in."
    setup = ROWS.replace("    data =", "    x[57, 2] = np.inf\n    data =")
    faulty = "ds = data.batch(10)"
    corrected = "ds = data.filter(lambda row, label: tf.reduce_all(tf.math.is_finite(row))).batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            leaves = [leaf for leaf in elements.leaves(lab, end) if "float" in leaf.info.dtype]
            counts, total = _counts(lab, end, leaves) if leaves else ({}, 0)
            bad = [leaf for leaf in leaves if counts.get(leaf.place)]
            item = lab.survey.first_not_finite(end) if bad and lab.usage.model is not None else None
            if item and _is_replaced(lab, end, item):
                bad = [leaf for leaf in bad if leaf.part != elements.INPUTS]
            if not bad:
                continue
            op, first = _origin(lab, end)
            count, made = counts[bad[0].place], _is_made_by(lab, op)
            where = "in this map, whose input is finite" if made else "in the data as it is stored"
            place = "" if first is None else f" The first is example {first + 1:,} of its source."
            yield Found(
                name,
                op,
                f"{count:,} of {words.count(total, 'example')} in {name} had NaN or infinity in the "
                f"{bad[0].name}. They first appear {where}.{place}",
                exhibits.counts("Examples", ("with NaN or infinity", count), ("without", total - count)),
                _left_out(lab, op) if count <= FEW * total and not made else [],
                advice=(
                    "Look for a division by zero, or a logarithm or root of a value that is not positive."
                    if made
                    else ""
                ),
                may_be_meant=all(leaf.part == elements.LABELS for leaf in bad)
                and not _is_scored_plainly(lab, name, end),
                in_every_order=not made,
            )


def _counts(lab: Lab, end: Op, leaves: list[elements.Leaf]) -> tuple[dict[int, int], int]:
    if lab.survey.is_on:
        tally = lab.survey.tally(end)
        return tally.not_finite, tally.examples
    examples = lab.elements.examples(end, SAMPLED)
    dense = [leaf.place for leaf in leaves if examples[0][leaf.place].dtype.kind == "f"]
    return {place: sum(not np.isfinite(each[place]).all() for each in examples) for place in dense}, len(
        examples
    )


def _is_replaced(lab: Lab, end: Op, item: "Item") -> bool:
    if lab.model.has_own_step:
        return False
    trial = lab.model.trial_on(end, item.tensors, whole=True)
    given = all(np.isfinite(array).all() for array in trial.given if array.dtype.kind == "f")
    return not given and trial.gives_finite


def _is_scored_plainly(lab: Lab, name: str, end: Op) -> bool:
    """Whether one of Keras's losses reads the labels. A built chain has no loss that could mask them."""
    if lab.usage.model is None:
        return bool(end.site and end.site.file == GENERATED_FILE)
    scored = name in dict(feeds.modelled(lab))
    return scored and not lab.model.has_own_step and bool(lab.model.heads(end))


def _origin(lab: Lab, end: Op) -> tuple[Op, int | None]:
    """The first op from which on there are such values, and the place of the first example with them."""
    found: tuple[Op, int | None] = end, None
    for op in reversed(on_path(end, Ids.START, Ids.RECORDS, Ids.ZIP, Kind.MAP, Kind.SCAN)):
        if (item := lab.survey.first_not_finite(op)) is None:
            break
        single = item.ids is not None and not item.ids.ndim and op.is_a(Ids.START)
        found = op, source_index(int(item.ids)) if single and item.ids is not None else None
    return found


def _is_made_by(lab: Lab, op: Op) -> bool:
    """A map that parses text or bytes may only be reading what the data holds."""
    return op.is_a(Kind.MAP) and not any(
        info.dtype == "string" for info in lab.elements.tensors(op.inputs[0])
    )


def _left_out(lab: Lab, op: Op) -> list[Fix]:
    """A series or one side of a zip cannot lose single elements."""
    floats = [leaf for leaf in elements.leaves(lab, op) if "float" in leaf.info.dtype and leaf.is_numbers]
    joined = any(between(op, end, Kind.WINDOW, Kind.ZIP) for end in lab.outputs.values())
    if op.batch_dims or op.utility or joined or not 0 < len(floats) <= 3:
        return []
    test = " & ".join(f"tf.reduce_all(tf.math.is_finite({leaf.code}))" for leaf in floats)
    change = insert("filter", after(op), predicate=elements.function(lab, op, test))
    return [fix("Leave those examples out or, better, mend them where they are made.", change)]
