"""Listing pictures with their labels, masks or boxes.

These functions are copied into generated code, so they use nothing else in this package.
"""

import os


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
