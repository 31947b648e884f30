"""Preparing numbers for a model."""

from dataclasses import replace
from typing import Literal

from tfdata_playground import words
from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, Layout, Part
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import Count, DType, MapStage, PartStage, comma_separated, param
from tfdata_playground.stages.learning import Learning


class Features(MapStage):
    """Turn a dict into what model.fit takes: features, or (features, label)."""

    kind = "features"
    family = "numbers"
    example = "{a: 1, b: 2.5, y: 0} with the label y becomes ([1.0 2.5], 0)"

    columns: str = param("", "The keys to stack into one float vector, or one key. Empty: all the numbers.")
    label: str = param("", "The key of the label. Empty: there is none.")

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return isinstance(flow.layout, dict)

    def caption(self) -> str:
        return words.shorten(f"predict {self.label}", 30) if self.label else ""

    def write(self, function: Function) -> None:
        row, label = function.flow.layout, self.label.strip()
        if not isinstance(row, dict):
            raise PlaygroundError("it needs elements that are dicts, such as a table's rows.")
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
            result, layout = f"({result}, row[{literal(label)}])", (layout, named)
        function.returns(result, layout)


class Standardize(Learning):
    """Subtract each feature's mean and divide by its deviation, both learned from the data above."""

    kind = "standardize"
    family = "numbers"
    example = "10 20 30 becomes -1.22 0 1.22"
    roles = ("value", "image")

    missing: Literal["use the mean", "keep NaN"] = param("use the mean", "What a missing value becomes.")

    def learn(self, out: StageWriter, data: Raw) -> Raw:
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
    """Turn a class number into a vector with a single 1. A number outside the depth gives all zeros."""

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
        function.assign(slot, call("tf.one_hot", slot.name, depth), Part(slot.part.name, one_hot=True))
