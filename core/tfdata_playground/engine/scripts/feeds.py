"""Which of a script's Datasets `fit`, `evaluate` and `predict` are given, and with how many steps."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from tfdata_playground.engine.graph.usage import Feed, How, Usage
from tfdata_playground.engine.internals import inputs_of, origin_of
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.plain.targets import FIT_VAL
from tfdata_playground.engine.scripts.reads import dataset_of
from tfdata_playground.engine.scripts.run import ScriptRun
from tfdata_playground.engine.scripts.strategies import checkpointed
from tfdata_playground.engine.source.later import TRAINED, UNKNOWN, Later, Use
from tfdata_playground.engine.source.origins import Dataset


def usage_of(run: ScriptRun, later: Later | None, outputs: Mapping[str, Dataset]) -> Usage:
    usage, step = Usage(adapted=tuple(run.adapted), checkpointed=checkpointed(run, outputs)), run.step
    feeds = list(_earlier_feeds(run, outputs))
    if step is None or later is None:
        return replace(usage, feeds=tuple(feeds))
    feeds += _later_feeds(later, outputs, step.model)
    trained = next(iter(step.datasets), None)
    if step.how == "loop" and trained is not None and trained is next(iter(outputs.values())):
        usage = replace(usage, restarted_at=run.reads.restarted_at(trained, step.frames))
    fitted = _feed("fit", trained, outputs, step.site, step.given.get("steps_per_epoch"))
    if step.how != "fit" or not fitted or fitted.added or fitted.output != next(iter(outputs)):
        return replace(usage, feeds=tuple(feeds))
    first = [replace(fitted, epochs=step.given.get("epochs", 1) - step.given.get("initial_epoch", 0))]
    if validated := _feed(
        "validation", step.validation, outputs, step.site, step.given.get("validation_steps")
    ):
        first.append(validated)
    elif FIT_VAL in outputs:
        first.append(Feed("validation", FIT_VAL, step.site, as_rows=True))
    return replace(
        usage, model=step.model, unbuilt=not step.model.built, feeds=(*first, *feeds), settings=step.given
    )


def _earlier_feeds(run: ScriptRun, outputs: Mapping[str, Dataset]) -> Iterator[Feed]:
    """What is evaluated before a training may be for another model, such as a baseline."""
    for each in run.scorings:
        feed = _feed(each.how, each.dataset, outputs, each.site, each.steps)
        if feed and (each.how == "predict" or run.step is None):
            yield replace(feed, same_model=None)


def _later_feeds(later: Later, outputs: Mapping[str, Dataset], model: Any) -> Iterator[Feed]:
    loops = [(use, _loop_feed(use, outputs)) for use in later.uses if use.how == "loop"]
    for use, feed in loops:
        whole = [
            other
            for other, own in loops
            if own and feed and own.output == feed.output and "take" not in other.added
        ]
        if feed and not whole:  # only a few of its elements are looked at, as for a demonstration
            yield replace(feed, added=(*feed.added, *use.added), same_model=None)
    for use in later.uses:
        if use.how == "loop" and use.part == "predictions":
            feed = _loop_feed(use, outputs)
            if feed and any(
                other.part == "labels" and own and own.output == feed.output for other, own in loops
            ):
                yield replace(feed, labels_apart=True, same_model=None)
        elif use.call and (feed := _feed(use.call, use.values[0], outputs, use.site, use.steps)):
            looped = any(own and own.output == feed.output and other.part == "labels" for other, own in loops)
            same = (use.model is model or use.model is TRAINED) and not use.other_loss
            epochs = use.epochs if isinstance(use.epochs, int) else 1
            yield replace(
                feed,
                added=(*feed.added, *use.added),
                labels_apart=looped,
                epochs=epochs,
                same_model=same,
            )


def _loop_feed(use: Use, outputs: Mapping[str, Dataset]) -> Feed | None:
    """A loop can leave when it likes, so its steps count as given."""
    return _feed("predict", use.values[0], outputs, use.site, UNKNOWN)


def _feed(how: How, data: Any, outputs: Mapping[str, Dataset], site: Site | None, steps: Any) -> Feed | None:
    if (dataset := dataset_of(data)) is None:
        return None
    output, added = _way_to(dataset, outputs)
    feed = Feed(how, output, site, added=added, steps_known=steps is None)
    with contextlib.suppress(TypeError, ValueError):
        return replace(feed, steps=int(steps), steps_known=True)
    return feed


def _way_to(dataset: Dataset, outputs: Mapping[str, Dataset]) -> tuple[str, tuple[str, ...]]:
    """The output that a Dataset is made from, and the methods on the way."""
    if name := next((name for name, output in outputs.items() if output is dataset), ""):
        return name, ()
    ways = [_way_to(source, outputs) for source in inputs_of(dataset)]
    origin = origin_of(dataset)
    method = "shuffle" if "Shuffle" in type(dataset).__name__ else origin.method if origin else ""
    output = next((output for output, _ in ways if output), "")
    return output, (*(each for _, added in ways for each in added), method)
