"""Training data that is stored in order and has no shuffle."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Set, insert
from tfdata_playground.doctor import exhibits, mixing
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import before, buffer_for, on_path, own_start, shuffles
from tfdata_playground.doctor.rule import SORTED_ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, main_path, upstream


class NeverShuffled(Rule):
    """The training data has no shuffle, and is stored by class, so that its batches are far less mixed than random
    ones. `fit(shuffle=True)` does nothing for a Dataset. It is a note where nothing says that the Dataset is trained
    on, and where the data is mixed already but `fit` is asked to shuffle it.
    """

    id = "never-shuffled"
    severity = "warning"
    symptom = "poor"
    summary = "the training data is never shuffled"
    concerns = (Kind.BATCH, Kind.PADDED_BATCH, Kind.SHUFFLE)
    follows_first_input = True
    consequence = (
        "Every epoch has the stored order, and a run of one class makes the model forget the others."
    )
    advice = "Shuffle the examples above batch. fit(shuffle=True) does nothing for a Dataset."
    setup = SORTED_ROWS
    outputs = ("train",)
    faulty = "train = data.batch(12)"
    corrected = "train = data.shuffle(120).batch(12)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            trained = bool(lab.usage.of("fit") or lab.evaluation) or "train" in name.lower()
            if shuffles(end) or not (end.batch_dims == 1 or trained) or lab.shards:
                continue
            batches = on_path(end, Ids.BATCH)
            op = batches[-1] if batches else end
            if any(getattr(each, "stateful", False) for each in getattr(lab.usage.model, "layers", ())):
                continue
            if poor := mixing.poorly_mixed(lab, name, end):
                windowed = bool(above(end, Kind.WINDOW)) or op.name.startswith("timeseries")
                evidence = f"It has no shuffle. {poor.evidence}"
                meant = windowed or not trained or lab.usage.settings.get("shuffle") is False
                yield Found(name, op, evidence, poor.exhibit, _fixes(lab, end), may_be_meant=meant)
            elif lab.usage.settings.get("shuffle") is True:
                first, second = lab.orders.whole.two(name)
                if np.array_equal(first.names, second.names):
                    evidence = (
                        f"fit is given shuffle=True, but all {len(first):,} examples came in one order twice."
                    )
                    rows = (("epoch 1", exhibits.positions(first)), ("epoch 2", exhibits.positions(second)))
                    exhibit = exhibits.strips("The first examples, by place in the source", *rows)
                    yield Found(name, op, evidence, exhibit, _fixes(lab, end), may_be_meant=True)


def _fixes(lab: Lab, end: Op) -> list[Fix]:
    path = main_path(end)
    if utility := next((op for op in reversed(path) if op.utility), None):
        split = utility.utility and utility.utility.arguments.get("validation_split")
        return [] if split else [fix("Let Keras shuffle it.", Set(utility.key, "shuffle", True))]
    # As early as it can be, where the elements are small: below whatever splits, reads or stores them.
    fixed = [
        op for op in path if op.is_a(Ids.START, Ids.RECORDS, Ids.MERGE, Ids.ZIP, Kind.CACHE) or op.type.amount
    ]
    shared = [op for op in path if any(op in upstream(other) for other in lab.evaluation.values())]
    last = max([*fixed, *shared, *filter(None, [own_start(lab, end)])], key=path.index)
    below = [op for op in path[path.index(last) :] if op.key != last.key]
    if last.batch_dims or not below:
        return []
    shuffle = insert("shuffle", before(below[0]), buffer_size=buffer_for(lab, last))
    return [fix("Shuffle the examples.", shuffle)]
