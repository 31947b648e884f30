"""Inputs that differ between the Datasets, or from what the model takes."""

from collections.abc import Iterator
from dataclasses import replace

from tfdata_playground import words
from tfdata_playground.changes import insert
from tfdata_playground.doctor import elements, exhibits, feeds, losses
from tfdata_playground.doctor.findings import Cell, Fix
from tfdata_playground.doctor.places import at_the_end
from tfdata_playground.doctor.rule import MODEL, ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, last_working
from tfdata_playground.engine.plain.failures import GENERATED_FILE
from tfdata_playground.engine.plain.specs import TensorInfo

SHOWN, USUAL_BATCH = 4, 32


class SpecMismatch(Rule):
    """The model is called on the first batch of each Dataset that its `fit`, `evaluate` and `predict` read.
    Without a model, the inputs and labels of the evaluation data are compared with those of the training data. In a
    script whose model is not known, pictures of another size are a note, because some models take any size.
    """

    id = "spec-mismatch"
    severity = "error"
    symptom = "crashes"
    summary = "the inputs do not have the expected shape"
    needs = "a model or evaluation data"
    concerns = (Kind.BATCH, Kind.PADDED_BATCH)
    consequence = (
        "Keras stops with an error. If the training data is right, that is after a whole epoch or more."
    )
    advice = (
        "Give every Dataset the same resizing and batching, and the shape that the model's input declares."
    )
    setup = ROWS + MODEL
    outputs = ("",)
    faulty = "model.fit(data.take(90).shuffle(90).batch(10), validation_data=data.skip(90))"
    corrected = faulty.replace("skip(90)", "skip(90).batch(10)")

    def examine(self, lab: Lab) -> Iterator[Found]:
        if lab.usage.model is None or lab.model.has_own_step:
            if lab.usage.model is not None:
                lab.doubt("the model has a train_step of its own, so what it does with a batch is not known")
            yield from _between_outputs(lab)
            return
        for name, end in feeds.modelled(lab):
            if found := _against_model(lab, name, end):
                yield found
        for name, end in feeds.predicted(lab):
            if lab.model.trial(end).error and (found := _against_model(lab, name, end)):
                yield found


def _against_model(lab: Lab, name: str, end: Op) -> Found | None:
    if any(info.kind == "dataset" for info in lab.elements.tensors(end)):
        return None  # unflattened-window says why
    inputs, trial = elements.leaves(lab, end, elements.INPUTS), lab.model.trial(end)
    arrays = lab.elements.first(end)[0].arrays
    shapes = {leaf.name: elements.shape_text(arrays[leaf.place].shape) for leaf in inputs[:SHOWN]}
    given = [Cell(shape if len(inputs) == 1 else f"{label} {shape}", True) for label, shape in shapes.items()]
    wanted = [Cell(elements.shape_text(shape)) for shape in lab.model.input_shapes[:SHOWN]]
    exhibit = exhibits.strips("Shapes", (name, given), *([("the model takes", wanted)] if wanted else []))
    if trial.error and any(each.is_exceeded for each in trial.lookups):
        return None  # and here id-range does
    if trial.error:
        evidence = f"The model failed on the first element of {name}: {trial.error}."
        return Found(name, last_working(end), evidence, exhibit, _fixes(lab, end))
    if lab.model.needs_labels and not elements.leaves(lab, end, elements.LABELS):
        evidence = (
            f"The loss needs labels, but {name} gives only {words.count(len(inputs), 'tensor')} of inputs."
        )
        advice = (
            "Map each element to a tuple of its inputs and its labels. For an autoencoder, that is (x, x)."
        )
        return Found(name, last_working(end), evidence, exhibit, advice=advice)
    return (
        None
        if end is lab.chain.end or lab.model.trial(lab.chain.end).error
        else _other_labels(lab, name, end)
    )


def _other_labels(lab: Lab, name: str, end: Op) -> Found | None:
    """Evaluation labels that the loss cannot take, though it takes those of the training data."""
    train = next(iter(lab.training))
    forms = [
        [_example(leaf.info, op) for leaf in elements.leaves(lab, op, elements.LABELS)]
        for op in (lab.chain.end, end)
    ]
    if not any(map(_differ, *forms)):
        return None
    for theirs, own in zip(lab.model.heads(lab.chain.end), lab.model.heads(end), strict=False):
        if losses.shapes_fit(theirs) and not losses.shapes_fit(own):
            fault = losses.of_shapes(own)
            fixes = (
                [fix(fault.advice, elements.mapped(lab, end, {own.place: fault.template}))]
                if fault.template
                else []
            )
            evidence = (
                f"The labels of {name} have the shape {fault.given}, but the loss needs {fault.wanted}."
            )
            exhibit = exhibits.strips(
                "The labels", (train, [Cell(fault.wanted)]), (name, [Cell(fault.given, True)])
            )
            return Found(name, last_working(end), evidence, exhibit, fixes, fault.advice)
    return None


