"""Image stages that give the same result every time."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, Part, ValueRange
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.image_files import read_image, read_mask
from tfdata_playground.files.readers import path_inside
from tfdata_playground.stages import boxes
from tfdata_playground.stages.base import Family, MapStage, param

Pixels = Annotated[int, Field(ge=1, le=16_384)]
MASK = Part("mask", "mask")
RANGES: dict[str, ValueRange] = {"0 to 1": (0, 1), "-1 to 1": (-1, 1), "0 to 255": (0, 255)}


class Decode(MapStage):
    """Decode each image, from its file or its bytes, to uint8. Sizes are known only when it runs."""

    kind = "decode"
    family = "image"
    example = '"cat/01.jpg" becomes uint8[120, 147, 3]'

    colour: Literal["RGB", "grey"] = param("RGB", "Three channels or one.")
    reader: Literal["auto", "tensorflow", "pillow"] = param(
        "auto",
        "For files. TensorFlow's decoder ignores EXIF rotation and reads fewer formats. "
        "auto uses it for the samples, and Pillow for your own files.",
        rare=True,
    )
    draft_size: Pixels | None = param(
        None,
        "With Pillow, decode a large JPEG at a fraction of its size, down to this side: several times faster. "
        "Empty: at full size.",
        rare=True,
    )
    part: str = param("", "The part that holds the path or the bytes. Empty: the first that fits.", rare=True)
    folder: str = param(
        "", "For paths found in data, such as a table's column: the folder that they are in.", rare=True
    )

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return flow.has("path") or (flow.has("record") and isinstance(flow.layout, dict))

    def caption(self) -> str:
        return "grey" if self.colour == "grey" else ""

    def write(self, function: Function) -> None:
        keys = function.flow.layout if isinstance(function.flow.layout, dict) else ()
        likely = next((key for key in sorted(keys) if key.endswith(("encoded", "image", "path", "file"))), "")
        source = function.pick(self.part.strip(), "path", "record", "text", prefer=likely)
        if function.flow.batch_dims:
            raise PlaygroundError(
                "images are decoded one at a time, but these are batches. Move it before batch."
            )
        channels, image = 3 if self.colour == "RGB" else 1, Part("image", "image", (0, 255))
        if source.part.role not in ("path", "record"):
            self._locate(function, source)
        in_memory, path = source.part.role == "record", source.name
        plain = (
            in_memory or self.reader == "tensorflow" or (self.reader == "auto" and function.flow.plain_images)
        )
        if plain and function.flow.has("boxes") and not (in_memory or function.flow.plain_images):
            raise PlaygroundError(
                "TensorFlow's decoder would leave a turned photo on its side, away from its boxes. Set reader to auto."
            )
        if plain:
            content = path if in_memory else call("tf.io.read_file", path)
            function.assign(
                source, call("tf.io.decode_image", content, channels, expand_animations=False), image
            )
        else:
            function.module.helper(read_image)
            if self.draft_size:
                function.module.note(
                    function.node,
                    f"Large JPEGs are decoded smaller, down to {self.draft_size} px (draft_size).",
                )
            mode, pixels = "RGB" if channels == 3 else "L", function.module.access.limits.pixels
            reader = call("read_image", Raw("name"), mode, pixels, draft_size=self.draft_size)
            _in_python(function, source, f"lambda name: {reader}", [path], image, channels)
        if mask := function.find("mask path"):
            _read_mask(function, mask, source, None if plain else path)

    def _locate(self, function: Function, name: Slot) -> None:
        if not self.folder.strip():
            raise PlaygroundError(
                "this is text, not a listed file. If it holds paths, give their folder in More settings."
            )
        folder = function.module.path("IMAGES", function.module.access.locate(self.folder))
        function.module.helper(path_inside)
        locate = Raw(f"lambda name: path_inside({folder}, name)")
        function.assign(
            name,
            f"tf.ensure_shape({call('tf.numpy_function', locate, [name.name], Raw('tf.string'), False)}, [])",
        )


def _in_python(
    function: Function, slot: Slot, reader: str, arguments: list[Raw], result: Part, channels: int
) -> None:
    function.assign(slot, call("tf.numpy_function", Raw(reader), arguments, Raw("tf.uint8"), False), result)
    function.lines.append(call(f"{slot.name}.set_shape", [None, None, channels]))


def _read_mask(function: Function, mask: Slot, image: Slot, photo: Raw | None = None) -> None:
    """`photo` is the image's path, if the image was turned upright."""
    function.module.helper(read_mask)
    pixels, more = function.module.access.limits.pixels, ", photo" if photo else ""
    reader = f"lambda source, size{more}: read_mask(source, size, {pixels}{more})"
    _in_python(function, mask, reader, [mask.name, boxes.size_of(image), *filter(None, [photo])], MASK, 1)


