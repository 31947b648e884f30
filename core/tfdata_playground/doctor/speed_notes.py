"""What the speed notes share. Each appears only when its change measures faster."""

import math
from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.doctor.findings import Bars, Fix
from tfdata_playground.doctor.rule import Found, Lab
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above, upstream
from tfdata_playground.errors import PlaygroundError, Unsettled

SHORTEST_HIDDEN = 0.002
"""A prefetch that hides fewer seconds than this for each batch is not worth a note."""


def recurring_maps(lab: Lab) -> Iterator[tuple[str, Op]]:
    """The script's own training maps that run in every epoch."""
    cached = {name: set(upstream(*above(end, Kind.CACHE))) for name, end in lab.outputs.items()}
    return (
        (name, op)
        for name, op in lab.each(Kind.MAP, among=lab.training)
        if op not in cached[name] and not op.utility
    )


def changed_op(lab: Lab, change: Fix, op: Op) -> tuple[Lab, Op] | None:
    """The changed pipeline and the stage's op in it, unless the change does not fit."""
    try:
        changed = lab.changed(change.changes)
    except Unsettled:
        raise
    except PlaygroundError:
        return None
    return changed, changed.chain.by_key[op.key].op


def if_faster(
    lab: Lab,
    output: str,
    op: Op,
    change: Fix,
    how: str,
    step_seconds: float = 0,
    most_gain: float = math.inf,
    later: bool = False,
) -> Iterator[Found]:
    """`how` completes "... a second as it is, and 200 `how`"."""
    race = lab.race(lab.changed(change.changes), output, step_seconds, later)
    if race.faster and race.after > most_gain * race.before:
        lab.doubt("a change seemed to gain more than it can, so something else slowed the runs without it")
    elif race.doubt and not race.faster:
        lab.doubt(race.doubt)
    elif race.faster:
        unit = "batches" if lab.outputs[output].batch_dims else "elements"
        before, after = words.number(race.before), words.number(race.after)
        step = (
            f" Simulated: a step of {words.duration(step_seconds)}, as long as the input."
            if step_seconds
            else ""
        )
        bars = (("as it is", race.before, before), (how, race.after, after))
        evidence = f"It gave {before} {unit} a second as it is, and {after} {how}.{step}"
        yield Found(output, op, evidence, Bars(f"{unit.capitalize()} a second", bars), [change])
