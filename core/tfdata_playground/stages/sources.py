"""Where elements come from."""

from pathlib import Path
from typing import Literal

from pydantic import model_validator

from tfdata_playground import words
from tfdata_playground.access import ANYWHERE
from tfdata_playground.pipeline.layout import Part
from tfdata_playground.pipeline.literals import Raw, call
from tfdata_playground.pipeline.writer import StageWriter
from tfdata_playground.stages.base import INT64_MAX, Source, param
from tfdata_playground.stages.image_files import list_images
from tfdata_playground.stages.surveys import FolderSurvey, survey_folder
from tfdata_playground.stages.typed_values import read_values

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
FASHION_CLASSES = (
    "T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot",
)  # fmt: skip
LABEL = Part("label", "label")
SLICES = "tf.data.Dataset.from_tensor_slices"


class Range(Source):
    """Whole numbers, counted like Python's range."""

    kind = "range"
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


class Values(Source):
    """Values that you type, sliced along their first axis by from_tensor_slices."""

    kind = "values"
    example = "([1, 2], [3, 4]) gives (1, 3) and (2, 4)"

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

    def caption(self) -> str:
        return words.shorten(self.values, 40)

    def read(self, out: StageWriter) -> None:
        values, layout = read_values(self.values)
        out.assign(call(SLICES, values), layout=layout)


class Sample(Source):
    """Labelled images that come with the app, stored sorted by class."""

    kind = "sample"
    example = "crops: 144 files in 6 classes; photos: 12 files; fashion: 3,000 arrays in 10 classes"

    name: Literal["crops", "photos", "fashion"] = param("crops", "Which set of images.", wide=True)

    def caption(self) -> str:
        return {"crops": "144 photo crops", "photos": "12 photos", "fashion": "Fashion-MNIST"}[self.name]

    def read(self, out: StageWriter) -> None:
        if self.name != "fashion":
            _image_folder(out, survey_folder(str(SAMPLES / self.name), ANYWHERE), plain=True)
            return
        out.module.imports.add("import numpy as np")
        out.line(f"arrays = np.load({out.module.constant('DATA', str(SAMPLES / 'fashion.npz'))})")
        out.assign(
            call(SLICES, Raw('(arrays["images"], arrays["labels"])')),
            layout=(Part("image", "image", (0, 255)), LABEL),
            classes=FASHION_CLASSES,
        )


class Folder(Source):
    """Your own images: a folder that holds one folder for each class."""

    kind = "folder"
    example = "pets/cat/1.jpg and pets/dog/2.jpg give (path, 0) and (path, 1)"

    path: str = param("", "A folder on the machine that runs this app.")

    def caption(self) -> str:
        return Path(self.path).name

    def read(self, out: StageWriter) -> None:
        _image_folder(out, survey_folder(self.path, out.module.access), plain=False)


def _image_folder(out: StageWriter, survey: FolderSurvey, plain: bool) -> None:
    out.module.helper(list_images, "import os")
    out.module.file_states.append(survey.state)
    out.line(f"paths, labels, class_names = list_images({out.module.constant('DATA', str(survey.root))})")
    out.assign(
        call(SLICES, Raw("(paths, labels)")),
        layout=(Part("path", "path"), LABEL),
        classes=survey.classes,
        plain_images=plain,
    )
