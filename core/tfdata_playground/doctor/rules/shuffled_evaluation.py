"""Predictions that are taken from a shuffled Dataset."""

from collections.abc import Iterator

from tfdata_playground.changes import Remove, Set, insert
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import after, reshuffles, shuffles
from tfdata_playground.doctor.rule import MODEL, ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op


class ShuffledEvaluation(Rule):
    """`predict` returns its results in the order of one pass, and a shuffled Dataset has another order in each.
    Labels or file names that are read apart from it then belong to other examples. The Keras directory utilities
    shuffle unless told not to. `evaluate` keeps each example with its label, and is no fault.
    """

    id = "shuffled-evaluation"
    severity = "error"
    symptom = "poor"
    summary = "predictions come in a shuffled order"
    needs = "a call of predict"
    concerns = (Kind.SHUFFLE,)
    consequence = (
        "A confusion matrix or a report made from them looks like chance, however good the model is."
    )
    advice = "Do not shuffle what predict reads, or take the predictions and the labels in one loop."
    setup = (
        ROWS
        + MODEL
        + """
    train = data.take(90).shuffle(90).batch(10)
    """
    )
    outputs = ("",)
    faulty = """
        test = data.skip(90).shuffle(30).batch(10)
        model.fit(train)
        predicted = model.predict(test).argmax(axis=1)
        actual = np.concatenate([labels for _, labels in test])
    """
    corrected = faulty.replace(".shuffle(30)", "")

    def examine(self, lab: Lab) -> Iterator[Found]:
        for feed in lab.usage.of("predict"):
            if "shuffle" in feed.added:
                lab.doubt("predict reads a shuffled Dataset that was not looked at")
            end = lab.outputs.get(feed.output)
            if end is None or not shuffles(end) or {"shuffle", "cache"} & {*feed.added}:
                continue
            if feed.is_peek and feed.output in lab.training:
                continue
            first, second = lab.orders.whole.two(feed.output)
            count = min(len(first), len(second))
            moved = first.names[:count] != second.names[:count]
            if not moved.any():
                continue  # what a loop reads afterwards still fits
            shuffle = [op for op in shuffles(end) if reshuffles(op, end)][-1]
            evaluated = feed.output not in lab.training
            yield Found(
                feed.output,
                shuffle,
                f"{moved.sum():,} of {count:,} places in {feed.output} held another example when it was read again.",
                exhibits.strips(
                    "The first examples, by place in the source",
                    ("for predict", exhibits.positions(first)),
                    ("read again", exhibits.positions(second.part(slice(count)), moved)),
                ),
                _fixes(lab, shuffle) if evaluated else [],
                may_be_meant=not (feed.labels_apart or (evaluated and "take" not in feed.added)),
            )


def _fixes(lab: Lab, shuffle: Op) -> list[Fix]:
    """Only for a shuffle that the training data does not need, and that decides no split."""
    for other in (op for end in lab.training.values() for op in shuffles(end)):
        if other is shuffle or (other.site and other.site == shuffle.site):
            return []
    if shuffle.utility and shuffle.utility.arguments.get("validation_split"):
        return [
            fix("Cache it, so that every pass has the first one's order.", insert("cache", after(shuffle)))
        ]
    by_argument = shuffle.utility or shuffle.name == "list_files"
    return [
        fix("Do not shuffle it.", Set(shuffle.key, "shuffle", False) if by_argument else Remove(shuffle.key))
    ]
