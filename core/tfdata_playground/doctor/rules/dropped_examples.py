"""Examples that are lost without a word."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Remove, Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, carries_data, endless, upstream
from tfdata_playground.errors import Unsettled


class DroppedExamples(Rule):
    """Evaluation data loses its last batch to `drop_remainder` or to a `take` that was rounded down, or a
    `zip` of features and labels ends with its shorter side. A remainder that is dropped from training data is
    no fault.
    """

    id = "dropped-examples"
    severity = "warning"
    symptom = "poor"
    summary = "examples are dropped"
    ordering = SEQUENCE
    concerns = (
        Kind.BATCH,
        Kind.PADDED_BATCH,
        Kind.ZIP,
    )
    follows_first_input = True
    consequence = "The model is trained or judged on fewer examples than there are."
    advice = "Find out why the two sides differ in length: the pairs may be out of step too."
    outputs = ("train", "val")
    faulty = """
        train = data.take(70).shuffle(70).batch(32, drop_remainder=True)
        val = data.skip(70).batch(32, drop_remainder=True)
    """
    corrected = """
        train = data.take(70).shuffle(70).batch(32, drop_remainder=True)
        val = data.skip(70).batch(32)
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.evaluation.items():
            yield from _remainder(lab, name, end)
            yield from _last_batch(lab, name, end)
        for name, zipped in lab.each(Kind.ZIP):
            yield from _longer_side(lab, name, zipped)


def _count(lab: Lab, op: Op) -> int:
    count, all_counted = lab.orders.count(op)
    if not all_counted:
        raise Unsettled(f"{op.name} gives too many elements to count")
    return count


def _lost(output: str, op: Op, kept: int, count: int, cause: str, change: Fix | None) -> Iterator[Found]:
    if 0 < kept < count:
        yield Found(
            output,
            op,
            f"{output} gives {kept:,} of its {count:,} examples: {cause} drops {count - kept:,}.",
            exhibits.counts("Examples", ("dropped", count - kept), ("evaluated", kept)),
            [change] if change else [],
            "Evaluate on all of the data, the last short batch too.",
        )


def _remainder(lab: Lab, output: str, end: Op) -> Iterator[Found]:
    dropping = (op for op in reversed(on_path(end, Ids.BATCH)) if op.args.get("drop_remainder") is not False)
    batch = next((op for op in dropping if op.batch_dims == end.batch_dims), None)
    if batch is None or endless(batch):
        return
    count = _count(lab, batch.inputs[0])
    if batch.is_a(Kind.GROUP_BY_WINDOW):  # each bucket has a remainder of its own
        kept = len(lab.orders.fresh(batch, count + 1, whole=True))
        yield from _lost(output, batch, kept, count, "drop_remainder", None)
    else:
        keep = fix("Keep the short batch.", Set(batch.key, "drop_remainder", False))
        yield from _lost(
            output, batch, count - count % batch.args["batch_size"], count, "drop_remainder", keep
        )


def _last_batch(lab: Lab, output: str, end: Op) -> Iterator[Found]:
    """A number of steps that was rounded down."""
    for take in on_path(end, Kind.TAKE):
        batch = next(reversed(on_path(take, Kind.BATCH, Kind.PADDED_BATCH)), None)
        own = batch and not any(
            batch in upstream(other) for other in lab.outputs.values() if other is not end
        )
        if batch and own and take.args["count"] == batch.cardinality - 1 == take.inputs[0].cardinality - 1:
            kept, count = take.args["count"] * batch.args["batch_size"], batch.inputs[0].cardinality
            if count % batch.args["batch_size"]:
                yield from _lost(
                    output, take, kept, count, "take", fix("Take all batches.", Remove(take.key))
                )


def _longer_side(lab: Lab, output: str, zipped: Op) -> Iterator[Found]:
    sides = [side for side in zipped.inputs if carries_data(side)]
    if len(sides) < 2 or any(
        endless(s) or on_path(s, Kind.SKIP, Kind.TAKE, Kind.WINDOW, Kind.REPEAT, Kind.FILTER) for s in sides
    ):
        return
    counts = {side: lab.orders.count(side) for side in sides}
    shortest, *_, longest = sorted(sides, key=counts.__getitem__)
    (short, all_short), (long, all_long) = counts[shortest], counts[longest]
    first, second = lab.elements.tensors(shortest), lab.elements.tensors(longest)
    if not (all_short and all_long):
        lab.doubt(f"the sides of {zipped.name} have too many elements to count")
    # Two sets of one kind and of quite different sizes, as for a GAN, were never meant to be as long.
    if all_short and all_long and 0 < short < long and (first[0] != second[0] or short >= 0.9 * long):
        yield Found(
            output,
            zipped,
            f"One side has {words.count(long, 'element')} and the other {short:,}, so zip drops {long - short:,}.",
            exhibits.counts("Elements", ("dropped", long - short), ("paired", short)),
        )
