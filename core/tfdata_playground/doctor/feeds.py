"""What the rules about `fit`, `evaluate` and `predict` share."""

import math
from collections.abc import Iterator

from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, between, endless
from tfdata_playground.engine.graph.usage import Feed

ONE_FOR_ONE = {"map", "prefetch", "cache", "with_options", "as_numpy_iterator"}


def fed(lab: Lab, *feeds: Feed) -> Iterator[tuple[Feed, Op]]:
    """With its output, for each that is given that output's elements one for one."""
    for feed in feeds:
        if feed.output in lab.outputs and set(feed.added) <= ONE_FOR_ONE and not feed.as_rows:
            yield feed, lab.outputs[feed.output]


def never_ends(lab: Lab, end: Op) -> bool:
    return endless(end) or lab.calls.reads_for_ever(end)


def endless_repeats(end: Op) -> list[Op]:
    return [op for op in on_path(end, Kind.REPEAT) if op.args["count"] < 0]


def batch_size(end: Op) -> int:
    """0 unless exactly one stage batches it, by a fixed number."""
    sizes = [op.args.get("batch_size", 0) for op in on_path(end, Ids.BATCH)]
    return sizes[0] if len(sizes) == 1 else 0


def one_pass_size(lab: Lab, end: Op) -> tuple[int, int] | None:
    """The examples and the batches in one pass over the data of an output that repeats, if that can be counted."""
    repeats = endless_repeats(end)
    if len(repeats) != 1 or repeats[0].inside or between(repeats[0], end, Ids.RECORDS, Ids.MERGE, Ids.DROP):
        return None
    if never_ends(lab, repeats[0].inputs[0]):
        return None
    count, complete = lab.orders.count(repeats[0].inputs[0])
    size = batch_size(end)
    if not complete or not size:
        return None
    if repeats[0].batch_dims:
        return lab.orders.count(on_path(end, Ids.BATCH)[0].inputs[0])[0], count
    return count, math.ceil(count / size)


def modelled(lab: Lab) -> Iterator[tuple[str, Op]]:
    """The outputs that the model is trained on or scored on, each once."""
    feeds = [feed for feed in lab.usage.of("fit", "validation", "evaluate") if _reads_an_output(lab, feed)]
    names = dict.fromkeys(feed.output for feed in feeds if feed.same_model)
    for feed in feeds:
        if feed.output not in names:
            lab.doubt(f"{feed.output} is scored by another model, or with another loss")
    return ((name, lab.outputs[name]) for name in names)


def predicted(lab: Lab) -> Iterator[tuple[str, Op]]:
    """The outputs whose inputs the model is given, and whose labels it never sees."""
    scored = dict(modelled(lab))
    feeds = [feed for feed in lab.usage.of("predict") if feed.same_model and _reads_an_output(lab, feed)]
    for name in dict.fromkeys(feed.output for feed in feeds):
        if name not in scored and not lab.model.has_own_prediction:
            yield name, lab.outputs[name]


def is_only_predicted(lab: Lab, name: str) -> bool:
    """Then its labels may be ids or placeholders, and its random maps are test-time augmentation."""
    return {feed.how for feed in lab.usage.feeds if feed.output == name} == {"predict"}


def is_for_another_model(lab: Lab, name: str) -> bool:
    same = {feed.same_model for feed in lab.usage.feeds if feed.output == name}
    return lab.usage.model is not None and same == {False}


def _reads_an_output(lab: Lab, feed: Feed) -> bool:
    return feed.output in lab.outputs and not feed.added


def is_batched(lab: Lab, end: Op) -> bool:
    """Keras takes the elements of a Dataset for batches, even if no stage has made them, as a generator's."""
    read = any(
        lab.outputs.get(feed.output) is end and not (feed.as_rows or feed.added) for feed in lab.usage.feeds
    )
    return bool(end.batch_dims) or read


def call_of(feed: Feed) -> str:
    return "fit" if feed.how == "validation" else feed.how


def doubt_steps(lab: Lab, feed: Feed) -> None:
    lab.doubt(f"the {feed.steps_name} of a later {call_of(feed)} cannot be read from the script")
