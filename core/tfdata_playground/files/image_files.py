"""Reading image files.

These functions are copied into generated code, so they use nothing else in this package.
"""

import os

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError


def read_image(path: bytes, mode: str, max_pixels: int, draft_size: int = 0) -> np.ndarray:
    """An image as a photo viewer shows it: upright, 8 bits a channel, transparency on white.

    With the mode "mask" it is one channel of class numbers, as they are stored. With a `draft_size`, a
    large JPEG is decoded at a half, a quarter or an eighth of its size, but no smaller than that.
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
            if mode == "mask":
                numbers = np.atleast_3d(np.asarray(image))[..., :3]
                if numbers.max() > 255 or (numbers != numbers[..., :1]).any():
                    raise ValueError("a mask must hold class numbers up to 255, not colours")
                return numbers[..., :1].astype(np.uint8)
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
