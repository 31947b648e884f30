"""Preparing numbers for a model."""

from dataclasses import replace
from typing import Any, Literal

from tfdata_playground import words
from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, Layout, Part
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import Count, DType, MapStage, PartStage, comma_separated, param
from tfdata_playground.stages.learning import Learning

MOST_CLASSES = 100


class Features(MapStage):
    """Turn a dict into what model.fit takes: features, or (features, label)."""

    kind = "features"
    family = "numbers"
    example = "{a: 1, b: 2.5, y: 0} with the label y becomes ([1.0 2.5], 0)"

    columns: str = param("", "The keys to stack into one float vector, or one key. Empty: all the numbers.")
    label: str = param("", "The key of the label. Empty: there is none.")
    number_classes: bool = param(
        False,
        f"Number a label from 0 if it has at most {MOST_CLASSES} whole numbers, as 1, 2, 5 become 0, 1, 2.",
        rare=True,
    )

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        return {"number_classes": True}

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return isinstance(flow.layout, dict)

    def caption(self) -> str:
        return words.shorten(f"predict {self.label}", 30) if self.label else ""

    def write(self, function: Function) -> None:
        row, label = function.flow.layout, self.label.strip()
        if not isinstance(row, dict):
            raise PlaygroundError("it needs elements that are dicts, such as a table's rows.")
        if label not in row and ("label column", label) in function.module.learned:
            function.module.note(function.node, f"This side has no column {label}, so it gives no label.")
            label = ""
        elif label in row:
            function.module.learned["label column", label] = True
        others = [key for key in row if key != label]
        keys = [self.columns] if self.columns in row else comma_separated(self.columns)
        keys = keys or [key for key in others if row[key] == Part()] or others[:1]
        if unknown := {*keys, *filter(None, [label])} - row.keys():
            known = words.shorten(words.listing(list(row)), 200)
            raise PlaygroundError(f"there is no key {min(unknown)!r}. The keys are {known}.")
        if not keys:
            raise PlaygroundError("no column is left for the features.")
        if texts := [key for key in keys if row[key] == Part("text", "text") and len(keys) > 1]:
            raise PlaygroundError(
                f"{texts[0]} is text, and cannot be stacked with numbers. Use string_lookup first."
            )
        if not self.columns.strip() and (left := [key for key in others if key not in keys]):
            function.module.note(
                function.node, f"Left out, as not numbers: {words.shorten(words.listing(left), 200)}."
            )
        layout: Layout = row[keys[0]] if len(keys) == 1 else Part("features")
        result = f"row[{literal(keys[0])}]"
        if len(keys) > 1:
            columns = function.module.constant("COLUMNS", keys)
            function.lines.append(
                f"features = tf.stack([tf.cast(row[key], tf.float32) for key in {columns}], axis=-1)"
            )
            result = "features"
        if label:
            part = row[label] if isinstance(row[label], Part) else Part()
            assert isinstance(part, Part)
            named = replace(part, name="label", role="text" if part.role in ("text", "record") else "label")
            result, layout = f"({result}, {self._label(function, label, named)})", (layout, named)
        function.returns(result, layout)

    def _label(self, function: Function, key: str, part: Part) -> str:
        """A text label is left to string_lookup. A later source's label is numbered as the first one's."""
        stored = f"row[{literal(key)}]"
        if part.role != "label" or not 1 < len(part.values) <= MOST_CLASSES:
            return stored
        first = function.module.learned.setdefault(("label", key), part.values)
        values = first if set(part.values) <= set(first) else part.values
        from_zero = values == tuple(range(len(values)))
        if not (from_zero or self.number_classes):
            return stored
        if values != first and self.number_classes:
            raise PlaygroundError(
                f"the first source has no label {min(set(values) - set(first))}, so the numbers would differ."
            )
        function.facts["classes"] = tuple(map(str, values))
        if from_zero:
            return f"tf.cast({stored}, tf.int64)" if isinstance(values[0], bool) else stored
        listed = words.shorten(", ".join(map(str, values)), 60)
        function.module.note(
            function.node,
            f"The labels {listed} are numbered from 0. For a quantity, switch number_classes off.",
        )
        return f"tf.argmax(tf.equal({stored}[..., None], {function.module.constant('LABELS', list(values))}), axis=-1)"


class Standardize(Learning):
    """Subtract each feature's mean and divide by its deviation, both learned from the data above."""

    kind = "standardize"
    family = "numbers"
    example = "10 20 30 becomes -1.22 0 1.22"
    roles = ("value", "image")

    missing: Literal["use the mean", "keep NaN"] = param("use the mean", "What a missing value becomes.")

    def learn(self, out: StageWriter, slot: Slot, data: Raw) -> Raw:
        out.module.imports.add("import numpy as np")
        name = Raw(out.module.fresh("statistics"))
        out.setup(f"values = np.concatenate(list({data}.as_numpy_iterator()), dtype=np.float64)")
        out.setup("axes = tuple(range(max(1, values.ndim - 1)))  # all but the features' own")
        out.setup(
            f"{name} = np.float32([np.nanmean(values, axes), np.maximum(np.nanstd(values, axes), 1e-7)])"
        )
        return name

    def use(self, function: Function, slot: Slot, learned: Raw) -> None:
        function.lines.append(f"mean, deviation = {learned}")
        scaled = f"(tf.cast({slot.name}, tf.float32) - mean) / deviation"
        function.assign(slot, scaled, replace(slot.part, value_range=None))
        if self.missing == "use the mean":
            function.assign(slot, f"tf.where(tf.math.is_nan({slot.name}), 0.0, {slot.name})")


class L2Normalize(PartStage):
    """Scale each vector to a length of 1."""

    kind = "l2_normalize"
    family = "numbers"
    example = "[3 4] becomes [0.6 0.8]"
    roles = ("value",)

    def write(self, function: Function) -> None:
        slot = self.slot(function)
        function.assign(slot, f"tf.math.l2_normalize(tf.cast({slot.name}, tf.float32), axis=-1)")


class Cast(PartStage):
    """Change a tensor's type. Values are not rescaled, and whole numbers are cut, not rounded."""

    kind = "cast"
    family = "numbers"
    example = "2.9 as int32 is 2"
    roles = ("value", "image", "tokens", "label")

    dtype: DType = param("float32", "The new type.")

    def caption(self) -> str:
        return self.dtype

    def write(self, function: Function) -> None:
        slot = self.slot(function)
        function.assign(slot, call("tf.cast", slot.name, Raw(f"tf.{self.dtype}")))
        if slot.part.role == "image":
            function.facts["float_pixels"] = "float" in self.dtype


class OneHot(PartStage):
    """Turn a class number into a vector with a single 1. A label outside the depth is an error."""

    kind = "one_hot"
    family = "numbers"
    example = "2 with a depth of 4 becomes [0 0 1 0]"
    roles = ("label", "value", "tokens")

    depth: Count | None = param(None, "The number of classes. Empty: as many as the source has.")

    def caption(self) -> str:
        return f"{self.depth:,}" if self.depth else ""

    def write(self, function: Function) -> None:
        slot, depth = self.slot(function), self.depth or len(function.flow.classes)
        if not depth:
            raise PlaygroundError("the number of classes is not known here. Set depth.")
        number: str = slot.name
        if slot.part.role == "label":
            function.lines.append("# Unlike one_hot, gather fails on a label outside the depth.")
            number = f"tf.gather(tf.range({depth}), tf.cast({slot.name}, tf.int64))"
        function.assign(slot, call("tf.one_hot", Raw(number), depth), Part(slot.part.name, one_hot=True))
