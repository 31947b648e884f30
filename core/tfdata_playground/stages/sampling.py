"""Stages that decide what the examples are: windows of a series, and classes in equal shares."""

from typing import Literal

from tfdata_playground.codegen.function import Function
from tfdata_playground.codegen.layout import Flow, Part, parts
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import Count, Seed, Stage, param

MOST_BALANCED = 100
COUNT_COMMONEST = '''\
def count_commonest(labels, classes):
    """How many examples the commonest class has."""
    counts = collections.Counter(label for chunk in labels.batch(1024) for label in chunk.numpy().tolist())
    if others := counts.keys() - set(range(classes)):
        raise ValueError(f"the label {max(others)} is not among {classes} classes that count from 0. Set classes.")
    return max(counts.values(), default=0)
'''


class Windows(Stage):
    """Cut a series into windows, each with a later value as its target. Split the series above it."""

    kind = "windows"
    family = "structure"
    example = "with the length 3, 0 1 2 3 4 gives ([0 1 2], 3) and ([1 2 3], 4)"

    length: int = param(52, "Steps in a window.", ge=1, le=10**6)
    ahead: int = param(
        1, "How many steps after the window's last the target lies. 0 is that last one.", ge=0, le=10**6
    )
    shift: Count = param(1, "How far each window starts after the last.")
    column: int | None = param(
        None,
        "If a step has several numbers, the target's place among them. Empty: all.",
        rare=True,
        ge=0,
        le=10**6,
    )

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        return None if isinstance(flow.layout, Part) and flow.has("value") else False

    def caption(self) -> str:
        return f"{self.length:,}, target +{self.ahead:,}"

    def emit(self, out: StageWriter) -> None:
        if not isinstance(out.flow.layout, Part) or out.flow.batch_dims:
            raise PlaygroundError(
                "it needs one number or vector for each step. For a table, put features above it, with no label."
            )
        size = self.length + self.ahead
        name, target = out.module.fresh("with_target"), "-1" if self.column is None else f"-1, {self.column}"
        out.block(f"def {name}(steps):", f"    return steps[:{self.length}], steps[{target}]")
        out.call("window", size, shift=self.shift, drop_remainder=True)
        out.call("flat_map", Raw(f"lambda steps: steps.batch({size}, drop_remainder=True)"))
        out.assign(f"{out.ds}.map({name})", layout=(Part("window"), Part("target")))


class Balance(Stage):
    """Give every class the same share. Do it below the split, or the copies of a rare example land on both sides."""

    kind = "balance"
    family = "order"
    example = "90 of one class and 10 of another give 90 of each"

    method: Literal["sample_from_datasets", "rejection_resample"] = param(
        "sample_from_datasets",
        "The first draws from a stream for each class, and so reads the data many times: put a cache above. "
        "The second drops examples.",
        wide=True,
    )
    repeat: bool = param(
        True, "For sample_from_datasets: repeat each class until it has given as many as the commonest."
    )
    classes: int | None = param(
        None, "The number of classes. Empty: as many as the source has.", ge=2, le=MOST_BALANCED
    )
    seed: Seed | None = param(0, "The same seed gives the same draws.")

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        return None if flow.has("label") and not flow.batch_dims else False

    def caption(self) -> str:
        return (
            "by dropping"
            if self.method == "rejection_resample"
            else "by repeating"
            if self.repeat
            else "no repeats"
        )

    def emit(self, out: StageWriter) -> None:
        if out.flow.batch_dims:
            raise PlaygroundError("it needs single examples. Put it above batch.")
        class_of = out.define(_class_function(out.function("class_of")))
        count = self.classes or len(out.flow.classes)
        if not 2 <= count <= MOST_BALANCED:
            raise PlaygroundError(f"set classes to the number of classes, from 2 to {MOST_BALANCED}.")
        if count < len(out.flow.classes):
            raise PlaygroundError(
                f"the source has {len(out.flow.classes)} classes, and not {count}. Leave classes empty."
            )
        if self.method == "rejection_resample":
            resampled = call(
                f"{out.ds}.rejection_resample", class_of, Raw(f"[1 / {count}] * {count}"), seed=self.seed
            )
            out.assign(f"{resampled}.map(lambda label, element: element)", remembers=True)
            return
        size = out.module.fresh("per_class") if self.repeat and not out.flow.endless else ""
        if size:
            out.module.helper(COUNT_COMMONEST, "import collections")
            data = out.first_pass()
            out.setup(f"{size} = count_commonest({data}.map({class_of}), {count})")
        each = f"{out.ds}.filter(lambda *element, n=n: {class_of}(*element) == n)"
        each += f".repeat().take({size})" if size else ""
        out.line(f"by_class = [{each} for n in range({count})]")
        sampled = call(
            "tf.data.Dataset.sample_from_datasets",
            Raw("by_class"),
            seed=self.seed,
            rerandomize_each_iteration=True,
        )
        out.assign(sampled, remembers=True)


def _class_function(function: Function) -> Function:
    """Without a part that is known as the label, it is the last."""
    label = function.find("label") or function.slot(*list(parts(function.flow.layout))[-1])
    if label.part.role not in ("label", "value") or label.part.one_hot:
        raise PlaygroundError(
            "it needs a class number as the label. Put it below string_lookup, and above one_hot."
        )
    function.returns(f"tf.cast({label.name}, tf.int32)", Part())
    return function
