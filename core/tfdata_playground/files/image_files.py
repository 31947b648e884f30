"""Finding and reading image files.

These functions are copied into generated code, so they use nothing else in this package.
"""

import os

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError


def list_images(root: str, classes_only: bool = True) -> tuple[list[str], list[int], list[str]]:
    """Every image under `root`, sorted, with the number of the class folder that it is in.

    With `classes_only`, an image that lies beside the class folders, such as a cover, is left out.
    """
    suffixes = (".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".avif")
    found: dict[str, list[str]] = {}
    for folder, folders, files in os.walk(root, followlinks=True):
        above = os.path.realpath(folder) + os.sep  # a link back up the tree would never end
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            and not above.startswith(os.path.realpath(os.path.join(folder, name)) + os.sep)
        )
        images = sorted(name for name in files if name.lower().endswith(suffixes) and name[0] != ".")
        if images:
            label = os.path.relpath(folder, root).split(os.sep)[0]
            found.setdefault(label, []).extend(folder + os.sep + name for name in images)
    if classes_only and len(found.keys() - {"."}) > 1:
        found.pop(".", None)
    paths = [path for group in found.values() for path in group]
    labels = [number for number, group in enumerate(found.values()) for _ in group]
    return paths, labels, [os.path.basename(root) if name == "." else name for name in found]


def pair_images(root: str) -> tuple[list[str], list[str]]:
    """The files in the subfolders images and masks, matched by their names without the extension."""
    found = []
    for side in ("images", "masks"):
        folder = os.path.join(root, next((name for name in os.listdir(root) if name.lower() == side), side))
        paths = list_images(folder, classes_only=False)[0]
        found.append(
            {os.path.splitext(path[len(folder) + 1 :])[0].removesuffix("_mask"): path for path in paths}
        )
        if not paths or len(found[-1]) < len(paths):
            raise ValueError(f"{folder} must hold images, each with a name of its own")
    images, masks = found
    if lonely := sorted(images.keys() ^ masks.keys()):
        raise ValueError(f"{(images | masks)[lonely[0]]} has no {'mask' if lonely[0] in images else 'image'}")
    return list(images.values()), [masks[name] for name in images]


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
