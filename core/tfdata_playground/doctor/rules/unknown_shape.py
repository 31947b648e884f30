"""A spec that has lost its shape, where Keras needs it."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.doctor import elements, exhibits, feeds
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import MODEL, ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.engine.plain.specs import TensorInfo

SAMPLED = 64


class UnknownShape(Rule):
    """`py_function`, `numpy_function`, `parse_tensor` and `decode_image` give tensors whose shape TensorFlow does not
    know. That is harmless until Keras needs it. Where a shape is unknown, Keras's own step is traced for the spec,
    and the fault is reported only if that fails while the real values go through.
    """

    id = "unknown-shape"
    severity = "error"
    symptom = "crashes"
    summary = "a tensor's shape is not known"
    needs = "a model"
    consequence = "fit stops before its first step, with an error that does not name the cause."
    advice = "Call tf.ensure_shape, or set_shape, on each tensor where it is made."
    setup = (
        ROWS
        + MODEL
        + """
    def prepare(row, label):
        return tf.numpy_function(lambda x, y: (np.abs(x), y), [row, label], [tf.float32, tf.int64])
    train = data.shuffle(120).map(prepare).batch(10)
    """
    )
    outputs = ("",)
    faulty = "model.fit(train, class_weight={0: 1.0, 1: 2.0, 2: 1.0})"
    corrected = """
        train = train.map(lambda x, y: (tf.ensure_shape(x, [None, 4]), tf.ensure_shape(y, [None])))
        model.fit(train, class_weight={0: 1.0, 1: 2.0, 2: 1.0})
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        faulty = {name: (end, error) for name, end in feeds.modelled(lab) if (error := _error(lab, end))}
        for name, (end, error) in list(faulty.items())[:1]:
            shapes = _real_shapes(lab, end)
            leaves = [leaf for leaf in elements.leaves(lab, end) if leaf.place in shapes]
            lost = [
                op
                for op in on_path(end, Kind.MAP, Ids.RECORDS)
                if any(map(_is_vague, lab.elements.tensors(op)))
            ]
            changes = [
                elements.mapped(
                    lab,
                    other,
                    {
                        n: f"tf.ensure_shape({{}}, {list(shape)})"
                        for n, shape in _real_shapes(lab, other).items()
                    },
                )
                for other, _ in faulty.values()
            ]
            parts = words.listing([leaf.name for leaf in leaves])
            real = words.listing([elements.shape_text(shapes[leaf.place]) for leaf in leaves])
            yield Found(
                name,
                next(iter(lost), end),
                f"{name} does not declare the shape of its {parts}, which are {real}. Keras failed on that: {error}.",
                exhibits.strips(
                    "Shapes",
                    ("declared", [Cell(elements.shape_text(leaf.info.shape), True) for leaf in leaves]),
                    ("real", [Cell(elements.shape_text(shapes[leaf.place])) for leaf in leaves]),
                ),
                [fix("Declare the shapes.", *changes)],
            )


def _is_vague(info: TensorInfo) -> bool:
    return info.kind == "tensor" and (info.shape is None or None in info.shape)


def _error(lab: Lab, end: Op) -> str:
    leaves = [leaf for leaf in elements.leaves(lab, end) if leaf.info.kind == "tensor"]
    no_rank = any(leaf.info.shape is None for leaf in leaves)
    open_sides = any(None in (leaf.info.shape or ())[1:] for leaf in leaves)
    if (
        not (no_rank or (open_sides and lab.usage.unbuilt and _real_shapes(lab, end)))
        or lab.model.trial(end).error
    ):
        return ""
    class_weight = lab.usage.settings.get("class_weight") if end is lab.chain.end else None
    return lab.model.error_with_spec(end, class_weight, afresh=not no_rank)


def _real_shapes(lab: Lab, end: Op) -> dict[int, tuple[int | None, ...]]:
    """By place, for the tensors that declare less. A side that varies stays open, and so does the batch's."""
    items, found = lab.elements.first(end, SAMPLED), {}
    for leaf in elements.leaves(lab, end):
        shapes = [item.arrays[leaf.place].shape for item in items]
        if leaf.info.kind == "tensor" and shapes[0] and len(set(map(len, shapes))) == 1:
            sides = [side[0] if len(set(side)) == 1 else None for side in zip(*shapes, strict=True)]
            padded = above(end, Trait.PADS)
            real = (None, *(None if padded and len(items) == 1 else side for side in sides[1:]))
            if leaf.info.shape is None or real[1:].count(None) < leaf.info.shape[1:].count(None):
                found[leaf.place] = real
    return found