class Mask(MapStage):
    """Make one part the image's segmentation mask, which later flips, crops and Keras layers move with it."""

    kind = "mask"
    family = "parse"
    example = "a PNG's bytes become uint8[120, 147, 1], of class numbers"

    part: str = param("mask", "The key of the mask: a PNG's bytes, or its pixels.")

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        return None if isinstance(flow.layout, dict) and flow.has("image") else False

    def write(self, function: Function) -> None:
        mask = function.pick(self.part.strip(), "record")
        if mask.part.role != "record":
            function.assign(mask, mask.name, MASK)
        elif function.flow.batch_dims:
            raise PlaygroundError(
                "masks are decoded one at a time, but these are batches. Move it before batch."
            )
        else:
            _read_mask(
                function, mask, function.need("image", otherwise="it needs the image. Put decode before it.")
            )


class ImageStage(MapStage):
    """A map over the element's image. One that moves pixels moves the mask with them."""

    family: ClassVar[Family] = "image"
    moves_pixels: ClassVar[bool] = False

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return flow.has("image")

    def image(self, function: Function) -> Slot:
        if function.flow.has("path") and not function.flow.has("image"):
            raise PlaygroundError("it needs an image, but gets a file path. Put decode before it.")
        return function.need("image", "value", otherwise="it needs an image, but the element holds none.")

    def write(self, function: Function) -> None:
        self.change(function, self.image(function))
        if self.moves_pixels and (mask := function.find("mask")):
            self.change(function, mask)

    def change(self, function: Function, image: Slot) -> None:
        raise NotImplementedError


class Resize(ImageStage):
    """Scale every image to one size. The result is float32, but its range stays as it was."""

    kind = "resize"
    example = "uint8[120, 147, 3] becomes float32[96, 96, 3], still 0 to 255"
    moves_pixels = True

    height: Pixels = param(96, "Height in pixels.")
    width: Pixels = param(96, "Width in pixels.")
    method: Literal["bilinear", "nearest", "bicubic", "area", "lanczos3"] = param(
        "bilinear", "How new pixels are computed. bicubic and lanczos3 overshoot the range.", rare=True
    )
    mask_method: Literal["nearest", "bilinear"] = param(
        "nearest", "For a mask. bilinear invents classes.", rare=True
    )
    antialias: bool = param(False, "Smooth before shrinking.", rare=True)
    preserve_aspect_ratio: bool = param(False, "Fit inside the size, so that shapes may differ.", rare=True)

    def caption(self) -> str:
        return f"{self.height}×{self.width}"

    def change(self, function: Function, image: Slot) -> None:
        method = self.mask_method if image.part.role == "mask" else self.method
        resized = call(
            "tf.image.resize",
            image.name,
            [self.height, self.width],
            method=None if method == "bilinear" else method,
            preserve_aspect_ratio=self.preserve_aspect_ratio or None,
            antialias=self.antialias or None,
        )
        function.assign(image, resized)
        if image.part.role != "mask":
            function.facts["image_size"] = None if self.preserve_aspect_ratio else (self.height, self.width)
            function.facts["float_pixels"] = function.flow.float_pixels or method != "nearest"


class Normalize(ImageStage):
    """Turn pixel values of 0 to 255 into the small floats that models expect."""

    kind = "normalize"
    example = "255 becomes 1.0"

    to: Literal["0 to 1", "-1 to 1", "mean 0, deviation 1"] = param(
        "0 to 1", "The range afterwards.", wide=True
    )

    def caption(self) -> str:
        return self.to

    def change(self, function: Function, image: Slot) -> None:
        if self.to in RANGES and (known := image.part.value_range) and known != (0, 255):
            function.module.note(
                function.node, f"It scales pixels that are {known[0]} to {known[1]} already."
            )
        floats = call("tf.cast", image.name, Raw("tf.float32"))
        formulas = {"0 to 1": f"{floats} / 255", "-1 to 1": f"{floats} / 127.5 - 1"}
        formula = formulas.get(self.to, call("tf.image.per_image_standardization", floats))
        function.assign(image, formula, replace(image.part, value_range=RANGES.get(self.to)))
        function.facts["float_pixels"] = True


