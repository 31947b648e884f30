"""Stages that fork a chain, or join two."""

from dataclasses import replace
from typing import Any, Literal

from tfdata_playground import words
from tfdata_playground.codegen.layout import Flow, Layout, Part, Path, parts, replaced
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.sheets import is_label_name
from tfdata_playground.stages.base import Seed, Stage, param

COUNT = '''\
def count_elements(ds):
    """The cardinality or, where TensorFlow does not know it, a count."""
    known = int(ds.cardinality())
    if known == tf.data.INFINITE_CARDINALITY:
        raise ValueError("an endless chain cannot be counted. Put this stage before repeat.")
    return known if known >= 0 else int(ds.reduce(0, lambda total, _: total + 1))
'''
FEW_CLASSES = 20
MOST_COUNTED = 1_000
NUMBER_IN_CLASS = f'''\
def number_in_class(state, label):
    """The new state, and the element's number in its class. From -1, so that a class of one goes to train.

    A quantity has no classes, and beyond {MOST_COUNTED:,} different labels the rest count as one.
    """
    seen, counts = state
    whole = tf.reduce_all(label == tf.round(label)) if label.dtype.is_floating else True
    name = tf.where(whole, tf.strings.reduce_join(tf.strings.as_string(tf.reshape(label, [-1])), separator=" "), "")
    new = tf.cast((tf.size(seen) < {MOST_COUNTED}) & ~tf.reduce_any(seen == name), tf.int32)
    seen, counts = tf.concat([seen, tf.fill([new], name)], 0), tf.concat([counts, tf.fill([new], -1)], 0)
    place = tf.argmax(seen == name)
    return (seen, tf.tensor_scatter_nd_add(counts, [[place]], [1])), tf.cast(counts[place], tf.int64)
'''


class Split(Stage):
    """Fork into train and val. A shuffle above must not reshuffle, or the two sides will overlap."""

    kind = "split"
    family = "branch"
    example = "a share of 0.2 gives val 20 of 100 elements, and train the other 80"
    forks = True

    validation_share: float = param(0.2, "The share that goes to val.", gt=0, lt=1)
    method: Literal["take and skip", "evenly spread", "by class", "by time"] = param(
        "take and skip",
        "take and skip gives val the first ones. It needs the count, and reads the data to get it if it must. "
        "by class gives val its share of every class, and by time the last ones.",
    )
    label: str = param("", "For rows that are dicts: the key whose values are the classes.", rare=True)
    side: Literal["train", "val"] = param("train", "The side that this node gives.", hidden=True)

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        """Labelled data is often sorted by class, and its first fifth is then one class."""
        if flow.batch_dims:
            return {}
        if _label_path(flow, "") is not None:
            return {"method": "by class"}
        row = flow.layout if isinstance(flow.layout, dict) else {}
        few = [
            key for key, part in row.items() if isinstance(part, Part) and 1 < len(part.values) <= FEW_CLASSES
        ]
        if keys := [*filter(is_label_name, row), *few[::-1]]:
            return {"method": "by class", "label": keys[0]}
        return {"method": "evenly spread"} if flow.has("mask", "mask path", "boxes") else {}

    def caption(self) -> str:
        classes = words.shorten(self.label, 20) or "class"
        share = self.validation_share if self.side == "val" else 1 - self.validation_share
        return f"{self.side}, {share:.0%}" + (f" of each {classes}" if self.method == "by class" else "")

    def emit(self, out: StageWriter) -> None:
        if self.method not in ("take and skip", "by time"):
            self._by_position(out)
            return
        first = "train" if self.method == "by time" else "val"
        key = ("split", out.ds, self.validation_share, first)
        if key not in out.module.learned:
            out.module.helper(COUNT)
            data, size = out.first_pass(), out.module.fresh(f"{first}_size")
            share = self.validation_share if first == "val" else round(1 - self.validation_share, 12)
            out.setup(f"{size} = round({share} * count_elements({data}))")
            out.module.learned[key] = Raw(size)
        out.call("take" if self.side == first else "skip", out.module.learned[key])

    def _by_position(self, out: StageWriter) -> None:
        name, test = out.module.fresh(f"is_{self.side}"), "<" if self.side == "val" else ">="
        step = round(self.validation_share * 1000)
        out.block(f"def {name}(position, element):", f"    return position * {step} % 1000 {test} {step}")
        numbered = (
            _numbered_in_class(out, self.label.strip())
            if self.method == "by class"
            else f"{out.ds}.enumerate()"
        )
        out.assign(f"{numbered}.filter({name}).map(lambda position, element: element)")


def _label_path(flow: Flow, key: str) -> Path | None:
    labels = (
        path for path, part in parts(flow.layout) if (path[-1:] == (key,) if key else part.name == "label")
    )
    return next(labels, None)


