"""Sources that need no file of yours."""

import re
from typing import ClassVar, Literal

from pydantic import model_validator

from tfdata_playground import words
from tfdata_playground.access import SAMPLES
from tfdata_playground.codegen.layout import LABEL, Part
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_VALUES_LENGTH
from tfdata_playground.stages.base import INT64_MAX, Source, comma_separated, param
from tfdata_playground.stages.sources.files import SLICES
from tfdata_playground.stages.sources.folders import Folder
from tfdata_playground.stages.typed_values import (
    TensorType,
    lists_in,
    read_sequences,
    read_values,
    with_dtypes,
)

FASHION_CLASSES = (
    "T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot",
)  # fmt: skip


class Range(Source):
    """Whole numbers, counted like Python's range."""

    kind = "range"
    is_one_call = True
    example = "range(0, 10, 2) gives 0 2 4 6 8"

    start: int = param(0, "The first number.", ge=-INT64_MAX, le=INT64_MAX)
    stop: int = param(12, "Counting stops before this number.", ge=-INT64_MAX, le=INT64_MAX)
    step: int = param(1, "The gap between numbers.", ge=-INT64_MAX, le=INT64_MAX)

    @model_validator(mode="after")
    def _moves(self) -> "Range":
        if self.step == 0:
            raise ValueError("step must not be 0.")
        return self

    def _arguments(self) -> list[int]:
        if self.step != 1:
            return [self.start, self.stop, self.step]
        return [self.start, self.stop] if self.start else [self.stop]

    def caption(self) -> str:
        return ", ".join(map(str, self._arguments()))

    def read(self, out: StageWriter) -> None:
        out.assign(call("tf.data.Dataset.range", *self._arguments()))

    def known_count(self) -> int:
        return max(0, -((self.start - self.stop) // self.step))


class Values(Source):
    """Values that you type, sliced along their first axis by from_tensor_slices."""

    kind = "values"
    example = "([1, 2], [3, 4]) gives (1, 3) and (2, 4)"
    constructor: ClassVar[str] = SLICES
    longest_text = MAX_VALUES_LENGTH

    values: str = param(
        "3, 5, 2",
        "A list, a tuple of lists or a dict of lists.",
        presets={
            "numbers": "3, 5, 2",
            "words": "red, green, blue",
            "rows": "[[1, 2], [3, 4], [5, 6]]",
            "tuple": "([1.5, 2.5, 3.5, 4.5], [0, 0, 1, 1])",
            "dict": '{"city": ["Oslo", "Lima", "Pune"], "age": [47, 23, 35]}',
        },
    )
    dtypes: str = param(
        "",
        "A type for each list, as in float64, int64. Empty: int32 and float32, as TensorFlow chooses.",
        rare=True,
    )

    def caption(self) -> str:
        return words.shorten(self.values, 40)

    def read(self, out: StageWriter) -> None:
        values, layout = read_values(self.values)
        out.assign(call(self.constructor, with_dtypes(values, comma_separated(self.dtypes))), layout=layout)

    def known_count(self) -> int:
        return 1 if self.constructor != SLICES else len(lists_in(read_values(self.values)[0])[0])

    def one_line(self, out: StageWriter, body: str) -> str:
        self.emit(out)
        return out.sole_call


class FromTensors(Values):
    """Values that you type, as one single element, by from_tensors."""

    kind = "from_tensors"
    example = "1, 2, 3 gives the one element [1 2 3]"
    constructor = "tf.data.Dataset.from_tensors"


class Generator(Source):
    """Sequences of different lengths from a Python generator, by from_generator with an output_signature."""

    kind = "generator"
    example = "the lengths 2, 3 give [1 2] and [1 2 3]"
    longest_text = MAX_VALUES_LENGTH

    lengths: str = param("2, 5, 3, 7, 1, 4", "The length of each sequence.")
    values: str = param("", "What to yield in place of those, as in [[7, 8], [9]].", rare=True)
    dtype: TensorType = param("int32", "The type of what is yielded.", rare=True)

    def caption(self) -> str:
        return words.shorten(self.values or self.lengths, 40)

    def read(self, out: StageWriter) -> None:
        if self.values.strip():
            items, rank = read_sequences(self.values)
            body = [f"yield from {literal(items)}"]
        elif re.fullmatch(r"[,\s]*(\d{1,6}([,\s]+|$))+", self.lengths):
            rank, lengths = 1, [int(n) for n in re.findall(r"\d+", self.lengths)]
            body = [f"for length in {lengths}:", "    yield list(range(1, length + 1))"]
        else:
            raise PlaygroundError("lengths should be whole numbers below a million, as in 2, 5, 3.")
        name = out.module.fresh("sequences")
        out.block(f"def {name}():", *(f"    {line}" for line in body))
        signature = call("tf.TensorSpec", [None] * rank, Raw(f"tf.{self.dtype}"))
        out.assign(
            call("tf.data.Dataset.from_generator", Raw(name), output_signature=signature),
            layout=Part(role="text" if self.dtype == "string" else "value"),
        )


class Sample(Source):
    """Labelled images that come with the app, stored sorted by class."""

    kind = "sample"
    example = "crops: 144 files in 6 classes; photos: 12 files; fashion: 3,000 arrays in 10 classes"

    name: Literal["crops", "photos", "fashion", "fashion_held_out"] = param(
        "crops", "Which set of images.", wide=True
    )

    def caption(self) -> str:
        captions = {"crops": "144 photo crops", "photos": "12 photos", "fashion": "Fashion-MNIST"}
        return captions.get(self.name, "Fashion-MNIST, held out")

    def known_count(self) -> int:
        return {"crops": 144, "photos": 12, "fashion": 3_000, "fashion_held_out": 1_000}[self.name]

    def read(self, out: StageWriter) -> None:
        if not self.name.startswith("fashion"):
            Folder(path=f"sample:{self.name}").read(out)
            return
        out.module.imports.add("import numpy as np")
        out.line(f"arrays = np.load({out.module.path('DATA', SAMPLES / (self.name + '.npz'))})")
        out.assign(
            call(SLICES, Raw('(arrays["images"], arrays["labels"])')),
            layout=(Part("image", "image", (0, 255)), LABEL),
            classes=FASHION_CLASSES,
            image_size=(28, 28),
        )
