"""A Dataset that never ends, with no number of steps."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Remove
from tfdata_playground.doctor import exhibits, feeds
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.rule import MODEL, ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, main_path, upstream


class EndlessEpoch(Rule):
    """Without a number of steps, `fit`, `evaluate` and `predict` read until the Dataset ends. One with `repeat()`,
    or with a generator that loops for ever, never does. `check(ds, model=...)` cannot see the call of `fit`, so
    there it is a note until the steps are given to `check` too.
    """

    id = "endless-epoch"
    severity = "error"
    symptom = "crashes"
    summary = "the epoch never ends"
    needs = "a call of fit or evaluate"
    concerns = (Kind.REPEAT,)
    consequence = "The first epoch, or the first evaluation, goes on for ever."
    advice = "Do not repeat the Dataset, or give the number of steps."
    setup = ROWS + MODEL
    outputs = ("",)
    faulty = "model.fit(data.shuffle(120).repeat().batch(10), epochs=4)"
    corrected = "model.fit(data.shuffle(120).batch(10), epochs=4)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for feed in lab.usage.feeds:
            unbounded = feed.steps_known and not {"take", "take_while"} & {*feed.added}
            if unbounded and feed.steps is None and "repeat" in feed.added:
                lab.doubt(f"{feeds.call_of(feed)} reads a repeated Dataset that was not looked at")
        for feed, end in feeds.fed(lab, *lab.usage.feeds):
            if feed.steps is not None or not feeds.never_ends(lab, end):
                continue
            if not (feed.steps_known or lab.usage.borrowed):
                feeds.doubt_steps(lab, feed)
                continue
            size, repeats = feeds.one_pass_size(lab, end), feeds.endless_repeats(end)
            one_pass = f" One pass over its data is {words.count(size[1], 'batch')}." if size else ""
            fixes = (
                [fix(f"Give it {size[1]:,} steps.", *feed.with_steps(size[1]))] if size and feed.site else []
            )
            # A line that repeats the training data too has to stay.
            alone = [
                op for op in repeats if sum(other.site == op.site for _, other in lab.each(Kind.REPEAT)) == 1
            ]
            removals = [fix("Remove the repeat.", Remove(op.key)) for op in alone if _only_here(lab, op)]
            names = {op.key: op.name for op in main_path(end)}
            causes = {op.key for op in repeats or above(end, Ids.RECORDS)}
            given = "was given no" if feed.steps_known else "will need"
            yield Found(
                feed.output,
                repeats[-1] if repeats else end,
                f"{feed.output} never ends, and {feeds.call_of(feed)} {given} {feed.steps_name}.{one_pass}",
                exhibits.strips(
                    "Its stages", (feed.output, [Cell(name, key in causes) for key, name in names.items()])
                ),
                [*fixes, *removals] if feed.how == "fit" else [*removals, *fixes],
                site=feed.site,
                call=feeds.call_of(feed) if feed.site else "",
                may_be_meant=not feed.steps_known,
            )


def _only_here(lab: Lab, op: Op) -> bool:
    return sum(op in upstream(end) for end in lab.outputs.values()) == 1
