"""Reading image files.

These functions are copied into generated code, so they use nothing else in this package.
"""

import io
import os

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError


def read_image(path: bytes, mode: str, max_pixels: int, draft_size: int = 0) -> np.ndarray:
    """An image as a photo viewer shows it: upright, 8 bits a channel, transparency on white.

    With a `draft_size`, a large JPEG is decoded at a half, a quarter or an eighth of its size, but no smaller
    than that.
    """
    name = os.fsdecode(path)
    Image.MAX_IMAGE_PIXELS = None  # checked below, from the header
    try:
        with Image.open(name) as file:
            if file.width * file.height > max_pixels:
                raise ValueError(f"{file.width}x{file.height} is more than {max_pixels:,} pixels")
            if draft_size:
                file.draft(None, (draft_size, draft_size))
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):
                deep = np.asarray(image).clip(0, 65535)
                grey = np.where(deep == image.info.get("transparency"), 255, deep >> 8)
                image = Image.fromarray(grey.astype(np.uint8))
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return np.atleast_3d(np.asarray(image.convert(mode)))
    except UnidentifiedImageError:
        raise UnidentifiedImageError(f"{name} is not an image, or its start is damaged") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise UnidentifiedImageError(f"{name} cannot be read: {error}") from None


def read_mask(source: bytes, size: np.ndarray, max_pixels: int, photo: bytes = b"") -> np.ndarray:
    """One channel of class numbers, from a path or a PNG's bytes, that lies on an image of this `size`.

    `photo` is that image's path, if it was turned upright by its EXIF data. The mask is then turned too.
    """
    in_memory, (height, width) = source.startswith(b"\x89PNG"), map(int, size)
    name = "a record's mask" if in_memory else os.fsdecode(source)
    orientation = 274  # its EXIF tag

    def fits(across: int, down: int) -> bool:
        return abs(across * height - down * width) < max(across, down, height, width)

    try:
        with Image.open(io.BytesIO(source) if in_memory else name) as mask:
            if mask.width * mask.height > max_pixels:
                raise ValueError(f"{mask.width}x{mask.height} is more than {max_pixels:,} pixels")
            if photo and mask.getexif().get(orientation, 1) == 1:
                with Image.open(photo) as file:  # a PNG's own getexif would decode all of it
                    turn = Image.Image.getexif(file).get(orientation, 1)
                if turn in range(2, 9) and fits(*mask.size) and (turn < 5 or fits(*mask.size[::-1])):
                    raise ValueError("it is not clear if it shares its photo's EXIF turn. Save both upright")
                if not fits(*mask.size):
                    mask.getexif()[orientation] = turn
            upright = ImageOps.exif_transpose(mask) if photo else mask
            if not fits(*upright.size):
                raise ValueError(f"it is {mask.width}x{mask.height}, but its image is {width}x{height}")
            scaled = upright.resize((width, height), Image.Resampling.NEAREST)
            numbers = np.atleast_3d(np.asarray(scaled))[..., :3]
            if (
                mask.format == "JPEG" and numbers.any()
            ):  # its values are blurred, so only black and white survive
                if numbers.max() < 128 or (abs(numbers - 127.5) < 64).mean() > 0.05:
                    raise ValueError("JPEG blurs class numbers, unless it is black and white. Use PNG masks")
                numbers = numbers[..., :1] > 127
            if numbers.max() > 255 or (numbers != numbers[..., :1]).any():
                raise ValueError(
                    "a mask must hold class numbers up to 255, not colours. Save it with a palette"
                )
            return numbers[..., :1].astype(np.uint8)
    except (OSError, SyntaxError, ValueError) as error:
        raise UnidentifiedImageError(f"{name} cannot be used: {error}") from None
