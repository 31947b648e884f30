"""What a feature's bytes are: text, an encoded image, raw pixels or a serialized tensor."""

import contextlib
import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from PIL import Image

from tfdata_playground.tfrecord.protos import Values, decode_tensor

FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF")
SIDES = (("height", "rows", "h"), ("width", "cols", "columns", "w"), ("channels", "depth", "c"))
PICTURE_KEY = re.compile(r"image|img|pixel|mask|photo|frame", re.IGNORECASE)
ITEM_TYPES = {1: "uint8", 2: "float16", 4: "float32", 8: "float64"}


@dataclass(frozen=True)
class Content:
    kind: Literal["text", "image", "pixels", "tensor", "bytes"]
    type: str = ""
    """An image's format, or else a dtype."""
    shape: tuple[int, ...] = ()
    side_keys: tuple[str, ...] = ()
    """The features that hold the height and width of raw pixels."""
    guessed: bool = False
    """Nothing gave the shape but the number of bytes."""

    def __str__(self) -> str:
        names = {
            "image": f"{self.type} image",
            "pixels": f"raw {self.type} pixels",
            "tensor": f"{self.type} tensor",
        }
        return names.get(self.kind, self.kind)


def is_text(data: bytes) -> bool:
    start = data[:2_000]
    text = start.decode(errors="replace")
    return not re.search(r"[\x00-\x08\x0e-\x1f\ufffd]", text if len(start) == len(data) else text[:-1])


@contextlib.contextmanager
def opened_image(data: bytes) -> Iterator[Image.Image]:
    """Only its header has been read. Pillow's many kinds of error all become ValueError."""
    Image.MAX_IMAGE_PIXELS = None  # callers check the size before they decode
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=FORMATS) as image:
            yield image
    except Exception as error:
        raise ValueError(str(error)) from None


def recognise(key: str, data: bytes, features: Mapping[str, Values]) -> Content:
    """`features` are the rest of the record, which may hold the shape."""
    text = is_text(data)
    if not text:
        with contextlib.suppress(ValueError), opened_image(data) as image:
            return Content("image", image.format or "", (image.height, image.width))
        if (tensor := decode_tensor(data)) is not None:
            return Content("tensor", "string" if tensor.dtype == object else tensor.dtype.name, tensor.shape)
    pixels = _pixels(key, len(data), features)
    if pixels and (not text or (PICTURE_KEY.search(key.rpartition("/")[2]) and not pixels.guessed)):
        return pixels
    return Content("text" if text else "bytes")


def _pixels(key: str, size: int, features: Mapping[str, Values]) -> Content | None:
    keys = [_sibling(key, names, features, 1) for names in SIDES]
    sides = [features[name][1][0] for name in keys if name] if keys[0] and keys[1] else []
    side_keys = tuple(filter(None, keys[:2])) if sides else ()
    if not sides and (name := _sibling(key, ("shape",), features, 2, 3)):
        sides = list(features[name][1])
    if sides and min(sides) > 0:
        # A mask shares its picture's sides, but not its channels.
        for channels in [*sides[2:], 1, 3, 4]:
            each, rest = divmod(size, sides[0] * sides[1] * channels)
            if (
                not rest
                and each in ITEM_TYPES
                and channels <= 4
                and (sides[2:] or each != 4 or channels != 1)
            ):
                return Content("pixels", ITEM_TYPES[each], (*sides[:2], channels), side_keys)
    for channels in (3, 1) if PICTURE_KEY.search(key) else ():
        if (side := math.isqrt(size // channels)) >= 8 and side * side * channels == size:
            return Content("pixels", "uint8", (side, side, channels), guessed=True)
    return None


def _sibling(key: str, names: tuple[str, ...], features: Mapping[str, Values], *lengths: int) -> str | None:
    """Of the integer features that end in one of `names`, the one whose key is most like `key`."""
    found = [
        other
        for other, (kind, values) in features.items()
        if kind == "int64" and len(values) in lengths and re.split(r"[/_.]", other.lower())[-1] in names
    ]
    return max(found, key=lambda other: shared_start(key, other), default=None)


def shared_start(first: str, second: str) -> int:
    return next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), len(first))
