"""A preprocessing layer that has learnt from the evaluation data."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.clues import windows
from tfdata_playground.doctor.places import own_start
from tfdata_playground.doctor.rule import ROWS, Found, Lab, Rule
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, main_path
from tfdata_playground.engine.graph.usage import Adapted
from tfdata_playground.errors import Unfinished, Unsettled

MOST_ADAPTED, MOST_TRAINED, MOST_SCORED = 200_000, 50_000, 1_000
LEAKING_SHARE, FEWEST = 0.5, 5


class AdaptLeak(Rule):
    """`adapt` is given data that includes the evaluation examples, so a mean, a set of bins or a vocabulary holds
    something of them. The rows that it was given are compared with those that only the evaluation data has. For a
    lookup it is a note, because a list of all ids or categories is often meant.
    """

    id = "adapt-leak"
    severity = "warning"
    symptom = "too-good"
    summary = "a layer is adapted on validation data"
    needs = "evaluation data"
    concerns = (Kind.BATCH, Kind.PADDED_BATCH)
    consequence = (
        "Validation data is prepared better than new data will be, so its score is a little too good."
    )
    advice = "Split first, and adapt the layer on the training side alone."
    setup = (
        ROWS
        + """
    scale = keras.layers.Normalization()
    """
    )
    outputs = ("train", "val")
    faulty = """
        scale.adapt(x)
        train = data.take(90).shuffle(90).batch(10).map(lambda rows, labels: (scale(rows), labels))
        val = data.skip(90).batch(10).map(lambda rows, labels: (scale(rows), labels))
    """
    corrected = faulty.replace("adapt(x)", "adapt(x[:90])")

    def examine(self, lab: Lab) -> Iterator[Found]:
        if lab.usage.adapted is None:
            used = [item for _, op in lab.each(Kind.MAP) for item in lab.calls.reach(op).objects]
            if any(hasattr(type(item), "adapt") for item in (*used, *getattr(lab.usage.model, "layers", ()))):
                raise Unsettled("the call of adapt was not watched as it ran")
            return
        train_end = next(iter(lab.training.values()))
        for call in {
            id(each.layer): each for each in lab.usage.adapted
        }.values():  # a later call starts afresh
            pieces, complete = lab.rows.of_data(call.data, MOST_ADAPTED)
            if not pieces:
                raise Unsettled("the data that adapt was given could not be read again")
            width = _width(pieces[0])
            given = np.concatenate([_keys(piece, width) for piece in pieces])
            if type(call.layer).__name__ == "Normalization" and len(pieces) == 1:
                given = np.concatenate([given, _keys(np.asarray(call.layer(pieces[0])), width)])
            trained = np.concatenate([np.zeros(0, np.uint64), *_columns(lab, train_end, width, MOST_TRAINED)])
            given, trained = np.sort(given), np.sort(trained)
            for name, end in lab.evaluation.items():
                own = [keys[~_among(keys, trained)] for keys in _columns(lab, end, width, MOST_SCORED)]
                seen = [(int(_among(keys, given).sum()), len(keys)) for keys in own]
                leaked, total = max(seen, default=(0, 0))
                if leaked >= max(FEWEST, LEAKING_SHARE * total):
                    yield _found(lab, name, call, leaked, total)
                    break
                if not _among(trained, given).any():
                    lab.doubt(
                        "what adapt was given could not be found in the pipeline, in the form that it had then"
                    )
                elif not complete:
                    lab.doubt(Unfinished("only the start of what adapt was given was read in time"))


def _found(lab: Lab, name: str, call: Adapted, leaked: int, total: int) -> Found:
    kind, end = type(call.layer).__name__, lab.outputs[name]
    users = [
        op for op in above(end, Kind.MAP) if any(item is call.layer for item in lab.calls.reach(op).objects)
    ]
    in_script = call.site is not None and not call.site.file.startswith("<")
    return Found(
        name,
        users[0] if users else end,
        f"{kind} was adapted on {leaked:,} of the {total:,} rows that only {name} has.",
        exhibits.counts(f"Rows of {name}", ("adapted on", leaked), ("not adapted on", total - leaked)),
        site=call.site if in_script else None,
        call="adapt" if in_script else "",
        may_be_meant=kind.endswith("Lookup"),
    )


def _among(keys: Array, in_order: Array) -> Array:
    """As `np.isin`, which takes many seconds for the millions of single numbers in a few spectrograms."""
    return np.searchsorted(in_order, keys, "right") > np.searchsorted(in_order, keys, "left")


def _width(array: Array) -> int:
    """Of a row of numbers. 0 for text."""
    return 0 if array.dtype.kind in "OUS" else array.shape[-1] if array.ndim > 1 else 1


def _keys(array: Array, width: int) -> Array:
    """A number for each row, the same wherever the row stands."""
    if not width:
        texts = (item if isinstance(item, bytes) else str(item).encode() for item in array.flat)
        return np.array([hash(text) for text in texts], np.int64).view(np.uint64)
    return windows.step_hashes(array.reshape(1, -1, width))[0] if array.size else np.zeros(0, np.uint64)


def _columns(lab: Lab, end: Op, width: int, most: int) -> Iterator[Array]:
    """The rows of each tensor of that width, at each place below the split where the values can have changed."""
    path = main_path(end)
    start = own_start(lab, end) or path[0]
    for op in [
        start,
        *(op for op in path[path.index(start) + 1 :] if op.is_a(Kind.MAP, Ids.RECORDS, Ids.ZIP)),
    ]:
        infos = lab.elements.tensors(op)
        places = [n for n, info in enumerate(infos) if (info.dtype == "string") == (width == 0)]
        for column in lab.rows.table(op, places, most).columns.values() if places else ():
            if width < 2 or (column.ndim > 1 and column.shape[-1] == width):
                yield np.unique(_keys(column, width), return_counts=True)[0]  # which sorts, and does not hash
