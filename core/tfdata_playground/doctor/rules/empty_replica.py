"""A replica that gets a batch with nothing in it."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids
from tfdata_playground.engine.graph.ops import Op, main_path
from tfdata_playground.errors import TooFewFiles, Unfinished, Unsettled

SHOWN_REPLICAS = 8


class EmptyReplica(Rule):
    """`tf.distribute` splits each batch among the replicas. A short last batch, a batch size that they cannot
    share, or a worker with fewer files leaves one with nothing, and a mean over nothing is NaN. It is an error if
    the model's loss, gradients or statistics are not finite on an empty batch, and otherwise a note.
    """

    id = "empty-replica"
    severity = "error"
    symptom = "nan"
    summary = "a replica gets an empty batch"
    by_ids = True
    needs = "several replicas"
    consequence = "That replica idles. Any mean over its batch is NaN, which spreads to the others."
    advice = (
        "Give every replica examples in every step: drop the remainder, and give each worker as much data."
    )
    outputs = ("",)
    faulty = """
        layers = [keras.layers.BatchNormalization(), keras.layers.Dense(3, activation="softmax")]
        model = keras.Sequential([keras.Input((4,)), *layers])
        model.compile("adam", "sparse_categorical_crossentropy")
        ds = data.shuffle(120, seed=1).batch(17)
        model.fit(ds)
    """
    corrected = faulty.replace("batch(17)", "batch(17, drop_remainder=True)")

    def examine(self, lab: Lab) -> Iterator[Found]:
        output, end = next(iter(lab.outputs.items()))
        try:
            deal = lab.deal
        except TooFewFiles as error:
            source, workers = main_path(end)[0], lab.usage.strategy.cluster.workers
            exhibit = exhibits.counts(
                "Sharding by file", ("files", max(0, source.cardinality)), ("workers", workers)
            )
            yield Found(
                output, source, str(error), exhibit, advice="Give each worker a file, or shard by data."
            )
            return
        steps = np.flatnonzero((deal.sizes == 0).any(axis=0))
        if not len(steps):
            if not deal.complete:
                lab.doubt(Unfinished("the epoch was too long to follow to its last step"))
            return
        sizes, batch = deal.sizes[:, steps[0]], next(reversed(on_path(end, Ids.BATCH)), end)
        outcome, spoils = _on_empty_batch(lab, end)
        more = f", as in {words.count(len(steps) - 1, 'more step')}" if len(steps) > 1 else ""
        order = np.argsort(sizes > 0, kind="stable")[:SHOWN_REPLICAS]
        rows = [(f"replica {number}", int(sizes[number])) for number in sorted(order.tolist())]
        step, empty = (
            f"step {steps[0] + 1:,}",
            f"{(sizes == 0).sum()} of {len(sizes)} replicas got no example",
        )
        yield Found(
            output,
            batch,
            f"In {step} of {deal.sizes.shape[1]:,}, {empty}{more}. {outcome}",
            exhibits.counts(f"Examples in {step}", *rows, marked=()),
            _fixes(batch, deal.cluster.size),
            may_be_meant=not spoils,
        )


def _on_empty_batch(lab: Lab, end: Op) -> tuple[str, bool]:
    """A sentence, and whether it spoils the model."""
    trial = (
        lab.model.loop_spoiled_by_empty_batch if lab.usage.model is None else lab.model.spoiled_by_empty_batch
    )
    try:
        spoiled = trial(end)
    except Unsettled as reason:
        return f"The loss was not tried on one: {reason}.", False
    return (
        (f"On an empty batch, {spoiled}.", True)
        if spoiled
        else ("The loss copes with an empty batch.", False)
    )


def _fixes(batch: Op, replicas: int) -> list[Fix]:
    if "drop_remainder" not in batch.args:
        return []
    dropping = Set(batch.key, "drop_remainder", True)
    size = -(-batch.args["batch_size"] // replicas) * replicas
    resized = Set(batch.key, "batch_size", size)
    return [
        fix("Drop the short last batch.", dropping),
        fix(f"Make whole batches of {size:,}, which the replicas can share.", resized, dropping),
    ]
