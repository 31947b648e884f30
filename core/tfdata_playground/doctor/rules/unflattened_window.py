"""Windows that are still Datasets."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import insert
from tfdata_playground.doctor import elements, exhibits
from tfdata_playground.doctor.findings import Cell, Fix
from tfdata_playground.doctor.places import after, on_path
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op


class UnflattenedWindow(Rule):
    """`window` gives small Datasets, and not tensors. A `flat_map` has to batch each one. It is a note where
    nothing batches them and no call of Keras reads them, since a loop can go through a window.
    """

    id = "unflattened-window"
    severity = "error"
    symptom = "crashes"
    summary = "the windows are Datasets, not tensors"
    by_ids = True
    consequence = "Keras stops with an error about a _NestedVariant or a _VariantDataset."
    advice = "Below window, add flat_map(lambda window: window.batch(size)). Zip the parts of a tuple in it."
    setup = """
    data = tf.data.Dataset.from_tensor_slices(np.random.rand(120))
    """
    faulty = "ds = data.window(10, shift=1, drop_remainder=True).batch(8)"
    corrected = faulty.replace(".batch(8)", ".flat_map(lambda window: window.batch(10)).batch(8)")

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            nested = [leaf for leaf in elements.leaves(lab, end) if leaf.info.kind == "dataset"]
            windows = on_path(end, Kind.WINDOW)
            if nested and not windows:
                lab.doubt(f"the elements of {name} are Datasets, and it could not be seen what makes them")
            for window in windows[-1:] if nested else ():
                is_read = end.batch_dims > 0 or any(
                    feed.output == name and feed.same_model for feed in lab.usage.feeds
                )
                parts = words.listing([leaf.name for leaf in nested[:4]])
                yield Found(
                    name,
                    window,
                    f"The {parts} of {name} are Datasets of {words.count(window.args['size'], 'element')}.",
                    exhibits.strips(
                        "One element", *((leaf.name, [Cell(str(leaf.info), True)]) for leaf in nested[:4])
                    ),
                    _fixes(lab, window),
                    may_be_meant=not is_read,
                )


def _fixes(lab: Lab, window: Op) -> list[Fix]:
    parts, size = [leaf.code for leaf in elements.leaves(lab, window)], window.args["size"]
    batched = f"{parts[0]}.batch({size})"
    if parts != ["x"]:
        whole = elements.function(lab, window, "").removeprefix("lambda ").partition(":")[0]
        batched = f"tf.data.Dataset.zip({f'({whole})' if ',' in whole else whole}).batch({size})"
    description = "Make a tensor of each window."
    in_code = insert("flat_map", after(window), map_func=elements.function(lab, window, batched))
    return [fix(description, in_code), fix(description, insert("flat_map", after(window)))]
