"""From bytes to tensors."""

import re
from typing import Literal

from tfdata_playground import words
from tfdata_playground.codegen.feature_specs import FeatureSpec, parse_specs
from tfdata_playground.codegen.function import Function
from tfdata_playground.codegen.layout import LABEL, Flow, Layout, Part
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_VALUES_LENGTH
from tfdata_playground.stages.base import DType, MapStage, PartStage, param


class ParseExample(MapStage):
    """Read features out of serialized tf.train.Examples: one at a time before batch, or a whole batch after."""

    kind = "parse_example"
    family = "parse"
    example = "label: int64 gives {label: 2}"
    longest_text = MAX_VALUES_LENGTH

    features: str = param(
        "x: float32[8], label: int64, id: string",
        "Each key with int64, float32 or string. Add [8] for a fixed length, [] for one that varies, "
        "or = -1 for a default.",
    )
    sequences: str = param("", "The feature lists of a SequenceExample, each as one of its steps.", rare=True)

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return isinstance(flow.layout, Part) and flow.has("record")

    def caption(self) -> str:
        return words.count(
            len(re.findall(r":\s*(?:int64|float32|string)", self.features + self.sequences)), "feature"
        )

    def write(self, function: Function) -> None:
        record = function.need("record", "text", otherwise="it needs serialized records.")
        features, sequences = parse_specs(self.features), parse_specs(self.sequences)
        if not (features or sequences):
            raise PlaygroundError("features should be keys with types, as in label: int64, x: float32[8].")
        if both := {spec.key for spec in features} & {spec.key for spec in sequences}:
            raise PlaygroundError(f"{min(both)} is in both features and sequences. Keep one.")
        layout: dict[str, Layout] = {spec.key: _part(spec) for spec in features}
        layout |= {spec.key: Part(role="record" if spec.type == "string" else "value") for spec in sequences}
        parse = "tf.io.parse_" if function.flow.batch_dims else "tf.io.parse_single_"
        specs = function.module.constant("FEATURES", {spec.key: spec.code() for spec in features})
        if not sequences:
            function.returns(call(f"{parse}example", record.name, specs), layout)
            return
        lists = function.module.constant("SEQUENCES", {spec.key: spec.code(True) for spec in sequences})
        function.lines.append(f"parsed = {call(f'{parse}sequence_example', record.name, specs, lists)}")
        function.returns("{**parsed[0], **parsed[1]}", layout)


def _part(spec: FeatureSpec) -> Part:
    if spec.type == "string":
        return Part("content", "record")
    return (
        LABEL
        if spec.type == "int64" and spec.shape == () and spec.key.endswith(("label", "class"))
        else Part()
    )


class DecodeRaw(PartStage):
    """Read bytes as a flat vector of numbers. Follow it with reshape."""

    kind = "decode_raw"
    family = "parse"
    example = "12 bytes become 3 float32s"
    roles = ("record", "text")

    dtype: DType = param("uint8", "The type that the bytes were written as.")

    def caption(self) -> str:
        return self.dtype

    def write(self, function: Function) -> None:
        slot = self.slot(function)
        values = Part("values", value_range=(0, 255) if self.dtype == "uint8" else None)
        function.assign(slot, call(f"tf.io.{self.kind}", slot.name, Raw(f"tf.{self.dtype}")), values)


class ParseTensor(DecodeRaw):
    """Read a tensor written by tf.io.serialize_tensor. Its shape is known only when it runs, until a reshape."""

    kind = "parse_tensor"
    example = "the bytes become the tensor that they were"


class Reshape(PartStage):
    """Give a tensor another shape. After batch, the shape is still that of one example."""

    kind = "reshape"
    family = "parse"
    example = "32, 32, 3 turns 3,072 values into an image"
    roles = ("value", "image", "tokens")

    shape: str = param("-1", "Sizes, with -1 for the rest. In a dict, a size may be a key: height, width, 3.")
    channels: Literal["last", "first"] = param(
        "last", "first moves the first axis to the end, as CIFAR needs.", rare=True
    )

    def caption(self) -> str:
        return words.shorten(self.shape, 30)

    def write(self, function: Function) -> None:
        layout, sizes = function.flow.layout, list[int | Raw]()
        for text in filter(None, map(str.strip, self.shape.strip("[]() ").split(","))):
            if re.fullmatch(r"-1|\d{1,9}", text):
                sizes.append(int(text))
            elif isinstance(layout, dict) and text in layout and not function.flow.batch_dims:
                sizes.append(Raw(f"row[{literal(text)}]"))
            else:
                raise PlaygroundError(f"{text!r} in shape is neither a size nor, before batch, a key.")
        slot, dims = self.slot(function, prefer="values"), function.flow.batch_dims
        reshaped = call("tf.reshape", slot.name, [*function.batch_shape(slot), *sizes])
        if self.channels == "first" and sizes:
            reshaped = call(
                "tf.transpose", reshaped, [*range(dims), *range(dims + 1, dims + len(sizes)), dims]
            )
            sizes = [*sizes[1:], sizes[0]]
        image = len(sizes) == 3 and sizes[2] in (1, 3, 4)
        function.assign(
            slot, reshaped, Part("image", "image", slot.part.value_range) if image else Part("values")
        )


class LabelFromFolder(MapStage):
    """Pair each path with the number of the folder that it is in."""

    kind = "label_from_folder"
    family = "parse"
    example = '"pets/dog/2.jpg" becomes ("pets/dog/2.jpg", 1)'

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return flow.layout == Part("path", "path")

    def write(self, function: Function) -> None:
        if not self.fits(function.flow) or function.flow.batch_dims or not function.flow.classes:
            raise PlaygroundError("it needs single paths, straight from a list_files source with a folder.")
        function.module.imports.add("import os")
        names = function.module.constant("CLASS_NAMES", list(function.flow.classes))
        function.lines.append("folder = tf.strings.split(path, os.sep)[-2]")
        label = f"tf.argmax(folder == {names}, output_type=tf.int32)"
        function.returns(f"(path, {label})", (function.flow.layout, LABEL))