def _numbered_in_class(out: StageWriter, key: str) -> str:
    path = _label_path(out.flow, key)
    if out.flow.batch_dims or path is None:
        raise PlaygroundError(
            "by class needs single examples with a label. Set label to its key, or pick another method."
        )
    label, known = (
        f"element{''.join(f'[{literal(step)}]' for step in path)}",
        ("numbered in class", out.ds, path),
    )
    classes = len(out.flow.classes) if dict(parts(out.flow.layout))[path].role == "label" else 0
    if known not in out.module.learned:
        name = out.module.learned[known] = out.module.fresh("count_in_class")
        if classes:
            out.block(
                f"def {name}(counts, element):",
                '    """Number the elements of each class. From -1, so that a class of one goes to train."""',
                f"    label = {label}",
                f"    return counts + tf.one_hot(label, {classes}, dtype=tf.int64), (counts[label], element)",
            )
        else:
            out.module.helper(NUMBER_IN_CLASS)
            out.block(
                f"def {name}(state, element):",
                f"    state, position = number_in_class(state, {label})",
                "    return state, (position, element)",
            )
    start = f"-tf.ones([{classes}], tf.int64)" if classes else '(tf.constant([""]), tf.constant([-1]))'
    return f"{out.ds}.scan({start}, {out.module.learned[known]})"


class Join(Stage):
    family = "branch"
    input_count = 2
    is_one_call = True
    copies_chain = True

    def joined(self, out: StageWriter, expression: str) -> None:
        (_, first), (_, second) = out.inputs
        out.assign(expression, **vars(_common(first, second)))


class Zip(Join):
    """Pair each element with the one at the same position in a second chain. It ends with the shorter."""

    kind = "zip"
    example = "a b and 0 1 2 give (a, 0) (b, 1)"
    copies_chain = False

    def emit(self, out: StageWriter) -> None:
        (_, first), (other, second) = out.inputs
        out.assign(
            f"tf.data.Dataset.zip({out.ds}, {other})",
            layout=(first.layout, second.layout),
            remembers=first.remembers or second.remembers,
            endless=first.endless and second.endless,
            plain_images=first.plain_images and not second.has("path"),
        )

    def one_line(self, out: StageWriter, body: str) -> str:
        return f"tf.data.Dataset.zip(({out.ds}, {out.inputs[1][0]}))"


class Concatenate(Join):
    """Give this chain's elements, then a second chain's. Their types must match."""

    kind = "concatenate"
    example = "0 1 and 7 8 give 0 1 7 8"

    def emit(self, out: StageWriter) -> None:
        self.joined(out, f"{out.ds}.concatenate({out.inputs[1][0]})")


class SampleFromDatasets(Join):
    """Draw each element at random from this chain or a second one."""

    kind = "sample_from_datasets"
    example = "with a weight of 0.9, nine in ten come from this chain while it lasts"

    weight: float = param(0.5, "This chain's chance in each draw.", gt=0, lt=1)
    seed: Seed | None = param(0, "The same seed gives the same draws.")
    stop_on_empty_dataset: bool = param(
        False, "End when one runs out. Otherwise the other supplies the rest."
    )
    rerandomize_each_iteration: bool = param(True, "Draw anew in every epoch.", rare=True)

    def caption(self) -> str:
        return f"{self.weight:.0%}"

    def emit(self, out: StageWriter) -> None:
        sampled = call(
            "tf.data.Dataset.sample_from_datasets",
            [out.ds, Raw(out.inputs[1][0])],
            weights=[self.weight, round(1 - self.weight, 12)],
            seed=self.seed,
            stop_on_empty_dataset=self.stop_on_empty_dataset or None,
            rerandomize_each_iteration=self.rerandomize_each_iteration,
        )
        self.joined(out, sampled)
        out.flow = replace(out.flow, remembers=True)
        if self.stop_on_empty_dataset:
            out.flow = replace(out.flow, endless=all(flow.endless for _, flow in out.inputs))


def _common(first: Flow, second: Flow) -> Flow:
    """What holds for both chains. In particular, text from one is not a path because the other has paths."""
    theirs = dict(parts(second.layout))
    if theirs.keys() != dict(parts(first.layout)).keys():
        raise PlaygroundError(
            "the two chains' elements are nested differently. They must have the same parts."
        )
    layout: Layout = first.layout
    for path, part in parts(first.layout):
        if part != theirs[path]:
            layout = replaced(
                layout, path, Part(part.name, part.role if part.role == theirs[path].role else "value")
            )
        elif part.values != theirs[path].values:
            both = {*part.values, *theirs[path].values} if part.values and theirs[path].values else ()
            layout = replaced(
                layout,
                path,
                replace(part, values=tuple(sorted(both, key=lambda each: (isinstance(each, str), each)))),
            )
    return replace(
        first,
        layout=layout,
        classes=first.classes if first.classes == second.classes else (),
        plain_images=first.plain_images and second.plain_images,
        remembers=first.remembers or second.remembers,
        endless=first.endless or second.endless,
        image_size=first.image_size if first.image_size == second.image_size else None,
    )