def _between_outputs(lab: Lab) -> Iterator[Found]:
    train, train_end = next(iter(lab.training.items()))
    for name, end in lab.evaluation.items():
        if not (train_end.batch_dims and end.batch_dims) and lab.chain.runs_generator:
            continue  # a generator may give batches or examples
        if len(lab.elements.tensors(train_end)) != len(lab.elements.tensors(end)):
            continue  # a loop of the script's own may take each apart in its own way
        for part in (elements.INPUTS, elements.LABELS):
            theirs, own = (
                {leaf.path: _example(leaf.info, op) for leaf in elements.leaves(lab, op, part)}
                for op in (train_end, end)
            )
            paths = [path for path in own if path in theirs and _differ(own[path], theirs[path])]
            if not paths:
                continue
            first, second = theirs[paths[0]], own[paths[0]]
            texts = [f"{each.dtype} of shape {elements.shape_text(each.shape)}" for each in (first, second)]
            built = end.site is None or end.site.file == GENERATED_FILE
            same_kind = len(first.shape or ()) == len(second.shape or ()) > 1 and _last(first) == _last(
                second
            )
            yield Found(
                name,
                last_working(end),
                f"An example's {elements.PARTS[part]} are {texts[0]} in {train}, but {texts[1]} in {name}.",
                exhibits.strips("One example", (train, [Cell(texts[0])]), (name, [Cell(texts[1], True)])),
                _sized_like(lab, end, first) if part == elements.INPUTS and same_kind else [],
                may_be_meant=(same_kind and (lab.usage.adapted is None or not built))
                or lab.usage.model is not None,
            )
            break


def _example(info: TensorInfo, op: Op) -> TensorInfo:
    return info if info.shape is None else replace(info, shape=info.shape[op.batch_dims :])


def _last(info: TensorInfo) -> int | None:
    return (info.shape or (None,))[-1]


def _differ(first: TensorInfo, second: TensorInfo) -> bool:
    """Keras converts between types of number, and adds or drops a last axis of 1."""
    if (first.dtype == "string") != (second.dtype == "string"):
        return True
    if (
        first.shape is None
        or second.shape is None
        or (*first.shape, 1) == second.shape
        or (*second.shape, 1) == first.shape
    ):
        return False
    sides = zip(first.shape, second.shape, strict=False)
    return len(first.shape) != len(second.shape) or any(a and b and a != b for a, b in sides)


def _fixes(lab: Lab, end: Op) -> list[Fix]:
    if any(feed.as_rows and lab.outputs.get(feed.output) is end for feed in lab.usage.feeds):
        return []
    if not end.batch_dims:
        sizes = [op.args["batch_size"] for _, op in lab.each(Kind.BATCH)]
        return [fix("Batch it.", insert("batch", at_the_end(end), batch_size=next(iter(sizes), USUAL_BATCH)))]
    declared = lab.model.input_shapes
    return _sized_like(lab, end, TensorInfo("float32", declared[0][1:])) if len(declared) == 1 else []


def _sized_like(lab: Lab, end: Op, wanted: TensorInfo) -> list[Fix]:
    """For pictures with no mask or boxes beside them, which would have to be resized too."""
    inputs, labels = (elements.leaves(lab, end, part) for part in (elements.INPUTS, elements.LABELS))
    plain = all(len(leaf.info.shape or ()) <= end.batch_dims for leaf in labels)
    if (
        len(inputs) != 1
        or not plain
        or wanted.shape is None
        or len(wanted.shape) != 3
        or not all(wanted.shape[:2])
    ):
        return []
    height, width = wanted.shape[:2]
    description = f"Resize its pictures to {height}×{width}."
    in_code = elements.mapped(lab, end, {inputs[0].place: f"tf.image.resize({{}}, [{height}, {width}])"})
    return [
        fix(description, in_code),
        fix(description, insert("resize", at_the_end(end), height=height, width=width)),
    ]
