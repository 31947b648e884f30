"""A number of steps that does not fit the number of batches."""

from collections.abc import Iterator
from dataclasses import replace

from tfdata_playground import words
from tfdata_playground.doctor import exhibits, feeds
from tfdata_playground.doctor.clues.epochs import steps_run
from tfdata_playground.doctor.rule import MODEL, ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.graph.usage import Feed

EPOCHS_PREDICTED, EPOCHS_SHOWN = 1_000, 6
MOST_LEFT_OUT = 0.25
"""Of the batches. Rounding the steps down leaves out less, and is usual."""


class StepsMismatch(Rule):
    """`fit` keeps one iterator for all epochs when it is given `steps_per_epoch`. If the Dataset ends and the
    steps do not divide its batches, some epochs are cut short with "Your input ran out of data". The batches are
    counted, and the epochs predicted from that. Steps that count examples, or that were divided by the batch size
    twice, are found too.
    """

    id = "steps-mismatch"
    severity = "warning"
    symptom = "crashes"
    summary = "the steps do not fit the batches"
    needs = "a call of fit or evaluate"
    consequence = (
        "An epoch or a score does not cover the data once, so logs, schedules and early stopping mislead."
    )
    advice = (
        "Leave the steps out for a Dataset that ends. For one that repeats, give the batches in one pass."
    )
    setup = ROWS + MODEL
    outputs = ("",)
    faulty = "model.fit(data.shuffle(120).batch(16), steps_per_epoch=120 // 16, epochs=4)"
    corrected = "model.fit(data.shuffle(120).batch(16), epochs=4)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for feed, end in feeds.fed(lab, *lab.usage.feeds):
            if feed.is_peek and feed.output in lab.training:
                continue
            if feed.steps is None or feed.steps < 1:
                if not (feed.steps_known or lab.usage.borrowed or feed.labels_apart):
                    feeds.doubt_steps(lab, feed)
                continue
            check = _repeating if feeds.never_ends(lab, end) else _ending
            if found := check(lab, feed, feed.steps, end):
                yield replace(found, site=feed.site, call=feeds.call_of(feed))


def _repeating(lab: Lab, feed: Feed, steps: int, end: Op) -> Found | None:
    examples, batches = feeds.one_pass_size(lab, end) or (0, 0)
    size = round(examples / batches) if batches else 0
    if size < 4 or not (steps == examples or _divided_twice(end, steps, batches)):
        return None
    meant = "is the number of examples" if steps == examples else "was divided by the batch size twice"
    return Found(
        feed.output,
        end,
        f"{feed.steps_name} is {steps:,}, which {meant}. One pass is {words.count(batches, 'batch')}.",
        exhibits.counts("Batches", (feed.steps_name, steps), ("in one pass", batches)),
        [fix(f"Use {batches:,} steps.", *feed.with_steps(batches))] if feed.site else [],
    )


def _ending(lab: Lab, feed: Feed, steps: int, end: Op) -> Found | None:
    epochs = min(feed.epochs, EPOCHS_PREDICTED) if feed.how == "fit" else 1
    batches, complete = lab.orders.count(end)
    if not complete:
        if batches < steps * epochs:
            lab.doubt(f"only the first {words.count(batches, 'batch')} of {feed.output} were counted in time")
        return None
    if not batches:
        return None
    keras_2 = lab.usage.model is not None and lab.model.keras.__name__ == "tf_keras"
    run = steps_run(batches, steps, epochs, end.cardinality >= 0, keras_2)
    given = f"{feed.steps_name} is {steps:,}, but {feed.output} ends after {words.count(batches, 'batch')}."
    fixes = [fix(f"Leave {feed.steps_name} out.", *feed.with_steps(None))] if feed.site else []
    bars = exhibits.counts("Batches", (feed.steps_name, steps), (f"in {feed.output}", batches))
    if len(run) > 1 and len(set(run)) > 1:
        short = next(number for number, count in enumerate(run) if count < steps)
        shown = list(enumerate(run))[max(0, short - EPOCHS_SHOWN + 2) :][:EPOCHS_SHOWN]
        marked = tuple(row for row, (_, count) in enumerate(shown) if count < steps)
        bars = exhibits.counts(
            "Steps (predicted)", *((f"epoch {n + 1}", count) for n, count in shown), marked=marked
        )
        cut = f"Epoch {short + 1} is predicted to run out of data after {words.count(run[short], 'step')}."
        return Found(feed.output, end, f"{given} {cut}", bars, fixes)
    if steps > batches:
        return Found(feed.output, end, f"{given} It runs out of data.", bars, fixes)
    left_out = batches - steps * epochs
    if _divided_twice(end, steps, batches):
        return Found(
            feed.output, end, f"{given} The steps were divided by the batch size twice.", bars, fixes
        )
    if left_out > MOST_LEFT_OUT * batches or (feed.how == "predict" and left_out > 0):
        evidence = f"{given} {left_out:,} of them are not read."
        return Found(
            feed.output, end, evidence, bars, fixes, may_be_meant=feed.how != "predict" or left_out > 1
        )
    return None


def _divided_twice(end: Op, steps: int, batches: int) -> bool:
    """Of a few batches, any small number of steps is near that quotient."""
    size = feeds.batch_size(end)
    return size >= 4 and steps == batches // size and steps % 5 != 0 and steps > 1