class Clip(ImageStage):
    """Force values back into a range, as is needed after a change of brightness or contrast."""

    kind = "clip"
    example = "with 0 to 1, 1.2 becomes 1.0"

    to: Literal["its own range", "0 to 1", "-1 to 1", "0 to 255"] = param(
        "its own range", "The range to keep values in.", wide=True
    )

    def caption(self) -> str:
        return self.to if self.to in RANGES else ""

    def change(self, function: Function, image: Slot) -> None:
        bounds = RANGES.get(self.to, image.part.value_range)
        if bounds is None:
            raise PlaygroundError("the image's range is not known here. Pick one.")
        function.assign(
            image, call("tf.clip_by_value", image.name, *bounds), replace(image.part, value_range=bounds)
        )


class CentralCrop(ImageStage):
    """Keep the middle of each image. It is what validation data gets where training data has a random crop."""

    kind = "central_crop"
    example = "with 0.5, 96×96 becomes 48×48"
    moves_pixels = True

    central_fraction: float = param(
        0.75, "The share of each side to keep, unless a size is given.", gt=0, le=1
    )
    height: Pixels | None = param(None, "Height of the result. Empty: as central_fraction gives.")
    width: Pixels | None = param(None, "Width of the result.")
    scaled: bool = param(False, "Keep central_fraction, and scale that to the size.", rare=True)
    move_boxes: bool = boxes.move_boxes_param()

    @model_validator(mode="after")
    def _whole_size(self) -> Self:
        if (self.height is None) != (self.width is None) or (self.scaled and self.height is None):
            raise ValueError("a size needs both height and width.")
        return self

    def caption(self) -> str:
        if self.height is None:
            return f"{self.central_fraction:g}"
        return (
            f"{self.central_fraction:g}, scaled to " if self.scaled else ""
        ) + f"{self.height}×{self.width}"

    def write(self, function: Function) -> None:
        known = function.flow.image_size
        _centred(self, function, self.move_boxes)
        if self.height and self.width:
            function.facts["image_size"] = self.height, self.width
        elif known:
            kept = (side - 2 * int((side - side * self.central_fraction) / 2) for side in known)
            function.facts["image_size"] = tuple(kept)
        if self.scaled:
            Resize.parse({"height": self.height, "width": self.width}).write(function)

    def change(self, function: Function, image: Slot) -> None:
        if self.height is None or self.scaled:
            function.assign(image, call("tf.image.central_crop", image.name, self.central_fraction))
        else:
            function.assign(
                image, call("tf.image.resize_with_crop_or_pad", image.name, self.height, self.width)
            )


class Pad(ImageStage):
    """Centre each image on a canvas of one size, adding zeros or cutting edges. Nothing is scaled."""

    kind = "pad"
    example = "96×96 on 112×112 gains a border of 8"
    moves_pixels = True

    height: Pixels = param(112, "Height in pixels.")
    width: Pixels = param(112, "Width in pixels.")
    move_boxes: bool = boxes.move_boxes_param()

    def caption(self) -> str:
        return f"{self.height}×{self.width}"

    def write(self, function: Function) -> None:
        _centred(self, function, self.move_boxes)
        function.facts["image_size"] = self.height, self.width

    def change(self, function: Function, image: Slot) -> None:
        function.assign(image, call("tf.image.resize_with_crop_or_pad", image.name, self.height, self.width))


def _centred(stage: ImageStage, function: Function, move_boxes: bool) -> None:
    """Write a stage that keeps the middle of the image, or adds a border all round."""
    found = function.find("boxes") if move_boxes else None
    image = stage.image(function)
    if found:
        function.lines.append(f"size = {boxes.size_of(image)}")
    ImageStage.write(stage, function)
    if found:
        function.lines.append(f"window = {boxes.size_of(image)}")
        function.lines.append("corner = tf.truncatediv(size - window, 2)")
        boxes.crop(function, found, Raw("window"))
